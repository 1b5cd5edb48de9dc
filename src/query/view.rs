//! What a view is: a function from a session's items to documents of the index.

use std::cell::OnceCell;

use anyhow::Result;

use crate::analysis::run::Run;
use crate::model::{Item, ProjectId, Session, SessionId, quick_digest};
use crate::store::index::{Document, Kind};

/// Raise this when a normalizer or a view changes its output.
const VERSION: u32 = 6;
/// A digest of what the views make of a fixed session. A test fails when that changes, and says
/// what to put here. It is a part of [`version`], so it cannot change without a rebuild.
pub(super) const SAMPLE_DIGEST: u64 = 0x848d_e25c_062d_f07f;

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
