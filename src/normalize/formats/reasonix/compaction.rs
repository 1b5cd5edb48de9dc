//! The compactions of Reasonix 2, which leave the transcript as it was.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompt;
use crate::normalize::json::Json;

#[derive(Serialize, Deserialize)]
pub struct Compaction {
    /// How many messages the session had by then.
    pub covered_count: usize,
    pub summary: String,
}

impl Compaction {
    /// The latest, from a `.context.json`. One without a summary has only had tool output trimmed.
    pub fn in_context(context: &Value) -> Option<Self> {
        let projection = &context["projection"];
        let mut latest_first = projection["messages"].list().iter().rev();
        Some(Self {
            summary: latest_first.find_map(prompt::summary)?.to_owned(),
            covered_count: projection["covered_count"].as_u64()?.try_into().ok()?,
        })
    }
}
