//! Writing to the folder what the log has and the folder lacks.
//!
//! A file holds one session's events, so that forgetting the session only removes files. What is
//! new goes into a new file, and a session's small last files are joined now and then.

use anyhow::Result;

use super::exchange::Exchange;
use super::folder::FileId;
use super::format::{Header, PartHeader, Span};
use super::logbook::Extent;
use super::memory::{Content, Fate, Follows, OwnPart, Part, Standing};
use crate::ingest::SessionFilter;
use crate::model::{SessionHash, Time, path};
use crate::pipeline::writer::Writer;
use crate::redact::RULES_VERSION;

/// A file is read and written whole, so this bounds the memory.
const PART_BYTES: usize = 4 << 20;
/// The last parts of a session that together have no more than this are its *tail*.
const TAIL_BYTES: usize = 1 << 20;
/// A tail is joined when it has this many parts, or has not grown for this long.
const TAIL_PARTS: usize = 8;
const TAIL_AGE: i64 = 60 * Time::MINUTE;

impl Exchange<'_> {
    /// With `judges_all`, also what has been sent is held against the exclusions.
    pub fn send(&mut self, filter: &mut SessionFilter, judges_all: bool) -> Result<()> {
        self.clear_own_folder()?;
        let mut files = self.memory.files_by_session();
        for (session, numbers) in self.line.write(Writer::numbers)? {
            // One that is new since the exchange began waits for the next. One that has another id
            // here is left to its own machine.
            let standing = self.memory.sessions.get(&session);
            let Some(standing) = standing.filter(|it| it.id.hash == session && !it.is_excluded)
            else {
                continue;
            };
            let files = files.remove(&session).unwrap_or_default();
            let own: Vec<_> = files.iter().filter(|it| it.machine == self.me).collect();
            let is_missing = files.is_empty()
                && !standing
                    .supplier
                    .is_some_and(|machine| self.present.contains(&machine));
            let is_outdated = !own.is_empty() && self.memory.rules < RULES_VERSION;
            let is_new = standing.shared != numbers.extent() || is_missing;
            let kept = if is_outdated {
                0
            } else {
                self.parts_to_keep(standing, is_new)
            };
            let is_due = is_new || is_outdated || kept < standing.own.len();
            let is_judged = is_due || judges_all && !own.is_empty();

            if is_judged && self.is_excluded(session, filter)? {
                let standing = self.memory.standing(session);
                standing.reset();
                standing.is_excluded = true;
            } else if is_due {
                self.write_parts(session, kept)?;
                self.done.sent += usize::from(is_new);
            } else if self.is_relay_needless(session, &files) {
                self.memory.standing(session).own.clear();
            } else {
                continue;
            }
            self.remove_replaced(session, &files)?;
            self.checkpoint_if_due()?;
        }
        Ok(())
    }

    fn is_excluded(&self, session: SessionHash, filter: &mut SessionFilter) -> Result<bool> {
        if !filter.has_exclusions() {
            return Ok(false);
        }
        let facts = self.line.write(move |writer| writer.facts(session))?;
        Ok(!filter.admits_facts(&facts))
    }

    /// How many of this machine's parts stay as they are.
    fn parts_to_keep(&self, standing: &Standing, is_growing: bool) -> usize {
        let own = &standing.own;
        let mut tail = 0;
        let mut bytes = 0;
        for part in own.iter().rev() {
            bytes += part.bytes;
            if bytes > TAIL_BYTES {
                break;
            }
            tail += 1;
        }
        let is_old = |last: &OwnPart| self.now.0 - last.written.0 >= TAIL_AGE;
        let is_joined = if is_growing {
            tail >= TAIL_PARTS
        } else {
            tail > 1 && own.last().is_some_and(is_old)
        };
        own.len() - if is_joined { tail } else { 0 }
    }

    /// Whether this machine stands in for a session's own, which has put the same in the folder again.
    fn is_relay_needless(&self, session: SessionHash, files: &[FileId]) -> bool {
        let standing = &self.memory.sessions[&session];
        let span = |file: &FileId| Some(self.memory.part(*file)?.span);
        let is_original = |span: Span| !span.is_relayed && Some(span.to) == standing.follows.mark();
        let own = standing.own.first().and_then(|part| span(&part.file));
        own.is_some_and(|own| own.is_relayed) && files.iter().filter_map(span).any(is_original)
    }

    /// Writes all of the session that follows the first `kept` of this machine's parts.
    fn write_parts(&mut self, session: SessionHash, mut kept: usize) -> Result<()> {
        let Some(owner) = self.line.write(move |writer| writer.owner(session))? else {
            return Ok(());
        };
        loop {
            let standing = self.memory.standing(session);
            let last = standing.own[..kept].last();
            let from = last.map(|part| part.to).unwrap_or_default();
            let after = last.map_or(Extent::default(), |part| part.until);
            let id = standing.id;
            let line = self.line;
            let run = line.write(move |writer| writer.run_after(session, after, PART_BYTES))?;
            let to = from.after(&run.events)?;
            if !run.events.is_empty() {
                let span = Span {
                    session: id,
                    from,
                    to,
                    is_relayed: owner.machine.is_some(),
                };
                let header = Header::Part(PartHeader {
                    id: owner.id.clone(),
                    span,
                    machine: owner.machine.clone().unwrap_or(self.pairing.name()),
                    home: path::normalize(&self.context.env.home.to_string_lossy()),
                });
                let content = Content::Part(Part {
                    span,
                    session,
                    fate: Fate::InLog,
                });
                let part = OwnPart {
                    file: self.write(&header, &run.events, content)?,
                    until: run.until,
                    to,
                    bytes: run.bytes,
                    written: self.now,
                };
                let own = &mut self.memory.standing(session).own;
                own.truncate(kept);
                own.push(part);
                kept += 1;
            }
            if run.is_last {
                let standing = self.memory.standing(session);
                standing.shared = run.until;
                standing.follows = Follows::Events(to);
                return Ok(());
            }
        }
    }

    /// Removes those of `files` that are this machine's, and that it no longer counts among its parts.
    fn remove_replaced(&mut self, session: SessionHash, files: &[FileId]) -> Result<()> {
        for &file in files {
            let own = &self.memory.sessions[&session].own;
            let is_current = own.iter().any(|part| part.file == file);
            let part = self.memory.part(file);
            let is_in_log = part.is_some_and(|part| part.fate == Fate::InLog);
            if file.machine == self.me && is_in_log && !is_current {
                self.remove(file)?;
            }
        }
        Ok(())
    }
}
