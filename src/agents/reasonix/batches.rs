//! `events.frames`: checksummed batches of compressed events, whose large payloads lie in files of their own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::ingest::formats::frames::Frames;
use crate::ingest::formats::{paths_in, read_json};
use crate::ingest::{MAX_RECORD_BYTES, RecordSink};
use crate::normalize::formats::reasonix::EVENT;
use crate::normalize::json::Json;

const MAGIC: &[u8] = b"RX4F";

/// Reasonix's own limit.
const MAX_CONTENT_BYTES: usize = 8 << 20;

/// A batch is held until its checksum. An import writes a whole session as one.
const MAX_BATCH_BYTES: usize = 256 << 20;

const USUAL_CONTENT_ROOT: &str = "../.content-v1";

/// As much of a missing object's digest as a cursor holds.
const AWAITED_DIGITS: usize = 16;

/// The frames from a `batch/begin` on.
#[derive(Default)]
struct OpenBatch {
    time: Value,
    events: Vec<Value>,
    hash: Sha256,
    bytes: usize,
}

impl OpenBatch {
    fn add(&mut self, content: &[u8], mut record: Value) {
        self.hash.update(content);
        self.hash.update([0]);
        self.bytes += content.len();
        if let Some(event) = record.get_mut("event") {
            self.events.push(event.take());
        }
    }

    fn has_checksum(&self, sha256: &str) -> bool {
        hex::encode(self.hash.clone().finalize()) == sha256
    }
}

/// Reads from the end of the last finished batch. Each event becomes one record, with its batch's
/// time and its payload decoded or fetched.
pub fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let path = sink.path();
    let (unread, offset) = sink.resume_unless(|awaited| has_object(path, awaited))?;
    let mut decompressor = zstd::bulk::Decompressor::new()?;
    let mut frames = Frames::new(unread, offset, MAGIC, |bytes: &[u8]| {
        decode(bytes, &mut decompressor)
    });
    let mut open: Option<OpenBatch> = None;
    // Frames since the end of the last batch were damaged, or belonged to no batch.
    let mut has_lost = false;
    while sink.wants_more()
        && let Some(frame) = frames.next_frame()?
    {
        let mut record: Value = serde_json::from_slice(&frame.content).unwrap_or_default();
        has_lost |= frame.follows_damage;
        if record["recordType"] == "batch/end" {
            let sound = open
                .take()
                .filter(|batch| batch.has_checksum(record["sha256"].text()));
            if has_lost || sound.is_none() {
                sink.skip("a damaged batch of frames")?;
            }
            has_lost = false;
            if let Some(batch) = sound {
                for event in &batch.events {
                    push_event(sink, event, &batch.time)?;
                }
            }
            sink.reached(frame.end)?;
            continue;
        }
        if record["recordType"] == "batch/begin" {
            has_lost |= open.is_some();
            open = Some(OpenBatch {
                time: record["createdAt"].take(),
                ..OpenBatch::default()
            });
        }
        match &mut open {
            Some(batch) if batch.bytes <= MAX_BATCH_BYTES => batch.add(&frame.content, record),
            _ => {
                open = None;
                has_lost = true;
            }
        }
    }
    if open.is_some() || has_lost || frames.is_torn() {
        sink.unfinished();
    }
    Ok(())
}

/// The length and content of the frame that `bytes` start with.
fn decode(
    bytes: &[u8],
    decompressor: &mut zstd::bulk::Decompressor<'_>,
) -> Option<(usize, Vec<u8>)> {
    let (compressed, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (raw, body) = rest.split_first_chunk()?;
    let compressed = u32::from_be_bytes(*compressed) as usize;
    let raw = u32::from_be_bytes(*raw) as usize;
    let content = decompressor
        .decompress(body.get(..compressed)?, raw.min(MAX_CONTENT_BYTES))
        .ok()?;
    if content.len() != raw {
        return None;
    }
    Some((bytes.len() - body.len() + compressed, content))
}

fn push_event(sink: &mut RecordSink<'_>, event: &Value, time: &Value) -> Result<()> {
    let reference = event["payloadRef"]["digest"].some();
    let payload = match (reference, event["payload"].some()) {
        (Some(sha256), _) => object(sink.path(), sha256),
        (None, Some(encoded)) => STANDARD.decode(encoded).ok(),
        (None, None) => Some(b"null".to_vec()),
    };
    let Some(payload) = payload else {
        if let Some(start) = reference.and_then(|sha256| sha256.get(..AWAITED_DIGITS))
            && let Ok(start) = u64::from_str_radix(start, 16)
        {
            sink.awaits(start);
        }
        return sink.skip("an event whose payload is missing or damaged");
    };
    let envelope =
        json!({"id": event["id"], "seq": event["seq"], "kind": event["kind"], "createdAt": time})
            .to_string();
    let fields = envelope.strip_suffix('}').unwrap_or_default();
    let record = [fields.as_bytes(), br#","payload":"#, &payload, b"}"].concat();
    sink.push(EVENT, None, &record)
}

/// A large payload, from the folder that names it by its SHA-256.
fn object(frames: &Path, sha256: &str) -> Option<Vec<u8>> {
    if !sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let path = objects_folder(frames, sha256)?.join(sha256);
    let file = path.metadata().ok()?;
    if !file.is_file() || file.len() > MAX_RECORD_BYTES as u64 {
        return None;
    }
    let content = std::fs::read(path).ok()?;
    Some(content).filter(|content| hex::encode(Sha256::digest(content)) == sha256)
}

/// Whether a sound object is there whose digest starts with these digits.
fn has_object(frames: &Path, start: u64) -> bool {
    let start = format!("{start:0AWAITED_DIGITS$x}");
    let Some(folder) = objects_folder(frames, &start) else {
        return false;
    };
    paths_in(&folder).any(|path| {
        let sha256 = path.file_name().unwrap_or_default().to_string_lossy();
        sha256.starts_with(&start) && object(frames, &sha256).is_some()
    })
}

/// The folder of the objects whose digests start like `sha256`.
fn objects_folder(frames: &Path, sha256: &str) -> Option<PathBuf> {
    let session = frames.parent()?;
    let manifest: Value = read_json(&session.join("manifest.json")).unwrap_or_default();
    let content = session.join(manifest["contentRoot"].some().unwrap_or(USUAL_CONTENT_ROOT));
    Some(
        content
            .join("objects")
            .join(sha256.get(..2)?)
            .join(sha256.get(2..4)?),
    )
}
