//! Making a deleted transcript again from the log's records, so that its agent can resume it.
//!
//! Records go back as they were logged wherever the agent can use them. Reading the new file then
//! finds nothing that the log lacks.

mod frames;
mod opaque;
mod place;
mod rollout;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::place::{Destination, destination};
pub use self::rollout::forked_from;
use crate::model::{Record, Session};

/// What one store held of a session.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Logged {
    pub store: String,
    /// The transcript's path, on whichever machine it was read.
    pub source: String,
    pub sidecars: Vec<Record>,
    pub records: Vec<Record>,
}

pub struct NewFile {
    pub path: PathBuf,
    pub content: Vec<u8>,
}

/// Gives the files for a transcript that is to lie at this path, below this root. The transcript
/// comes last, so that whoever sees it finds the others too.
pub type Write = fn(&Logged, &Destination) -> Result<Vec<NewFile>>;

/// None for a store whose agent cannot be given a transcript back.
pub fn writer(agent: &str, store: &str) -> Option<Write> {
    match (agent, store) {
        ("claude-code", "lines") => Some(plain_lines),
        ("codex", "lines") => Some(rollout::write),
        ("reasonix", "frames") => Some(frames::write),
        ("reasonix", "events" | "lines" | "early-lines") => Some(lines_with_meta),
        _ => None,
    }
}

pub fn is_possible(session: &Session) -> bool {
    session.parent.is_none() && writer(session.id.agent(), &session.store).is_some()
}

fn plain_lines(logged: &Logged, to: &Destination) -> Result<Vec<NewFile>> {
    let records = logged.records.iter();
    let lines = records.map(|record| opaque::mended(&record.json));
    Ok(vec![NewFile::of_lines(&to.path, lines)])
}

/// Reasonix's files of JSON lines, whose directory and title lie beside them.
fn lines_with_meta(logged: &Logged, to: &Destination) -> Result<Vec<NewFile>> {
    let name = to.path.file_name().unwrap_or_default().to_string_lossy();
    let id = name.trim_end_matches(".jsonl").trim_end_matches(".events");
    let mut files = Vec::new();
    for meta in &logged.sidecars {
        // Only 0.x has no time of creation.
        let name = if meta.json.contains(r#""created_at""#) {
            format!("{id}.jsonl.meta")
        } else {
            format!("{id}.meta.json")
        };
        files.push(NewFile::of_lines(
            &to.path.with_file_name(name),
            [&meta.json],
        ));
    }
    files.extend(plain_lines(logged, to)?);
    Ok(files)
}

impl NewFile {
    fn of_lines(path: &Path, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut content = Vec::new();
        for line in lines {
            content.extend_from_slice(line.as_ref().as_bytes());
            content.push(b'\n');
        }
        Self {
            path: path.to_owned(),
            content,
        }
    }
}
