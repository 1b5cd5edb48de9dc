//! What a person tells deja to remember. A note is a session of one turn. A mute, or a correction of
//! projects, is a session of one call.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Identity, Tool};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

#[derive(Default, Serialize, Deserialize)]
pub struct Notes;

impl Normalizer for Notes {
    fn identify(_: &str, _: &Value) -> Identity {
        Identity::default()
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        if let Some(action) = record["correction"].owned() {
            let call = Tool {
                name: action,
                input: record["projects"].text().to_owned(),
                ..Tool::default()
            };
            out.work("", vec![Body::Tool(call)]);
            return Reading::Known;
        }
        match record["muted"].as_bool() {
            None => out.verbatim(record["text"].text()),
            Some(is_muted) => {
                let name = if is_muted { Tool::MUTE } else { Tool::UNMUTE };
                let call = Tool {
                    name: name.to_owned(),
                    input: record["quote"].text().to_owned(),
                    ..Tool::default()
                };
                out.work("", vec![Body::Tool(call)]);
            }
        }
        Reading::Known
    }
}
