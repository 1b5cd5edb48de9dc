//! Where a container puts a source's records. The intake masks them, learns whose they are, asks
//! the gate, and sends them on in batches with their cursor.

mod placing;
mod subagents;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use self::subagents::{Sorted, Subagents};
use super::{
    Batch, Cursor, Extent, MAX_RECORD_BYTES, Message, SessionFilter, Sidecars, Source, repair,
};
use crate::model::{Identity, Record, SessionId, Time, digest};
use crate::platform::files::Stat;

/// Large enough to compress well and keep sled compact, small enough to lose little to a crash.
const BATCH_BYTES: usize = 1 << 20;
/// How much is held back, waiting for a record that names the directory.
const HOLD_BYTES: usize = 8 << 20;
/// How much of each end of what was read is hashed to see that it is still there.
const CHECK_BYTES: u64 = 32 << 10;

pub struct RecordSink<'a> {
    source: &'a Source,
    cursors: Vec<Cursor>,
    /// The sub-agents among those cursors that were set apart, by their parent.
    set_apart: HashMap<SessionId, Vec<SessionId>>,
    gate: &'a mut SessionFilter,
    sidecars: &'a mut Sidecars,
    /// Gives false once nobody listens.
    send: &'a mut dyn FnMut(Message) -> bool,
    is_cancelled: bool,
    /// What was appended cannot be understood without what came before.
    must_start_over: bool,
    open: Option<Open>,
}

/// The session being read.
struct Open {
    cursor: Cursor,
    extent: Extent,
    /// Set for a file that is appended to.
    file: Option<File>,
    version: Option<u64>,
    unfinished: bool,
    last_active: Option<Time>,
    records: Vec<Record>,
    subagents: Subagents,
    bytes: usize,
    is_located: bool,
    is_refused: bool,
}

impl<'a> RecordSink<'a> {
    /// Reads what is new in `source`. On an error, the session being read is left as it was logged.
    pub fn run(
        source: &'a Source,
        mut cursors: Vec<Cursor>,
        gate: &'a mut SessionFilter,
        sidecars: &'a mut Sidecars,
        send: &'a mut dyn FnMut(Message) -> bool,
    ) -> Result<()> {
        cursors.sort_unstable_by(|a, b| a.session.cmp(&b.session));
        let set_apart = source
            .store
            .authors
            .map(|_| subagents::by_parent(&cursors))
            .unwrap_or_default();
        let mut intake = Self {
            source,
            cursors,
            set_apart,
            gate,
            sidecars,
            send,
            is_cancelled: false,
            must_start_over: false,
            open: None,
        };
        (source.store.container)(&mut intake)?;
        if intake.must_start_over {
            intake.cursors.iter_mut().for_each(Cursor::void);
            (source.store.container)(&mut intake)?;
        }
        intake.close()?;
        if intake.is_cancelled {
            bail!("stopped")
        } else {
            Ok(())
        }
    }

