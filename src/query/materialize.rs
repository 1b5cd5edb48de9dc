//! From items to documents. Live indexing and replay both come through here.

use anyhow::Result;

use super::digest::{conclusions, recurring};
use super::{commands, error_fix, file_history, items, search, sessions};
use crate::analysis::run::{Run, Verdict};
use crate::model::Body;
use crate::model::{Item, ProjectId, Session, SessionId, quick_digest};
use crate::store::index::{Document, Kind};

/// How many earlier items a view may look at. It bounds the memory and the work for one more line.
pub const LOOKBACK: usize = 200;

/// Views of any other version are rebuilt. Raise the number when a normalizer or a view changes
/// its output between releases.
pub fn version() -> String {
    format!(
        "{}/4/{}",
        env!("CARGO_PKG_VERSION"),
        crate::redact::RULES_VERSION
    )
}

/// What an item's documents may know of their session. When it changes, they are all made again.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub session: SessionId,
    pub cwd: Option<String>,
    pub project: Option<ProjectId>,
    pub is_subagent: bool,
}

/// One item in its place: all that its documents may depend on.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub origin: &'a Origin,
    pub ordinal: u32,
    pub item: &'a Item,
    /// Up to [`LOOKBACK`] items, the nearest last.
    pub before: &'a [Item],
    pub next: Option<&'a Item>,
    identity: u64,
}

impl<'a> Place<'a> {
    pub fn new(
        origin: &'a Origin,
        ordinal: u32,
        before: &'a [Item],
        item: &'a Item,
        next: Option<&'a Item>,
    ) -> Self {
        // Forks copy turns, sometimes under new ids and times. Two items in a row that are equal
        // in every byte tell a copy from a prompt or command that was merely repeated.
        let neighbour = before.last().or(next).map_or(0, Item::content);
        let identity = quick_digest(&[&item.content().to_le_bytes(), &neighbour.to_le_bytes()]);
        Self {
            origin,
            ordinal,
            item,
            before,
            next,
            identity,
        }
    }

    /// An empty document with this item's time and identity.
    pub fn document(&self, kind: Kind) -> Document {
        Document::new(kind, self.item.time, self.identity)
    }

    /// The project as a part of a tag.
    pub fn project(&self) -> &'a str {
        self.origin.project.as_ref().map_or("", ProjectId::as_str)
    }
}

pub fn of_item(place: &Place<'_>) -> Result<Vec<Document>> {
    let mut documents = vec![items::document(place)?];
    search::of_item(place, &mut documents)?;
    of_work(place, &mut documents)?;
    Ok(documents)
}

pub fn of_session(session: &Session) -> Result<Vec<Document>> {
    let mut documents = vec![sessions::document(session)?];
    search::of_session(session, &mut documents)?;
    Ok(documents)
}

fn of_work(place: &Place<'_>, documents: &mut Vec<Document>) -> Result<()> {
    match &place.item.body {
        // Rewinding a conversation does not always take its edits back.
        Body::Edit(edit) => file_history::of_edit(place, edit, documents),
        _ if place.item.abandoned => Ok(()),
        Body::Turn(turn) => conclusions::of_turn(place, turn, documents),
        Body::Command(call) => {
            let run = Run::of(call);
            commands::of_run(place, &run, documents)?;
            match run.verdict {
                Verdict::Passed => error_fix::of_pass(place, &run, documents),
                Verdict::Failed => recurring::of_failure(place, &run, documents),
                Verdict::Unknown => Ok(()),
            }
        }
        Body::Tool(_) | Body::Compaction(_) => Ok(()),
    }
}
