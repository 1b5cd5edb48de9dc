//! One session's events folded into its transcript. Live indexing and replay are this same fold:
//! it goes on where an event only appends, and starts again from the log where not.

pub mod active;
pub mod cache;
pub mod stream;
pub mod workers;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::stream::Stream;
use crate::agents::{self, Store};
use crate::model::{Change, Counts, Event, Identity, Placement, Seq, Session, SessionId};
use crate::normalize::{Detail, Setting, Transcript};
use crate::query::materialize::Origin;
use crate::store::log::{Events, Outline, Shape};
use crate::text;

#[derive(Default, Serialize, Deserialize)]
pub struct Fold {
    /// By the name of each store that holds the session.
    holders: BTreeMap<String, Holder>,
    stream: Stream,
    pub applied: Seq,
}

#[derive(Default, Serialize, Deserialize)]
struct Holder {
    placement: Placement,
    is_gone: bool,
    /// Several of the store's files have held it, so what one lacks may merely be newer than that file.
    has_copies: bool,
}

/// Whether a fold could take an event in its stride.
#[derive(PartialEq, Eq)]
pub enum Applied {
    Done,
    MustRestart,
}

impl Fold {
    /// Folds the events of `outline`. `pause` is called between them; when it gives false, so does this.
    pub fn restart(
        &mut self,
        log: &mut impl Events,
        outline: &[Outline],
        detail: Detail,
        mut pause: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        *self = Self {
            applied: outline.last().map(|last| last.seq).unwrap_or_default(),
            ..Self::default()
        };
        for fact in outline
            .iter()
            .filter(|outline| outline.shape == Shape::Fact)
        {
            self.learn(&log.read(fact)?);
        }
        for store in self.stores().map(|(store, _)| store).collect::<Vec<_>>() {
            self.start(store, detail);
            let events: Vec<_> = outline
                .iter()
                .filter(|outline| outline.has_records_of(store.name))
                .collect();
            let rewritten = events
                .iter()
                .rposition(|outline| outline.shape == Shape::Rewrite)
                .map_or(0, |last| last + 1);
            let has_copies = self
                .holders
                .get(store.name)
                .is_some_and(|holder| holder.has_copies);
            self.stream.read_rewritten(
                log,
                &events[..rewritten],
                store.removes_rewound && !has_copies,
            )?;
            for appended in &events[rewritten..] {
                self.stream.append(&log.read(appended)?);
                if !pause(self)? {
                    return Ok(false);
                }
            }
            if self.has_turns() {
                break;
            }
        }
        Ok(true)
    }

    pub fn apply(&mut self, seq: Seq, event: &Event) -> Applied {
        self.applied = seq;
        let Change::Records(records) = &event.change else {
            let copies = |fold: &Self| {
                fold.holders
                    .values()
                    .map(|holder| holder.has_copies)
                    .collect::<Vec<_>>()
            };
            let (origin, holders) = (self.origin(), copies(self));
            self.learn(event);
            let first = self.stores().next().map(|(store, _)| store);
            if let Some(first) = first.filter(|_| origin.is_none()) {
                self.start(first, Detail::Clipped);
            } else if origin != self.origin() || holders != copies(self) {
                return Applied::MustRestart;
            }
            return Applied::Done;
        };
        let rank = |name: &str| self.stores().position(|(store, _)| store.name == name);
        if event.store == self.stream.store && records.only_appends() {
            self.stream.append(event);
        } else if !self.has_turns() || rank(&event.store) <= rank(&self.stream.store) {
            return Applied::MustRestart;
        }
        Applied::Done
    }

    pub fn transcript(&mut self) -> &mut Transcript {
        &mut self.stream.transcript
    }

    pub fn records(&self) -> u32 {
        self.stream.counts.records
    }

    /// None while no event has said whose the records are.
    pub fn origin(&self) -> Option<Origin> {
        let (session, identity) = (
            self.stores().next()?.1.placement.session.clone(),
            self.identity(),
        );
        let project = self
            .stores()
            .find_map(|(_, holder)| holder.placement.project.clone());
        Some(Origin {
            session,
            cwd: identity.cwd,
            project,
            is_subagent: identity.parent.is_some(),
        })
    }

