//! The directories in which sessions are known to run, for stores that lie in them or name them by a hash.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::platform::Environment;

const SHA256_DIGITS: usize = 64;
/// Every query waits for the search near the home, so it looks at only so many entries of a folder.
const NEAR_ENTRIES: usize = 128;
/// Large, or on macOS guarded by a question to the person.
#[rustfmt::skip]
const NOT_SEARCHED: &[&str] = &[
    "AppData", "Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures", "Videos", "node_modules",
];

pub struct Projects {
    pub all: Vec<PathBuf>,
    by_sha256: OnceLock<HashMap<String, usize>>,
}

impl Projects {
    pub fn new(all: Vec<PathBuf>) -> Self {
        Self {
            all,
            by_sha256: OnceLock::new(),
        }
    }

    pub fn with_sha256(&self, hash: &str) -> Option<&Path> {
        if hash.len() != SHA256_DIGITS {
            return None;
        }
        let hashed = |directory: &PathBuf| {
            hex::encode(Sha256::digest(directory.as_os_str().as_encoded_bytes()))
        };
        let by_sha256 = self
            .by_sha256
            .get_or_init(|| self.all.iter().map(hashed).zip(0..).collect());
        Some(&self.all[*by_sha256.get(hash)?])
    }
}

/// The folders called `name` in the home's folders and in theirs, for an agent that lists its projects nowhere.
pub fn near_home(env: &Environment, name: &str) -> Vec<PathBuf> {
    folders_near(&env.home)
        .iter()
        .map(|folder| folder.join(name))
        .filter(|found| found.is_dir())
        .collect()
}

/// The home's folders, and theirs.
pub fn folders_near(home: &Path) -> Vec<PathBuf> {
    let first = folders_in(home);
    let second = first.iter().flat_map(|folder| folders_in(folder)).collect();
    [first, second].concat()
}

/// Links are not followed, since they may lead to a slow disk.
fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let is_searched = |name: &str| !name.starts_with('.') && !NOT_SEARCHED.contains(&name);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_searched))
        .take(NEAR_ENTRIES)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect()
}
