//! Which branches a session worked on. It often only passes through one: it starts on whatever was
//! checked out, and returns to the trunk when it has merged.

use std::ops::Range;

use anyhow::Result;

use crate::analysis::lexicon::prompts::TRUNKS;
use crate::analysis::run::Run;
use crate::model::{Item, ProjectId, Session, Time};
use crate::query::authorship;
use crate::query::reader::ViewReader;

/// The part of a session that was for one branch.
pub struct Stint {
    pub session: Session,
    pub branch: Option<String>,
    pub items: Range<u32>,
    /// When it ended.
    pub time: Time,
}

pub fn is_trunk(branch: &str) -> bool {
    TRUNKS.has(branch)
}

impl Stint {
    pub fn whole(session: Session) -> Self {
        Self {
            branch: session.branch.clone(),
            items: 0..session.counts.items,
            time: session.updated,
            session,
        }
    }

    /// The last part of it that ran in `project`, since a session may move to another repository.
    pub fn within(
        mut self,
        reader: &ViewReader,
        project: Option<&ProjectId>,
    ) -> Result<Option<Self>> {
        let Some(project) = project.filter(|_| !self.session.moves.is_empty()) else {
            return Ok(Some(self));
        };
        let hash = self.session.id.hashed();
        let mut starts = vec![self.items.start];
        let moves = self.session.moves.iter().map(|it| it.first_item);
        starts.extend(moves.filter(|item| self.items.contains(item)));
        starts.dedup();
        for start in starts.into_iter().rev() {
            if reader.is_item_in(project, hash, start)? {
                self.items.start = start;
                let last = reader.item(hash, self.items.end.saturating_sub(1))?;
                self.time = last.map_or(self.time, |item| item.time);
                self.session.project = Some(project.clone());
                return Ok(Some(self));
            }
            self.items.end = start;
        }
        Ok(None)
    }
}

/// A session's stints in order, which together hold all its items.
pub fn of(reader: &ViewReader, session: Session) -> Result<Vec<Stint>> {
    if session.branches.len() < 2 {
        return Ok(vec![Stint::whole(session)]);
    }
    let items = reader.items(session.id.hashed(), 0..session.counts.items)?;
    let mut stints: Vec<Stint> = Vec::new();
    for (at, span) in session.branches.iter().enumerate() {
        let next = session.branches.get(at + 1);
        let first = span.first_item as usize;
        let end = next.map_or(items.len(), |next| next.first_item as usize);
        let Some(own) = items.get(first..end).filter(|own| !own.is_empty()) else {
            continue;
        };
        if !is_work(&span.name, own, next.is_none()) {
            continue;
        }
        let mut stint = Stint {
            branch: Some(span.name.clone()),
            ..Stint::whole(session.clone())
        };
        if let Some(before) = stints.last_mut() {
            if before.branch == stint.branch {
                continue;
            }
            // The prompt that led to the new branch is the new branch's.
            let prompt = items[..=first].iter().rposition(Item::is_prompt);
            let start = prompt.filter(|prompt| *prompt > before.items.start as usize);
            let start = start.unwrap_or(first);
            stint.items.start = start as u32;
            before.items.end = start as u32;
            before.time = items[start.saturating_sub(1)].time;
        }
        stints.push(stint);
    }
    if stints.is_empty() {
        stints.push(Stint::whole(session));
    }
    Ok(stints)
}

/// Whether these items, which a session had while on `branch`, were for that branch.
fn is_work(branch: &str, items: &[Item], is_last: bool) -> bool {
    let has_edits = items.iter().any(|item| item.edit().is_some());
    let has_commit = items.iter().any(|item| !commits(item).is_empty());
    if is_trunk(branch) {
        // Edits that were not committed went along to the next branch.
        has_commit || has_edits && is_last
    } else {
        has_commit || has_edits || is_last
    }
}

/// The subjects of the commits that an item made.
pub fn commits(item: &Item) -> Vec<String> {
    match item.command() {
        Some(call) if call.command.contains("commit") => {
            let made = authorship::made_by(call, &Run::of(call));
            made.into_iter().map(|made| made.subject).collect()
        }
        _ => Vec::new(),
    }
}
