//! Reasonix's logs: checksummed batches of frames, and the two kinds of `.events.jsonl`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::frames::Frames;
use crate::ingest::container::read_json;
use crate::ingest::{Intake, MAX_RECORD_BYTES};
use crate::normalize::family::reasonix::{EVENT, OPENING};
use crate::normalize::json::Json;

const MAGIC: &[u8] = b"RX4F";
/// Reasonix's own limit.
const MAX_CONTENT_BYTES: usize = 8 << 20;
/// A batch is held until its checksum. An import writes a whole session as one.
const MAX_BATCH_BYTES: usize = 256 << 20;
const USUAL_CONTENT_ROOT: &str = "../.content-v1";

struct Batch {
    time: Value,
    events: Vec<Value>,
    hash: Sha256,
    bytes: usize,
}

impl Batch {
    fn cover(&mut self, content: &[u8]) {
        self.hash.update(content);
        self.hash.update([0]);
        self.bytes += content.len();
    }
}

/// `events.frames`, from the end of the last finished batch. Each event becomes one record, with its
/// batch's time and its payload decoded or fetched.
pub fn frames(intake: &mut Intake<'_>) -> Result<()> {
    let (unread, offset) = intake.resume()?;
    let mut decompressor = zstd::bulk::Decompressor::new()?;
    let mut frames = Frames::new(unread, offset, MAGIC, |bytes: &[u8]| decode(bytes, &mut decompressor));
    let (mut open, mut has_lost) = (None::<Batch>, false);
    while intake.wants_more()
        && let Some(frame) = frames.next_frame()?
    {
        let mut record: Value = serde_json::from_slice(&frame.content).unwrap_or_default();
        has_lost |= frame.follows_damage;
        if record["recordType"] == "batch/begin" {
            let time = record["createdAt"].take();
            has_lost |= open.replace(Batch { time, events: Vec::new(), hash: Sha256::new(), bytes: 0 }).is_some();
        }
        if record["recordType"] != "batch/end" {
            open.take_if(|batch| batch.bytes > MAX_BATCH_BYTES);
            has_lost |= open.is_none();
            if let Some(batch) = &mut open {
                batch.cover(&frame.content);
                batch.events.extend(record.get_mut("event").map(Value::take));
            }
            continue;
        }
        let sound = open.take().filter(|batch| hex::encode(batch.hash.clone().finalize()) == record["sha256"].text());
        if std::mem::take(&mut has_lost) || sound.is_none() {
            intake.skip("a damaged batch of frames")?;
        }
        if let Some(batch) = sound {
            batch.events.iter().try_for_each(|event| push_event(intake, event, &batch.time))?;
        }
        intake.reached(frame.end)?;
    }
    if open.is_some() || has_lost || frames.is_torn() {
        intake.unfinished();
    }
    Ok(())
}

fn decode(bytes: &[u8], decompressor: &mut zstd::bulk::Decompressor<'_>) -> Option<(usize, Vec<u8>)> {
    let (compressed, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (raw, body) = rest.split_first_chunk()?;
    let [compressed, raw] = [compressed, raw].map(|size| u32::from_be_bytes(*size) as usize);
    let content = decompressor.decompress(body.get(..compressed)?, raw.min(MAX_CONTENT_BYTES)).ok()?;
    (content.len() == raw).then_some((bytes.len() - body.len() + compressed, content))
}

fn push_event(intake: &mut Intake<'_>, event: &Value, time: &Value) -> Result<()> {
    let payload = match (event["payloadRef"]["digest"].some(), event["payload"].some()) {
        (Some(digest), _) => object(intake.path(), digest),
        (None, Some(encoded)) => STANDARD.decode(encoded).ok(),
        (None, None) => Some(b"null".to_vec()),
    };
    let Some(payload) = payload else { return intake.skip("an event whose payload is missing or damaged") };
    let envelope =
        json!({"id": event["id"], "seq": event["seq"], "kind": event["kind"], "createdAt": time}).to_string();
    let fields = envelope.strip_suffix('}').unwrap_or_default();
    intake.push(EVENT, None, &[fields.as_bytes(), br#","payload":"#, &payload, b"}"].concat())
}

/// A large payload, from the store that names it by its SHA-256.
fn object(frames: &Path, digest: &str) -> Option<Vec<u8>> {
    let digest = Some(digest).filter(|digest| digest.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let path =
        content_root(frames.parent()?).join("objects").join(digest.get(..2)?).join(digest.get(2..4)?).join(digest);
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_RECORD_BYTES as u64)?;
    std::fs::read(path).ok().filter(|content| hex::encode(Sha256::digest(content)) == digest)
}

fn content_root(session: &Path) -> PathBuf {
    let manifest: Value = read_json(&session.join("manifest.json")).unwrap_or_default();
    session.join(manifest["contentRoot"].some().unwrap_or(USUAL_CONTENT_ROOT))
}

fn is_versioned(path: &Path) -> bool {
    super::peek(path).any(|line| line.contains(r#""schema_version""#))
}

/// An `.events.jsonl` that is the authority on its session.
pub fn versioned_events(intake: &mut Intake<'_>) -> Result<()> {
    if !is_versioned(intake.path()) {
        return Ok(());
    }
    super::read_with(intake, |intake, line, span| {
        intake.push(if span.start == 0 { OPENING } else { "" }, None, line)?;
        intake.reached(span.end)
    })
}

/// An `.events.jsonl` of 0.x, which only repeats its transcript.
pub fn early_events(intake: &mut Intake<'_>) -> Result<()> {
    if is_versioned(intake.path()) { Ok(()) } else { super::read(intake) }
}
