//! From a row of the wiring table to the files that it stands for on this machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::wiring::{Automatic, Wiring};
use crate::ingest::expand;
use crate::platform::{Environment, launch};

pub const SKILL_FILE: &str = "deja-history/SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Server,
    Hooks,
    Plugin,
    Skill,
    Command,
    /// Its path is Reasonix's home.
    Package,
}

impl Part {
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Hooks | Self::Plugin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub part: Part,
    pub path: PathBuf,
}

pub fn is_found(wiring: &Wiring, env: &Environment) -> bool {
    !existing_homes(wiring, env).is_empty()
        || wiring
            .program
            .is_some_and(|program| launch::find(env, program).is_some())
}

/// Where each part belongs, the automatic ones included.
pub fn places(wiring: &Wiring, env: &Environment) -> BTreeSet<Place> {
    let mut places = BTreeSet::new();
    for home in homes(wiring, env) {
        let resolve = |path: &str| resolve(path, &home, env);
        let files: Vec<_> = wiring
            .server
            .iter()
            .flat_map(|server| server.files)
            .filter_map(|file| resolve(file))
            .collect();
        let parts = [
            (
                Part::Server,
                files
                    .iter()
                    .find(|file| file.exists())
                    .or(files.first())
                    .cloned(),
            ),
            (
                Part::Skill,
                wiring
                    .skills
                    .and_then(resolve)
                    .map(|folder| folder.join(SKILL_FILE)),
            ),
            (Part::Command, wiring.command.and_then(resolve)),
        ];
        let automatic = wiring.automatic.map(|automatic| match automatic {
            Automatic::Hooks(hooks) => (Part::Hooks, resolve(hooks.file)),
            Automatic::Plugin(file) => (Part::Plugin, resolve(file)),
            Automatic::Package => (Part::Package, Some(home.clone())),
        });
        places.extend(
            parts
                .into_iter()
                .chain(automatic)
                .filter_map(|(part, path)| Some(Place { part, path: path? })),
        );
    }
    places
}

fn existing_homes(wiring: &Wiring, env: &Environment) -> Vec<PathBuf> {
    wiring
        .homes
        .iter()
        .flat_map(|home| expand(home, env))
        .filter(|home| home.is_dir())
        .collect()
}

fn homes(wiring: &Wiring, env: &Environment) -> Vec<PathBuf> {
    let existing = existing_homes(wiring, env);
    let on_this_system = |home: &&str| match home.strip_prefix("<config>/") {
        Some(below) => Some(env.config_home().join(below)),
        None => expand(home, env).into_iter().next(),
    };
    if existing.is_empty() {
        Vec::from_iter(wiring.homes.iter().find_map(on_this_system))
    } else {
        existing
    }
}

fn resolve(path: &str, home: &Path, env: &Environment) -> Option<PathBuf> {
    if path.starts_with(['~', '$']) {
        expand(path, env).into_iter().next()
    } else {
        Some(home.join(path))
    }
}
