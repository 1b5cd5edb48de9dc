//! Opening a session: finding out how much of it the log has already.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};

use anyhow::Result;

use super::{OpenSession, RecordSink};
use crate::ingest::{Cursor, Extent};
use crate::model::digest;

/// How much of each end of what was read is hashed to see that it is still there.
const CHECK_BYTES: u64 = 32 << 10;

impl RecordSink<'_> {
    /// For a file that is appended to: opens its one session, and gives the unread bytes with their
    /// offset. That is 0 if the file was rewritten. Call [`Self::reached`] after each whole record.
    pub fn resume(&mut self) -> Result<(Take<File>, u64)> {
        self.resume_unless(|_| false)
    }

    /// The same, but from the start if `has_come` says so of what the last read [awaited](Self::awaits).
    pub fn resume_unless(&mut self, has_come: impl Fn(u64) -> bool) -> Result<(Take<File>, u64)> {
        let mut file = File::open(self.path())?;
        let resumable = self.cursors.iter().find(|cursor| {
            self.was_only_appended_to(&mut file, cursor)
                && !self.lacks_subagents(cursor)
                && !self.lacks_turns(cursor)
                && !cursor.state.awaited.is_some_and(&has_come)
        });
        let mut open = match resumable {
            Some(cursor) => OpenSession::new(cursor.clone(), Extent::Appended),
            None => OpenSession::whole(None),
        };
        let offset = open.cursor.offset;
        file.seek(SeekFrom::Start(offset))?;
        open.file = Some(File::open(self.path())?);
        self.open = Some(open);
        Ok((file.take(self.source.stat.length - offset), offset))
    }

    /// For anything else: opens a session, all of whose records follow, and closes the one before.
    /// `id` is needed where a source holds several. False if there is no need to read it, because
    /// `version` (or without one, the source) is as it was last time.
    pub fn begin(&mut self, id: Option<&str>, version: Option<&str>) -> Result<bool> {
        self.close()?;
        let version = version.map(|version| digest(&[version.as_bytes()]));
        let unchanged = self.unchanged_cursor(id, version);
        let must_read = unchanged.is_none();
        // What lies outside a session's records may have changed all the same.
        let may_have_moved =
            !self.source.store.sidecars.is_empty() || self.source.directory.is_some();
        let mut open = match unchanged {
            Some(cursor) if may_have_moved => OpenSession::new(cursor.clone(), Extent::Appended),
            Some(_) => return Ok(false),
            None => OpenSession::whole(id),
        };
        open.session_version = version;
        self.open = Some(open);
        Ok(must_read && !self.is_cancelled)
    }

    fn unchanged_cursor(&self, id: Option<&str>, version: Option<u64>) -> Option<&Cursor> {
        let is_unchanged = |cursor: &&Cursor| {
            let is_same = match version {
                Some(_) => cursor.session_version == version,
                None => cursor.stamp == self.source.stamp.content,
            };
            is_same && !self.lacks_subagents(cursor) && !self.lacks_turns(cursor)
        };
        match id {
            Some(id) => self.cursor(&self.session_id(id)).filter(is_unchanged),
            None => self.cursors.iter().find(is_unchanged),
        }
    }

    fn was_only_appended_to(&self, file: &mut File, cursor: &Cursor) -> bool {
        let stat = self.source.stat;
        // A write that left the length as it was cannot have been an append.
        let was_rewritten =
            cursor.length == stat.length && cursor.stamp != self.source.stamp.content;
        !was_rewritten
            && cursor.offset <= stat.length
            && check(file, cursor.offset, stat.inode).is_ok_and(|check| check == cursor.check)
    }
}

/// A hash of which file this is, and of both ends of what lies before `offset`.
pub fn check(file: &mut File, offset: u64, inode: u64) -> io::Result<u64> {
    let head = offset.min(CHECK_BYTES);
    let tail = (offset - head).min(CHECK_BYTES);
    let mut bytes = vec![0; (head + tail) as usize];
    let (head_bytes, tail_bytes) = bytes.split_at_mut(head as usize);
    file.rewind()?;
    file.read_exact(head_bytes)?;
    file.seek(SeekFrom::Start(offset - tail))?;
    file.read_exact(tail_bytes)?;
    Ok(digest(&[
        &inode.to_le_bytes(),
        &offset.to_le_bytes(),
        &bytes,
    ]))
}
