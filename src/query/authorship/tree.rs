//! A checkout's files as they are and as they were, as tokens.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::git::{Git, MAX_BYTES};
use super::writes::CLOCK_SLACK;
use crate::model::{ProjectId, Time, Token};
use crate::platform::Environment;
use crate::platform::git::Checkout;
use crate::text::fingerprint;

pub struct Tree {
    pub root: PathBuf,
    /// None if git is not installed, or this is no repository.
    pub git: Option<Git>,
    commits_before: FxHashMap<Time, Option<String>>,
}

/// The top of the checkout around `directory`. That of `project`, if `directory` is gone or in none.
pub fn root_of(env: &Environment, project: &ProjectId, directory: &Path) -> PathBuf {
    match Checkout::around(directory, &env.home) {
        Some(checkout) if directory.exists() => checkout.root,
        _ => project.as_str().into(),
    }
}

/// Nothing for what is no ordinary file, since a pipe would never end, or for one that is too large.
pub fn read(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
}

impl Tree {
    pub fn at(env: &Environment, root: PathBuf) -> Self {
        Self {
            git: Checkout::at(&root).and_then(|_| Git::at(env, &root).ok()),
            root,
            commits_before: FxHashMap::default(),
        }
    }

    /// The file at `below` as it is on the disk.
    pub fn now(&self, below: &str) -> Option<Vec<Token>> {
        Some(fingerprint::of(&read(&self.root.join(below))?))
    }

    /// The file at `below` as it was last committed before `time`.
    pub fn before(&mut self, below: &str, time: Time) -> Option<Vec<Token>> {
        let git = self.git.as_mut()?;
        let known = self.commits_before.entry(time);
        let commit = known.or_insert_with(|| git.commit_before(Time(time.0 - CLOCK_SLACK)));
        let text = git.blob(&format!("{}:{below}", commit.as_ref()?))?;
        Some(fingerprint::of(&text))
    }
}
