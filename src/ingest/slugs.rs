//! Finding the directory that a store names only by a slug or a hash.
//!
//! Neither can be decoded, so each is compared with the directories that are known, and a slug also
//! with those on the disk. Where several projects fit, none is chosen.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use md5::Md5;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use crate::model::path;
use crate::platform::git;

/// The search on the disk gives up after so many entries of folders.
const SEARCHED_ENTRIES: usize = 50_000;
/// A slug with fewer letters than this was not cut short.
pub(super) const SHORTEST_CUT_SLUG: usize = 32;
const CURSOR_WORKTREES: &str = ".cursor/worktrees";

pub struct DirectoryFinder {
    home: PathBuf,
    known: Vec<String>,
    /// The known directories by their MD5 and SHA-256, once a hash has been asked about.
    by_hash: HashMap<String, String>,
    answers: HashMap<String, Option<String>>,
}

impl DirectoryFinder {
    pub fn new(home: &Path, known: Vec<String>) -> Self {
        Self {
            home: home.to_owned(),
            known,
            by_hash: HashMap::new(),
            answers: HashMap::new(),
        }
    }

    /// The directory that one of a transcript's [`path::naming_folders`] stands for.
    pub fn named(&mut self, name: &str) -> Option<String> {
        if let Some(answer) = self.answers.get(name) {
            return answer.clone();
        }
        let answer = if path::is_hash(name) {
            self.with_hash(name)
        } else {
            self.with_slug(&percent_decode_str(name).decode_utf8_lossy())
        };
        self.answers.insert(name.to_owned(), answer.clone());
        answer
    }

    fn with_hash(&mut self, hash: &str) -> Option<String> {
        if self.by_hash.is_empty() {
            for directory in &self.known {
                let md5 = hex::encode(Md5::digest(directory));
                let sha256 = hex::encode(Sha256::digest(directory));
                self.by_hash.insert(md5, directory.clone());
                self.by_hash.insert(sha256, directory.clone());
            }
        }
        self.by_hash.get(hash).cloned()
    }

    fn with_slug(&self, slug: &str) -> Option<String> {
        let wanted = letters(slug);
        if wanted.is_empty() {
            return None;
        }
        let mut found = self.fitting(&wanted, false);
        if found.is_empty()
            && let Some((start, hash)) = slug.rsplit_once('-')
            && is_hash_of_cut(hash)
            && letters(start).len() >= SHORTEST_CUT_SLUG
        {
            found = self.fitting(&letters(start), true);
        }
        // `a-b` and `ab` have the same letters.
        if found.iter().any(|it| words(it) == words(slug)) {
            found.retain(|it| words(it) == words(slug));
        }
        let Some(first) = found.first() else {
            return self.removed_worktree(slug);
        };
        let mut projects = found.iter().map(|it| git::project_of(it, &self.home));
        projects.all_equal().then(|| first.clone())
    }

    /// The directories that have these letters, or start with them if the slug `is_cut`.
    fn fitting(&self, wanted: &str, is_cut: bool) -> BTreeSet<String> {
        let mut found = on_disk(wanted, is_cut);
        for directory in &self.known {
            let own = letters(directory);
            if own == wanted || is_cut && own.starts_with(wanted) {
                found.insert(path::normalize(directory));
            }
        }
        found
    }

    /// Cursor names a worktree by its repository and one word, so that slug can be read.
    fn removed_worktree(&self, slug: &str) -> Option<String> {
        let folder = path::normalize(&self.home.join(CURSOR_WORKTREES).to_string_lossy());
        let wanted = letters(&folder);
        let is_end = |at: &usize| letters(&slug[..*at]) == wanted;
        let end = slug.match_indices('-').map(|(at, _)| at).find(is_end)?;
        let (repository, worktree) = slug[end + 1..].rsplit_once('-')?;
        Some(format!("{folder}/{repository}/{worktree}"))
    }
}

fn on_disk(wanted: &str, is_cut: bool) -> BTreeSet<String> {
    let mut waiting = if cfg!(windows) {
        let (drive, rest) = wanted.split_at(1);
        vec![(PathBuf::from(format!("{drive}:/")), rest)]
    } else {
        vec![(PathBuf::from("/"), wanted)]
    };
    let mut found = BTreeSet::new();
    let mut entries_left = SEARCHED_ENTRIES;
    while let Some((folder, wanted)) = waiting.pop() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.take(entries_left) {
            entries_left -= 1;
            let own = letters(&entry.file_name().to_string_lossy());
            let rest = match wanted.strip_prefix(&own) {
                Some(rest) => rest,
                None if is_cut && !wanted.is_empty() && own.starts_with(wanted) => "",
                None => continue,
            };
            let inner = entry.path();
            if !inner.is_dir() {
                continue;
            }
            if rest.is_empty() {
                found.insert(path::normalize(&inner.to_string_lossy()));
            }
            // Also at the end, since a name in another script leaves no letters.
            waiting.push((inner, rest));
        }
    }
    found
}

/// A long slug is cut, and ends in a hash.
pub(super) fn is_hash_of_cut(word: &str) -> bool {
    word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Agents differ in what they make of case, punctuation and other scripts. This much stays.
pub(super) fn letters(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}
