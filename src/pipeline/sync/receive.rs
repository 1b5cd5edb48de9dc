//! Taking other machines' parts into the log.
//!
//! Nearly always a part goes on where the log's session ends, and is appended. Where the session
//! has grown on two machines, or a part is missing, all its parts are merged as an archive would be.

use std::cmp::Reverse;

use anyhow::Result;

use super::exchange::Exchange;
use super::folder::FileId;
use super::format::{Header, Mark, PartHeader, Span};
use super::logbook::Delivery;
use super::memory::{self, Fate, Follows};
use super::pairing::clean_name;
use crate::ingest::SessionFilter;
use crate::model::{Change, Event, Identity, Placement, SessionHash, SessionId, path};
use crate::pipeline::indexer::Indexer;
use crate::pipeline::maintenance::scrub::Scrubber;

#[derive(Clone, Copy)]
struct Piece {
    file: FileId,
    span: Span,
}

/// The work on one session.
struct Receiving<'r, 'a> {
    exchange: &'r mut Exchange<'a>,
    filter: &'r mut SessionFilter,
    session: SessionHash,
    pieces: Vec<Piece>,
    has_grown: bool,
}

impl Exchange<'_> {
    pub fn receive(&mut self, filter: &mut SessionFilter) -> Result<()> {
        let sessions_before = self.logged.len();
        let mut due = self.memory.files_by_session();
        while !due.is_empty() {
            for (session, files) in &due {
                Receiving::new(self, filter, *session, files).run()?;
                self.checkpoint_if_due()?;
            }
            // A sub-agent may have come before its parent.
            let logged = &self.logged;
            let has_parent = |fate| matches!(fate, Fate::Awaits(it) if logged.contains_key(&it));
            due = self.memory.files_by_session();
            due.retain(|_, files| {
                let mut parts = files.iter().filter_map(|file| self.memory.part(*file));
                parts.any(|part| has_parent(part.fate))
            });
            self.memory.renew(|part| has_parent(part.fate));
        }
        if self.logged.len() > sessions_before {
            self.line.write(|writer| writer.commit())?;
            self.line.ask(Indexer::recount_directories)?;
        }
        Ok(())
    }
}

impl<'r, 'a> Receiving<'r, 'a> {
    fn new(
        exchange: &'r mut Exchange<'a>,
        filter: &'r mut SessionFilter,
        session: SessionHash,
        files: &[FileId],
    ) -> Self {
        let piece = |&file| {
            let span = exchange.memory.part(file)?.span;
            (span.from.events < span.to.events).then_some(Piece { file, span })
        };
        let mut pieces: Vec<_> = files.iter().filter_map(piece).collect();
        pieces.sort_by_key(|piece| Reverse(piece.span.to.events));
        Self {
            exchange,
            filter,
            session,
            pieces,
            has_grown: false,
        }
    }

    fn run(mut self) -> Result<()> {
        let mut fates = self.pieces.iter().filter_map(|piece| self.fate(piece));
        if let Some(verdict) = fates.find(|it| matches!(it, Fate::Refused | Fate::Awaits(_))) {
            self.hold_back(verdict);
        }
        let mut untried = self.due();
        while let Some(at) = untried.iter().position(|piece| self.is_next(piece)) {
            self.append(untried.remove(at))?;
        }
        for piece in self.due() {
            if self.is_due(&piece) {
                self.merge(piece)?;
            }
        }
        self.exchange.done.received += usize::from(self.has_grown);
        Ok(())
    }

    fn fate(&self, piece: &Piece) -> Option<Fate> {
        Some(self.exchange.memory.part(piece.file)?.fate)
    }

    fn is_due(&self, piece: &Piece) -> bool {
        matches!(self.fate(piece), Some(Fate::New | Fate::Unreadable))
    }

    fn due(&self) -> Vec<Piece> {
        let pieces = self.pieces.iter().copied();
        pieces.filter(|piece| self.is_due(piece)).collect()
    }

    fn hold_back(&mut self, verdict: Fate) {
        for piece in self.due() {
            self.exchange.memory.set_fate(piece.file, verdict);
        }
    }

    fn follows(&self) -> Follows {
        let standing = self.exchange.memory.sessions.get(&self.session);
        standing.map_or(Follows::Nothing, |standing| standing.follows)
    }

