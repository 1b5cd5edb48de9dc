//! From a row of the wiring table to the files that it stands for on this machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::wiring::{Automatic, Hooks, Server, Wiring};
use crate::ingest::expand;
use crate::platform::{Environment, launch};

pub const SKILL_FILE: &str = "deja-history/SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Server,
    Hooks,
    Plugin,
    /// The file that names a plugin.
    Manifest,
    /// A plugin's entry in the settings.
    Listing,
    Skill,
    Command,
    /// Its path is Reasonix's home.
    Package,
}

impl Part {
    pub fn is_automatic(self) -> bool {
        matches!(
            self,
            Self::Hooks | Self::Plugin | Self::Manifest | Self::Listing
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlacedPart {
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
pub fn places(wiring: &Wiring, env: &Environment) -> BTreeSet<PlacedPart> {
    let mut places = BTreeSet::new();
    for home in homes(wiring, env) {
        let resolve = |path: &str| resolve(path, &home, env);
        let mut add = |part, path: Option<PathBuf>| {
            if let Some(path) = path {
                places.insert(PlacedPart { part, path });
            }
        };
        let first_there = |files: &[&str], default: Option<&&str>| {
            let mut paths = files.iter().filter_map(|file| resolve(file));
            paths
                .find(|path| path.exists())
                .or_else(|| resolve(default?))
        };
        if let Some(Server { files, .. }) = wiring.server {
            add(Part::Server, first_there(files, files.first()));
        }
        let skills = wiring.skills.and_then(resolve);
        add(Part::Skill, skills.map(|folder| folder.join(SKILL_FILE)));
        add(Part::Command, wiring.command.and_then(resolve));
        match wiring.automatic {
            Some(Automatic::Hooks(Hooks { files, .. })) => {
                add(Part::Hooks, first_there(files, files.last()));
            }
            Some(Automatic::Plugin(plugin)) => {
                add(Part::Plugin, resolve(plugin.file));
                if let Some(registration) = plugin.registration {
                    add(Part::Manifest, resolve(registration.manifest));
                    add(Part::Listing, resolve(registration.settings));
                }
            }
            Some(Automatic::Package) => add(Part::Package, Some(home.clone())),
            None => {}
        }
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
