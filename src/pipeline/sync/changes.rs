//! Finding what has changed since the last exchange, in the folder and in the log.

use std::collections::HashSet;

use anyhow::Result;

use super::exchange::Exchange;
use super::folder::{FileId, Stamp};
use super::format::{Header, PartHeader, Tombstone};
use super::logbook::Numbers;
use super::memory::{Content, Fate, Known, Part};
use crate::model::Event;
use crate::pipeline::writer::Writer;

/// What the folder holds that it did not hold at the last exchange.
#[derive(Default)]
pub struct News {
    pub parts: Vec<(FileId, PartHeader)>,
    pub tombstones: Vec<Tombstone>,
    pub has_cards: bool,
    /// One is in this machine's folder, and later than its last. So the data directory was copied.
    pub has_twin: bool,
    /// Any other file came, went or changed.
    pub has_changes: bool,
}

impl Exchange<'_> {
    /// Reads the header of each file that is new.
    pub fn look(&mut self) -> Result<News> {
        let mut news = News::default();
        self.memory.files.retain(|file, known| {
            let is_there = self.listing.files.contains_key(file);
            news.has_changes |= !is_there && !matches!(known.content, Content::Card(_));
            is_there
        });
        for (file, stamp) in self.listing.files.clone() {
            let known = self.memory.files.get(&file);
            let is_changed = known.is_none_or(|known| known.stamp != stamp);
            let was_read = known.is_some_and(|it| !matches!(it.content, Content::Unreadable));
            if was_read && !is_changed {
                continue;
            }
            self.line.alive()?;
            if was_read {
                news.has_changes = true;
                self.check_again(file, stamp);
                continue;
            }
            let content = match self.header(file) {
                Some(Header::Card(card)) => {
                    news.has_twin |= file.machine == self.me && card.time > self.memory.card_time;
                    news.has_cards = true;
                    Content::Card(card)
                }
                Some(Header::Tombstones) => match self.body::<Vec<Tombstone>>(file) {
                    Some((_, tombstones)) => {
                        news.tombstones.extend(tombstones);
                        news.has_changes = true;
                        Content::Tombstones
                    }
                    None => Content::Unreadable,
                },
                Some(Header::Part(header)) => {
                    news.parts.push((file, header));
                    news.has_changes = true;
                    continue;
                }
                None => Content::Unreadable,
            };
            news.has_changes |= is_changed && matches!(content, Content::Unreadable);
            self.memory.files.insert(file, Known { stamp, content });
        }
        news.has_changes |= news.has_twin;
        Ok(news)
    }

    /// Files never change, so one that has is damaged or was still being copied.
    fn check_again(&mut self, file: FileId, stamp: Stamp) {
        let is_damaged = file.machine == self.me
            && match self.header(file) {
                Some(Header::Card(_)) => self.body::<()>(file).is_none(),
                Some(Header::Tombstones) => self.body::<Vec<Tombstone>>(file).is_none(),
                Some(Header::Part(_)) => self.body::<Vec<Event>>(file).is_none(),
                None => true,
            };
        if let Some(known) = self.memory.files.get_mut(&file) {
            known.stamp = stamp;
            if is_damaged {
                known.content = Content::Unreadable;
            }
        }
    }

    /// Finds the sessions that are new to the folder, and those that the log or the folder has lost.
    pub fn compare_with_log(&mut self) -> Result<()> {
        self.logged = self.line.write(Writer::numbers)?;
        let nothing = Numbers::default();
        let mut lost = HashSet::new();
        let files = &self.memory.files;
        for (session, standing) in &mut self.memory.sessions {
            let numbers = self.logged.get(session).unwrap_or(&nothing);
            let mut extents = standing.own.iter().map(|part| part.until);
            let is_whole = standing.own.iter().all(|part| {
                let known = files.get(&part.file);
                known.is_some_and(|known| matches!(known.content, Content::Part(_)))
            });
            if !numbers.start_with(standing.shared) || !extents.all(|it| numbers.start_with(it)) {
                lost.insert(*session);
                standing.reset();
            } else if !is_whole {
                standing.reset();
            }
        }
        // What the log has lost comes back from the folder, also from this machine's own files.
        self.memory.renew(|part| lost.contains(&part.session));

        let mut new: Vec<_> = self.logged.keys().copied().collect();
        new.retain(|session| !self.memory.sessions.contains_key(session));
        for session in new {
            let id = self.line.write(move |writer| writer.shared_id(session))?;
            self.memory.standing(session).id = id;
        }
        Ok(())
    }

    pub fn take_note_of(&mut self, parts: Vec<(FileId, PartHeader)>) {
        for (file, header) in parts {
            let content = Content::Part(Part {
                span: header.span,
                session: self.memory.place(&header),
                fate: Fate::New,
            });
            let stamp = self.listing.files[&file];
            self.memory.files.insert(file, Known { stamp, content });
        }
    }
}
