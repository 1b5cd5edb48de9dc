//! The list of committed packs, in memory: which there are, and which holds each event.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::keys::Keys;
use super::outline::Summary;
use super::packs::{Label, Location};
use crate::model::{Seq, SessionHash};

/// A number of events, and a sum over them that differs for any other set of events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub events: u64,
    sum: u64,
}

impl Tally {
    pub fn add(&mut self, session: SessionHash, seq: Seq) {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&seq.0.to_be_bytes(), session.0);
        self.events += 1;
        self.sum = self.sum.wrapping_add(hash);
    }
}

#[derive(Default)]
pub struct Catalog {
    /// Every whole pack, also those that are forgotten, copied again later, or without their key.
    pub packs: BTreeMap<Location, Label>,
    /// Each session's events, oldest first. It leaves out those whose key is missing.
    sessions: HashMap<SessionHash, Vec<(Summary, Location)>>,
}

impl Catalog {
    /// `packs` come in the order of their locations.
    pub fn of(packs: Vec<(Location, Label)>, keys: &Keys) -> Self {
        let mut catalog = Self::default();
        for (location, label) in packs {
            catalog.add(location, label, keys);
        }
        catalog
    }

    /// Of two packs that hold the same event, the later one counts. That makes every rewrite safe to kill.
    pub fn add(&mut self, location: Location, label: Label, keys: &Keys) {
        // Until an erasure is finished, the last commit may still count the session's events.
        if keys.has(label.key) || keys.is_being_erased(label.session) {
            let events = self.sessions.entry(label.session).or_default();
            for event in &label.events {
                match events.binary_search_by_key(&event.seq, |(known, _)| known.seq) {
                    Ok(at) => events[at] = (*event, location),
                    Err(at) => events.insert(at, (*event, location)),
                }
            }
        }
        self.packs.insert(location, label);
    }

    /// Stops counting the events of forgotten sessions. Their packs stay until their files are rewritten.
    pub fn drop_forgotten(&mut self, keys: &Keys) {
        self.sessions
            .retain(|session, _| !keys.is_forgotten(*session));
    }

    pub fn events(&self, session: SessionHash) -> &[(Summary, Location)] {
        self.sessions.get(&session).map_or(&[], Vec::as_slice)
    }

    /// How many records a stream has, lost ones included.
    pub fn record_count(&self, session: SessionHash, store: u32) -> u32 {
        let events = self.events(session).iter();
        events
            .filter(|(event, _)| event.store == store)
            .fold(0, |count, (event, _)| event.count_after(count))
    }

    /// The sessions with an event after `seq`, in the order of their first such event.
    pub fn sessions_after(&self, seq: Seq) -> Vec<SessionHash> {
        let mut firsts = Vec::new();
        for (session, events) in &self.sessions {
            if let Some((first, _)) = events.iter().find(|(event, _)| event.seq > seq) {
                firsts.push((first.seq, *session));
            }
        }
        firsts.sort_unstable();
        firsts.into_iter().map(|(_, session)| session).collect()
    }

    /// Of the events up to `head`, in the sessions that `counts` admits.
    pub fn tally(&self, head: Seq, counts: impl Fn(SessionHash) -> bool) -> Tally {
        let mut tally = Tally::default();
        for (session, events) in self
            .sessions
            .iter()
            .filter(|(session, _)| counts(**session))
        {
            for (event, _) in events.iter().take_while(|(event, _)| event.seq <= head) {
                tally.add(*session, event.seq);
            }
        }
        tally
    }

    /// The highest sequence number in any pack.
    pub fn head(&self) -> Seq {
        let events = self.packs.values().flat_map(|label| &label.events);
        events.map(|event| event.seq).max().unwrap_or_default()
    }

    /// Whether any event is read from this pack.
    pub fn is_in_use(&self, location: Location, label: &Label) -> bool {
        let events = self.events(label.session);
        label.events.iter().any(|event| {
            let found = events.binary_search_by_key(&event.seq, |(known, _)| known.seq);
            found.is_ok_and(|at| events[at].1 == location)
        })
    }

    pub fn in_use(&self) -> impl Iterator<Item = (Location, &Label)> {
        let packs = self.packs.iter().map(|(at, label)| (*at, label));
        packs.filter(|(at, label)| self.is_in_use(*at, label))
    }

    pub fn in_file(&self, file: u32) -> impl Iterator<Item = (Location, &Label)> {
        let start = Location {
            file,
            offset: 0,
            length: 0,
        };
        let packs = self.packs.range(start..).map(|(at, label)| (*at, label));
        packs.take_while(move |(at, _)| at.file == file)
    }
}

impl Label {
    /// Its key is missing, but nobody asked to forget it. It is kept for when the key comes back.
    pub fn is_locked(&self, keys: &Keys) -> bool {
        !keys.has(self.key) && !keys.is_forgotten(self.session)
    }
}
