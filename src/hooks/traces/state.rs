//! What one session has been told, so that it is not told again by a later process.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{make_room, warn_if_failed};
use crate::model::SessionHash;
use crate::platform::json_file;
use crate::store::DataDir;

/// More hints than fit in a context between two compactions.
const KEPT_KEYS: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InjectionState {
    /// Stand for what is still in its context, oldest first.
    pub keys: Vec<u64>,
    /// The moment for the digest has passed.
    pub is_greeted: bool,
    /// It was compacted, and has not been handed its record since.
    pub is_record_due: bool,
    /// The person has been told that sessions were recalled.
    pub is_notified: bool,
}

fn path(data: &DataDir, session: SessionHash) -> PathBuf {
    data.injection_states().join(format!("{:016x}", session.0))
}

impl InjectionState {
    pub fn load(data: &DataDir, session: SessionHash) -> Self {
        json_file::load(&path(data, session)).unwrap_or_default()
    }

    pub fn update(data: &DataDir, session: SessionHash, change: impl FnOnce(&mut Self)) {
        let path = path(data, session);
        if !path.exists() {
            make_room(&data.injection_states());
        }
        let written = json_file::update(&path, |state: &mut Self| {
            change(state);
            let excess = state.keys.len().saturating_sub(KEPT_KEYS);
            state.keys.drain(..excess);
        });
        warn_if_failed(&path, written);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::hooks::traces::KEPT_SESSIONS;

    #[test]
    fn neither_sessions_nor_keys_pile_up() {
        let directory = tempfile::tempdir().unwrap();
        let data = DataDir::new(directory.path().into());
        for session in 0..2 * KEPT_SESSIONS as u64 {
            InjectionState::update(&data, SessionHash(session), |state| state.is_greeted = true);
        }
        assert!(fs::read_dir(data.injection_states()).unwrap().count() <= KEPT_SESSIONS);
        InjectionState::update(&data, SessionHash(7), |state| state.keys.extend(0..5000));
        let keys = InjectionState::load(&data, SessionHash(7)).keys;
        assert_eq!((keys.len(), keys.last()), (KEPT_KEYS, Some(&4999)));
    }
}
