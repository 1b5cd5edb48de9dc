//! What has happened to a checkout's files since some time. It keeps what it has read, since the
//! sessions of one project ask much the same.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::git::{Git, Reach, Version};
use super::tree::Tree;
use super::writes::CLOCK_SLACK;
use crate::analysis::file_names::file_name;
use crate::model::Time;
use crate::platform::Environment;
use crate::text::fingerprint::{self, Phrases};

/// Work lands in one of the next few commits to its file, or not at all.
const LATER_VERSIONS: usize = 8;
/// How many of the commits that were made while it went on are read too.
const VERSIONS_MEANWHILE: usize = 8;
/// How many new files are searched for lines that have left their own.
const NEW_FILES: usize = 40;
/// The log is read from this much earlier than it is needed, which serves the sessions before too.
const LOG_MARGIN: i64 = 14 * Time::DAY;

pub struct History {
    pub tree: Tree,
    files: FxHashMap<String, Phrases>,
    blobs: FxHashMap<String, Phrases>,
    /// One for each [`Reach`].
    logs: [Option<Log>; 2],
    uncommitted: Option<Vec<String>>,
}

struct Log {
    since: Time,
    versions: Option<Vec<Version>>,
}

impl History {
    pub fn at(env: &Environment, root: &Path) -> Self {
        Self {
            tree: Tree::at(env, root.to_owned()),
            files: FxHashMap::default(),
            blobs: FxHashMap::default(),
            logs: [None, None],
            uncommitted: None,
        }
    }

    /// What a file holds on the disk, which is nothing if it is gone.
    pub fn now(&mut self, below: &str) -> &Phrases {
        let read = || Phrases::of(&self.tree.now(below).unwrap_or_default());
        self.files.entry(below.to_owned()).or_insert_with(read)
    }

    /// The versions of all files since `time`, oldest first.
    fn versions(&mut self, time: Time, reach: Reach) -> Option<impl Iterator<Item = &Version>> {
        let git = self.tree.git.as_ref()?;
        let time = Time(time.0 - CLOCK_SLACK);
        let log = &mut self.logs[reach as usize];
        if log.as_ref().is_none_or(|log| log.since > time) {
            let since = Time((time.0 - LOG_MARGIN).max(0));
            let versions = git.versions_since(since, reach);
            *log = Some(Log { since, versions });
        }
        let versions = log.as_ref()?.versions.as_ref()?;
        Some(versions.iter().filter(move |version| version.time >= time))
    }

    /// The blobs that commits made of a file soon after some work and during it, the likeliest to
    /// hold that work first. None if git cannot tell.
    pub fn committed(
        &mut self,
        below: &str,
        work: RangeInclusive<Time>,
        reach: Reach,
    ) -> Option<Vec<String>> {
        let versions = self.versions(*work.start(), reach)?;
        let (meanwhile, later): (Vec<_>, Vec<_>) = versions
            .filter(|version| version.path == below)
            .partition(|version| version.time < *work.end());
        let meanwhile = meanwhile.into_iter().rev().take(VERSIONS_MEANWHILE);
        let chosen = later.into_iter().take(LATER_VERSIONS).chain(meanwhile);
        Some(chosen.map(|version| version.blob.clone()).collect())
    }

    pub fn blob(&mut self, hash: &str) -> &Phrases {
        let read = || {
            let text = self.tree.git.as_mut().and_then(|git| git.blob(hash));
            Phrases::of(&fingerprint::of(&text.unwrap_or_default()))
        };
        self.blobs.entry(hash.to_owned()).or_insert_with(read)
    }

    /// The files of the same type as `below` that have appeared since `time`, its namesakes and
    /// then its nearest neighbours first.
    pub fn new_files(&mut self, below: &str, time: Time) -> Vec<String> {
        let versions = self.versions(time, Reach::CheckedOut).into_iter().flatten();
        let added = versions.filter(|version| version.is_new_file);
        let mut files = added.map(|version| version.path.clone()).collect_vec();
        let git = self.tree.git.as_ref();
        let list = || git.map(Git::uncommitted_files).unwrap_or_default();
        files.extend_from_slice(self.uncommitted.get_or_insert_with(list));

        let extension = Path::new(below).extension();
        files.retain(|file| file != below && Path::new(file).extension() == extension);
        files.sort_by_key(|file| {
            let shared = file.bytes().zip(below.bytes()).take_while(|(a, b)| a == b);
            let is_namesake = file_name(file) == file_name(below);
            Reverse((is_namesake, shared.count()))
        });
        files.into_iter().unique().take(NEW_FILES).collect()
    }
}
