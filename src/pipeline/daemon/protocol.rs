//! What clients and the running indexer say to each other: one line of JSON each way.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Time;
use crate::pipeline::survey::Whereabouts;
use crate::platform::files::Stat;

/// Orders binaries: by version, and then by when they were built or installed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    version: Vec<u64>,
    installed: Time,
}

/// Taken once, since the file may be replaced while this process runs.
pub static BUILD: LazyLock<Build> = LazyLock::new(|| Build {
    version: env!("CARGO_PKG_VERSION")
        .split(['.', '-'])
        .map_while(|part| part.parse().ok())
        .collect(),
    installed: std::env::current_exe()
        .and_then(std::fs::metadata)
        .map(|file| Stat::from(&file).modified)
        .unwrap_or_default(),
});

/// Every version has to understand this much, so that it can hand over.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub build: Build,
    pub whereabouts: Whereabouts,
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    /// To count as a client for as long as the connection is open.
    Attach,
    /// To count as a client for a while. For a process that exits at once.
    Visit,
    Stop,
    /// To become the indexer, if the present one was only started for its clients.
    TakeOver,
    /// A [`crate::pipeline::Request`].
    Ask(Value),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done(Value),
    Failed(String),
    /// The indexer is ending. The client starts another, or takes the lock itself.
    Leaving,
}
