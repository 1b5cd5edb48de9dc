//! The latest injections: to whom, of what kind, and on what evidence. The text itself is not kept.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::warn_if_failed;
use crate::config::settings::Switches;
use crate::model::{SessionHash, SessionId, Time};
use crate::platform::files;
use crate::store::DataDir;

/// Several hundred injections. A full file replaces the one before it.
const FILE_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InjectionKind {
    Digest,
    Recall,
    Fix,
    Command,
    File,
    Record,
}

impl InjectionKind {
    pub fn is_on(self, switches: &Switches) -> bool {
        match self {
            Self::Digest => switches.digest,
            Self::Recall => switches.recall,
            Self::Fix => switches.fix,
            Self::Command => switches.commands,
            Self::File => switches.files,
            Self::Record => switches.compaction,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Digest => "digest",
            Self::Recall => "recall",
            Self::Fix => "fix line",
            Self::Command => "command line",
            Self::File => "file line",
            Self::Record => "compaction record",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    pub time: Time,
    /// The session that was told.
    pub into: SessionId,
    pub kind: InjectionKind,
    pub bytes: usize,
    /// The sessions that it quoted.
    pub sessions: Vec<SessionHash>,
    /// The items that it rested on.
    pub evidence: Vec<(SessionHash, u32)>,
}

/// The older file and the current one.
fn paths(data: &DataDir) -> [PathBuf; 2] {
    ["injections.old.jsonl", "injections.jsonl"].map(|name| data.traces().join(name))
}

pub fn add_to_journal(data: &DataDir, entry: &JournalEntry) {
    let [older, current] = paths(data);
    warn_if_failed(&current, append(entry, &current, &older));
}

fn append(entry: &JournalEntry, current: &Path, older: &Path) -> io::Result<()> {
    let line = serde_json::to_string(entry)? + "\n";
    files::create_private_dir(current.parent().unwrap_or(current))?;
    // One appending write keeps a line whole among the lines of hooks that run beside this one.
    let mut file = files::private().append(true).open(current)?;
    file.write_all(line.as_bytes())?;
    // By its path, since another hook may have just moved the file that is open.
    if fs::metadata(current)?.len() > FILE_BYTES {
        fs::rename(current, older)?;
    }
    Ok(())
}

/// Newest first.
pub fn injections(data: &DataDir) -> Vec<JournalEntry> {
    let lines = paths(data)
        .map(|path| fs::read(path).unwrap_or_default())
        .concat();
    lines
        .rsplit(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_are_kept_within_a_bound() {
        let directory = tempfile::tempdir().unwrap();
        let data = DataDir::new(directory.path().into());
        for bytes in 0..1000 {
            let entry = JournalEntry {
                time: Time(1),
                into: SessionId::new("codex", "a"),
                kind: InjectionKind::Fix,
                bytes,
                sessions: Vec::new(),
                evidence: vec![(SessionHash(u64::MAX), 1); 20],
            };
            add_to_journal(&data, &entry);
        }
        let kept = injections(&data);
        assert!((100..1000).contains(&kept.len()));
        assert!(
            kept.iter()
                .zip((0..1000).rev())
                .all(|(injection, bytes)| injection.bytes == bytes)
        );
    }
}
