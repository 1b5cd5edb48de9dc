//! One session's events folded into its transcript. Live indexing and replay are this same fold:
//! it goes on where an event only appends, and starts again from the log where not.

pub mod active;
pub mod cache;
mod sites;
pub mod stream;
pub mod workers;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::sites::{Route, Sightings};
use self::stream::{Rewritten, Stream};
use crate::agents::{self, Store};
use crate::model::{
    Change, Counts, Event, Identity, Item, Placement, Seq, Session, SessionId, Site, path,
};
use crate::normalize::{Detail, Setting, Transcript};
use crate::panics::contain;
use crate::platform::git;
use crate::query::view::SessionContext;
use crate::store::log::{Events, Outline, Shape};
use crate::text;

#[derive(Default, Serialize, Deserialize)]
pub struct Fold {
    /// By the name of each store that holds the session.
    holders: BTreeMap<String, Holder>,
    stream: Stream,
    sightings: Sightings,
    machine: Option<String>,
    /// Some event has brought records, whether or not they could be read.
    has_records: bool,
    pub applied: Seq,
}

/// What is known of the session in one store.
#[derive(Default, Serialize, Deserialize)]
struct Holder {
    placement: Placement,
    is_gone: bool,
    /// Several of the store's files have held it, so what one lacks may merely be newer than that file.
    has_copies: bool,
}

