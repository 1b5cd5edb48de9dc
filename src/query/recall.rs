//! Unasked recall: what history has to say to a prompt, if anything.

use std::collections::HashSet;

use anyhow::Result;

use super::Memory;
use super::quoted::Quoted;
use crate::model::{ProjectId, SessionHash};

/// Who is asking, so that recall tells them nothing that they have.
#[derive(Default)]
pub struct Asker {
    /// Its turns since its last compaction are still in its context, as are copies of them in forks.
    pub session: Option<SessionHash>,
    /// The [`Quoted::keys`] of what it was told since then.
    pub told: HashSet<u64>,
}

/// A framed block for what the person typed, or none.
pub fn recall(_memory: &Memory, _project: &ProjectId, _typed: &str, _asker: &Asker) -> Result<Option<Quoted>> {
    anyhow::bail!("recall is not built yet")
}
