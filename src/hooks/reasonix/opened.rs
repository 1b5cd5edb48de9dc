//! Guessing which session a process was started for.
//!
//! Reasonix names the session only after its first prompt, and a resumed one looks new until then.
//! But it rewrites a session's manifest on opening it, just as it starts the extension.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::Time;
use crate::platform::Environment;

/// How long before the extension's start the session may have been opened.
const HEAD_START_MS: i64 = 5000;

/// The id of the session in this directory that was opened closest to `started`.
pub fn session(env: &Environment, started: Time) -> Option<String> {
    let state = state_home(env);
    let slug = env.cwd.to_string_lossy().replace(['/', '\\', ':'], "-");
    let mut candidates = Vec::new();
    for parent in [state.join("projects").join(slug), state] {
        let Ok(folders) = fs::read_dir(parent.join("sessions-v4")) else {
            continue;
        };
        for folder in folders.flatten() {
            if let Some(opened) = opened_at(&folder.path())
                && opened.0 >= started.0 - HEAD_START_MS
                && let Ok(id) = folder.file_name().into_string()
            {
                candidates.push((opened.0.abs_diff(started.0), id));
            }
        }
    }
    candidates.into_iter().min().map(|(_, id)| id)
}

fn state_home(env: &Environment) -> PathBuf {
    let moved = env
        .variable("REASONIX_STATE_HOME")
        .or(env.variable("REASONIX_HOME"));
    match (moved, env.variable("APPDATA")) {
        (Some(moved), _) => env.path(moved),
        (None, Some(roaming)) if cfg!(windows) => env.path(roaming).join("reasonix"),
        _ => env.home.join(".reasonix"),
    }
}

fn opened_at(session: &Path) -> Option<Time> {
    let manifest = fs::metadata(session.join("manifest.json")).ok()?;
    Some(manifest.modified().ok()?.into())
}
