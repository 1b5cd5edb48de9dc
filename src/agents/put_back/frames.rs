//! Reasonix's `events.frames`, written as [its reader](crate::agents::reasonix) takes it apart.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::place::Destination;
use super::{Logged, NewFile, opaque};

const SCHEMA_VERSION: u32 = 4;
const CODEC: &str = "reasonix.session.linear/v4";
/// Reasonix refuses a session that has a larger frame.
const MAX_FRAME_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
struct Event {
    id: String,
    kind: String,
    /// That of its batch.
    #[serde(rename = "createdAt")]
    time: Value,
    payload: Box<RawValue>,
}

pub fn write(logged: &Logged, to: &Destination) -> Result<Vec<NewFile>> {
    let manifest = logged
        .sidecars
        .first()
        .context("its manifest was never seen")?;
    let mut events: Vec<Event> = Vec::new();
    for record in &logged.records {
        events.push(serde_json::from_str(&opaque::mended(&record.json))?);
    }
    let mut frames = Frames::default();
    for batch in events.chunk_by(|a, b| a.time == b.time) {
        frames.add_batch(batch)?;
    }
    Ok(vec![
        NewFile::of_lines(&to.path.with_file_name("manifest.json"), [&manifest.json]),
        NewFile {
            path: to.path.clone(),
            content: frames.bytes,
        },
    ])
}

#[derive(Default)]
struct Frames {
    bytes: Vec<u8>,
    /// Events are numbered anew, since Reasonix allows no gap where one was damaged.
    events: usize,
    /// The turn that has started and not ended.
    turn: Option<String>,
}

impl Frames {
    /// The log has no batch's own ids, so they are made from that of its first event.
    fn add_batch(&mut self, batch: &[Event]) -> Result<()> {
        let first = &batch[0];
        let first_seq = self.events + 1;
        if batch.iter().any(|event| event.kind == "turn/start") {
            self.turn = Some(format!("turn_{}", first.id));
        }
        let mut checksum = Sha256::new();
        let begin = json!({
            "commitId": first.id,
            "operationId": format!("put-back:{first_seq}"),
            "operationHash": hex::encode(Sha256::digest(&first.id)),
            "firstSeq": first_seq,
            "eventCount": batch.len(),
            "turnId": self.turn,
            "writerGeneration": 1,
            "createdAt": first.time,
        });
        self.add("batch/begin", begin, &mut checksum)?;
        for event in batch {
            self.events += 1;
            let mut fields = json!({ "id": event.id, "seq": self.events, "kind": event.kind });
            if event.payload.get() != "null" {
                fields["payload"] = STANDARD.encode(event.payload.get()).into();
            }
            self.add("batch/event", json!({ "event": fields }), &mut checksum)?;
            if event.kind == "turn/end" {
                self.turn = None;
            }
        }
        let end = json!({
            "commitId": first.id,
            "firstSeq": first_seq,
            "eventCount": batch.len(),
            "sha256": hex::encode(checksum.clone().finalize()),
        });
        self.add("batch/end", end, &mut checksum)
    }

    fn add(&mut self, kind: &str, mut record: Value, checksum: &mut Sha256) -> Result<()> {
        record["schemaVersion"] = SCHEMA_VERSION.into();
        record["codec"] = CODEC.into();
        record["recordType"] = kind.into();
        let raw = record.to_string();
        ensure!(
            raw.len() <= MAX_FRAME_BYTES,
            "one of its events is too large for a frame"
        );
        checksum.update(&raw);
        checksum.update([0]);
        let compressed = zstd::bulk::compress(raw.as_bytes(), 1)?;
        self.bytes.extend(b"RX4F");
        self.bytes.extend((compressed.len() as u32).to_be_bytes());
        self.bytes.extend((raw.len() as u32).to_be_bytes());
        self.bytes.extend(compressed);
        Ok(())
    }
}