/// Whether a fold could take an event without reading the earlier ones again.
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
        *self = Self::default();
        for event in outline {
            self.applied = event.seq;
            if event.shape == Shape::Fact {
                self.learn(&log.read(event)?);
            } else {
                self.has_records = true;
            }
        }
        for store in self.best_stores() {
            self.start(store, detail);
            let mut events = outline.to_vec();
            events.retain(|event| event.has_records_of(store.name));
            let last_rewrite = events.iter().rposition(|it| it.shape == Shape::Rewrite);
            let (rewritten, appended) = events.split_at(last_rewrite.map_or(0, |last| last + 1));
            let mut ledger = Rewritten::default();
            for event in rewritten {
                ledger.take(event.seq, &log.read(event)?);
            }
            self.stream
                .read_rewritten(&ledger, self.removals_are_rewinds(store));
            for event in appended {
                self.stream.append(&log.read(event)?);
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

    /// Folds a session that is in no log.
    pub fn of_events(events: &[Event]) -> Self {
        let mut fold = Self::default();
        for event in events {
            fold.learn(event);
        }
        for store in fold.best_stores() {
            fold.start(store, Detail::Clipped);
            let mut ledger = Rewritten::default();
            for (seq, event) in (1..).map(Seq).zip(events) {
                if event.store == store.name {
                    ledger.take(seq, event);
                }
            }
            fold.stream
                .read_rewritten(&ledger, fold.removals_are_rewinds(store));
            if fold.has_turns() {
                break;
            }
        }
        fold
    }

    pub fn apply(&mut self, seq: Seq, event: &Event) -> Applied {
        self.applied = seq;
        let Change::Records(records) = &event.change else {
            return self.apply_fact(event);
        };
        self.has_records = true;
        if event.store == self.stream.store && records.only_appends() {
            self.stream.append(event);
            return Applied::Done;
        }
        let rank = |name: &str| self.stores().position(|(store, _)| store.name == name);
        let is_of_worse_store = rank(&event.store) > rank(&self.stream.store);
        if is_of_worse_store && self.has_turns() {
            Applied::Done
        } else {
            Applied::MustRestart
        }
    }

    fn apply_fact(&mut self, event: &Event) -> Applied {
        let copies =
            |fold: &Self| -> Vec<bool> { fold.holders.values().map(|it| it.has_copies).collect() };
        let origin_before = self.origin();
        let moved_before = self.later_origins();
        let copies_before = copies(self);
        self.learn(event);
        // Records come before their placement only where damage took the first one.
        if origin_before.is_none()
            && !self.has_records
            && let Some(store) = self.best_stores().first()
        {
            self.start(store, Detail::Clipped);
        } else if origin_before != self.origin()
            || moved_before != self.later_origins()
            || copies_before != copies(self)
        {
            return Applied::MustRestart;
        }
        Applied::Done
    }

    pub fn transcript(&mut self) -> &mut Transcript {
        &mut self.stream.transcript
    }

    /// The items that are in memory: all of them, unless the transcript has settled some.
    pub fn items(&self) -> &[Item] {
        self.stream.transcript.items().1
    }

    pub fn records(&self) -> u32 {
        self.stream.counts.records
    }

    /// None while no event has said whose the records are.
    pub fn origin(&self) -> Option<SessionContext> {
        let (_, best) = self.stores().next()?;
        let session = best.placement.session.clone();
        let identity = self.identity();
        Some(SessionContext {
            session,
            cwd: self.directory(),
            project: self.first_site().map(|site| site.project),
            is_subagent: identity.parent.is_some(),
        })
    }

    /// The same from each item on at which the session passed to another repository.
    pub fn later_origins(&self) -> Vec<(u32, SessionContext)> {
        let Route { sites, moves } = self.route();
        let mut origins = Vec::new();
        for moved in moves {
            let Some(mut origin) = self.origin() else {
                break;
            };
            if moved.site > 0 {
                origin.cwd = Some(sites[moved.site].directory.clone());
                origin.project = Some(sites[moved.site].project.clone());
            }
            origins.push((moved.first_item, origin));
        }
        origins
    }

    /// As the agent recorded it, or else as it was found by its slug or hash.
    fn directory(&self) -> Option<String> {
        let found = || Some(self.sightings.first_directory()?.to_owned());
        self.identity().cwd.or_else(found)
    }

    fn first_site(&self) -> Option<Site> {
        let project = self
            .stores()
            .find_map(|(_, holder)| holder.placement.project.as_ref());
        let directory = self.directory().or_else(|| Some(project?.to_string()))?;
        let url = self.stream.transcript.summary().repository.as_deref();
        let url = url.map(git::normalize_remote);
        Some(self.sightings.start(&directory, project, url))
    }

    fn route(&self) -> Route {
        let stays = &self.stream.transcript.summary().stays;
        let route = self.first_site().map(|it| self.sightings.route(it, stays));
        route.unwrap_or_default()
    }

    pub fn session(&self) -> Option<Session> {
        let SessionContext {
            session: id,
            project,
            ..
        } = self.origin()?;
        let Route { sites, moves } = self.route();
        let identity = self.identity();
        let stream = &self.stream;
        let summary = stream.transcript.summary();
        let holder = self.holders.get(&stream.store)?;
        let stored_title = identity
            .title
            .map(|title| text::line(&text::printable(&title), Session::TITLE_BYTES));
        let (first, last) = summary.span.unwrap_or((stream.written, stream.written));
        let mut skips = stream.skips.clone();
        if stream.is_unfinished {
            skips.push("the last record is half-written".to_owned());
        }
        Some(Session {
            store: stream.store.clone(),
            source: holder.placement.source.clone(),
            source_gone: holder.is_gone,
            cwd: identity.cwd,
            project,
            sites,
            moves,
            machine: self.machine.clone(),
            branch: summary.branch.clone(),
            title: summary
                .title
                .clone()
                .or(stored_title)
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

    /// Whether a record that left `store` was rewound, and not just missing from an older copy.
    fn removals_are_rewinds(&self, store: &Store) -> bool {
        let holder = self.holders.get(store.name);
        store.removes_rewound && !holder.is_some_and(|holder| holder.has_copies)
    }

    fn best_stores(&self) -> Vec<&'static Store> {
        self.stores().map(|(store, _)| store).collect()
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
            Change::Placed(placement) => self.learn_placement(&event.store, placement),
            Change::SourceGone(path) => {
                if let Some(holder) = self.holders.get_mut(&event.store) {
                    holder.is_gone |= holder.placement.source == *path;
                }
            }
            Change::Machine(name) => self.machine = Some(name.clone()),
            Change::Seen(site) => self.sightings.learn(site),
            Change::Records(_) => {}
        }
    }

    fn learn_placement(&mut self, store: &str, placement: &Placement) {
        self.machine = None;
        let holder = self.holders.entry(store.to_owned()).or_default();
        let mut earlier = std::mem::replace(&mut holder.placement, placement.clone());
        holder.is_gone = false;
        holder.has_copies |= !earlier.source.is_empty() && earlier.source != placement.source;

        // A real sub-agent without a known parent says so in every placement, so a misreading can heal.
        if earlier.identity.parent.as_deref() == Some(Identity::UNKNOWN_PARENT) {
            earlier.identity.parent = None;
        }
        // A sidecar that was deleted takes nothing with it.
        let known = &mut holder.placement;
        let has_stayed = earlier.identity.cwd == placement.identity.cwd;
        known.identity = placement.identity.clone().or(earlier.identity);
        // Nor does a worktree: once it is gone, its directory is all that is found of its project.
        let directory = known.identity.cwd.as_deref().map(path::normalize);
        let is_bare = placement.project.as_ref().map(ToString::to_string) == directory;
        known.project = if has_stayed && is_bare {
            earlier.project.or(placement.project.clone())
        } else {
            placement.project.clone().or(earlier.project)
        };

        // Today's reader may find links in the sidecars that the one which logged them did not.
        let sidecars = std::mem::take(&mut known.sidecars);
        let agent = agents::agent(placement.session.agent());
        let stores = agent.map_or(&[][..], |agent| agent.stores);
        let Some(store) = stores.iter().find(|it| it.name == store) else {
            return;
        };
        for sidecar in &sidecars {
            let found = contain(|| store.format.identify(sidecar)).unwrap_or_default();
            let links = Identity {
                copy_of: found.copy_of,
                supersedes: found.supersedes,
                ..Identity::default()
            };
            known.identity = std::mem::take(&mut known.identity).or(links);
        }
    }

    fn start(&mut self, store: &Store, detail: Detail) {
        let identity = self.identity();
        let setting = Setting {
            cwd: self.directory(),
            is_subagent: identity.parent.is_some(),
            detail,
        };
        self.stream = Stream::new(store, setting);
    }
}
