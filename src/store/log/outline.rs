//! What is known of events without opening them, and how a session reads when some are missing.
//!
//! An event names earlier records by their number in the stream. If a pack is lost, or one that was
//! lost comes back, counting the records that are there would give other numbers, and a revision
//! would overwrite the wrong record. So each event keeps the number of its first record, and where
//! that disagrees with the count, the outline has an event more that makes up the difference.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::packs::Location;
use crate::model::{Added, Change, Event, Record, RecordKey, Records, Seq, digest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// It is about the session, and holds no records.
    Fact,
    Append,
    Rewrite,
}

/// What a pack's label says of one event. It is not sealed, so it holds only numbers and hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub seq: Seq,
    shape: Shape,
    /// A hash of the store's name.
    pub store: u32,
    /// How many records the stream had before it.
    first_record: u32,
    pub added_records: u32,
}

impl Summary {
    pub fn of(seq: Seq, event: &Event) -> Self {
        let (shape, added_records) = match &event.change {
            Change::Records(records) if records.only_appends() => {
                (Shape::Append, records.added.len())
            }
            Change::Records(records) => (Shape::Rewrite, records.added.len()),
            Change::Placed(_) | Change::SourceGone(_) | Change::Seen(_) | Change::Machine(_) => {
                (Shape::Fact, 0)
            }
        };
        Self {
            seq,
            shape,
            store: store_hash(&event.store),
            first_record: 0,
            added_records: added_records as u32,
        }
    }

    /// Gives its records the numbers that follow `count`, and counts them in.
    pub fn number_from(&mut self, count: &mut u32) {
        self.first_record = *count;
        *count += self.added_records;
    }

    /// How many records its stream has after it, given how many were counted before.
    pub fn count_after(&self, count: u32) -> u32 {
        match self.shape {
            Shape::Fact => count,
            Shape::Append | Shape::Rewrite => count.max(self.first_record) + self.added_records,
        }
    }
}

fn store_hash(store: &str) -> u32 {
    digest(&[store.as_bytes()]) as u32
}

/// Enough of an event to plan a fold without opening it.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    /// An event that makes up for others shares the number of the next.
    pub seq: Seq,
    pub shape: Shape,
    store: u32,
    pub(super) pack: Location,
    repair: Repair,
}

/// How to make the outlined event from the logged one.
#[derive(Clone, Copy, Debug)]
enum Repair {
    Renumber(Shift),
    /// This many records before the logged event are lost. Empty ones take their numbers.
    StandIn(u32),
    /// These records were missing when the logged event was written, so their source was read
    /// again. Withdrawn records still count, unless a later one says the same.
    Withdraw {
        from: u32,
        until: u32,
    },
}

/// Records that were logged with a number of `from` or more now have one that is `by` higher.
#[derive(Clone, Copy, Debug, Default)]
struct Shift {
    from: u32,
    by: u32,
}

impl Outline {
    pub fn has_records_of(&self, store: &str) -> bool {
        self.shape != Shape::Fact && self.store == store_hash(store)
    }

    /// The outlined event, from the one that was logged under its number.
    pub(super) fn repaired(&self, mut event: Event) -> Event {
        let Change::Records(records) = &mut event.change else {
            return event;
        };
        match self.repair {
            Repair::Renumber(shift) => shift.apply(records),
            Repair::StandIn(count) => {
                *records = Records {
                    added: vec![stand_in(); count as usize],
                    ..Records::default()
                };
            }
            Repair::Withdraw { from, until } => {
                *records = Records {
                    withdrawn: (from..until).map(RecordKey).collect(),
                    ..Records::default()
                };
            }
        }
        event
    }
}

/// A record that no normalizer is shown, and that has no effect.
fn stand_in() -> Added {
    let record = Record {
        kind: Record::MOVED.to_owned(),
        id: None,
        json: "[]".to_owned(),
    };
    Added {
        before: None,
        record,
    }
}

impl Shift {
    fn apply(self, records: &mut Records) {
        let anchors = records.added.iter_mut().flat_map(|added| &mut added.before);
        let revised = records.revised.iter_mut().map(|(key, _)| key);
        for key in anchors.chain(revised).chain(&mut records.withdrawn) {
            if key.0 >= self.from {
                key.0 += self.by;
            }
        }
    }
}

/// How far the records of one stream have been counted.
#[derive(Default)]
struct Numbering {
    count: u32,
    shift: Shift,
}

impl Numbering {
    /// Counts an event in. Gives what has to precede it for its numbers to be right.
    fn advance(&mut self, event: &Summary) -> Option<(Shape, Repair)> {
        let before = self.count;
        self.count = event.count_after(before);
        if event.first_record > before {
            self.shift = Shift::default();
            return Some((Shape::Append, Repair::StandIn(event.first_record - before)));
        }
        let earlier = self.shift.by;
        self.shift.by = before - event.first_record;
        if self.shift.by <= earlier {
            return None;
        }
        self.shift.from = event.first_record;
        let withdraw = Repair::Withdraw {
            from: event.first_record + earlier,
            until: before,
        };
        Some((Shape::Rewrite, withdraw))
    }
}

/// The outline of a session whose readable events are `events`, oldest first.
pub fn of_session(events: &[(Summary, Location)]) -> Vec<Outline> {
    let mut streams: HashMap<u32, Numbering> = HashMap::new();
    let mut outlines = Vec::with_capacity(events.len());
    for (event, pack) in events {
        let outline = |shape, repair| Outline {
            seq: event.seq,
            shape,
            store: event.store,
            pack: *pack,
            repair,
        };
        let stream = streams.entry(event.store).or_default();
        if event.shape != Shape::Fact
            && let Some((shape, repair)) = stream.advance(event)
        {
            outlines.push(outline(shape, repair));
        }
        outlines.push(outline(event.shape, Repair::Renumber(stream.shift)));
    }
    outlines
}
