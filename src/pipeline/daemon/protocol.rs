//! What clients and the running indexer say to each other: one line of JSON each way, each followed
//! by the bytes of its [`Enclosure`] if it has one.
//!
//! An indexer gives way to a newer binary, so the two need to agree only on how that is said: a
//! [`Call`] with its `build` and `whereabouts`, the names of the purposes, and [`Reply::Leaving`].

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::model::Time;
use crate::pipeline::enclosure::Enclosure;
use crate::pipeline::request::{Answer, Request};
use crate::pipeline::survey::Whereabouts;
use crate::platform::files::Stat;

/// Raise it when a request or an answer changes between releases.
const PROTOCOL: u64 = 2;

/// Orders binaries: by version, and then by when they were built or installed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    /// The package's version, and then the protocol's.
    pub version: Vec<u64>,
    installed: Time,
}

/// Taken once, since the file may be replaced while this process runs.
pub static BUILD: LazyLock<Build> = LazyLock::new(|| {
    let numbers = env!("CARGO_PKG_VERSION")
        .split(['.', '-'])
        .map_while(|part| part.parse().ok());
    let binary = std::env::current_exe().and_then(std::fs::metadata);
    Build {
        version: numbers.chain([PROTOCOL]).collect(),
        installed: binary.map_or_else(|_| Time::default(), |file| Stat::from(&file).modified),
    }
});

/// The part of a [`Call`] that is read first, since the rest may be of another protocol.
#[derive(Deserialize)]
pub struct Caller {
    pub build: Build,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub build: Build,
    pub whereabouts: Whereabouts,
    pub purpose: Purpose,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Purpose {
    /// To count as a client for as long as the connection is open.
    Attach,
    /// To count as a client for a while. For a process that exits at once.
    Visit,
    Stop,
    /// To become the indexer, if the present one was only started for its clients.
    TakeOver,
    Ask(Request),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done(Answer),
    Failed(String),
    /// The indexer is ending. The client starts another, or takes the lock itself.
    Leaving,
}

impl Purpose {
    pub fn enclosure(&mut self) -> Option<&mut Enclosure> {
        match self {
            Self::Ask(Request::Import(archive)) => Some(archive),
            _ => None,
        }
    }
}

impl Reply {
    pub fn enclosure(&mut self) -> Option<&mut Enclosure> {
        match self {
            Self::Done(Answer::Exported(exported)) => Some(&mut exported.archive),
            _ => None,
        }
    }
}

pub fn line(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}
