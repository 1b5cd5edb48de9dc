//! Reasonix's logs: checksummed batches of frames, and the two kinds of `.events.jsonl`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::frames::Frames;
use crate::ingest::formats::read_json;
use crate::ingest::{MAX_RECORD_BYTES, RecordSink};
use crate::normalize::formats::reasonix::{EVENT, OPENING};
use crate::normalize::json::Json;

const MAGIC: &[u8] = b"RX4F";
/// Reasonix's own limit.
const MAX_CONTENT_BYTES: usize = 8 << 20;
/// A batch is held until its checksum. An import writes a whole session as one.
const MAX_BATCH_BYTES: usize = 256 << 20;
const USUAL_CONTENT_ROOT: &str = "../.content-v1";
/// As much of a missing object's digest as a cursor holds.
const AWAITED_DIGITS: usize = 16;
const ARCHIVE_MARK: &str = "__archive_";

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
pub fn frames(intake: &mut RecordSink<'_>) -> Result<()> {
    let path = intake.path();
    let (unread, offset) = intake.resume_unless(|awaited| has_object(path, awaited))?;
    let mut decompressor = zstd::bulk::Decompressor::new()?;
    let mut frames = Frames::new(unread, offset, MAGIC, |bytes: &[u8]| {
        decode(bytes, &mut decompressor)
    });
    let (mut open, mut has_lost) = (None::<Batch>, false);
    while intake.wants_more()
        && let Some(frame) = frames.next_frame()?
    {
        let mut record: Value = serde_json::from_slice(&frame.content).unwrap_or_default();
        has_lost |= frame.follows_damage;
        if record["recordType"] == "batch/begin" {
            let time = record["createdAt"].take();
            has_lost |= open
                .replace(Batch {
                    time,
                    events: Vec::new(),
                    hash: Sha256::new(),
                    bytes: 0,
                })
                .is_some();
        }
        if record["recordType"] != "batch/end" {
            open.take_if(|batch| batch.bytes > MAX_BATCH_BYTES);
            has_lost |= open.is_none();
            if let Some(batch) = &mut open {
                batch.cover(&frame.content);
                batch
                    .events
                    .extend(record.get_mut("event").map(Value::take));
            }
            continue;
        }
        let sound = open
            .take()
            .filter(|batch| hex::encode(batch.hash.clone().finalize()) == record["sha256"].text());
        if std::mem::take(&mut has_lost) || sound.is_none() {
            intake.skip("a damaged batch of frames")?;
        }
        if let Some(batch) = sound {
            batch
                .events
                .iter()
                .try_for_each(|event| push_event(intake, event, &batch.time))?;
        }
        intake.reached(frame.end)?;
    }
    if open.is_some() || has_lost || frames.is_torn() {
        intake.unfinished();
    }
    Ok(())
}

