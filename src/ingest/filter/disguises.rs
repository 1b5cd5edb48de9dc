//! Recognising a directory in the slug or the hash by which a store names it.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::PathBuf;

use md5::Md5;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use crate::ingest::slugs::{SHORTEST_CUT_SLUG, is_hash_of_cut, letters};
use crate::model::path;

/// A hash tells nothing of the directory above, so each folder is hashed, the shallowest first.
const HASHED_FOLDERS: usize = 50_000;
/// Large, and no place in which a session starts.
const NOT_HASHED: &[&str] = &[".git", ".venv", "node_modules", "target"];

/// Whether `name` may be the slug of `directory` or of one below it. Agents differ in what they make
/// of punctuation and of other scripts, so only ASCII letters and digits are compared.
pub fn is_slug_within(name: &str, directory: &str) -> bool {
    let wanted = letters(directory);
    let name = percent_decode_str(name).decode_utf8_lossy();
    let mut so_far = String::new();
    for word in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        if is_hash_of_cut(word) && so_far.len() >= SHORTEST_CUT_SLUG && wanted.starts_with(&so_far)
        {
            return true;
        }
        so_far += &word.to_ascii_lowercase();
        if so_far == wanted {
            return true;
        }
    }
    false
}

/// Whether `name` may be made from `directory`'s last name, with a number to tell it from others.
pub fn is_last_name(name: &str, directory: &str) -> bool {
    let wanted = letters(directory.rsplit('/').next().unwrap_or(directory));
    let unnumbered = match name.rsplit_once('-') {
        Some((start, number)) if number.parse::<u32>().is_ok() => start,
        _ => name,
    };
    !wanted.is_empty() && (letters(name) == wanted || letters(unnumbered) == wanted)
}

/// The parts of `name` that look like hashes.
pub fn hashes_in(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_ascii_hexdigit())
        .filter(|digits| path::is_hash(digits))
        .map(str::to_ascii_lowercase)
}

/// The hashes of `directories` and of the folders in them.
pub fn hashes(directories: &[String]) -> HashSet<String> {
    let mut hashes = HashSet::new();
    let mut waiting: VecDeque<_> = directories.iter().map(PathBuf::from).collect();
    let mut queued = waiting.len();
    while let Some(folder) = waiting.pop_front() {
        // Collecting the components gives the separator that this system's agents write.
        let spelled: PathBuf = folder.components().collect();
        let bytes = spelled.as_os_str().as_encoded_bytes();
        hashes.insert(hex::encode(Sha256::digest(bytes)));
        hashes.insert(hex::encode(Md5::digest(bytes)));
        if queued >= HASHED_FOLDERS {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && !NOT_HASHED.iter().any(|name| entry.file_name() == *name) {
                waiting.push_back(entry.path());
                queued += 1;
            }
        }
    }
    hashes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_matched_up_to_the_end_of_a_word() {
        let directory = "/home/ann/my.clients/Reef Co";
        for slug in [
            "-home-ann-my-clients-Reef-Co",
            "home-ann-myclients-Reef-Co-src",
            "%2Fhome%2Fann%2Fmy.clients%2FReef%20Co",
        ] {
            assert!(is_slug_within(slug, directory), "{slug}");
        }
        for slug in ["home-ann-my-clients-Reef-Corp", "home-ann-my-clients"] {
            assert!(!is_slug_within(slug, directory), "{slug}");
        }
    }

    #[test]
    fn a_slug_that_was_cut_is_matched_by_its_start() {
        let directory = "/home/ann/clients/of-the-northern-harbour/reef-company";
        let slug = "home-ann-clients-of-the-northern-harbour-re-3fa9c01";
        assert!(is_slug_within(slug, directory));
    }
}
