//! Where a store's reader puts a source's records. The [`RecordSink`] masks them, learns whose they
//! are, asks the filter, and sends them on in batches with their cursor.
//!
//! A reader first opens a session ([`opening`]) and then pushes its records. [`placing`] works out
//! the session's id, [`trail`] where it runs, [`subagents`] sets apart what is not its own, and
//! [`sending`] makes the batches. [`queries`] is what a reader may ask about earlier reads.

mod opening;
mod placing;
mod queries;
mod sending;
mod subagents;
mod trail;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use self::subagents::{Sorted, Subagents};
use super::{Cursor, Extent, MAX_RECORD_BYTES, Message, SessionFilter, Sidecars, Source, repair};
use crate::model::{Identity, Record, SessionId, Site, Time};
use crate::platform::git;
use crate::redact::Masker;
use crate::text;

pub struct RecordSink<'a> {
    source: &'a Source,
    /// Sorted by session.
    cursors: Vec<Cursor>,
    /// The sub-agents among those cursors that were set apart, by their parent.
    set_apart: HashMap<SessionId, Vec<SessionId>>,
    filter: &'a mut SessionFilter,
    sidecars: &'a mut Sidecars,
    /// Gives false once nobody listens.
    send: &'a mut dyn FnMut(Message) -> bool,
    /// Each session is read only until it is known where it ran, and only the filter is told.
    is_preview: bool,
    /// Records go on as the agent wrote them, and so never to the log.
    is_unmasked: bool,
    is_cancelled: bool,
    /// What was appended cannot be understood without what came before.
    must_start_over: bool,
    open: Option<OpenSession>,
}

/// The session being read.
struct OpenSession {
    cursor: Cursor,
    extent: Extent,
    /// Set for a file that is appended to.
    file: Option<File>,
    /// It goes into the cursor once the session is read to its end.
    session_version: Option<u64>,
    unfinished: bool,
    last_active: Option<Time>,
    /// The repository's URL, normalized, if the records tell it.
    remote: Option<String>,
    /// The commit that was checked out, if they tell that beside it.
    commit: Option<String>,
    /// Whether the directory that it has moved to is excluded, once that has been looked up.
    is_in_excluded: Option<bool>,
    /// The repositories that it has come to since the last batch.
    visited: Vec<Site>,
    /// The records that are not sent yet, and their size.
    records: Vec<Record>,
    bytes: usize,
    subagents: Subagents,
    /// Its directory is known, or is waited for no longer.
    is_located: bool,
    /// No more of its records are wanted.
    is_dropped: bool,
}

impl<'a> RecordSink<'a> {
    /// Reads what is new in `source`. On an error, the session being read is left as it was logged.
    pub fn run(
        source: &'a Source,
        cursors: Vec<Cursor>,
        filter: &'a mut SessionFilter,
        sidecars: &'a mut Sidecars,
        send: &'a mut dyn FnMut(Message) -> bool,
    ) -> Result<()> {
        Self::new(source, cursors, filter, sidecars, send).read()
    }

    /// Reads all of `source` with its credentials left in, in order to find them.
    pub fn run_unmasked(
        source: &'a Source,
        filter: &'a mut SessionFilter,
        sidecars: &'a mut Sidecars,
        send: &'a mut dyn FnMut(Message) -> bool,
    ) -> Result<()> {
        let mut sink = Self::new(source, Vec::new(), filter, sidecars, send);
        sink.is_unmasked = true;
        sink.read()
    }

    fn new(
        source: &'a Source,
        mut cursors: Vec<Cursor>,
        filter: &'a mut SessionFilter,
        sidecars: &'a mut Sidecars,
        send: &'a mut dyn FnMut(Message) -> bool,
    ) -> Self {
        cursors.sort_unstable_by(|a, b| a.session.cmp(&b.session));
        for cursor in &mut cursors {
            if cursor.state.reader_version != source.store.reader_version {
                cursor.void();
                cursor.placed = 0;
            }
        }
        let set_apart = match source.store.authors {
            Some(_) => subagents::by_parent(&cursors),
            None => HashMap::new(),
        };
        Self {
            source,
            cursors,
            set_apart,
            filter,
            sidecars,
            send,
            is_preview: false,
            is_unmasked: false,
            is_cancelled: false,
            must_start_over: false,
            open: None,
        }
    }

    fn read(mut self) -> Result<()> {
        let read = self.source.store.read;
        read(&mut self)?;
        if self.must_start_over {
            for cursor in &mut self.cursors {
                cursor.void();
            }
            read(&mut self)?;
        }
        self.close()?;
        if self.is_cancelled {
            bail!("stopped");
        }
        Ok(())
    }

