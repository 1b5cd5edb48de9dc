//! JSON documents that are rewritten whole, and sessions that are spread over several files.

pub mod aider;
pub mod cline;
pub mod jetbrains;
pub mod scattered;
pub mod vibe;
pub mod vscode;

use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{parse, read_json, read_text};
use crate::ingest::RecordSink;
use crate::normalize::shapes;

/// The kind of the record that holds a document's fields other than its lists.
pub const HEADER: &str = "header";

/// A file that is one session. See [`push`] for `lists`.
pub fn read(intake: &mut RecordSink<'_>, lists: &[&str]) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    push(intake, &read_text(intake.path())?, lists)
}

/// Pushes an object as its header and then the elements of `lists`, each under its list's name, so
/// that a rewrite logs only the elements that changed. An array's elements go under the first name.
pub fn push(intake: &mut RecordSink<'_>, document: &str, lists: &[&str]) -> Result<()> {
    let push_list = |intake: &mut RecordSink<'_>, kind: &str, list: &str| {
        let elements: Option<Vec<&RawValue>> = parse(list)?;
        elements
            .iter()
            .flatten()
            .try_for_each(|element| intake.push(kind, None, element.get().as_bytes()))
    };
    if document.starts_with('[') {
        return push_list(intake, lists.first().unwrap_or(&""), document);
    }
    let mut fields: std::collections::BTreeMap<String, &RawValue> = parse(document)?;
    let lists: Vec<_> = lists
        .iter()
        .filter_map(|name| Some((*name, fields.remove(*name)?)))
        .collect();
    intake.push(HEADER, Some(""), &serde_json::to_vec(&fields)?)?;
    note_drift(intake, !lists.is_empty())?;
    lists
        .into_iter()
        .try_for_each(|(name, list)| push_list(intake, name, list.get()))
}

/// A document without its list of messages gets a record that no normalizer knows, so that `deja doctor` sees it.
pub fn note_drift(intake: &mut RecordSink<'_>, has_messages: bool) -> Result<()> {
    if has_messages {
        Ok(())
    } else {
        intake.push("deja:no-messages", None, b"null")
    }
}

/// Like [`read_json`], for a file that need not exist.
fn parse_if_there<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.is_file() {
        read_json(path)
    } else {
        Ok(T::default())
    }
}

/// Whether a name taken from a store stays inside the folder that it is joined to.
fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', ':'])
}

/// The fields at these JSON pointers, each under its last name: for a file that also holds settings or keys.
fn picked(document: &Value, pointers: &[&str]) -> Value {
    pointers
        .iter()
        .filter_map(|pointer| {
            Some((
                pointer.rsplit('/').next()?,
                document.pointer(pointer)?.clone(),
            ))
        })
        .collect()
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
