//! `history.jsonl`, which has every typed prompt and outlives the transcripts. It is read for the
//! sessions that Claude Code deleted before deja saw them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::ingest::RecordSink;
use crate::ingest::formats::{paths_in, read_text};
use crate::model::Time;
use crate::normalize::json::Json;

/// A new session's first prompt is written here a moment before its transcript exists.
const SETTLED_AFTER: i64 = 10 * Time::MINUTE;

/// What is needed of a line to sort it. One without a session's id is passed over: nothing tells
/// whether its session is indexed, or was forgotten.
#[derive(Deserialize)]
struct Prompt<'a> {
    #[serde(rename = "sessionId")]
    session: &'a str,
    #[serde(default)]
    timestamp: Value,
    #[serde(default)]
    project: Value,
}

#[derive(Default)]
struct Prompts<'a> {
    lines: Vec<&'a str>,
    latest: Option<Time>,
    /// The directory of the last one.
    project: String,
}

pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let history = read_text(sink.path())?;
    let with_transcript = sessions_with_transcript(&sink.source().root);
    let mut sessions: BTreeMap<&str, Prompts<'_>> = BTreeMap::new();
    // By directory, when the newest session that was forgotten there was last prompted.
    let mut forgotten_until: HashMap<String, Option<Time>> = HashMap::new();
    for line in history.lines() {
        let Ok(prompt) = serde_json::from_str::<Prompt<'_>>(line) else {
            continue;
        };
        let project = prompt.project.text();
        if sink.is_forgotten(prompt.session) {
            let until = forgotten_until.entry(project.to_owned()).or_default();
            *until = prompt.timestamp.time().max(*until);
        }
        if !prompt.session.is_empty() && !with_transcript.contains(prompt.session) {
            let prompts = sessions.entry(prompt.session).or_default();
            prompts.lines.push(line);
            prompts.latest = prompts.latest.max(prompt.timestamp.time());
            project.clone_into(&mut prompts.project);
        }
    }
    let settled = Time(Time::from(SystemTime::now()).0 - SETTLED_AFTER);
    for (id, prompts) in sessions {
        if prompts.latest > Some(settled) || is_indexed_from_transcript(sink, id) {
            continue;
        }
        // Its transcript said where it started. These lines may be from wherever it was resumed.
        if sink.was_excluded(id) {
            continue;
        }
        // Whoever forgot a project, or all before some date, meant the older sessions there too.
        let until = forgotten_until.get(&prompts.project).copied().flatten();
        if prompts.latest < until && !sink.has_read(id) {
            continue;
        }
        if sink.begin(Some(id), Some(&prompts.lines.concat()))? {
            for line in prompts.lines {
                sink.push("", None, line.as_bytes())?;
            }
        }
    }
    Ok(())
}

fn is_indexed_from_transcript(sink: &RecordSink<'_>, id: &str) -> bool {
    let own_store = sink.source().store.name;
    !sink.has_read(id)
        && sink
            .indexed(id)
            .is_some_and(|session| session.store != own_store)
}

fn sessions_with_transcript(root: &Path) -> HashSet<String> {
    let id_of = |file: PathBuf| {
        Some(
            file.file_name()?
                .to_str()?
                .strip_suffix(".jsonl")?
                .to_owned(),
        )
    };
    paths_in(&root.join("projects"))
        .flat_map(|project| paths_in(&project))
        .filter_map(id_of)
        .collect()
}
