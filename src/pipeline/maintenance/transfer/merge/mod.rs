//! Working out the events that give the log what an archive has of a session and it lacks.
//!
//! The two may be one history, of which the log lost a part to damage, or two readings of one
//! transcript. The result is only ever appended, and appending it leaves nothing lacking.

mod pairing;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::model::{
    Added, Change, Event, Ledger, Placement, Record, RecordKey, Records, Seq, Time, quick_digest,
};
use crate::store::encode;

/// As large as a batch of ingest, so that damage to one pack costs no more.
const EVENT_BYTES: usize = 1 << 20;

pub fn lacking(logged: &[Event], archived: &[Event]) -> Result<Vec<Event>> {
    let stores: BTreeSet<&str> = archived.iter().map(|event| &*event.store).collect();
    let mut lacking = Vec::new();
    for store in stores {
        let logged = History::of(logged, store)?;
        let archived = History::of(archived, store)?;
        lacking.extend(lacking_facts(&logged.facts, &archived.facts));
        lacking.extend(lacking_sites(&logged.facts, &archived.facts));
        lacking.extend(Mending::new(store, &logged, &archived).finish());
    }
    Ok(lacking)
}

/// What one side has of the session in one store.
struct History<'a> {
    facts: Vec<&'a Event>,
    /// In the transcript's order, withdrawn ones too.
    records: Vec<Held>,
    /// The hashes of its events.
    events: HashSet<u64>,
    /// When it was last written, and whether it then ended in a half-written record.
    ending: (Time, bool),
}

/// A record as its side's events leave it.
struct Held {
    key: RecordKey,
    record: Record,
    /// Of this version of the record.
    written: Time,
    added_by: Seq,
    withdrawn_by: Option<(Seq, Time)>,
    /// The hash of the last event that did anything to it.
    last_event: u64,
}

impl<'a> History<'a> {
    fn of(events: &'a [Event], store: &str) -> Result<Self> {
        let mut facts = Vec::new();
        let mut ledger = Ledger::default();
        let mut marks = HashMap::new();
        let mut ending = (Time::default(), false);
        let of_store = events.iter().filter(|event| event.store == store);
        for (seq, event) in (1..).map(Seq).zip(of_store) {
            let Change::Records(records) = &event.change else {
                facts.push(event);
                continue;
            };
            marks.insert(seq, (event.written, quick_digest(&[&encode(event)?])));
            ledger.apply(seq, records, |record| (record.clone(), seq));
            ending = (event.written.max(ending.0), records.unfinished);
        }
        let records = ledger.iter().map(|(key, slot)| {
            let (record, version) = &slot.value;
            let withdrawn = slot.lifetime.withdrawn;
            Held {
                key,
                record: record.clone(),
                written: marks[version].0,
                added_by: slot.lifetime.added,
                withdrawn_by: withdrawn.map(|seq| (seq, marks[&seq].0)),
                last_event: marks[&withdrawn.unwrap_or(*version)].1,
            }
        });
        Ok(Self {
            facts,
            records: records.collect(),
            events: marks.values().map(|(_, hash)| *hash).collect(),
            ending,
        })
    }
}

fn placements<'a>(facts: &[&'a Event]) -> Vec<(&'a Event, &'a Placement)> {
    let placed = facts.iter().filter_map(|&event| match &event.change {
        Change::Placed(placement) => Some((event, &**placement)),
        _ => None,
    });
    placed.collect()
}

/// What a run of placements comes to: the last one, with its gaps filled from those before.
fn combined(placements: &[(&Event, &Placement)]) -> Option<Placement> {
    let newest_first = placements.iter().rev().map(|(_, placed)| (*placed).clone());
    newest_first.reduce(filled)
}

fn filled(mut placement: Placement, from: Placement) -> Placement {
    placement.identity = placement.identity.or(from.identity);
    placement.project = placement.project.or(from.project);
    placement
}

fn lacking_facts(logged: &[&Event], archived: &[&Event]) -> Vec<Event> {
    let placed_here = placements(logged);
    let placed_there = placements(archived);
    let (Some(there), Some((last_there, _))) = (combined(&placed_there), placed_there.last())
    else {
        return Vec::new();
    };
    let (Some(here), Some((last_here, _))) = (combined(&placed_here), placed_here.last()) else {
        return archived.iter().map(|&event| event.clone()).collect();
    };
    // A copy from another machine fills gaps, but does not move the session or rename it.
    let mended = if there.source == here.source && last_there.written > last_here.written {
        filled(there, here.clone())
    } else {
        filled(here.clone(), there)
    };
    if mended.identity == here.identity && mended.project == here.project {
        return Vec::new();
    }
    let mut lacking = vec![Event {
        store: last_here.store.clone(),
        written: last_here.written.max(last_there.written),
        change: Change::Placed(Box::new(mended)),
    }];
    // A placement says that the session is this machine's, and that the source is there.
    let since_placed = logged.iter().rev();
    let mut since_placed = since_placed.take_while(|it| !matches!(it.change, Change::Placed(_)));
    let machine = since_placed.find(|it| matches!(it.change, Change::Machine(_)));
    lacking.extend(machine.map(|&event| event.clone()));
    let is_of_source = |event: &&&Event| !matches!(event.change, Change::Seen(_));
    if let Some(&last) = logged.iter().rfind(is_of_source)
        && matches!(last.change, Change::SourceGone(_))
    {
        lacking.push(last.clone());
    }
    lacking
}

/// What the other side saw of the session's directories. Where the log has no placement,
/// [`lacking_facts`] gives all facts.
fn lacking_sites(logged: &[&Event], archived: &[&Event]) -> Vec<Event> {
    if placements(logged).is_empty() {
        return Vec::new();
    }
    let is_lacking = |event: &&Event| {
        matches!(event.change, Change::Seen(_))
            && logged.iter().all(|known| known.change != event.change)
    };
    archived
        .iter()
        .copied()
        .filter(is_lacking)
        .cloned()
        .collect()
}

