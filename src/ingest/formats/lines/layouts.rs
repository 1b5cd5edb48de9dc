//! Stores in which a file's neighbours decide whether it is read, or whose sub-agent it is.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{frames, is_compressed, peek};
use crate::ingest::RecordSink;
use crate::ingest::formats::{documents, read_json};
use crate::model::Identity;
use crate::normalize::formats::pi;
use crate::normalize::json::Json;

/// Of `session[.v<N>].jsonl[.zstd]` in one folder, the highest version counts.
pub fn highest_version(intake: &mut RecordSink<'_>) -> Result<()> {
    let path = intake.path();
    let siblings = std::fs::read_dir(path.parent().unwrap_or(path))?.flatten();
    if siblings.map(|entry| version(&entry.path())).max().flatten() > version(path) {
        Ok(())
    } else if is_compressed(path) {
        frames::zstd_lines(intake)
    } else {
        crate::ingest::formats::lines::read(intake)
    }
}

fn version(path: &Path) -> Option<u32> {
    let name = path.file_name()?.to_str()?;
    match name
        .trim_end_matches(".zstd")
        .strip_prefix("session")?
        .strip_suffix(".jsonl")?
    {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}

/// A pi file's header and what follows it. A title line may come first.
fn from_header(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let records = peek(path)
        .take(3)
        .map(|line| serde_json::from_str::<Value>(&line).unwrap_or_default());
    records.skip_while(|record| record["type"] != "session")
}

fn read_as_child(intake: &mut RecordSink<'_>, parent: Option<String>) -> Result<()> {
    let (unread, offset) = intake.resume()?;
    intake.knows(Identity {
        parent,
        ..Identity::default()
    });
    crate::ingest::formats::lines::push_lines(intake, unread, offset)
}

/// Files that are all sub-agents', whose parent a sidecar may name.
pub fn children(intake: &mut RecordSink<'_>) -> Result<()> {
    read_as_child(intake, Some(Identity::UNKNOWN_PARENT.to_owned()))
}

/// pi files whose sub-agents lie in a folder named like the parent's file: `{folder}/{name}/`.
pub fn children_below(intake: &mut RecordSink<'_>) -> Result<()> {
    let Some(parent) = intake
        .source()
        .beside("{root}/sessions/{folder}/{name}.jsonl")
    else {
        return crate::ingest::formats::lines::read(intake);
    };
    let id = from_header(&parent)
        .next()
        .and_then(|header| header["id"].owned());
    read_as_child(
        intake,
        id.or_else(|| pi::id_in_path(&parent.to_string_lossy())),
    )
}

/// pi files among which both forks and sub-agents name a parent. Only a fork has entries older than itself.
pub fn children_beside(intake: &mut RecordSink<'_>) -> Result<()> {
    let mut records = from_header(intake.path());
    let header = records.next().unwrap_or_default();
    let is_fresh = |first: Value| first["timestamp"].time() >= header["timestamp"].time();
    let parent = header["parentSession"]
        .some()
        .filter(|_| records.next().is_some_and(is_fresh));
    read_as_child(intake, parent.and_then(pi::id_in_path))
}

/// The form that some of these logs had earlier: one document whose `messages` are revised by `id`.
pub fn message_document(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let mut header: serde_json::Map<String, Value> = read_json(intake.path())?;
    let messages = header.remove("messages").unwrap_or_default();
    intake.push_value(documents::HEADER, Some(""), &header.into())?;
    documents::note_drift(intake, messages.is_array())?;
    messages
        .list()
        .iter()
        .try_for_each(|message| intake.push_value("messages", message["id"].some(), message))
}
