//! Finding the credentials that the agents' own files hold now.
//!
//! The log cannot tell: it has only masks, which say neither whether two values are the same nor
//! whether the file still has them. So the stores are read again, by the same readers, and nothing
//! of that is kept.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use serde_json::Value;

use super::state::{Directories, Shared};
use super::survey::Survey;
use crate::config::context::Context;
use crate::ingest::{Batch, Message, RecordSink, SessionFilter, Sidecars, Source};
use crate::model::{Session, SessionId, Time};
use crate::normalize::json::Json;
use crate::panics::contain;
use crate::query::ViewReader;
use crate::redact::{Credential, Masker};

/// The keys under which agents keep a record's time, and how deep in the record they may lie.
#[rustfmt::skip]
const TIME_KEYS: &[&str] = &[
    "timestamp", "createdAt", "created_at", "time_created", "created", "time", "ts", "at",
];
const TIME_DEPTH: u32 = 2;

/// One credential in one session.
pub struct Sighting {
    pub credential: Credential,
    pub session: Session,
    pub files: Vec<PathBuf>,
    pub first: Time,
    pub last: Time,
    /// How many of the session's records hold it.
    pub records: usize,
}

#[derive(Default)]
pub struct Sightings {
    /// By the credential's fingerprint and the session.
    pub found: BTreeMap<(u64, SessionId), Sighting>,
    pub unreadable_files: usize,
}

/// Looks through the files of those indexed sessions that are `wanted`. A session that was
/// forgotten, or that the settings kept out, is not indexed.
pub fn find(context: &Context, views: &ViewReader, wanted: impl Fn(&Session) -> bool) -> Sightings {
    let mut filter = session_filter(context, views);
    let mut sidecars = Sidecars::default();
    let mut sightings = Sightings::default();
    for source in &Survey::everything(context).found.sources {
        let mut maskers: HashMap<SessionId, Masker> = HashMap::new();
        let mut take = |message| {
            if let Message::Batch(batch) = message
                && let Ok(session) = views.session(batch.cursor.session.hashed())
                && wanted(&session)
            {
                let masker = maskers.entry(session.id.clone()).or_default();
                sightings.add(&batch, masker, &session, source);
            }
            true
        };
        let read =
            contain(|| RecordSink::run_unmasked(source, &mut filter, &mut sidecars, &mut take));
        if !matches!(read, Some(Ok(()))) {
            sightings.unreadable_files += 1;
        }
    }
    sightings
}

fn session_filter(context: &Context, views: &ViewReader) -> SessionFilter {
    let Directories(directories) = Directories::load(&context.data);
    let mut filter = context.session_filter(HashSet::new(), directories);
    let views = views.clone();
    // An agent's list of prompts is read only for sessions that it does not find indexed, and that
    // list outlives their transcripts.
    filter.look_up_indexed_with(Box::new(move |id| {
        let session = views.session(id.hashed()).ok()?;
        (!session.source_gone).then_some(session)
    }));
    filter
}

impl Sightings {
    fn add(&mut self, batch: &Batch, masker: &mut Masker, session: &Session, source: &Source) {
        for record in &batch.records {
            let credentials = masker.credentials(&record.json);
            if credentials.is_empty() {
                continue;
            }
            let record = serde_json::from_str(&record.json).unwrap_or_default();
            let time = time_of(&record, TIME_DEPTH).unwrap_or(session.updated);
            for credential in credentials {
                let key = (credential.fingerprint, session.id.clone());
                let sighting = self.found.entry(key).or_insert_with(|| Sighting {
                    credential,
                    session: session.clone(),
                    files: Vec::new(),
                    first: time,
                    last: time,
                    records: 0,
                });
                if credential.severity < sighting.credential.severity {
                    sighting.credential = credential;
                }
                if !sighting.files.contains(&source.path) {
                    sighting.files.push(source.path.clone());
                }
                sighting.first = sighting.first.min(time);
                sighting.last = sighting.last.max(time);
                sighting.records += 1;
            }
        }
    }
}

fn time_of(record: &Value, depth: u32) -> Option<Time> {
    if let Some(time) = TIME_KEYS.iter().find_map(|key| record[*key].time()) {
        return Some(time);
    }
    let depth = depth.checked_sub(1)?;
    record.fields().find_map(|(_, field)| time_of(field, depth))
}
