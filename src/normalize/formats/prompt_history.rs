//! The lists of typed prompts that Claude Code, Codex and Gemini CLI keep for their input boxes.
//! They outlive the transcripts, and are all that is left of a session that was purged.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, prompt};

const PASTE_PLACEHOLDER: &str = "[Pasted text #";

#[derive(Default, Serialize, Deserialize)]
pub struct PromptHistory;

impl Normalizer for PromptHistory {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            id: record.first_of(&["sessionId", "session_id"]).owned(),
            cwd: record["project"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let Some(line) = record.first_of(&["display", "text", "message"]).some() else {
            return Reading::Unknown;
        };
        out.at(record["timestamp"].time().or(record["ts"].time()));
        if let Some(command) = line.strip_prefix('!') {
            out.ran(command, Outcome::Unknown, "");
        } else if !prompt::is_mere_command(line) {
            out.user(&with_pastes(line, &record["pastedContents"]));
        }
        Reading::Known
    }
}

/// Puts each paste that was kept in the place of its `[Pasted text #1 +20 lines]`, once.
fn with_pastes(line: &str, pastes: &Value) -> String {
    let mut pastes = pastes.as_object().cloned().unwrap_or_default();
    let mut pieces = line.split(PASTE_PLACEHOLDER);
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let number = piece.split([' ', ']']).next().unwrap_or("");
        let paste = pastes.swap_remove(number).unwrap_or_default();
        match (paste["content"].some(), piece.split_once(']')) {
            (Some(content), Some((_, rest))) => text.extend([content, rest]),
            _ => text.extend([PASTE_PLACEHOLDER, piece]),
        }
    }
    text
}
