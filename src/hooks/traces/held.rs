//! What deja had to say at a hook whose answer the host drops, kept for the next that can carry it.
//!
//! This is the one trace that holds text. It goes once it is told, and `forget` erases all of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{InjectionKind, make_room, warn_if_failed};
use crate::model::{SessionHash, SessionId};
use crate::platform::json_file;
use crate::query::render::injection::Injection;
use crate::store::DataDir;

/// A digest, recall and a few lines. Older ones are about work that has moved on.
const KEPT: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub kind: InjectionKind,
    /// A hash of the command whose failure it is about.
    pub command: Option<u64>,
    pub text: String,
    sessions: Vec<SessionId>,
    evidence: Vec<(SessionHash, u32)>,
    keys: Vec<u64>,
}

fn folder(data: &DataDir) -> PathBuf {
    data.traces().join("held")
}

fn path(data: &DataDir, listener: SessionHash) -> PathBuf {
    folder(data).join(format!("{:016x}", listener.0))
}

impl Held {
    pub fn new(kind: InjectionKind, injection: Injection, command: Option<u64>) -> Self {
        Self {
            kind,
            command,
            text: injection.text,
            sessions: injection.sessions,
            evidence: injection.evidence,
            keys: injection.keys,
        }
    }

    pub fn into_injection(self) -> Injection {
        Injection {
            text: self.text,
            sessions: self.sessions,
            evidence: self.evidence,
            keys: self.keys,
        }
    }

    /// Oldest first.
    pub fn load(data: &DataDir, listener: SessionHash) -> Vec<Self> {
        json_file::load(&path(data, listener)).unwrap_or_default()
    }

    pub fn update(data: &DataDir, listener: SessionHash, change: impl FnOnce(&mut Vec<Self>)) {
        let path = path(data, listener);
        if !path.exists() {
            make_room(&folder(data));
        }
        let written = json_file::update(&path, |held: &mut Vec<Self>| {
            change(held);
            held.drain(..held.len().saturating_sub(KEPT));
        });
        warn_if_failed(&path, written);
    }
}
