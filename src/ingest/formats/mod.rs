//! The ways in which agents lay records out on disk. A container knows nothing of their meaning.

pub mod databases;
pub mod documents;
pub mod lines;

use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Ends the reason why a store cannot be read, where a later deja may be able to.
pub const DRIFT: &str = "This is likely format drift.";

/// A file that has to be parsed whole is held in memory whole.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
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
    Ok(crate::ingest::repair::text(&read_bytes(path)?).into_owned())
}

/// A value that is nested past the parser's limit costs its deepest part, and not the file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let json = read_text(path)?;
    match serde_json::from_str(&json) {
        Err(error) if error.to_string().starts_with("recursion limit") => {
            parse(&crate::ingest::repair::shallow(&json))
        }
        parsed => parsed.map_err(explain),
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(explain)
}

/// The parser's own message is left out, since it may quote text that has not been masked.
fn explain(error: serde_json::Error) -> anyhow::Error {
    match error.is_data() {
        true => anyhow!("it is JSON of another shape"),
        false => anyhow!("it is half-written, or not JSON at line {}", error.line()),
    }
}
