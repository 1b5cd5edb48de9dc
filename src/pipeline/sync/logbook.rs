//! What the writer does for an exchange. None of it touches the folder.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::format::SharedId;
use crate::agents;
use crate::model::{Change, Event, Seq, SessionHash, SessionId, digest};
use crate::pipeline::maintenance::transfer::merge;
use crate::pipeline::writer::Writer;
use crate::store::encode;
use crate::store::log::Shape;

/// How much the log holds of a session. The count shows when events were lost or came back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    events: usize,
    pub last: Seq,
}

/// The numbers of a session's events, oldest first.
#[derive(Default)]
pub struct Numbers(Vec<Seq>);

impl Numbers {
    pub fn extent(&self) -> Extent {
        Extent {
            events: self.0.len(),
            last: self.0.last().copied().unwrap_or_default(),
        }
    }

    /// Whether the session has at most grown since it had `extent`.
    pub fn start_with(&self, extent: Extent) -> bool {
        match extent.events.checked_sub(1) {
            Some(last) => self.0.get(last) == Some(&extent.last),
            None => true,
        }
    }
}

/// Some of a session's events, to be sent.
pub struct Run {
    pub events: Vec<Event>,
    pub bytes: usize,
    pub until: Extent,
    pub is_last: bool,
}

/// Whose a session is.
pub struct Owner {
    pub id: SessionId,
    /// None for this machine.
    pub machine: Option<String>,
}

/// Events from another machine.
pub struct Delivery {
    pub session: SessionHash,
    pub events: Vec<Event>,
    pub machine: String,
}

pub struct Merged {
    pub before: Extent,
    pub after: Extent,
    /// The log holds something of the session that the delivery does not.
    pub has_more: bool,
}

impl Writer {
    pub(super) fn numbers(&mut self) -> Result<BTreeMap<SessionHash, Numbers>> {
        let mut numbers = BTreeMap::new();
        for session in self.log.sessions_after(Seq::default())? {
            numbers.insert(session, self.numbers_of(session)?);
        }
        Ok(numbers)
    }

    fn numbers_of(&mut self, session: SessionHash) -> Result<Numbers> {
        let outline = self.log.outline(session)?;
        Ok(Numbers(outline.iter().map(|event| event.seq).collect()))
    }

    pub(super) fn facts(&mut self, session: SessionHash) -> Result<Vec<Event>> {
        let mut outline = self.log.outline(session)?;
        outline.retain(|event| event.shape == Shape::Fact);
        outline.iter().map(|fact| self.log.read(fact)).collect()
    }

    pub(super) fn shared_id(&mut self, session: SessionHash) -> Result<SharedId> {
        let mut origin = None;
        for fact in self.facts(session)? {
            if let Change::Placed(placement) = &fact.change {
                let agent = agents::agent(placement.session.agent());
                let store = agent.and_then(|agent| agent.store(&fact.store));
                if store.is_some_and(|store| store.reuses_ids) {
                    let began = (&placement.identity.cwd, placement.identity.started);
                    origin = Some(digest(&[&encode(&began)?]));
                }
                break;
            }
        }
        Ok(SharedId {
            hash: session,
            origin,
        })
    }

    /// None if no event says whose the session is.
    pub(super) fn owner(&mut self, session: SessionHash) -> Result<Option<Owner>> {
        let mut machine = None;
        for outline in self.log.outline(session)?.iter().rev() {
            if outline.shape != Shape::Fact {
                continue;
            }
            match self.log.read(outline)?.change {
                Change::Machine(name) => machine = Some(name),
                Change::Placed(placement) => {
                    let id = placement.session;
                    return Ok(Some(Owner { id, machine }));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The events that follow `after`, until they have about `limit` bytes.
    pub(super) fn run_after(
        &mut self,
        session: SessionHash,
        after: Extent,
        limit: usize,
    ) -> Result<Run> {
        let mut run = Run {
            events: Vec::new(),
            bytes: 0,
            until: after,
            is_last: true,
        };
        for outline in self.log.outline(session)?.iter().skip(after.events) {
            if run.bytes >= limit {
                run.is_last = false;
                break;
            }
            run.until.events += 1;
            run.until.last = outline.seq;
            let event = self.log.read(outline)?;
            // The header names the machine, so that a copy has the same marks as its original.
            if !matches!(event.change, Change::Machine(_)) {
                run.bytes += encode(&event)?.len();
                run.events.push(event);
            }
        }
        Ok(run)
    }

    /// Appends the events as they are. None if the session does not have the `expected` extent.
    pub(super) fn continue_with(
        &mut self,
        delivery: Delivery,
        expected: Extent,
    ) -> Result<Option<Extent>> {
        if self.numbers_of(delivery.session)?.extent() != expected {
            return Ok(None);
        }
        self.deliver(delivery, expected).map(Some)
    }

    /// Appends what the log lacks of the events, which are a session's from its start.
    pub(super) fn merge_with(&mut self, mut delivery: Delivery) -> Result<Merged> {
        let before = self.numbers_of(delivery.session)?.extent();
        let mut logged = Vec::new();
        for outline in self.log.outline(delivery.session)? {
            logged.push(self.log.read(&outline)?);
        }
        logged.retain(|event| !matches!(event.change, Change::Machine(_)));
        let has_more = !merge::lacking(&delivery.events, &logged)?.is_empty();
        delivery.events = merge::lacking(&logged, &delivery.events)?;
        Ok(Merged {
            before,
            after: self.deliver(delivery, before)?,
            has_more,
        })
    }

    fn deliver(&mut self, delivery: Delivery, mut extent: Extent) -> Result<Extent> {
        let Delivery {
            session,
            events,
            machine,
        } = delivery;
        // It may have been forgotten since the exchange began.
        if events.is_empty() || self.log.keys().is_forgotten(session) {
            return Ok(extent);
        }
        let machine = match self.owner(session)? {
            Some(owner) => owner.machine,
            None => Some(machine),
        };
        if machine.is_none() {
            // This machine reads the session too, and its file may be about to say the same.
            self.log.remove_cursors(&HashSet::from([session]))?;
        }
        for event in events {
            let mut together = Vec::new();
            if let (Change::Placed(_), Some(machine)) = (&event.change, &machine) {
                together.push(Event {
                    store: event.store.clone(),
                    written: event.written,
                    change: Change::Machine(machine.clone()),
                });
            }
            together.insert(0, event);
            extent.events += together.len();
            self.append(session, together, None)?;
        }
        extent.last = self.log.head();
        Ok(extent)
    }
}
