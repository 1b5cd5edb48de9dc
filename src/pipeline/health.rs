//! Where indexing stands for each agent: what is on disk against what the views hold.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::Survey;
use super::state::Scan;
use crate::config::context::Context;
use crate::model::{Session, Time};
use crate::query::ViewReader;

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
    /// The first few skipped records: file and reason.
    pub skips: Vec<(String, String)>,
}

const NAMED_SKIPS: usize = 5;

/// Only for agents that have files or sessions.
pub fn health(context: &Context, memory: &ViewReader) -> Result<Vec<AgentHealth>> {
    let (survey, scan) = (Survey::everything(context), Scan::load(context));
    let mut agents: BTreeMap<String, AgentHealth> = BTreeMap::new();
    for source in &survey.found.sources {
        let health = agents.entry(source.agent.id.to_owned()).or_default();
        health.files += 1;
        health.newest_write = health.newest_write.max(Some(source.stat.modified));
        if !scan.has_read(source) {
            health.files_behind += 1;
            health.behind_since = health
                .behind_since
                .into_iter()
                .chain([source.stat.modified])
                .min();
        }
    }
    let mut sessions = memory.load_all()?;
    sessions.sort_unstable_by(|a, b| (b.updated, &b.id).cmp(&(a.updated, &a.id)));
    let is_out_of_sight =
        |session: &Session| !session.source.is_empty() && !Path::new(&session.source).exists();
    let mut newest_of_store: BTreeMap<(&str, &str), Vec<&Session>> = BTreeMap::new();
    for session in &sessions {
        let health = agents.entry(session.id.agent().to_owned()).or_default();
        let is_shown = memory
            .listed(session.id.hashed())
            .is_some_and(|listed| listed.is_shown);
        health.sessions += usize::from(is_shown && session.parent.is_none());
        health.subagents += usize::from(is_shown && session.parent.is_some());
        health.only_copies +=
            usize::from(is_shown && (session.source_gone || is_out_of_sight(session)));
        health.empty_sessions += usize::from(session.counts.items == 0);
        health.newest_turn = health.newest_turn.max(is_shown.then_some(session.updated));
        health.records += u64::from(session.counts.records);
        health.skipped += u64::from(session.counts.skipped);
        health.unknown += u64::from(session.counts.unknown);
        let room = NAMED_SKIPS - health.skips.len();
        health.skips.extend(
            session
                .skips
                .iter()
                .take(room)
                .map(|reason| (session.source.clone(), reason.clone())),
        );
        newest_of_store
            .entry((session.id.agent(), &session.store))
            .or_default()
            .push(session);
    }
    for ((agent, store), _) in newest_of_store
        .iter()
        .filter(|(_, sessions)| has_drifted(sessions))
    {
        agents
            .entry((*agent).to_owned())
            .or_default()
            .drifted_stores
            .push((*store).to_owned());
    }
    Ok(agents
        .into_iter()
        .map(|(agent, health)| AgentHealth { agent, ..health })
        .collect())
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
