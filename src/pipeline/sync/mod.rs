//! Keeping machines in step through a folder that something else carries. `docs/sync.md` describes
//! the files.
//!
//! An [`exchange`] looks at the [`folder`], settles the [`tombstones`], and then [`receive`]s and
//! [`send`]s the parts of sessions. A folder may hang, so all that happens on the [`courier`]'s
//! thread, which has the writer do what is in [`logbook`].

mod cards;
mod changes;
mod cipher;
pub(super) mod courier;
mod exchange;
mod folder;
mod format;
mod logbook;
mod memory;
mod pairing;
mod receive;
mod send;
mod tombstones;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::pairing::{Pairing, Setup};
pub(super) use self::tombstones::note_allowed;
use super::state::Shared;
use crate::model::Time;
use crate::store::DataDir;

/// What one exchange did, in numbers of sessions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchanged {
    pub sent: usize,
    pub received: usize,
    /// Erased here, because another machine forgot them.
    pub forgotten: usize,
}

/// How the last exchange left things, for processes that must not wait for the folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// This one first.
    pub machines: Vec<Machine>,
    /// Why the last exchange failed.
    pub failure: Option<String>,
    /// Files that are half-copied, damaged, or of a newer deja.
    pub unreadable: Vec<PathBuf>,
    /// The folders of machines that use another passphrase.
    pub locked: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub name: String,
    pub is_this: bool,
    /// By that machine's clock.
    pub last_exchange: Time,
}

impl Shared for Status {
    fn path(data: &DataDir) -> PathBuf {
        data.sync().join("status.json")
    }
}
