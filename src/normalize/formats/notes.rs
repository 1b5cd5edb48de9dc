//! What a person tells deja to remember. Each note is a session of one turn.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Identity;
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

#[derive(Default, Serialize, Deserialize)]
pub struct Notes;

impl Normalizer for Notes {
    fn identify(_: &str, _: &Value) -> Identity {
        Identity::default()
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.verbatim(record["text"].text());
        Reading::Known
    }
}
