//! The ways in which agents lay records out on disk. A container knows nothing of their meaning.

pub mod databases;
pub mod documents;
pub mod lines;

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// A file that has to be parsed whole is held in memory whole.
pub const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

/// A whole file as repaired text.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_DOCUMENT_BYTES, "it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20);
    Ok(super::repair::text(&bytes).into_owned())
}
