//! Guessing which session a process was started for.
//!
//! Reasonix names the session only after its first prompt, and a resumed one looks new until then.
//! But it rewrites a session's manifest on opening it, just as it starts the extension.

use std::fs;

use crate::model::Time;
use crate::platform::Environment;

/// How long before the extension's start the session may have been opened.
const HEAD_START_MS: i64 = 5000;

/// The id of the session in this directory that was opened closest to `started`.
pub fn session(env: &Environment, started: Time) -> Option<String> {
    let usual = || match env.variable("APPDATA").filter(|_| cfg!(windows)) {
        Some(roaming) => env.path(roaming).join("reasonix"),
        None => env.home.join(".reasonix"),
    };
    let moved = env
        .variable("REASONIX_STATE_HOME")
        .or(env.variable("REASONIX_HOME"));
    let state = moved.map_or_else(usual, |state| env.path(state));
    let project = state
        .join("projects")
        .join(env.cwd.to_string_lossy().replace(['/', '\\', ':'], "-"));
    let folders = [project, state]
        .into_iter()
        .filter_map(|parent| fs::read_dir(parent.join("sessions-v4")).ok());
    let opened = folders.flatten().flatten().filter_map(|folder| {
        let written = Time::from(
            fs::metadata(folder.path().join("manifest.json"))
                .ok()?
                .modified()
                .ok()?,
        );
        let id = folder.file_name().into_string().ok()?;
        (written.0 >= started.0 - HEAD_START_MS).then_some((written.0.abs_diff(started.0), id))
    });
    opened.min().map(|(_, id)| id)
}