    pub fn source(&self) -> &'a Source {
        self.source
    }

    pub fn path(&self) -> &'a Path {
        &self.source.path
    }

    /// For a file that is appended to: opens its one session, and gives the unread bytes with their
    /// offset. That is 0 if the file was rewritten. Call [`Self::reached`] after each whole record.
    pub fn resume(&mut self) -> Result<(Take<File>, u64)> {
        self.resume_unless(|_| false)
    }

    /// The same, but from the start if `has_come` says so of what the last read [awaited](Self::awaits).
    pub fn resume_unless(&mut self, has_come: impl Fn(u64) -> bool) -> Result<(Take<File>, u64)> {
        let Source {
            path, stat, stamp, ..
        } = self.source;
        let mut file = File::open(path)?;
        let mut goes_on = |cursor: &&Cursor| {
            // A write that left the length as it was cannot have been an append.
            let was_rewritten = cursor.length == stat.length && cursor.stamp != stamp.content;
            !was_rewritten
                && cursor.offset <= stat.length
                && check(&mut file, cursor.offset, stat.inode).ok() == Some(cursor.check)
                && !self.lacks_subagents(&mut file, cursor)
                && !cursor.version.is_some_and(&has_come)
        };
        let mut open = match self.cursors.iter().find(&mut goes_on) {
            Some(cursor) => Open::new(cursor.clone(), Extent::Appended),
            None => Open::whole(None),
        };
        let offset = open.cursor.offset;
        file.seek(SeekFrom::Start(offset))?;
        open.file = Some(File::open(path)?);
        open.version = open
            .cursor
            .version
            .filter(|_| self.source.store.authors.is_none());
        self.open = Some(open);
        Ok((file.take(stat.length - offset), offset))
    }

    /// For anything else: opens a session, all of whose records follow, and closes the one before.
    /// `id` is needed where a source holds several. False if there is no need to read it, because
    /// `version` (or without one, the source) is as it was last time.
    pub fn begin(&mut self, id: Option<&str>, version: Option<&str>) -> Result<bool> {
        self.close()?;
        let stamp = self.source.stamp.content;
        let has_subagents = self.source.store.authors.is_some();
        let version = version
            .map(|version| digest(&[version.as_bytes()]))
            .or(has_subagents.then_some(stamp));
        let known = match id {
            Some(id) => self.cursor(&SessionId::new(self.source.agent.id, id)),
            None => self
                .cursors
                .iter()
                .find(|cursor| cursor.stamp == stamp)
                .or(self.cursors.first()),
        };
        let is_unchanged = |cursor: &&Cursor| {
            if version.is_some() {
                cursor.version == self.expected(version, cursor)
            } else {
                cursor.stamp == stamp
            }
        };
        let unchanged = known.filter(is_unchanged);
        if unchanged.is_some()
            && self.source.store.sidecars.is_empty()
            && self.source.directory.is_none()
        {
            return Ok(false);
        }
        let open = unchanged.map_or_else(
            || Open::whole(id),
            |cursor| Open::new(cursor.clone(), Extent::Appended),
        );
        let must_read = unchanged.is_none();
        self.open = Some(Open { version, ..open });
        Ok(must_read && !self.is_cancelled)
    }

    /// False once the rest of this session is not needed: it is excluded or forgotten, or deja is stopping.
    pub fn wants_more(&self) -> bool {
        !self.is_cancelled && self.open.as_ref().is_some_and(|open| !open.is_refused)
    }

    /// Facts that the container knows, such as the directory that holds the store. They outrank the records'.
    pub fn knows(&mut self, identity: Identity) {
        if let Some(open) = &mut self.open {
            open.cursor.identity = identity.or(std::mem::take(&mut open.cursor.identity));
        }
    }

    /// One record of JSON, which may be malformed. See [`Record`] for `kind` and `id`.
    pub fn push(&mut self, kind: &str, id: Option<&str>, json: &[u8]) -> Result<()> {
        if json.len() > MAX_RECORD_BYTES {
            return self.skip(&format!("larger than {} MiB", MAX_RECORD_BYTES >> 20));
        }
        let json = repair::text(json);
        if json.is_empty() || !self.wants_more() {
            Ok(())
        } else {
            self.take(repair::record(kind, id, &json))
        }
    }

    pub fn push_value(&mut self, kind: &str, id: Option<&str>, value: &Value) -> Result<()> {
        self.push(kind, id, value.to_string().as_bytes())
    }

    /// Stands for a record that cannot be taken, so that it is counted and named.
    pub fn skip(&mut self, reason: &str) -> Result<()> {
        self.take(repair::record(
            Record::SKIPPED,
            None,
            &Value::from(reason).to_string(),
        ))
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
            open.version = Some(missing);
        }
    }

    /// The parent that the session with this id had when it was last read.
    pub fn parent_of(&self, id: &str) -> Option<String> {
        self.cursor(&SessionId::new(self.source.agent.id, id))?
            .identity
            .parent
            .clone()
    }

    /// Whether `path` lies in a directory that the settings exclude.
    pub fn excludes(&self, path: &Path) -> bool {
        self.gate.excludes(&path.to_string_lossy())
    }

    pub fn is_forgotten(&self, id: &str) -> bool {
        self.gate
            .is_forgotten(&SessionId::new(self.source.agent.id, id))
    }

    /// Whether this source has never been read.
    pub fn is_new(&self) -> bool {
        self.cursors.is_empty()
    }

    /// Whether `other` is the very file that was last read here, renamed.
    pub fn was_renamed_to(&self, other: &Path) -> bool {
        let holds = |cursor: &Cursor| -> std::io::Result<bool> {
            let mut file = File::open(other)?;
            let inode = Stat::from(&file.metadata()?).inode;
            Ok(check(&mut file, cursor.offset, inode)? == cursor.check)
        };
        self.cursors
            .iter()
            .any(|cursor| holds(cursor).unwrap_or(false))
    }

    /// Says that those of this session's records which are lines of `other` now belong to that transcript.
    pub fn moved_to(&mut self, other: &Path) -> Result<()> {
        let lines = BufReader::new(File::open(other)?).split(b'\n');
        let fingerprints =
            lines.map(|line| Ok(repair::record("", None, &repair::text(&line?)).fingerprint()));
        self.push_value(Record::MOVED, None, &fingerprints.collect::<Result<_>>()?)
    }

    /// What follows the last offset is a half-written record.
    pub fn unfinished(&mut self) {
        if let Some(open) = &mut self.open {
            open.unfinished = true;
        }
    }

    fn cursor(&self, session: &SessionId) -> Option<&Cursor> {
        self.cursors
            .binary_search_by(|cursor| cursor.session.cmp(session))
            .ok()
            .map(|at| &self.cursors[at])
    }

    fn take(&mut self, mut record: Record) -> Result<()> {
        let Some(open) = self.open.as_mut().filter(|open| !open.is_refused) else {
            return Ok(());
        };
        let is_first = open.extent == Extent::Whole { is_first: true } && open.records.is_empty();
        let is_marked = self
            .source
            .store
            .identifying_mark
            .is_some_and(|mark| record.json.contains(mark));
        if (is_first || is_marked || open.cursor.identity.cwd.is_none())
            && record.kind != Record::SKIPPED
        {
            let mut told = self.source.store.format.identify(&record);
            // A transcript may open with a record of one of its own sub-agents.
            told.parent
                .take_if(|parent| self.source.capture("id") == Some(parent));
            let identity = &mut open.cursor.identity;
            *identity = std::mem::take(identity).or(told);
            open.is_located |= identity.cwd.is_some();
        }
        if let Some(author) = subagents::author(self.source, &open.cursor.identity, &record) {
            match open
                .subagents
                .sort(author, record, open.extent != Extent::Appended)
            {
                Sorted::Parents(own) => record = own,
                Sorted::SetApart => return Ok(()),
                Sorted::Unplaced => {
                    (open.is_refused, self.must_start_over) = (true, true);
                    return Ok(());
                }
            }
        }
        open.bytes += record.json.len();
        open.records.push(record);
        if open.file.is_none() {
            self.send_if_full()
        } else {
            Ok(())
        }
    }

    fn send_if_full(&mut self) -> Result<()> {
        let is_full = |open: &Open| {
            open.bytes
                >= if open.is_located {
                    BATCH_BYTES
                } else {
                    HOLD_BYTES
                }
        };
        let Some(mut open) = self.open.take_if(|open| is_full(open)) else {
            return Ok(());
        };
        self.send(&mut open, false)?;
        self.open = Some(open);
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(mut open) = self.open.take() else {
            return Ok(());
        };
        let is_empty = open.records.is_empty()
            && open.subagents.is_empty()
            && open.extent == Extent::Whole { is_first: true };
        if is_empty || open.is_refused || self.is_cancelled {
            Ok(())
        } else {
            self.send(&mut open, true)
        }
    }

    fn send(&mut self, open: &mut Open, is_last: bool) -> Result<()> {
        let placement = self.place(open);
        let records = std::mem::take(&mut open.records);
        open.bytes = 0;
        open.is_refused = !self.admits(&placement)?;
        if open.is_refused {
            return Ok(());
        }
        if open.extent == (Extent::Whole { is_first: true })
            && self.cursor(&placement.session).is_none()
        {
            let mut told = placement.sidecars.iter().chain(records.first());
            open.last_active = told.find_map(|record| self.source.store.format.last_active(record));
        }
        let subagents = if is_last {
            self.subagent_batches(open, &placement)?
        } else {
            Vec::new()
        };
        let Source { stat, stamp, .. } = *self.source;
        let cursor = &mut open.cursor;
        let placement = cursor.if_changed(placement)?;
        let is_read = open.file.is_none() && open.extent == Extent::Appended;
        if is_read && placement.is_none() {
            return Ok(());
        }
        if let Some(file) = &mut open.file {
            cursor.check = check(file, cursor.offset, stat.inode)?;
        }
        (cursor.length, cursor.stamp, cursor.version) = if is_last {
            (stat.length, stamp.content, open.version)
        } else {
            (0, 0, None)
        };
        let ending_changed = !is_read
            && std::mem::replace(&mut cursor.unfinished, open.unfinished) != open.unfinished;
        let written = open.last_active.unwrap_or(stat.modified);
        let mut batch = Batch {
            written,
            placement,
            extent: open.extent,
            records,
            is_last,
            ending_changed,
            ..self.batch(cursor.clone())
        };
        if open.extent != Extent::Appended {
            open.extent = Extent::Whole { is_first: false };
        }
        // The position counts only once the sub-agents' records are logged too. After a crash before
        // that, all is read again and compared with the log.
        if !subagents.is_empty() || !open.subagents.is_empty() {
            batch.cursor.void();
        }
        let position = (!subagents.is_empty()).then(|| self.batch(cursor.clone()));
        for batch in [batch].into_iter().chain(subagents).chain(position) {
            self.is_cancelled = self.is_cancelled || !(self.send)(Message::Batch(Box::new(batch)));
        }
        Ok(())
    }

    /// A batch that only saves `cursor`.
    fn batch(&self, cursor: Cursor) -> Batch {
        Batch {
            source: self.source.hash,
            store: self.source.store.name,
            written: self.source.stat.modified,
            placement: None,
            extent: Extent::Appended,
            records: Vec::new(),
            is_last: true,
            cursor,
            ending_changed: false,
        }
    }
}

impl Open {
    fn new(cursor: Cursor, extent: Extent) -> Self {
        let is_located = cursor.project.is_some();
        Self {
            cursor,
            extent,
            file: None,
            version: None,
            unfinished: false,
            last_active: None,
            records: Vec::new(),
            subagents: Subagents::default(),
            bytes: 0,
            is_located,
            is_refused: false,
        }
    }

    fn whole(id: Option<&str>) -> Self {
        let identity = Identity {
            id: id.map(str::to_owned),
            ..Identity::default()
        };
        Self::new(
            Cursor {
                identity,
                ..Cursor::default()
            },
            Extent::Whole { is_first: true },
        )
    }
}

fn check(file: &mut File, offset: u64, inode: u64) -> std::io::Result<u64> {
    let head = offset.min(CHECK_BYTES);
    let tail = (offset - head).min(CHECK_BYTES);
    let mut bytes = vec![0; (head + tail) as usize];
    for (start, part) in [(0, 0..head), (offset - tail, head..head + tail)] {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes[part.start as usize..part.end as usize])?;
    }
    Ok(digest(&[
        &inode.to_le_bytes(),
        &offset.to_le_bytes(),
        &bytes,
    ]))
}