    /// Whether it holds the point at which the log's session ends, as far as its header tells.
    fn is_next(&self, piece: &Piece) -> bool {
        let Span { from, to, .. } = piece.span;
        let holds = |mark: Mark| to == mark || (from.events..to.events).contains(&mark.events);
        self.is_due(piece) && self.follows().mark().is_some_and(holds)
    }

    /// Leaves the part due if it turns out not to go on from the log's session.
    fn append(&mut self, piece: Piece) -> Result<()> {
        let follows = self.follows();
        if follows.mark() == Some(piece.span.to) {
            self.note_taken(piece);
            return Ok(());
        }
        let (Some(mark), Some((header, mut events))) = (follows.mark(), self.read(piece)?) else {
            return Ok(());
        };
        let had = events
            .len()
            .min((mark.events - piece.span.from.events) as usize);
        let new = events.split_off(had);
        let follows = match follows {
            _ if piece.span.from.after(&events)? != mark => return Ok(()),
            Follows::Events(_) => Follows::Events(piece.span.to),
            _ if new.iter().all(only_adds_records) => Follows::Records(piece.span.to),
            _ => return Ok(()),
        };
        let Some(delivery) = self.admit(&header, new)? else {
            return Ok(());
        };
        let expected = self.exchange.memory.standing(self.session).shared;
        let line = self.exchange.line;
        if let Some(extent) = line.write(move |it| it.continue_with(delivery, expected))? {
            let standing = self.exchange.memory.standing(self.session);
            standing.shared = extent;
            standing.follows = follows;
            self.has_grown = true;
            self.note_taken(piece);
        }
        Ok(())
    }

    /// Merges all that the part's writer has in the folder of the session, if its start is there.
    fn merge(&mut self, piece: Piece) -> Result<()> {
        let row = self.row_through(piece);
        if row[0].span.from != Mark::default() {
            return Ok(());
        }
        let Some((header, _)) = self.read(piece)? else {
            return Ok(());
        };
        let mut events = Vec::new();
        let mut taken = Vec::new();
        let mut end = Mark::default();
        let mut has_gap = false;
        for piece in row {
            let Some((_, more)) = self.read(piece)? else {
                continue;
            };
            has_gap |= piece.span.from != end;
            // An event that changes records names them by number, and a gap has shifted those.
            if has_gap && (events.is_empty() || more.iter().any(changes_records)) {
                break;
            }
            events.extend(more);
            taken.push(piece);
            end = piece.span.to;
        }
        let is_news = taken.iter().any(|piece| self.is_due(piece));
        if !is_news {
            return Ok(());
        }
        let Some(delivery) = self.admit(&header, events)? else {
            return Ok(());
        };
        let line = self.exchange.line;
        let merged = line.write(move |writer| writer.merge_with(delivery))?;

        let standing = self.exchange.memory.standing(self.session);
        let was_shared = merged.before == standing.shared;
        let is_as_before = was_shared && merged.after == merged.before;
        standing.follows = match standing.follows {
            _ if has_gap => Follows::Nothing,
            follows if is_as_before && (merged.has_more || follows.mark() == Some(end)) => follows,
            _ if merged.has_more => Follows::Nothing,
            _ => Follows::Records(end),
        };
        if was_shared || !merged.has_more {
            standing.shared = merged.after;
        }
        self.has_grown |= merged.after != merged.before;
        for piece in taken {
            self.note_taken(piece);
        }
        Ok(())
    }

    /// The parts of the same writer that come before and after `piece`, in order and without overlaps.
    fn row_through(&self, piece: Piece) -> Vec<Piece> {
        let same_writer = || {
            let pieces = self.pieces.iter().copied();
            pieces.filter(move |other| other.file.machine == piece.file.machine)
        };
        let before = |next: &Piece| {
            let from = next.span.from;
            let earlier = same_writer().filter(|it| it.span.to.events <= from.events);
            earlier.max_by_key(|Piece { span, .. }| {
                (span.to == from, span.to.events, Reverse(span.from.events))
            })
        };
        let after = |last: &Piece| {
            let to = last.span.to;
            let later = same_writer().filter(|it| it.span.from.events >= to.events);
            later.max_by_key(|Piece { span, .. }| {
                (span.from == to, Reverse(span.from.events), span.to.events)
            })
        };
        let mut row: Vec<_> = std::iter::successors(Some(piece), before).collect();
        row.reverse();
        row.extend(std::iter::successors(Some(piece), after).skip(1));
        row
    }