fn decode(
    bytes: &[u8],
    decompressor: &mut zstd::bulk::Decompressor<'_>,
) -> Option<(usize, Vec<u8>)> {
    let (compressed, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (raw, body) = rest.split_first_chunk()?;
    let [compressed, raw] = [compressed, raw].map(|size| u32::from_be_bytes(*size) as usize);
    let content = decompressor
        .decompress(body.get(..compressed)?, raw.min(MAX_CONTENT_BYTES))
        .ok()?;
    (content.len() == raw).then_some((bytes.len() - body.len() + compressed, content))
}

fn push_event(intake: &mut RecordSink<'_>, event: &Value, time: &Value) -> Result<()> {
    let payload = match (
        event["payloadRef"]["digest"].some(),
        event["payload"].some(),
    ) {
        (Some(digest), _) => object(intake.path(), digest).or_else(|| {
            intake.awaits(u64::from_str_radix(digest.get(..AWAITED_DIGITS)?, 16).ok()?);
            None
        }),
        (None, Some(encoded)) => STANDARD.decode(encoded).ok(),
        (None, None) => Some(b"null".to_vec()),
    };
    let Some(payload) = payload else {
        return intake.skip("an event whose payload is missing or damaged");
    };
    let envelope =
        json!({"id": event["id"], "seq": event["seq"], "kind": event["kind"], "createdAt": time})
            .to_string();
    let fields = envelope.strip_suffix('}').unwrap_or_default();
    intake.push(
        EVENT,
        None,
        &[fields.as_bytes(), br#","payload":"#, &payload, b"}"].concat(),
    )
}

/// A large payload, from the store that names it by its SHA-256.
fn object(frames: &Path, digest: &str) -> Option<Vec<u8>> {
    let digest =
        Some(digest).filter(|digest| digest.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let path = content_root(frames.parent()?)
        .join("objects")
        .join(digest.get(..2)?)
        .join(digest.get(2..4)?)
        .join(digest);
    path.metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= MAX_RECORD_BYTES as u64)?;
    std::fs::read(path)
        .ok()
        .filter(|content| hex::encode(Sha256::digest(content)) == digest)
}

/// Whether a sound object is there whose digest starts with these digits.
fn has_object(frames: &Path, start: u64) -> bool {
    let start = format!("{start:0AWAITED_DIGITS$x}");
    let folder = frames.parent().map(|session| {
        content_root(session)
            .join("objects")
            .join(&start[..2])
            .join(&start[2..4])
    });
    let names = folder
        .into_iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let mut digests = names.filter_map(|entry| entry.file_name().into_string().ok());
    digests.any(|digest| digest.starts_with(&start) && object(frames, &digest).is_some())
}

fn content_root(session: &Path) -> PathBuf {
    let manifest: Value = read_json(&session.join("manifest.json")).unwrap_or_default();
    session.join(manifest["contentRoot"].some().unwrap_or(USUAL_CONTENT_ROOT))
}

fn is_versioned(path: &Path) -> bool {
    crate::ingest::formats::lines::peek(path).any(|line| line.contains(r#""schema_version""#))
}

/// An `.events.jsonl` that is the authority on its session.
pub fn versioned_events(intake: &mut RecordSink<'_>) -> Result<()> {
    if !is_versioned(intake.path()) {
        return Ok(());
    }
    crate::ingest::formats::lines::read_with(intake, |intake, line, span| {
        intake.push(if span.start == 0 { OPENING } else { "" }, None, line)?;
        intake.reached(span.end)
    })
}

/// An `.events.jsonl` of 0.x, which only repeats its transcript.
pub fn early_events(intake: &mut RecordSink<'_>) -> Result<()> {
    if is_versioned(intake.path()) {
        Ok(())
    } else {
        early(intake, ".events.jsonl")
    }
}

/// A transcript of 0.x.
pub fn early_lines(intake: &mut RecordSink<'_>) -> Result<()> {
    early(intake, ".jsonl")
}

/// `/new` renames `<id>` to `<id>__archive_<time>`, a session of its own, and `<id>` starts anew with
/// the next prompt. Whichever of the two is read first tells `<id>` that its turns have moved.
fn early(intake: &mut RecordSink<'_>, ending: &str) -> Result<()> {
    let (path, id) = (
        intake.path(),
        intake.source().capture("id").unwrap_or_default(),
    );
    if intake.is_new() && archived_from(id).is_some_and(|original| intake.is_forgotten(original)) {
        return Ok(());
    }
    let (unread, offset) = intake.resume()?;
    if offset == 0
        && !intake.is_new()
        && let Some(archive) = archives(path, id, ending)
            .find(|name| intake.was_renamed_to(&path.with_file_name(name)))
    {
        intake.moved_to(&path.with_file_name(archive))?;
    }
    crate::ingest::formats::lines::push_lines(intake, unread, offset)?;
    if intake.is_new()
        && let Some(original) = archived_from(id)
        && !path.with_file_name(format!("{original}{ending}")).exists()
        && archives(path, original, ending)
            .max()
            .is_some_and(|latest| path.ends_with(latest))
        && intake.begin(Some(original), None)?
    {
        intake.moved_to(path)?;
    }
    Ok(())
}

/// The id that an archive had before `/new`.
pub fn archived_from(id: &str) -> Option<&str> {
    Some(id.rsplit_once(ARCHIVE_MARK)?.0)
}

/// The names of a session's archives, in the folder of `file`.
fn archives<'a>(file: &Path, id: &str, ending: &'a str) -> impl Iterator<Item = String> + use<'a> {
    let start = format!("{id}{ARCHIVE_MARK}");
    let entries = file
        .parent()
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(move |name| {
            name.strip_prefix(&start)
                .and_then(|rest| rest.strip_suffix(ending))
                .is_some_and(|time| !time.contains('.'))
        })
}
