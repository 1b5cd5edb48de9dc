//! JSON documents that are rewritten whole.

use anyhow::{Context, Result};
use serde_json::value::RawValue;

use super::read_text;
use crate::ingest::Intake;

/// The kind of the record that holds a document's fields other than its lists.
pub const HEADER: &str = "header";

/// A file that is one session. See [`push`] for `lists`.
pub fn read(intake: &mut Intake<'_>, lists: &[&str]) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    push(intake, &read_text(intake.path())?, lists)
}

/// Pushes an object as its header and then the elements of `lists`, each under its list's name, so
/// that a rewrite logs only the elements that changed. An array's elements go under the first name.
pub fn push(intake: &mut Intake<'_>, document: &str, lists: &[&str]) -> Result<()> {
    const NOT_JSON: &str = "it is half-written, or not JSON";
    let push_list = |intake: &mut Intake<'_>, kind: &str, list: &str| {
        let elements: Option<Vec<&RawValue>> = serde_json::from_str(list).context(NOT_JSON)?;
        elements.iter().flatten().try_for_each(|element| intake.push(kind, None, element.get().as_bytes()))
    };
    if document.starts_with('[') {
        return push_list(intake, lists.first().unwrap_or(&""), document);
    }
    let mut fields: std::collections::BTreeMap<String, &RawValue> = serde_json::from_str(document).context(NOT_JSON)?;
    let lists: Vec<_> = lists.iter().filter_map(|name| Some((*name, fields.remove(*name)?))).collect();
    intake.push(HEADER, Some(""), &serde_json::to_vec(&fields)?)?;
    lists.into_iter().try_for_each(|(name, list)| push_list(intake, name, list.get()))
}
