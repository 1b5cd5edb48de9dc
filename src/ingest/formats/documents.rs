//! JSON documents that are rewritten whole.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{parse, read_json, read_text};
use crate::ingest::RecordSink;
use crate::normalize::shapes;

/// The kind of the record that holds a document's fields other than its lists.
pub const HEADER: &str = "header";

/// A file that is one session. See [`push`] for `lists`.
pub fn read(sink: &mut RecordSink<'_>, lists: &[&str]) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    push(sink, &read_text(sink.path())?, lists)
}

/// Pushes an object as its header and then the elements of `lists`, each under its list's name, so
/// that a rewrite logs only the elements that changed. An array's elements go under the first name.
pub fn push(sink: &mut RecordSink<'_>, document: &str, lists: &[&str]) -> Result<()> {
    if document.starts_with('[') {
        return push_list(sink, lists.first().unwrap_or(&""), document);
    }
    let mut fields: BTreeMap<String, &RawValue> = parse(document)?;
    let mut present = Vec::new();
    for name in lists {
        if let Some(list) = fields.remove(*name) {
            present.push((name, list));
        }
    }
    sink.push(HEADER, Some(""), &serde_json::to_vec(&fields)?)?;
    note_drift(sink, !present.is_empty())?;
    for (name, list) in present {
        push_list(sink, name, list.get())?;
    }
    Ok(())
}

fn push_list(sink: &mut RecordSink<'_>, kind: &str, list: &str) -> Result<()> {
    let elements: Option<Vec<&RawValue>> = parse(list)?;
    for element in elements.unwrap_or_default() {
        sink.push(kind, None, element.get().as_bytes())?;
    }
    Ok(())
}

/// Pushes elements that the agent revises in place, each under the id in its field `id`.
pub fn push_by_id(sink: &mut RecordSink<'_>, kind: &str, elements: &[Value]) -> Result<()> {
    for element in elements {
        let id = element["id"].as_str().filter(|id| !id.is_empty());
        sink.push_value(kind, id, element)?;
    }
    Ok(())
}

/// A document without its list of messages gets a record that no normalizer knows, so that `deja doctor` sees it.
pub fn note_drift(sink: &mut RecordSink<'_>, has_messages: bool) -> Result<()> {
    if has_messages {
        Ok(())
    } else {
        sink.push("deja:no-messages", None, b"null")
    }
}

/// The fields at these JSON pointers, each under its last name: for a file that also holds settings or keys.
pub fn picked(document: &Value, pointers: &[&str]) -> Value {
    let mut fields = Map::new();
    for pointer in pointers {
        if let (Some((_, name)), Some(value)) =
            (pointer.rsplit_once('/'), document.pointer(pointer))
        {
            fields.insert(name.to_owned(), value.clone());
        }
    }
    fields.into()
}

/// Reads a sidecar of which only the fields at these JSON pointers may be logged.
pub fn fields(path: &Path, pointers: &[&str]) -> Result<Vec<Value>> {
    Ok(vec![picked(&read_json(path)?, pointers)])
}

/// Splits a shared sidecar's list by the field that holds each element's session id.
pub fn entries(list: &Value, id: &str) -> Vec<(String, Value)> {
    shapes::one_or_many(list)
        .iter()
        .filter_map(|element| Some((element[id].as_str()?.to_owned(), element.clone())))
        .collect()
}
