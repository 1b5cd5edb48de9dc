//! The ways in which agents lay records out on disk: the parts that a store's reader is made of.
//! They know nothing of what a record means.

pub mod databases;
pub mod documents;
pub mod frames;
pub mod lines;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::repair;
use crate::text;

/// A database is in use, but lacks the tables of its sessions or of their messages. A later deja may
/// be able to read it.
#[derive(Debug, thiserror::Error)]
#[error("it lacks the tables that deja knows. This is likely format drift.")]
pub struct FormatDrift;

/// A file that has to be parsed whole is held in memory whole.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let length = file.metadata()?.len();
    ensure!(
        length <= MAX_DOCUMENT_BYTES,
        "it is larger than {} MiB",
        MAX_DOCUMENT_BYTES >> 20
    );
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(MAX_DOCUMENT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A whole file as repaired text.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(text::repair_json(&read_bytes(path)?).into_owned())
}

/// A value that is nested past the parser's limit costs its deepest part, and not the file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let json = read_text(path)?;
    match serde_json::from_str(&json) {
        // Too deep a nesting is reported as an error of syntax.
        Err(error) if error.is_syntax() => parse(&repair::shallow(&json)),
        parsed => parsed.map_err(explain),
    }
}

/// Like [`read_json`], for a file that need not exist.
pub fn read_json_if_there<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.is_file() {
        read_json(path)
    } else {
        Ok(T::default())
    }
}

/// The paths in a folder, in no order. One that cannot be listed has none.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Whether a name taken from a store stays inside the folder that it is joined to.
pub fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', ':'])
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(explain)
}

/// The parser's own message is left out, since it may quote text that has not been masked.
fn explain(error: serde_json::Error) -> anyhow::Error {
    if error.is_data() {
        anyhow!("it is JSON of another shape")
    } else {
        anyhow!("it is half-written, or not JSON at line {}", error.line())
    }
}
