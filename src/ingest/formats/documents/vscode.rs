//! VS Code's chat sessions: one JSON document, kept whole or as a log of patches to it.

use anyhow::Result;
use serde_json::{Value, json};

use super::{HEADER, picked};
use crate::ingest::RecordSink;
use crate::ingest::formats::{read_json, read_text};
use crate::normalize::json::Json;

/// Far deeper than any real patch reaches. It bounds how deeply patches can nest the document.
const MAX_PATH: usize = 32;

pub fn document(intake: &mut RecordSink<'_>) -> Result<()> {
    if intake.begin(None, None)? {
        push(intake, read_json(intake.path())?)
    } else {
        Ok(())
    }
}

pub fn patches(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let (log, mut document) = (read_text(intake.path())?, Value::Null);
    let mut lines = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .peekable();
    while let Some(line) = lines.next() {
        match serde_json::from_str(line).map(|patch| apply(&mut document, patch)) {
            Ok(Some(())) => {}
            Ok(None) => intake.skip("a patch that does not fit its document")?,
            Err(_) if lines.peek().is_none() => intake.unfinished(),
            Err(_) => intake.skip("a patch that is not JSON")?,
        }
    }
    push(intake, document)
}

/// The rest of the document is the state of the interface: drafts, attachments, the account's name.
fn push(intake: &mut RecordSink<'_>, mut document: Value) -> Result<()> {
    let header = picked(
        &document,
        &[
            "/version",
            "/creationDate",
            "/customTitle",
            "/workingDirectory",
        ],
    );
    crate::ingest::formats::documents::note_drift(
        intake,
        document.is_null() || document["requests"].is_array(),
    )?;
    let Some(Value::Array(requests)) = document
        .get_mut("requests")
        .filter(|requests| !requests.list().is_empty())
    else {
        return Ok(());
    };
    intake.push_value(HEADER, Some(""), &header)?;
    for request in requests {
        request
            .as_object_mut()
            .map(|fields| fields.remove("variableData"));
        intake.push_value("requests", request["requestId"].some(), request)?;
    }
    Ok(())
}

fn apply(document: &mut Value, mut patch: Value) -> Option<()> {
    let value = patch.get_mut("v").map(Value::take).unwrap_or_default();
    let (kind, path) = (
        patch["kind"].as_u64().filter(|kind| *kind <= 3)?,
        patch["k"].list(),
    );
    let target = path.iter().try_fold(document, |holder, key| {
        child(holder, key).filter(|_| path.len() <= MAX_PATH)
    })?;
    if kind == 2 {
        if target.is_null() {
            *target = json!([]);
        }
        let list = target.as_array_mut()?;
        list.truncate(
            patch["i"]
                .as_u64()
                .map_or(usize::MAX, |length| length as usize),
        );
        if let Value::Array(more) = value {
            list.extend(more);
        }
    } else {
        // A deletion has no value, and null reads as absent.
        *target = value;
    }
    Some(())
}

/// Made if it is missing, except past the end of a list.
fn child<'a>(holder: &'a mut Value, key: &Value) -> Option<&'a mut Value> {
    match holder {
        Value::Array(list) => {
            let at = usize::try_from(key.as_u64()?).ok()?;
            list.extend((at == list.len()).then_some(Value::Null));
            list.get_mut(at)
        }
        Value::Object(_) | Value::Null => Some(&mut holder[key.as_str()?]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_cut_append_set_and_delete_and_bad_ones_change_nothing() {
        let mut document = Value::Null;
        for (patch, fits) in [
            (json!({"kind": 0, "v": {"a": [1, 2, 3], "b": 1}}), true),
            (json!({"kind": 2, "k": ["a"], "i": 1, "v": [4]}), true),
            (json!({"kind": 1, "k": ["c", "d"], "v": 5}), true),
            (json!({"kind": 3, "k": ["b"]}), true),
            (
                json!({"kind": 1, "k": ["a", 4_000_000_000_u64], "v": 0}),
                false,
            ),
            (json!({"kind": 1, "k": ["a", 0, "x"], "v": 0}), false),
            (json!({"kind": 9, "k": ["a"]}), false),
            (json!("text"), false),
        ] {
            assert_eq!(apply(&mut document, patch).is_some(), fits);
        }
        assert_eq!(document, json!({"a": [1, 4], "b": null, "c": {"d": 5}}));
    }
}
