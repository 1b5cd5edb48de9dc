//! The log keeps no images and no signed or encrypted reasoning. A model's provider refuses the
//! whole conversation if it finds deja's note in the place of one.

use std::borrow::Cow;

use serde_json::Value;

use crate::normalize::json::Json;
use crate::redact::{BINARY_MASK, has_masks};

/// A PNG of one transparent pixel. In an image's place it keeps the record's shape, by which the
/// log knows the record again.
const BLANK_IMAGE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
/// The types of the blocks that count only with their signature or encrypted body.
const SEALED: &[&str] = &["thinking", "redacted_thinking", "reasoning", "compaction"];

/// The record with blank images, and without the reasoning that has lost its seal.
pub fn mended(json: &str) -> Cow<'_, str> {
    if json.contains(BINARY_MASK)
        && let Ok(original) = serde_json::from_str::<Value>(json)
    {
        let mut record = original.clone();
        mend(&mut record);
        if record != original {
            return record.to_string().into();
        }
    }
    json.into()
}

pub fn is_unsealed(block: &Value) -> bool {
    SEALED.contains(&block["type"].text()) && block.fields().any(|(_, field)| is_note(field))
}

fn is_note(value: &Value) -> bool {
    value.text().starts_with(BINARY_MASK)
}

fn mend(value: &mut Value) {
    if value["source"]["type"] == "base64" && has_masks(value["source"]["data"].text()) {
        value["type"] = "image".into();
        value["source"]["media_type"] = "image/png".into();
        value["source"]["data"] = BLANK_IMAGE.into();
    }
    match value {
        Value::String(text) if is_emptied_data_uri(text) => {
            *text = format!("data:image/png;base64,{BLANK_IMAGE}");
        }
        Value::Array(blocks) => {
            blocks.retain(|block| !is_unsealed(block));
            blocks.iter_mut().for_each(mend);
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if is_note(field) && (key.contains("signature") || key.contains("encrypted")) {
                    *field = Value::Null;
                }
                mend(field);
            }
        }
        _ => {}
    }
}

fn is_emptied_data_uri(text: &str) -> bool {
    let Some((label, body)) = text.strip_prefix("data:").and_then(|it| it.split_once(',')) else {
        return false;
    };
    label.ends_with(";base64") && body.starts_with(BINARY_MASK) && body.ends_with(" bytes]")
}
