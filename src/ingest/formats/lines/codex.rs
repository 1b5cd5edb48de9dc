//! Codex's rollouts. Reverting a thread starts another file, `…-<thread>_<rollout>.jsonl`, with only
//! what follows. Its predecessors are pushed ahead of it, so the files may be read in any order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{is_compressed, push_file, push_line, read_with};
use crate::ingest::RecordSink;

const UUID_BYTES: usize = 36;
/// Year, month and day.
const FOLDER_DEPTH: u32 = 3;

pub fn rollout(intake: &mut RecordSink<'_>) -> Result<()> {
    // Of a file that is there both plain and compressed, the plain one counts.
    if is_compressed(intake.path()) && intake.path().with_extension("").is_file() {
        return Ok(());
    }
    read_with(intake, |intake, line, span| {
        if span.start == 0 {
            for earlier in predecessors(&intake.source().root, intake.path()) {
                push_file(intake, &earlier, |intake, line, _| {
                    intake.push("", None, line)
                })?;
            }
        }
        push_line(intake, line, span)
    })
}

/// The thread in a file's name, and the rollout, which is empty for the first. Rollouts sort by time.
fn ids(path: &Path) -> Option<(&str, &str)> {
    let stem = path
        .file_name()?
        .to_str()?
        .trim_end_matches(".zst")
        .strip_suffix(".jsonl")?;
    let (first, rollout) = stem.rsplit_once('_').unwrap_or((stem, ""));
    Some((first.get(first.len().checked_sub(UUID_BYTES)?..)?, rollout))
}

/// The thread's earlier files, oldest first.
fn predecessors(root: &Path, path: &Path) -> Vec<PathBuf> {
    let Some((thread, own)) = ids(path).filter(|(_, rollout)| !rollout.is_empty()) else {
        return Vec::new();
    };
    let mut all = [
        files(&root.join("sessions"), FOLDER_DEPTH),
        files(&root.join("archived_sessions"), 0),
    ]
    .concat();
    all.sort_by_key(|file| !is_compressed(file));
    let earlier = all.iter().filter_map(|file| {
        let (_, rollout) =
            ids(file).filter(|(of, rollout)| *of == thread && *rollout < own && file.is_file())?;
        Some((rollout, file.clone()))
    });
    earlier.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn files(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths
        .flat_map(|path| {
            if depth > 0 && path.is_dir() {
                files(&path, depth - 1)
            } else {
                vec![path]
            }
        })
        .collect()
}
