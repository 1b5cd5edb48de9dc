//! Which branches a session worked on. It often only passes through one: it starts on whatever was
//! checked out, and returns to the trunk when it has merged.

use std::ops::Range;

use anyhow::Result;

use crate::analysis::lexicon::Words;
use crate::model::{Item, Session, Time};
use crate::query::reader::ViewReader;

const TRUNKS: Words = Words(&["main", "master", "trunk", "develop", "dev", "HEAD"]);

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
    let mut commands = items.iter().filter_map(Item::command);
    let has_commit = commands.any(|call| call.command.contains("git commit"));
    if is_trunk(branch) {
        // Edits that were not committed went along to the next branch.
        has_commit || has_edits && is_last
    } else {
        has_commit || has_edits || is_last
    }
}
