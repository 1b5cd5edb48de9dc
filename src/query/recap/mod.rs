//! Coming back to a project: its recent work by branch, and what of that is unfinished.
//!
//! A session is cut into [`stints`], one for each branch that it worked on, and each has a
//! [`summary`] with what it left [`open`]. Nothing is stored for this.

mod open;
mod stints;
mod summary;

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use self::open::Sequel;
use self::stints::{Stint, is_trunk};
pub use self::summary::Summary;
use super::reader::ViewReader;
use super::sessions::Filter;
use crate::analysis::statements;
use crate::model::{Item, ProjectId, Session, Time};

/// What counts as recent, up to the last work and not up to now: one may have been away for long.
const RECENT: i64 = 14 * Time::DAY;
/// A session with more items looked into something, even if it was asked once and changed nothing.
const ONE_SHOT_ITEMS: u32 = 12;
/// How many of a branch's sessions are read.
const SUMMARIZED: usize = 40;

/// What was done on one branch.
pub struct Work {
    pub project: Option<ProjectId>,
    /// None for sessions whose agent records no branch.
    pub branch: Option<String>,
    /// Newest first, and at least one. They are one-shot runs only if there is nothing else.
    pub sessions: Vec<Session>,
    /// Of the first of those sessions, in the same order.
    pub summaries: Vec<Summary>,
    pub one_shots: Vec<Session>,
    has_real_work: bool,
    /// A branch of its own is one piece of work, but on the trunk each session may be another.
    pub is_one_piece: bool,
}

/// The work of the sessions that `filter` admits and that are `wanted`, the latest first.
pub fn recap(
    reader: &ViewReader,
    filter: &Filter,
    now: Time,
    wanted: impl Fn(&Session) -> bool,
) -> Result<Vec<Work>> {
    let mut filter = filter.clone();
    if filter.since.is_none()
        && let Some(last) = last_session(reader, &filter, now, &wanted)?
    {
        filter.since = Some(Time(last.updated.min(now).0 - RECENT));
    }
    let mut all = Vec::new();
    for session in sessions(reader, &filter, now) {
        let session = session?;
        if !wanted(&session) {
            continue;
        }
        for stint in stints::of(reader, session)? {
            all.extend(stint.within(reader, filter.project.as_ref())?);
        }
    }
    all.retain(|stint| Some(stint.time) >= filter.since);
    all.sort_by_key(|stint| recency(stint.time, now));

    let place = |stint: &Stint| (stint.session.project.clone(), stint.branch.clone());
    let mut work = Vec::new();
    for stints in all.into_iter().into_group_map_by(place).into_values() {
        work.push(Work::of(reader, stints)?);
    }
    work.sort_by_cached_key(|work| {
        let latest = recency(work.summaries[0].time, now);
        (
            !work.has_real_work,
            latest,
            work.branch.clone(),
            work.project.clone(),
        )
    });
    Ok(work)
}

/// The session that someone who comes back means: the newest that is no one-shot run, or else the newest.
pub fn last_session(
    reader: &ViewReader,
    filter: &Filter,
    now: Time,
    wanted: impl Fn(&Session) -> bool,
) -> Result<Option<Session>> {
    let mut newest = None;
    for session in sessions(reader, filter, now) {
        let session = session?;
        if !wanted(&session) {
            continue;
        }
        if !is_one_shot(reader, &session)? {
            return Ok(Some(session));
        }
        newest.get_or_insert(session);
    }
    Ok(newest)
}

/// The sessions that the person started, newest first, loaded as they are needed.
pub fn sessions<'a>(
    reader: &'a ViewReader,
    filter: &Filter,
    now: Time,
) -> impl Iterator<Item = Result<Session>> + use<'a> {
    let mut list = reader.list(filter);
    list.retain(|listed| !listed.is_subagent && !listed.is_note);
    list.sort_by_key(|listed| recency(listed.updated, now));
    list.into_iter().map(|listed| reader.session(listed.hash))
}

/// Sorts newest first. What a wrong clock has put in the future comes last.
fn recency(time: Time, now: Time) -> (bool, Reverse<Time>) {
    (time.0 > now.0 + Time::DAY, Reverse(time))
}

/// Whether a session was asked one thing at most, and dealt with it in a few steps and no edit.
fn is_one_shot(reader: &ViewReader, session: &Session) -> Result<bool> {
    if session.counts.items > ONE_SHOT_ITEMS {
        return Ok(false);
    }
    let items = reader.items(session.id.hashed(), 0..ONE_SHOT_ITEMS)?;
    let prompts = items.iter().filter(|item| item.is_prompt());
    let requests = prompts
        .filter_map(Item::turn)
        .filter_map(|prompt| statements::objective(&prompt.text, Session::TITLE_BYTES));
    Ok(requests.count() <= 1 && items.iter().all(|item| item.edit().is_none()))
}

impl Work {
    /// `all` are the stints of one branch, newest first.
    fn of(reader: &ViewReader, all: Vec<Stint>) -> Result<Self> {
        let project = all[0].session.project.clone();
        let branch = all[0].branch.clone();
        let mut stints = Vec::new();
        let mut one_shots = Vec::new();
        for stint in all.into_iter().unique_by(|stint| stint.session.id.clone()) {
            if is_one_shot(reader, &stint.session)? {
                one_shots.push(stint);
            } else {
                stints.push(stint);
            }
        }
        let has_real_work = !stints.is_empty();
        if !has_real_work {
            std::mem::swap(&mut stints, &mut one_shots);
        }

        let is_one_piece = branch.as_deref().is_some_and(|name| !is_trunk(name));
        let mut sequel = Sequel::new(is_one_piece);
        let mut summaries = Vec::new();
        for stint in stints.iter().take(SUMMARIZED) {
            summaries.push(Summary::before(reader, stint, &mut sequel)?);
        }
        let sessions = |stints: Vec<Stint>| stints.into_iter().map(|it| it.session).collect();
        Ok(Self {
            project,
            branch,
            sessions: sessions(stints),
            summaries,
            one_shots: sessions(one_shots),
            has_real_work,
            is_one_piece,
        })
    }
}
