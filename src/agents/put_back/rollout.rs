//! Codex's rollouts. That of a fork or of a reverted thread holds only what is new, and names the
//! place in another file from which it goes on.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::place::Destination;
use super::{Logged, NewFile, opaque};
use crate::agents::codex;
use crate::model::SessionId;
use crate::normalize::json::Json;

struct Line<'a> {
    text: Cow<'a, str>,
    ordinal: Option<u64>,
}

/// The session whose transcript Codex needs as well to resume this one.
pub fn forked_from(logged: &Logged) -> Option<SessionId> {
    let header: Value = serde_json::from_str(&logged.records.first()?.json).ok()?;
    let payload = &header["payload"];
    payload.get("history_base")?.as_object()?;
    Some(SessionId::new(
        codex::CODEX.id,
        payload["forked_from_id"].some()?,
    ))
}

pub fn write(logged: &Logged, to: &Destination) -> Result<Vec<NewFile>> {
    let has_earlier_files = !codex::predecessors(&to.root, &to.path).is_empty();
    let mut lines: Vec<Line<'_>> = Vec::new();
    for logged in &logged.records {
        let mut record: Value = serde_json::from_str(&logged.json).unwrap_or_default();
        let ordinal = record["ordinal"].as_u64();
        let mut text = opaque::mended(&logged.json);
        if record["type"] == "session_meta"
            && let Some(end) = record["payload"]["history_base"]["end_ordinal_exclusive"].as_u64()
        {
            // The log holds all files of a reverted thread, one after the other.
            if has_earlier_files {
                lines.clear();
            } else if !lines.is_empty() {
                lines.retain(|line| line.ordinal.is_none_or(|ordinal| ordinal < end));
                continue;
            }
            if fit_to_base(&mut record["payload"]["history_base"], end, &to.root) {
                text = record.to_string().into();
            }
        }
        if !is_useless(&record) {
            lines.push(Line { text, ordinal });
        }
    }
    let lines = lines.into_iter().map(|line| line.text);
    Ok(vec![NewFile::of_lines(&to.path, lines)])
}

/// Reasoning or a summary that was encrypted. Without the summary Codex reads the turns before it.
fn is_useless(record: &Value) -> bool {
    let payload = &record["payload"];
    let history = payload["replacement_history"].list();
    let has_lost_summary = history
        .iter()
        .any(|item| item["type"] == "compaction" && opaque::is_unsealed(item));
    has_lost_summary || opaque::is_unsealed(payload) || opaque::is_unsealed(record)
}

/// The other file may have been put back too, and masks have other lengths than their values.
/// True if `base` had to change.
fn fit_to_base(base: &mut Value, end_ordinal: u64, root: &Path) -> bool {
    let Some(file) = rollout_with_id(root, base["thread_id"].text()) else {
        *base = Value::Null;
        return true;
    };
    match offset_of(&file, end_ordinal) {
        Some(offset)
            if base["end_byte_offset"]
                .as_u64()
                .is_some_and(|it| it != offset) =>
        {
            base["end_byte_offset"] = offset.into();
            true
        }
        _ => false,
    }
}

fn rollout_with_id(root: &Path, id: &str) -> Option<PathBuf> {
    codex::rollouts_below(root).into_iter().find(|file| {
        let name = file.to_string_lossy();
        name.trim_end_matches(".zst")
            .ends_with(&format!("{id}.jsonl"))
    })
}

/// How many bytes lie before the line with this ordinal. None for a compressed file, which deja
/// did not write.
fn offset_of(file: &Path, ordinal: u64) -> Option<u64> {
    if file.extension()? != "jsonl" {
        return None;
    }
    let mut offset = 0;
    for line in BufReader::new(File::open(file).ok()?).split(b'\n') {
        let line = line.ok()?;
        let record: Value = serde_json::from_slice(&line).unwrap_or_default();
        if record["ordinal"].as_u64() >= Some(ordinal) {
            break;
        }
        offset += line.len() as u64 + 1;
    }
    Some(offset)
}