    pub fn session(&self) -> Option<Session> {
        let Origin {
            session: id,
            cwd,
            project,
            ..
        } = self.origin()?;
        let (identity, stream, summary) = (
            self.identity(),
            &self.stream,
            self.stream.transcript.summary(),
        );
        let holder = self.holders.get(&stream.store)?;
        let told = identity
            .title
            .map(|title| text::line(&text::printable(&title), Session::TITLE_BYTES));
        let (first, last) = summary.span.unwrap_or((stream.written, stream.written));
        let mut skips = stream.skips.clone();
        skips.extend(
            stream
                .is_unfinished
                .then(|| "the last record is half-written".to_owned()),
        );
        Some(Session {
            store: stream.store.clone(),
            source: holder.placement.source.clone(),
            source_gone: holder.is_gone,
            cwd,
            project,
            branch: summary.branch.clone(),
            title: summary
                .title
                .clone()
                .or(told)
                .or_else(|| Some(summary.opening.clone()?.1))
                .unwrap_or_default(),
            started: identity.started.map_or(first, |started| started.min(first)),
            updated: last,
            parent: identity
                .parent
                .map(|parent| SessionId::new(id.agent(), &parent)),
            supersedes: identity.supersedes,
            copy_of: identity.copy_of,
            counts: Counts {
                items: stream.transcript.len(),
                turns: summary.counts.turns,
                talk_bytes: summary.counts.talk_bytes,
                skipped: stream.counts.skipped + u32::from(stream.is_unfinished),
                ..stream.counts
            },
            skips,
            id,
            ..summary.session()
        })
    }

    /// Call it before serializing the fold, and [`Self::resume_reader`] after deserializing.
    pub fn save_reader(&mut self) -> Result<()> {
        self.stream.save_reader()
    }

    pub fn resume_reader(&mut self) -> Option<()> {
        let (store, _) = self
            .stores()
            .find(|(store, _)| store.name == self.stream.store)?;
        self.stream.resume_reader(store)
    }

    fn has_turns(&self) -> bool {
        self.stream.transcript.summary().counts.turns > 0
    }

    /// The stores that hold the session, best first.
    fn stores(&self) -> impl Iterator<Item = (&'static Store, &Holder)> {
        let agent = self
            .holders
            .values()
            .next()
            .and_then(|holder| agents::agent(holder.placement.session.agent()));
        agent
            .into_iter()
            .flat_map(|agent| agent.stores)
            .filter_map(|store| Some((store, self.holders.get(store.name)?)))
    }

    fn identity(&self) -> Identity {
        self.stores()
            .map(|(_, holder)| holder.placement.identity.clone())
            .fold(Identity::default(), Identity::or)
    }

    fn learn(&mut self, event: &Event) {
        match &event.change {
            Change::Placed(placed) => {
                let Holder {
                    placement: earlier,
                    has_copies,
                    ..
                } = self.holders.remove(&event.store).unwrap_or_default();
                let Placement {
                    session,
                    identity,
                    project,
                    source,
                    ..
                } = (**placed).clone();
                let has_copies =
                    has_copies || !earlier.source.is_empty() && earlier.source != source;
                // A sidecar that was deleted takes nothing with it.
                let (identity, project) =
                    (identity.or(earlier.identity), project.or(earlier.project));
                let placement = Placement {
                    session,
                    identity,
                    project,
                    source,
                    sidecars: Vec::new(),
                };
                self.holders.insert(
                    event.store.clone(),
                    Holder {
                        placement,
                        is_gone: false,
                        has_copies,
                    },
                );
            }
            Change::SourceGone(path) => {
                if let Some(holder) = self.holders.get_mut(&event.store) {
                    holder.is_gone |= holder.placement.source == *path;
                }
            }
            Change::Records(_) => {}
        }
    }

    fn start(&mut self, store: &Store, detail: Detail) {
        let identity = self.identity();
        self.stream = Stream::new(
            store,
            Setting {
                cwd: identity.cwd,
                is_subagent: identity.parent.is_some(),
                detail,
            },
        );
    }
}
