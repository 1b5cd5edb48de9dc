//! aider's chat history, cut into prompts, replies and aider's own output. It keeps no command's
//! output or status, and an edit counts only once aider says that it applied it.

mod reply;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Edit, Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup};

/// How the lines start that name a model and its edit format.
const BANNERS: &[&str] = &["Model: ", "Main model: ", "Editor model: "];

#[derive(Default, Serialize, Deserialize)]
pub struct Aider {
    writes_whole_files: bool,
    /// The edits of the latest reply.
    proposed: Vec<Edit>,
}

impl Normalizer for Aider {
    fn identify(_: &str, _: &Value) -> Identity {
        Identity::default()
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let text = record["text"].text();
        match kind {
            "header" => out.at(record["started"].time()),
            "prompt" => prompt(text, out),
            "reply" => {
                let (prose, edits) = reply::split(text, self.writes_whole_files);
                out.assistant(&prose);
                self.proposed = edits;
            }
            "output" => self.output(text, out),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

impl Aider {
    fn output(&mut self, text: &str, out: &mut Transcript) {
        if let Some(command) = text.strip_prefix("Running ") {
            out.ran(command, Outcome::Unknown, "");
        } else if let Some(path) = text.strip_prefix("Applied edit to ") {
            out.edited(self.take_edits_to(path), Outcome::Passed);
        } else if text.contains(" failed to match!") && text.contains(" applied successfully.") {
            // Only the blocks that failed are named.
            let mut edits = std::mem::take(&mut self.proposed);
            edits.retain(|edit| {
                let old = edit.old.as_deref().unwrap_or("");
                !text.contains(&format!("SEARCH\n{old}\n======="))
            });
            out.edited(edits, Outcome::Passed);
        } else if text.contains(" edit format") && markup::strip_any_prefix(text, BANNERS).is_some()
        {
            self.writes_whole_files = text.contains("whole edit format");
        }
    }

    /// The reply may have named the file by the end of its path.
    fn take_edits_to(&mut self, path: &str) -> Vec<Edit> {
        let names_it =
            |edit: &mut Edit| edit.path == path || path.ends_with(&format!("/{}", edit.path));
        let proposed = self.proposed.extract_if(.., names_it);
        let edits: Vec<_> = proposed
            .map(|edit| Edit::new(path, edit.old, edit.new))
            .collect();
        if edits.is_empty() {
            vec![Edit::new(path, None, None)]
        } else {
            edits
        }
    }
}

fn prompt(text: &str, out: &mut Transcript) {
    if let Some(command) = markup::strip_any_prefix(text, &["/run ", "/test ", "!"]) {
        out.ran(command, Outcome::Unknown, "");
    } else if text.starts_with("/git ") {
        out.ran(&text[1..], Outcome::Unknown, "");
    } else if !text.starts_with('/') && text != "<blank>" {
        out.user(text);
    }
}
