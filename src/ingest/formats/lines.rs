//! Files of JSON lines that grow at their end, plain or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::de::IgnoredAny;

use crate::ingest::{MAX_RECORD_BYTES, RecordSink};
use crate::model::Identity;
use crate::text;

pub(super) const BUFFER_BYTES: usize = 256 << 10;

/// Far beyond any transcript, and the end of a file that decompresses without bound.
pub(super) const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;

/// Is given a line and its place in the file. The usual one is [`push_line`].
pub trait TakeLine: FnMut(&mut RecordSink<'_>, &[u8], Range<u64>) -> Result<()> {}

impl<F: FnMut(&mut RecordSink<'_>, &[u8], Range<u64>) -> Result<()>> TakeLine for F {}

/// A file of one session. A plain one is read from where it was left.
pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    read_with(sink, push_line)
}

/// The same for a plain file, with facts that only its reader [knows](RecordSink::knows).
pub fn read_knowing(sink: &mut RecordSink<'_>, known: Identity) -> Result<()> {
    let (unread, offset) = sink.resume()?;
    sink.knows(known);
    push_lines(sink, unread, offset)
}

/// The same for the plain file of a sub-agent, if it has a `parent`.
pub fn read_as_child(sink: &mut RecordSink<'_>, parent: Option<String>) -> Result<()> {
    read_knowing(
        sink,
        Identity {
            parent,
            ..Identity::default()
        },
    )
}

/// Like [`read`], but gives each line to `take`.
pub fn read_with(sink: &mut RecordSink<'_>, take: impl TakeLine) -> Result<()> {
    if !is_compressed(sink.path()) {
        let (unread, offset) = sink.resume()?;
        return each_line(sink, unread, offset, take);
    }
    if sink.begin(None, None)? {
        push_file(sink, sink.path(), take)?;
    }
    Ok(())
}

/// Gives `take` all lines of a file, for the session that is open.
pub fn push_file(sink: &mut RecordSink<'_>, path: &Path, take: impl TakeLine) -> Result<()> {
    let file = File::open(path)?;
    let decoder: Box<dyn Read> = match extension(path) {
        "zst" | "zstd" => Box::new(zstd::Decoder::new(file)?),
        "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        _ => return each_line(sink, file, 0, take),
    };
    let mut bounded = decoder.take(MAX_DECOMPRESSED_BYTES);
    match each_line(sink, &mut bounded, 0, take) {
        Ok(()) if bounded.limit() == 0 => skip_the_rest(sink),
        Err(error) if is_from_decoder(&error) => {
            // What came before the torn or damaged frame stands.
            sink.unfinished();
            Ok(())
        }
        pushed => pushed,
    }
}

fn is_from_decoder(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.raw_os_error().is_none())
}

pub(super) fn skip_the_rest(sink: &mut RecordSink<'_>) -> Result<()> {
    sink.skip(&format!(
        "all past {} GiB, decompressed",
        MAX_DECOMPRESSED_BYTES >> 30
    ))
}

/// The lines of a plain file that are not blank, for a look at how it starts. A file that cannot be opened has none.
pub fn peek(path: &Path) -> impl Iterator<Item = String> + use<> {
    // Opening a pipe would wait for ever.
    let file = if path.is_file() {
        File::open(path).ok()
    } else {
        None
    };
    file.into_iter()
        .flat_map(|file| BufReader::new(file.take(MAX_RECORD_BYTES as u64)).split(b'\n'))
        .map_while(Result::ok)
        .map(|line| text::repair_json(&line).into_owned())
        .filter(|line| !line.is_empty())
}

fn extension(path: &Path) -> &str {
    path.extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or("")
}

pub fn is_compressed(path: &Path) -> bool {
    matches!(extension(path), "zst" | "zstd" | "gz")
}

/// Pushes the lines of `bytes`, which start at `offset` of their file.
pub fn push_lines(sink: &mut RecordSink<'_>, bytes: impl Read, offset: u64) -> Result<()> {
    each_line(sink, bytes, offset, push_line)
}

pub fn push_line(sink: &mut RecordSink<'_>, line: &[u8], span: Range<u64>) -> Result<()> {
    sink.push("", None, line)?;
    sink.reached(span.end)
}

/// A last line without an ending counts once it is whole JSON.
pub fn each_line(
    sink: &mut RecordSink<'_>,
    bytes: impl Read,
    mut offset: u64,
    mut take: impl TakeLine,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, bytes);
    // The start of a line that runs over the end of the buffer, and that line's length so far.
    let mut held = Vec::new();
    let mut length = 0;
    while sink.wants_more() {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let end = memchr::memchr(b'\n', buffer).map(|at| at + 1);
        let part = &buffer[..end.unwrap_or(buffer.len())];
        length += part.len() as u64;
        // One byte past the limit is enough for the sink to refuse the line.
        if end.is_none() || !held.is_empty() {
            held.extend_from_slice(&part[..part.len().min(MAX_RECORD_BYTES + 1 - held.len())]);
        }
        if end.is_some() {
            let line = if held.is_empty() { part } else { &held };
            take(sink, line, offset..offset + length)?;
            offset += length;
            length = 0;
            held = Vec::new();
        }
        let consumed = part.len();
        reader.consume(consumed);
    }
    let last = text::repair_json(&held);
    if last.ends_with(['}', ']']) && serde_json::from_str::<IgnoredAny>(&last).is_ok() {
        take(sink, &held, offset..offset + length)?;
    } else if !last.is_empty() {
        sink.unfinished();
    }
    Ok(())
}
