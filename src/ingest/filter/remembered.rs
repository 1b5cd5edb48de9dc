//! What the filter has to know later and cannot find out again: which sessions, directories and
//! repositories it refused, and the marks in ids that were made from paths. The file holds only hashes, a fact a line.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::exclusions::{Exclusion, Exclusions, RepositoryKey};
use crate::model::{SessionId, digest};
use crate::platform::files;

const REFUSED: &str = "refused";
const PATH_MARK: &str = "path-mark";

/// Something that was refused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Refused(u64);

impl Refused {
    /// With a directory, it stands for the session only as it ran there.
    pub fn session(id: &SessionId, directory: Option<&str>) -> Self {
        let directory = directory.unwrap_or_default();
        Self(digest(&[id.as_str().as_bytes(), directory.as_bytes()]))
    }

    pub fn directory(directory: &str) -> Self {
        Self(digest(&[directory.as_bytes()]))
    }

    /// A folder of a repository, wherever that lies.
    pub fn repository(key: RepositoryKey) -> Self {
        Self(key.0)
    }
}

#[derive(Default)]
pub struct Remembered {
    /// Without one, nothing outlasts the pass.
    file: Option<PathBuf>,
    /// Only those whose reason is still in the settings.
    refusals: HashMap<Refused, Exclusion>,
    path_marks: BTreeSet<u32>,
}

impl Remembered {
    pub fn load(file: PathBuf, exclusions: &Exclusions) -> Self {
        let bytes = std::fs::read(&file).unwrap_or_default();
        let mut remembered = Self {
            file: Some(file),
            ..Self::default()
        };
        for line in String::from_utf8_lossy(&bytes).lines() {
            let mut words = line.split(' ');
            let kind = words.next();
            let mut numbers = words.map_while(|word| u64::from_str_radix(word, 16).ok());
            match (kind, numbers.next()) {
                (Some(PATH_MARK), Some(mark)) => {
                    remembered.path_marks.insert(mark as u32);
                }
                (Some(REFUSED), Some(refused)) => {
                    if let Some(reason) = numbers.find_map(|it| exclusions.with_fingerprint(it)) {
                        remembered.refusals.insert(Refused(refused), reason);
                    }
                }
                _ => {}
            }
        }
        remembered
    }

    pub fn reason_for(&self, refused: Refused) -> Option<Exclusion> {
        self.refusals.get(&refused).copied()
    }

    pub fn add_refusal(&mut self, refused: Refused, reason: Exclusion, exclusions: &Exclusions) {
        if self.refusals.insert(refused, reason).is_none() {
            let reason = exclusions.fingerprints(reason).format(" ");
            self.append(&format!("{REFUSED} {:x} {reason:x}", refused.0));
        }
    }

    pub fn path_marks(&self) -> &BTreeSet<u32> {
        &self.path_marks
    }

    pub fn add_path_mark(&mut self, mark: u32) {
        if self.path_marks.insert(mark) {
            self.append(&format!("{PATH_MARK} {mark:x}"));
        }
    }

    fn append(&self, line: &str) {
        if let Some(file) = &self.file
            && let Err(error) = append_line(file, line)
        {
            tracing::warn!("cannot write {}: {error}", file.display());
        }
    }
}

/// The line's ending goes before it, so that a torn line never runs into the next.
fn append_line(file: &Path, line: &str) -> io::Result<()> {
    let mut file = files::private().append(true).open(file)?;
    file.write_all(format!("\n{line}").as_bytes())
}
