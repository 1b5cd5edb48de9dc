//! Files that grow at their end: JSON lines, plain or compressed, and compressed [`frames`].

pub mod frames;
pub mod layouts;
pub mod reasonix;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Result;
use serde::de::IgnoredAny;

use crate::ingest::{Intake, MAX_RECORD_BYTES};

const BUFFER_BYTES: usize = 256 << 10;
/// Far beyond any transcript, and the end of a file that decompresses without bound.
const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;

/// A file of one session. A plain one is read from where it was left.
pub fn read(intake: &mut Intake<'_>) -> Result<()> {
    if is_compressed(intake.path()) {
        return if intake.begin(None, None)? { push_file(intake, intake.path(), "") } else { Ok(()) };
    }
    let (unread, offset) = intake.resume()?;
    push_lines(intake, unread, offset, "")
}

/// Pushes all lines of a file, under `kind`, into the session that is open.
pub fn push_file(intake: &mut Intake<'_>, path: &Path, kind: &str) -> Result<()> {
    let file = File::open(path)?;
    let decoder: Box<dyn Read> = match extension(path) {
        "zst" | "zstd" => Box::new(zstd::Decoder::new(file)?),
        "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        _ => return push_lines(intake, file, 0, kind),
    };
    let mut bounded = decoder.take(MAX_DECOMPRESSED_BYTES);
    match push_lines(intake, &mut bounded, 0, kind) {
        Ok(()) if bounded.limit() == 0 => {
            intake.skip(&format!("all past {} GiB, decompressed", MAX_DECOMPRESSED_BYTES >> 30))
        }
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.raw_os_error().is_none()) => {
            // What came before the torn or damaged frame stands.
            intake.unfinished();
            Ok(())
        }
        pushed => pushed,
    }
}

/// The lines of a plain file, for a look at how it starts. A file that cannot be opened has none.
fn peek(path: &Path) -> impl Iterator<Item = Vec<u8>> + use<> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.into_iter()
        .flat_map(|file| BufReader::new(file.take(MAX_RECORD_BYTES as u64)).split(b'\n').map_while(Result::ok))
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or("")
}

fn is_compressed(path: &Path) -> bool {
    matches!(extension(path), "zst" | "zstd" | "gz")
}

/// Pushes the lines of `bytes`, which start at `offset` of their file.
pub fn push_lines(intake: &mut Intake<'_>, bytes: impl Read, offset: u64, kind: &str) -> Result<()> {
    push_lines_as(intake, bytes, offset, |_| kind)
}

/// `kind` is given the offset at which each line starts.
fn push_lines_as<'a>(
    intake: &mut Intake<'_>,
    bytes: impl Read,
    mut offset: u64,
    kind: impl Fn(u64) -> &'a str,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, bytes);
    // The start of a line that runs over the end of the buffer, and that line's length so far.
    let (mut held, mut length) = (Vec::new(), 0);
    while intake.wants_more() {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let end = memchr::memchr(b'\n', buffer).map(|at| at + 1);
        let part = &buffer[..end.unwrap_or(buffer.len())];
        length += part.len() as u64;
        // One byte past the limit is enough for the intake to refuse the line.
        if end.is_none() || !held.is_empty() {
            held.extend_from_slice(&part[..part.len().min(MAX_RECORD_BYTES + 1 - held.len())]);
        }
        if end.is_some() {
            intake.push(kind(offset), None, if held.is_empty() { part } else { &held })?;
            offset += std::mem::take(&mut length);
            held = Vec::new();
            intake.reached(offset)?;
        }
        let consumed = part.len();
        reader.consume(consumed);
    }
    let last = crate::ingest::repair::text(&held);
    if last.ends_with(['}', ']']) && serde_json::from_str::<IgnoredAny>(&last).is_ok() {
        intake.push(kind(offset), None, &held)?;
        intake.reached(offset + length)?;
    } else if !last.is_empty() {
        intake.unfinished();
    }
    Ok(())
}
