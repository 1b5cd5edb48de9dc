//! Entries that each name their parent. One that does not follow the latest starts a new branch.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::normalize::Transcript;
use crate::normalize::json::Json;

#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    /// Empty before the first entry, as is the parent of an entry at the root.
    latest: String,
}

impl Tree {
    /// Call it before reading a line in pi's envelope. It also dates the line's items.
    pub fn enter(&mut self, record: &Value, out: &mut Transcript) {
        out.at(record["timestamp"].time());
        if record["type"] == "session" {
            self.latest.clear();
        } else if let Some(parent) = record.get("parentId") {
            // Only the person rewinds. A reply out of line comes from a second process on the same file.
            let is_reply = matches!(record["message"]["role"].text(), "assistant" | "toolResult");
            self.step(record["id"].text(), (!is_reply).then(|| parent.text()), out);
        }
    }

    /// Goes on to the entry `id`, abandoning whatever does not lead to `parent`.
    pub fn step(&mut self, id: &str, parent: Option<&str>, out: &mut Transcript) {
        out.mark(&format!("after {}", self.latest));
        if let Some(parent) = parent.filter(|parent| *parent != self.latest) {
            out.return_to(&format!("after {parent}"));
        }
        id.clone_into(&mut self.latest);
    }
}