/// Whether it only keeps the place of a record that the archive's own log had lost.
fn is_stand_in(record: &Record) -> bool {
    record.kind == Record::MOVED && record.json == "[]"
}

/// One store's records being brought in line with the archive's.
struct Mending<'a> {
    store: &'a str,
    logged: &'a History<'a>,
    archived: &'a History<'a>,
    /// For each archived record, the position of the logged one that is the same.
    partners: Vec<Option<usize>>,
    /// By position in the archive, the key and content of each record that is live in the log by now.
    live: BTreeMap<usize, (RecordKey, &'a Record)>,
    /// The keys to withdraw, by the archive's event that withdrew them.
    withdrawals: BTreeMap<(Seq, Time), Vec<RecordKey>>,
    events: Vec<Event>,
}

impl<'a> Mending<'a> {
    fn new(store: &'a str, logged: &'a History<'a>, archived: &'a History<'a>) -> Self {
        Self {
            store,
            logged,
            archived,
            partners: pairing::partners(&archived.records, &logged.records),
            live: BTreeMap::new(),
            withdrawals: BTreeMap::new(),
            events: Vec::new(),
        }
    }

    fn finish(mut self) -> Vec<Event> {
        self.add_missing();
        self.revise_outdated();
        self.withdraw();
        self.events
    }

    fn push(&mut self, written: Time, mut records: Records) {
        if records.is_empty() {
            return;
        }
        records.unfinished = self.logged.ending.max(self.archived.ending).1;
        self.events.push(Event {
            store: self.store.to_owned(),
            written,
            change: Change::Records(records),
        });
    }

    fn add_missing(&mut self) {
        let archived = self.archived;
        let new_keys = (self.logged.records.len() as u32..).map(RecordKey);
        let mut batch = Records::default();
        let mut batch_bytes = 0;
        let mut batch_written = Time::default();
        for ((at, before), key) in self.missing().into_iter().zip(new_keys) {
            let held = &archived.records[at];
            // An event's time dates records that carry none, and orders them at the next merge.
            let is_apart = held.written != batch_written;
            if batch.is_empty() || batch_bytes > EVENT_BYTES || is_apart {
                self.push(batch_written, std::mem::take(&mut batch));
                batch_bytes = 0;
                batch_written = held.written;
            }
            batch_bytes += held.record.json.len();
            batch.added.push(Added {
                before,
                record: held.record.clone(),
            });
            self.live.insert(at, (key, &held.record));
            if let Some(event) = held.withdrawn_by {
                self.withdrawals.entry(event).or_default().push(key);
            }
        }
        self.push(batch_written, batch);
    }

    /// The position of each archived record that the log lacks, with the logged one that it precedes.
    fn missing(&self) -> Vec<(usize, Option<RecordKey>)> {
        let logged = &self.logged.records;
        let paired: HashSet<usize> = self.partners.iter().flatten().copied().collect();
        let mut next = logged.len();
        let mut missing = Vec::new();
        for (at, partner) in self.partners.iter().enumerate().rev() {
            let held = &self.archived.records[at];
            if let Some(partner) = partner {
                next = *partner;
            } else if !is_stand_in(&held.record) {
                // Where both sides went on differently, what was written earlier comes first. So
                // two machines that merge each other's records end with the same order.
                while next > 0
                    && !paired.contains(&(next - 1))
                    && logged[next - 1].written > held.written
                {
                    next -= 1;
                }
                missing.push((at, logged.get(next).map(|next| next.key)));
            }
        }
        missing.reverse();
        missing
    }

    fn revise_outdated(&mut self) {
        let logged = self.logged;
        let archived = self.archived;
        let mut changes = Records::default();
        for (at, there) in archived.records.iter().enumerate() {
            let Some(partner) = self.partners[at] else {
                continue;
            };
            let here = &logged.records[partner];
            // The archive has all that the log knows of this record, so any difference is a loss here.
            let archive_knows_all = archived.events.contains(&here.last_event);
            let is_outdated = here.record != there.record
                && there.record.id.is_some()
                && (archive_knows_all || there.written > here.written);
            let is_live = here.withdrawn_by.is_none();
            let came_back = !is_live && archive_knows_all && there.withdrawn_by.is_none();
            if came_back || is_live && is_outdated {
                changes.revised.push((here.key, there.record.clone()));
                self.live.insert(at, (here.key, &there.record));
            } else if is_live {
                self.live.insert(at, (here.key, &here.record));
            }
            if let Some(event) = there.withdrawn_by
                && is_live
                && archive_knows_all
            {
                self.withdrawals.entry(event).or_default().push(here.key);
            }
        }
        self.push(archived.ending.0, changes);
    }

    /// A withdrawn record counts as said again only by one that the same event added. So the records
    /// that came with the archive's event are withdrawn and brought back in ours.
    fn withdraw(&mut self) {
        let mut added_by: HashMap<Seq, Vec<(RecordKey, &Record)>> = HashMap::new();
        for (at, live) in std::mem::take(&mut self.live) {
            let event = self.archived.records[at].added_by;
            added_by.entry(event).or_default().push(live);
        }
        for ((event, written), withdrawn) in std::mem::take(&mut self.withdrawals) {
            let mut changes = Records {
                withdrawn,
                ..Records::default()
            };
            for (key, record) in added_by.remove(&event).unwrap_or_default() {
                changes.withdrawn.push(key);
                changes.revised.push((key, record.clone()));
            }
            self.push(written, changes);
        }
    }
}