    pub fn source(&self) -> &'a Source {
        self.source
    }

    pub fn path(&self) -> &'a Path {
        &self.source.path
    }

    /// False once the rest of this session is not needed: it is excluded or forgotten, or deja is stopping.
    pub fn wants_more(&self) -> bool {
        !self.is_cancelled && self.open.as_ref().is_some_and(|open| !open.is_dropped)
    }

    /// Facts that the reader knows, such as the directory that holds the store. They outrank the records'.
    pub fn knows(&mut self, identity: Identity) {
        if let Some(open) = &mut self.open {
            open.cursor.identity = identity.or(std::mem::take(&mut open.cursor.identity));
        }
    }

    /// One record of JSON, which may be malformed. See [`Record`] for `kind` and `id`.
    pub fn push(&mut self, kind: &str, id: Option<&str>, json: &[u8]) -> Result<()> {
        if json.len() > MAX_RECORD_BYTES {
            return self.skip(&repair::too_large());
        }
        let json = text::repair_json(json);
        if json.is_empty() || !self.wants_more() {
            return Ok(());
        }
        let Some(open) = &mut self.open else {
            return Ok(());
        };
        let json = if self.is_unmasked {
            json.into_owned()
        } else {
            open.cursor.state.masker.json(&json).into_owned()
        };
        self.take(Record {
            kind: kind.to_owned(),
            id: id.map(str::to_owned),
            json,
        })
    }

    pub fn push_value(&mut self, kind: &str, id: Option<&str>, value: &Value) -> Result<()> {
        self.push(kind, id, value.to_string().as_bytes())
    }

    /// Stands for a record that cannot be taken, so that it is counted and named.
    pub fn skip(&mut self, reason: &str) -> Result<()> {
        let reason = Value::from(reason).to_string();
        self.take(repair::record(Record::SKIPPED, None, &reason))
    }

    /// Everything before `offset` has been pushed.
    pub fn reached(&mut self, offset: u64) -> Result<()> {
        if let Some(open) = &mut self.open {
            open.cursor.offset = offset;
        }
        self.send_if_full()
    }

    /// A record was skipped for want of something that may yet come, and that this number stands for.
    pub fn awaits(&mut self, missing: u64) {
        if let Some(open) = &mut self.open {
            open.cursor.state.awaited = Some(missing);
        }
    }

    /// Says that those of this session's records which are lines of `other` now belong to that transcript.
    pub fn moved_to(&mut self, other: &Path) -> Result<()> {
        let mut masker = Masker::default();
        let mut fingerprints = Vec::new();
        for line in BufReader::new(File::open(other)?).split(b'\n') {
            let record = Record {
                json: masker.json(&text::repair_json(&line?)).into_owned(),
                ..Record::default()
            };
            fingerprints.push(record.fingerprint());
        }
        self.push_value(Record::MOVED, None, &fingerprints.into())
    }

    /// What follows the last offset is a half-written record.
    pub fn unfinished(&mut self) {
        if let Some(open) = &mut self.open {
            open.unfinished = true;
        }
    }

    fn session_id(&self, local: &str) -> SessionId {
        SessionId::new(self.source.agent.id, local)
    }

    fn cursor(&self, session: &SessionId) -> Option<&Cursor> {
        let found = self
            .cursors
            .binary_search_by(|cursor| cursor.session.cmp(session));
        Some(&self.cursors[found.ok()?])
    }

    fn take(&mut self, mut record: Record) -> Result<()> {
        let Some(open) = self.open.as_mut().filter(|open| !open.is_dropped) else {
            return Ok(());
        };
        open.learn_from(&record, self.source);
        if !open.follow(&record, self.source, self.filter) {
            return Ok(());
        }
        if let Some(author) = subagents::author(self.source, &open.cursor.identity, &record) {
            let reads_from_start = open.extent != Extent::Appended;
            match open.subagents.sort(author, record, reads_from_start) {
                Sorted::Parents(own) => record = own,
                Sorted::SetApart => return Ok(()),
                Sorted::Unplaced => {
                    open.is_dropped = true;
                    self.must_start_over = true;
                    return Ok(());
                }
            }
        }
        open.bytes += record.json.len();
        open.records.push(record);
        // A file that is appended to is cut into batches only at an offset that was reached.
        if open.file.is_some() {
            return Ok(());
        }
        self.send_if_full()
    }
}

impl OpenSession {
    fn new(cursor: Cursor, extent: Extent) -> Self {
        Self {
            is_located: cursor.project.is_some(),
            cursor,
            extent,
            file: None,
            session_version: None,
            unfinished: false,
            last_active: None,
            remote: None,
            commit: None,
            is_in_excluded: None,
            visited: Vec::new(),
            records: Vec::new(),
            bytes: 0,
            subagents: Subagents::default(),
            is_dropped: false,
        }
    }

    /// A session that is read from its first record.
    fn whole(id: Option<&str>) -> Self {
        let mut cursor = Cursor::default();
        cursor.identity.id = id.map(str::to_owned);
        Self::new(cursor, Extent::Whole { is_first: true })
    }

    /// Whether it is read from its first record, and no batch has been sent yet.
    fn is_first_batch(&self) -> bool {
        self.extent == Extent::Whole { is_first: true }
    }

    /// Adds what a record says about its session, if it is one of those that are asked.
    fn learn_from(&mut self, record: &Record, source: &Source) {
        let store = source.store;
        let is_first = self.is_first_batch() && self.records.is_empty();
        let is_marked = store
            .identifying_mark
            .is_some_and(|mark| record.json.contains(mark));
        let is_asked = is_first || is_marked || self.cursor.identity.cwd.is_none();
        if !is_asked || record.kind == Record::SKIPPED {
            return;
        }
        let mut said = store.format.identify(record);
        // A transcript may open with a record of one of its own sub-agents.
        if said.parent.as_deref() == source.capture("id") {
            said.parent = None;
        }
        if said.cwd.is_some()
            && let Some(pointer) = store.remote_at
            && let Ok(json) = serde_json::from_str::<Value>(&record.json)
            && let Some(Value::String(remote)) = json.pointer(pointer)
        {
            self.remote = (!remote.is_empty()).then(|| git::normalize_remote(remote));
            let commit = store.commit_at.and_then(|pointer| json.pointer(pointer));
            self.commit = commit.and_then(Value::as_str).map(str::to_owned);
        }
        let identity = &mut self.cursor.identity;
        *identity = std::mem::take(identity).or(said);
        self.is_located |= identity.cwd.is_some();
    }
}
