//! MiniMax Code's envelope round pi's messages.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pi;
use crate::model::Identity;
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup};

const HOST_SPANS: &[&str] = &["system-reminder", "background-task-finished"];
const HOST_TEXT: &[&str] = &["[System CronTask", "[Cron Report"];

#[derive(Default, Serialize, Deserialize)]
pub struct Mcode;

impl Normalizer for Mcode {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            id: record["sessionId"].owned(),
            cwd: record["workspace_dir"].owned(),
            parent: record["parent_session_id"].owned(),
            title: record["title"].owned(),
            started: record["createdAtMs"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let message = &record["message"];
        if message["role"] != "user" {
            return pi::message(message, out);
        }
        out.at(message["timestamp"].time());
        let marker = |name| {
            message
                .get(name)
                .or(record.get(name))
                .filter(|marker| !marker.is_null())
        };
        if let Some(compaction) = marker("archonCompaction") {
            out.compaction(
                compaction["summary"]
                    .some()
                    .unwrap_or(message["summary"].text()),
            );
        } else if marker("archonLegacyContextBoundary").is_none() {
            out.user(&typed(message));
        }
        Reading::Known
    }
}

/// The person's words, out of what the runtime wraps them in.
fn typed(message: &Value) -> String {
    if let Some(genuine) = message["genuineUserQueryText"].as_str() {
        return genuine.to_owned();
    }
    let text = blocks::joined(&message["content"]);
    // The offsets count the text as it was before anything in it was masked.
    if !is_masked(&text)
        && let Some(own) = within(&text, &message["canonicalTextRange"])
    {
        return own;
    }
    let text = markup::without(&text, HOST_SPANS);
    if markup::starts_with_any(&text, HOST_TEXT) {
        String::new()
    } else {
        text.into_owned()
    }
}

/// The part of `text` between two offsets, which count UTF-16 units.
fn within(text: &str, range: &Value) -> Option<String> {
    let offset = |name: &str| usize::try_from(range[name].as_u64()?).ok();
    let range = offset("startOffset")?..offset("endOffset")?;
    let units: Vec<u16> = text.encode_utf16().collect();
    Some(String::from_utf16_lossy(units.get(range)?))
}

fn is_masked(text: &str) -> bool {
    text.contains("[redacted:") || text.contains("[binary: ")
}
