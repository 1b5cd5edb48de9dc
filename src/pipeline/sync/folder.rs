//! The shared folder: a folder for each machine, with files that have random names and never change.
//!
//! Any call here may hang.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::cipher::{Key, MachineId};
use super::format::{self, Header, Opened};
use crate::error::UserError;
use crate::model::Time;
use crate::platform::files::{self, Stat};
use crate::platform::sharing;
use crate::store::random;

const NAME_BYTES: usize = 16;
/// Starts the name of a file while deja writes it.
const PARTIAL_PREFIX: &str = ".partial-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId {
    pub machine: MachineId,
    pub name: [u8; NAME_BYTES],
}

/// Changes when a file does. It has no inode, since a share may number its files anew at each mount.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    length: u64,
    modified: Time,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let stat = Stat::from(metadata);
        Self {
            length: stat.length,
            modified: stat.modified,
        }
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeMap<FileId, Stamp>,
    /// Conflict copies and temporary files that a carrier made, by the file that they are named after.
    pub copies: BTreeMap<FileId, Vec<PathBuf>>,
    /// What deja was writing when it was ended.
    pub partial: Vec<(MachineId, PathBuf)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub path: PathBuf,
    /// Where its file system was mounted when it was set up.
    mount_point: Option<PathBuf>,
}

impl Folder {
    /// Creates the folder if need be, but none above it: those would stand where a share is to be mounted.
    pub fn set_up(path: PathBuf) -> Result<Self> {
        if let Err(error) = fs::create_dir(&path)
            && !path.is_dir()
        {
            let hint = match error.kind() {
                ErrorKind::NotFound => "Mount or create the folder above it.",
                _ => "Name a folder that you may write to.",
            };
            let problem = format!("{} cannot be made a folder: {error}.", path.display());
            bail!(UserError::new(problem, hint));
        }
        let mount_point = sharing::mount_point(&path);
        Ok(Self { path, mount_point })
    }

    pub fn machines(&self) -> Result<BTreeSet<MachineId>> {
        let shown = self.path.display();
        let entries = match entries(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(UserError::new(
                format!("The sync folder {shown} is not there, so nothing was exchanged."),
                "Mount it, or create it to have it filled again."
            )),
            entries => entries.map_err(|error| cannot("read", &self.path, &error))?,
        };
        let names = entries.iter().map(|entry| entry.file_name());
        let machines: BTreeSet<_> = names
            .filter_map(|name| MachineId::parse(name.to_str()?))
            .collect();
        if machines.is_empty() && sharing::mount_point(&self.path) != self.mount_point {
            bail!(UserError::new(
                format!("The sync folder {shown} is empty, and not on the disk that it was on."),
                "Mount that. If it has moved for good, run `deja sync --stop` and set it up again."
            ));
        }
        Ok(machines)
    }

    pub fn list(&self, machine: MachineId, listing: &mut Listing) -> Result<()> {
        let folder = self.of(machine);
        for entry in entries(&folder).map_err(|error| cannot("read", &folder, &error))? {
            let written = entry.file_name().to_string_lossy().into_owned();
            if written.starts_with(PARTIAL_PREFIX) {
                listing.partial.push((machine, entry.path()));
            }
            let Some(name) = name_within(&written) else {
                continue;
            };
            let file = FileId { machine, name };
            if written != hex::encode(name) {
                listing.copies.entry(file).or_default().push(entry.path());
            } else if let Ok(metadata) = entry.metadata()
                && metadata.is_file()
            {
                listing.files.insert(file, Stamp::from(&metadata));
            }
        }
        Ok(())
    }

    pub fn open(&self, file: FileId, key: &Key) -> Result<Opened<File>> {
        Opened::new(key, &file.name, File::open(self.path_of(file))?)
    }

    /// Adds a file to `machine`'s folder. It appears whole or not at all.
    pub fn write(
        &self,
        machine: MachineId,
        key: &Key,
        header: &Header,
        body: &impl Serialize,
    ) -> Result<(FileId, Stamp)> {
        let name = random()?;
        let file = FileId { machine, name };
        let bytes = format::seal(key, &name, header, body)?;
        let written = self.write_bytes(file, &bytes);
        let stamp = written.map_err(|error| cannot("write to", &self.path, &error))?;
        Ok((file, stamp))
    }

    fn write_bytes(&self, file: FileId, bytes: &[u8]) -> io::Result<Stamp> {
        // Some shares have no permissions, and refuse to set them.
        let permit = |path: &Path| _ = sharing::permit_like(&self.path, path);
        let own = self.of(file.machine);
        if !own.is_dir() {
            fs::create_dir(&own)?;
            permit(&own);
        }
        let mut partial = tempfile::NamedTempFile::with_prefix_in(PARTIAL_PREFIX, &own)?;
        permit(partial.path());
        partial.write_all(bytes)?;
        partial.as_file().sync_data()?;
        let path = self.path_of(file);
        partial.persist(&path)?;
        Ok(Stamp::from(&path.metadata()?))
    }

    pub fn of(&self, machine: MachineId) -> PathBuf {
        self.path.join(machine.to_string())
    }

    pub fn path_of(&self, file: FileId) -> PathBuf {
        self.of(file.machine).join(hex::encode(file.name))
    }
}

pub fn remove(path: &Path) -> Result<()> {
    Ok(files::remove(path).map_err(|error| cannot("remove", path, &error))?)
}

fn entries(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    fs::read_dir(folder)?.collect()
}

fn cannot(what: &str, path: &Path, error: &io::Error) -> UserError {
    UserError::new(
        format!("Cannot {what} {}: {error}.", path.display()),
        "Nothing is lost, and the next exchange tries again.",
    )
}

/// The name of deja's in a file's name, as in `.syncthing.NAME.tmp` and `NAME (conflicted copy)`.
fn name_within(written: &str) -> Option<[u8; NAME_BYTES]> {
    let mut words = written.split(|c: char| !c.is_ascii_hexdigit());
    words.find_map(|word| hex::decode(word).ok()?.try_into().ok())
}