    fn read(&mut self, piece: Piece) -> Result<Option<(PartHeader, Vec<Event>)>> {
        self.exchange.line.alive()?;
        let read = match self.exchange.body(piece.file) {
            Some((Header::Part(header), events)) => Some((header, events)),
            _ => None,
        };
        if self.is_due(&piece) {
            let fate = read.as_ref().map_or(Fate::Unreadable, |_| Fate::New);
            self.exchange.memory.set_fate(piece.file, fate);
        }
        Ok(read)
    }

    fn note_taken(&mut self, piece: Piece) {
        let memory = &mut self.exchange.memory;
        memory.set_fate(piece.file, Fate::InLog);
        let standing = memory.standing(self.session);
        standing.supplier = Some(piece.file.machine);
        standing.id.origin = standing.id.origin.or(piece.span.session.origin);
        let logged = &mut self.exchange.logged;
        logged.entry(self.session).or_default();
    }

    /// The events as they may enter this machine's log. None if the session is kept out.
    fn admit(&mut self, header: &PartHeader, mut events: Vec<Event>) -> Result<Option<Delivery>> {
        let session = self.session;
        let mut scrubber = Scrubber::default();
        for event in &mut events {
            scrubber.mask(event);
            if let Change::Placed(placement) = &mut event.change
                && session != header.span.session.hash
            {
                placement.session = memory::apart(&header.id, header.span.session);
            }
        }

        let mut facts = Vec::new();
        if self.filter.has_exclusions() {
            let line = self.exchange.line;
            facts = line.write(move |writer| writer.facts(session))?;
        }
        let new_facts = events.iter().filter(|it| !is_about_records(it));
        facts.extend(new_facts.cloned());
        if let Some(verdict) = self.objection(header, &facts) {
            self.hold_back(verdict);
            return Ok(None);
        }
        Ok(Some(Delivery {
            session,
            events,
            machine: clean_name(&header.machine),
        }))
    }

    fn objection(&mut self, header: &PartHeader, facts: &[Event]) -> Option<Fate> {
        if !self.filter.admits_facts(facts) {
            return Some(Fate::Refused);
        }
        if !self.filter.has_exclusions() {
            return None;
        }
        let mut placements = facts.iter().filter_map(|fact| match &fact.change {
            Change::Placed(placement) => Some(&**placement),
            _ => None,
        });
        if placements
            .clone()
            .any(|it| self.is_excluded_at_home(it, &header.home))
        {
            return Some(Fate::Refused);
        }
        // A sub-agent is excluded with its parent, wherever it ran itself.
        let logged = &self.exchange.logged;
        let parent = placements.find_map(parent_of)?;
        let is_here = logged.contains_key(&parent) || logged.contains_key(&self.session);
        (!is_here).then_some(Fate::Awaits(parent))
    }

    /// Whether it ran below the other machine's `home`, where the same below this one's is excluded.
    fn is_excluded_at_home(&self, placement: &Placement, home: &str) -> bool {
        let project = placement.project.as_ref().map(|project| project.as_str());
        let mut directories = [placement.identity.cwd.as_deref(), project].into_iter();
        directories.any(|directory| {
            let directory = path::normalize(directory.unwrap_or_default());
            path::relative(home, &directory).is_some_and(|below| {
                let here = self.exchange.context.env.home.join(below);
                self.filter.excludes(&here.to_string_lossy())
            })
        })
    }
}

fn parent_of(placement: &Placement) -> Option<SessionHash> {
    let parent = placement.identity.parent.as_deref()?;
    let parent = SessionId::new(placement.session.agent(), parent);
    (parent.local() != Identity::UNKNOWN_PARENT).then(|| parent.hashed())
}

fn is_about_records(event: &Event) -> bool {
    matches!(event.change, Change::Records(_))
}

fn changes_records(event: &Event) -> bool {
    matches!(&event.change, Change::Records(records) if !records.only_appends())
}

fn only_adds_records(event: &Event) -> bool {
    is_about_records(event) && !changes_records(event)
}
