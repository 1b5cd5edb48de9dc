//! Files that grow at their end: JSON lines, plain or compressed, and compressed [`frames`].

pub mod codex;
pub mod frames;
pub mod layouts;
pub mod reasonix;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::de::IgnoredAny;

use crate::ingest::{MAX_RECORD_BYTES, RecordSink, repair};

const BUFFER_BYTES: usize = 256 << 10;
/// Far beyond any transcript, and the end of a file that decompresses without bound.
const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;

/// Is given a line and its place in the file. The usual one is [`push_line`].
pub trait TakeLine: FnMut(&mut RecordSink<'_>, &[u8], Range<u64>) -> Result<()> {}
impl<F: FnMut(&mut RecordSink<'_>, &[u8], Range<u64>) -> Result<()>> TakeLine for F {}

/// A file of one session. A plain one is read from where it was left.
pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    read_with(intake, push_line)
}

fn read_with(intake: &mut RecordSink<'_>, take: impl TakeLine) -> Result<()> {
    if is_compressed(intake.path()) {
        return if intake.begin(None, None)? {
            push_file(intake, intake.path(), take)
        } else {
            Ok(())
        };
    }
    let (unread, offset) = intake.resume()?;
    each_line(intake, unread, offset, take)
}

/// Gives `take` all lines of a file, for the session that is open.
pub fn push_file(intake: &mut RecordSink<'_>, path: &Path, take: impl TakeLine) -> Result<()> {
    let file = File::open(path)?;
    let decoder: Box<dyn Read> = match extension(path) {
        "zst" | "zstd" => Box::new(zstd::Decoder::new(file)?),
        "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        _ => return each_line(intake, file, 0, take),
    };
    let mut bounded = decoder.take(MAX_DECOMPRESSED_BYTES);
    match each_line(intake, &mut bounded, 0, take) {
        Ok(()) if bounded.limit() == 0 => skip_the_rest(intake),
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.raw_os_error().is_none()) =>
        {
            // What came before the torn or damaged frame stands.
            intake.unfinished();
            Ok(())
        }
        pushed => pushed,
    }
}

fn skip_the_rest(intake: &mut RecordSink<'_>) -> Result<()> {
    intake.skip(&format!(
        "all past {} GiB, decompressed",
        MAX_DECOMPRESSED_BYTES >> 30
    ))
}

/// The lines of a plain file that are not blank, for a look at how it starts. A file that cannot be opened has none.
pub fn peek(path: &Path) -> impl Iterator<Item = String> + use<> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.into_iter()
        .flat_map(|file| {
            BufReader::new(file.take(MAX_RECORD_BYTES as u64))
                .split(b'\n')
                .map_while(Result::ok)
        })
        .map(|line| repair::text(&line).into_owned())
        .filter(|line| !line.is_empty())
}

fn extension(path: &Path) -> &str {
    path.extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or("")
}

fn is_compressed(path: &Path) -> bool {
    matches!(extension(path), "zst" | "zstd" | "gz")
}

/// Pushes the lines of `bytes`, which start at `offset` of their file.
pub fn push_lines(intake: &mut RecordSink<'_>, bytes: impl Read, offset: u64) -> Result<()> {
    each_line(intake, bytes, offset, push_line)
}

pub fn push_line(intake: &mut RecordSink<'_>, line: &[u8], span: Range<u64>) -> Result<()> {
    intake.push("", None, line)?;
    intake.reached(span.end)
}

/// A last line without an ending counts once it is whole JSON.
pub fn each_line(
    intake: &mut RecordSink<'_>,
    bytes: impl Read,
    mut offset: u64,
    mut take: impl TakeLine,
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
            take(
                intake,
                if held.is_empty() { part } else { &held },
                offset..offset + length,
            )?;
            offset += std::mem::take(&mut length);
            held = Vec::new();
        }
        let consumed = part.len();
        reader.consume(consumed);
    }
    let last = repair::text(&held);
    if last.ends_with(['}', ']']) && serde_json::from_str::<IgnoredAny>(&last).is_ok() {
        take(intake, &held, offset..offset + length)?;
    } else if !last.is_empty() {
        intake.unfinished();
    }
    Ok(())
}
