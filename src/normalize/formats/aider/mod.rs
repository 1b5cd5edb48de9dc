//! aider's chat history, cut into prompts, replies and aider's own output. It keeps no command's
//! output or status, and an edit counts only once aider says that it applied it.

mod reply;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Edit, Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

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
            ran(command, out);
        } else if let Some(path) = text.strip_prefix("Applied edit to ") {
            let names_it =
                |edit: &mut Edit| edit.path == path || path.ends_with(&format!("/{}", edit.path));
            let mut edits: Vec<_> = self.proposed.extract_if(.., names_it).collect();
            if edits.is_empty() {
                edits.push(Edit::default());
            }
            out.edits(
                "",
                edits
                    .into_iter()
                    .map(|edit| Edit {
                        path: path.to_owned(),
                        ..edit
                    })
                    .collect(),
            );
            out.result("", Outcome::Passed, "");
        } else if text.contains(" failed to match!") && text.contains(" applied successfully.") {
            // Only the blocks that failed are named.
            let mut edits = std::mem::take(&mut self.proposed);
            edits.retain(|edit| {
                !text.contains(&format!(
                    "SEARCH\n{}\n=======",
                    edit.old.as_deref().unwrap_or("")
                ))
            });
            out.edits("", edits);
            out.result("", Outcome::Passed, "");
        } else if text.contains(" edit format")
            && ["Model: ", "Main model: ", "Editor model: "]
                .iter()
                .any(|banner| text.starts_with(banner))
        {
            self.writes_whole_files = text.contains("whole edit format");
        }
    }
}

fn prompt(text: &str, out: &mut Transcript) {
    if let Some(command) = ["/run ", "/test ", "!"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
    {
        ran(command, out);
    } else if text.starts_with("/git ") {
        ran(&text[1..], out);
    } else if !text.starts_with('/') && text != "<blank>" {
        out.user(text);
    }
}

fn ran(command: &str, out: &mut Transcript) {
    out.command("", command);
    out.result("", Outcome::Unknown, "");
}
