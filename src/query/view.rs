//! What a view is: a function from a session's items to documents of the index.

use std::cell::OnceCell;

use anyhow::Result;

use crate::agents;
use crate::analysis::run::Run;
use crate::model::{Item, ProjectId, Session, SessionId, path, quick_digest};
use crate::store::index::{Document, Kind};

/// Raise this when a normalizer or a view changes its output.
const VERSION: u32 = 9;
/// A digest of what the views make of a fixed session, and the normalizers of the fixtures. A test
/// fails when that changes, and says what to put here. It is a part of [`version`], so it cannot
/// change without a rebuild.
pub(super) const SAMPLE_DIGEST: u64 = 0x7a70_32d5_c822_00b6;

/// How many earlier items a view may look at. It bounds the memory and the work for one more item.
pub const LOOKBACK: usize = 200;

/// Views of any other version are rebuilt from the log.
pub fn version() -> String {
    let release = env!("CARGO_PKG_VERSION");
    let masking_rules = crate::redact::RULES_VERSION;
    format!("{release}/{VERSION}-{SAMPLE_DIGEST:x}/{masking_rules}")
}

/// How a view is materialized.
///
/// The documents may depend on the argument alone: on no clock, file or other session. That is why
/// live indexing and a replay give the same views. The indexer replaces and deletes them.
pub trait View {
    /// The documents that one item gives rise to.
    fn of_item(&self, _context: &ItemContext<'_>) -> Result<Vec<Document>> {
        Ok(Vec::new())
    }

    /// The documents about a session as a whole.
    fn of_session(&self, _session: &Session) -> Result<Vec<Document>> {
        Ok(Vec::new())
    }
}

/// What an item's documents may know of their session. When it changes, they are all made again.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionContext {
    pub session: SessionId,
    pub cwd: Option<String>,
    pub project: Option<ProjectId>,
    pub is_subagent: bool,
}

impl SessionContext {
    /// Whether it is a note or a mute, which deja keeps as sessions of its own.
    pub fn is_note(&self) -> bool {
        self.session.agent() == agents::NOTES.id
    }

    /// Where in its project it ran. A fork runs at the same place, though maybe in another worktree.
    fn subfolder(&self) -> &str {
        let (Some(project), Some(cwd)) = (&self.project, &self.cwd) else {
            return "";
        };
        match path::relative(project.as_str(), cwd) {
            Some(below) if !self.is_subagent && !below.contains("worktree") => below,
            _ => "",
        }
    }
}

/// Equal for the copies that forks hold of an item, whose ids and times may be new.
///
/// The same prompt and the same failure also occur in unrelated sessions, so the items around it
/// have to be equal too. What follows is left out, since that is where a fork parts.
fn identity(origin: &SessionContext, before: &[Item], item: &Item, next: Option<&Item>) -> u64 {
    const NEIGHBOURS: usize = 2;
    let mut neighbours: Vec<_> = before.iter().rev().take(NEIGHBOURS).collect();
    if before.is_empty() {
        neighbours.extend(next);
    }
    let mut identity =
        quick_digest(&[&item.content().to_le_bytes(), origin.subfolder().as_bytes()]);
    for neighbour in neighbours {
        identity = quick_digest(&[&identity.to_le_bytes(), &neighbour.content().to_le_bytes()]);
    }
    identity
}

/// One item in its session: all that its documents may depend on.
pub struct ItemContext<'a> {
    pub origin: &'a SessionContext,
    /// The item's number in its session.
    pub ordinal: u32,
    pub item: &'a Item,
    /// Up to [`LOOKBACK`] items, the nearest last.
    pub before: &'a [Item],
    pub next: Option<&'a Item>,
    identity: u64,
    run: OnceCell<Run>,
}

impl<'a> ItemContext<'a> {
    pub fn new(
        origin: &'a SessionContext,
        ordinal: u32,
        before: &'a [Item],
        item: &'a Item,
        next: Option<&'a Item>,
    ) -> Self {
        Self {
            origin,
            ordinal,
            item,
            before,
            next,
            identity: identity(origin, before, item, next),
            run: OnceCell::new(),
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

    /// The session's directory.
    pub fn cwd(&self) -> Option<&'a str> {
        self.origin.cwd.as_deref()
    }

    /// What ran and how it went, if the item is a command that was not taken back.
    pub fn run(&self) -> Option<&Run> {
        let command = self.item.command()?;
        if self.item.abandoned {
            return None;
        }
        Some(self.run.get_or_init(|| Run::of(command)))
    }
}
