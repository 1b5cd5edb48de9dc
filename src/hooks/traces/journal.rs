//! The latest injections: to whom, of what kind, and on what evidence. The text itself is not kept.

use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{SessionHash, SessionId, Time};
use crate::store::DataDir;

/// Several hundred injections. A full file replaces the one before it.
const FILE_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Digest,
    Recall,
    Fix,
    Command,
    File,
    Record,
}

impl Kind {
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
    pub kind: Kind,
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

pub fn keep(data: &DataDir, injection: &JournalEntry) {
    let [older, current] = paths(data);
    let append = || -> io::Result<()> {
        let mut file = crate::hooks::traces::open_locked(&current)?;
        let length = file.seek(SeekFrom::End(0))?;
        file.write_all(format!("{}\n", serde_json::to_string(injection)?).as_bytes())?;
        // Whoever waited for the lock may hold a file that has just been moved.
        if length > FILE_BYTES && fs::metadata(&current)?.len() > FILE_BYTES {
            fs::rename(&current, &older)?;
        }
        Ok(())
    };
    let _ = append();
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
            let (into, evidence) = (
                SessionId::new("codex", "a"),
                vec![(SessionHash(u64::MAX), 1); 20],
            );
            keep(
                &data,
                &JournalEntry {
                    time: Time(1),
                    into,
                    kind: Kind::Fix,
                    bytes,
                    sessions: Vec::new(),
                    evidence,
                },
            );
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
