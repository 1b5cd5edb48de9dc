//! The files that opencode kept before its database.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::ingest::RecordSink;
use crate::ingest::formats::{paths_in, read_json, read_text};

/// A session's file, with a file for each message and each part, in the shape of the later rows.
pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let source = sink.source();
    let (messages, parts) = match source.capture("folder") {
        Some(_) => ("{dir}/../message/{id}", "{dir}/../part/{id}"),
        None => ("{dir}/../../message/{id}", "{dir}/../../part"),
    };
    let session: Value = read_json(&source.path)?;
    // The rest of the file may hold the secret of a shared session.
    let row = json!({
        "parent_id": session["parentID"],
        "directory": session["directory"],
        "title": session["title"],
        "time_created": session["time"]["created"],
    });
    sink.push_value("session", Some(""), &row)?;
    let Some((messages, parts)) = source.beside(messages).zip(source.beside(parts)) else {
        return Ok(());
    };
    let first_undone = session["revert"]["messageID"].as_str();
    for (id, path) in documents_in(&messages) {
        let Ok(mut data) = read_json::<Value>(&path) else {
            sink.skip("a message's file is half-written, or not JSON")?;
            continue;
        };
        if let Some(Value::Object(summary)) = data.get_mut("summary") {
            summary.remove("diffs");
        }
        let is_undone = first_undone.is_some_and(|first| *id >= *first);
        let row =
            json!({"time_created": data["time"]["created"], "is_undone": is_undone, "data": data});
        sink.push_value("message", Some(&id), &row)?;
        push_parts(sink, &parts.join(&id))?;
    }
    Ok(())
}

fn push_parts(sink: &mut RecordSink<'_>, folder: &Path) -> Result<()> {
    for (id, path) in documents_in(folder) {
        match read_text(&path) {
            Ok(part) => sink.push("part", Some(&id), part.as_bytes())?,
            Err(_) => sink.skip("a part's file cannot be read")?,
        }
    }
    Ok(())
}

/// The JSON files in a folder by their ids, which sort by time.
fn documents_in(folder: &Path) -> BTreeMap<String, PathBuf> {
    let mut documents = BTreeMap::new();
    for path in paths_in(folder) {
        let name = path.file_name().and_then(|name| name.to_str());
        if let Some(id) = name.and_then(|name| name.strip_suffix(".json"))
            && path.is_file()
        {
            documents.insert(id.to_owned(), path);
        }
    }
    documents
}
