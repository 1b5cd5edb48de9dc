//! Where indexing stands for each agent: what is on disk against what the views hold.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::Survey;
use super::state::Scan;
use crate::config::context::Context;
use crate::ingest::Source;
use crate::model::{Session, SessionId, Time};
use crate::query::ViewReader;

const NAMED_SKIPS: usize = 5;

#[derive(Default, Serialize)]
pub struct AgentHealth {
    pub agent: String,
    pub sessions: usize,
    pub subagents: usize,
    /// Sessions whose transcript the agent has deleted, so that the log is the only copy.
    pub only_copies: usize,
    pub files: usize,
    /// Files written since they were last read, and when the first of them was last written.
    pub files_behind: usize,
    pub behind_since: Option<Time>,
    pub newest_write: Option<Time>,
    pub newest_turn: Option<Time>,
    pub records: u64,
    pub skipped: u64,
    pub unknown: u64,
    /// Sessions with records but no turn. One that was opened and never used is such.
    pub empty_sessions: usize,
    /// Stores that have content and yield nothing that deja knows.
    pub drifted_stores: Vec<String>,
    /// Sessions that made tool calls of which none was understood, and the newest of them.
    pub sessions_with_unread_calls: usize,
    pub newest_with_unread_calls: Option<SessionId>,
    /// The first few skipped records: file and reason.
    pub skips: Vec<(String, String)>,
}

/// Only for agents that have files or sessions.
pub fn health(context: &Context, reader: &ViewReader) -> Result<Vec<AgentHealth>> {
    let scan = Scan::load(context);
    let mut agents: BTreeMap<String, AgentHealth> = BTreeMap::new();
    for source in &Survey::everything(context).found.sources {
        let health = agents.entry(source.agent.id.to_owned()).or_default();
        health.count_source(source, scan.has_read(source));
    }

    let mut sessions = reader.stored_sessions()?;
    sessions.sort_unstable_by(|a, b| (b.updated, &b.id).cmp(&(a.updated, &a.id)));
    let mut by_store: BTreeMap<(&str, &str), Vec<&Session>> = BTreeMap::new();
    for session in &sessions {
        let agent = session.id.agent();
        let listed = reader.listed(session.id.hashed());
        let health = agents.entry(agent.to_owned()).or_default();
        health.count_records(session);
        if listed.is_some_and(|listed| listed.is_shown) {
            health.count_shown(session);
        }
        let of_store = by_store.entry((agent, &session.store)).or_default();
        of_store.push(session);
    }
    for ((agent, store), sessions) in by_store {
        if has_drifted(&sessions) {
            let health = agents.entry(agent.to_owned()).or_default();
            health.drifted_stores.push(store.to_owned());
        }
    }
    let named = agents
        .into_iter()
        .map(|(agent, health)| AgentHealth { agent, ..health });
    Ok(named.collect())
}

impl AgentHealth {
    fn count_source(&mut self, source: &Source, is_read: bool) {
        let written = source.stat.modified;
        self.files += 1;
        self.newest_write = self.newest_write.max(Some(written));
        if !is_read {
            self.files_behind += 1;
            self.behind_since = Some(self.behind_since.unwrap_or(written).min(written));
        }
    }

    fn count_records(&mut self, session: &Session) {
        self.empty_sessions += usize::from(session.counts.items == 0);
        self.records += u64::from(session.counts.records);
        self.skipped += u64::from(session.counts.skipped);
        self.unknown += u64::from(session.counts.unknown);
        for reason in session.skips.iter().take(NAMED_SKIPS - self.skips.len()) {
            self.skips.push((session.source.clone(), reason.clone()));
        }
    }

    /// Sessions come newest first.
    fn count_shown(&mut self, session: &Session) {
        match session.parent {
            None => self.sessions += 1,
            Some(_) => self.subagents += 1,
        }
        if session.calls.none_understood() {
            self.sessions_with_unread_calls += 1;
            self.newest_with_unread_calls
                .get_or_insert_with(|| session.id.clone());
        }
        let is_out_of_sight = !session.source.is_empty() && !Path::new(&session.source).exists();
        let is_elsewhere = session.machine.is_some();
        self.only_copies += usize::from(session.source_gone || is_out_of_sight && !is_elsewhere);
        self.newest_turn = self.newest_turn.max(Some(session.updated));
    }
}

/// The newest sessions yield nothing, though they hold records that deja does not know, or more than
/// an unused session would.
fn has_drifted(newest_first: &[&Session]) -> bool {
    const NEWEST: usize = 3;
    const UNUSED_RECORDS: u32 = 20;
    let newest = &newest_first[..newest_first.len().min(NEWEST)];
    newest.iter().all(|session| session.counts.items == 0)
        && newest.iter().any(|Session { counts, .. }| {
            counts.unknown > 0 || counts.skipped > 1 || counts.records > UNUSED_RECORDS
        })
}
