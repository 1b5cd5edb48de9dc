//! Owner-only files, atomic replacement, and telling whether a file changed.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use crate::model::{Time, digest};

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options that open a file for reading and writing, and create it for its owner alone.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false);
    options
}

/// Whether a write has to survive a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Synced,
    BestEffort,
}

/// Writes an owner-only file so that a reader sees the old content or the new.
pub fn replace(path: &Path, content: &[u8], durability: Durability) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new("."));
    create_private_dir(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(content)?;
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    if durability == Durability::Synced {
        sync_dir(directory)
    } else {
        Ok(())
    }
}

pub fn sync_dir(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()
    } else {
        Ok(())
    }
}

/// Removes a file or a whole folder. It is no error if there is none.
pub fn remove(path: &Path) -> io::Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    removed.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// The bytes in a file, or in all files below a folder.
pub fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::symlink_metadata(path).map_or(0, |metadata| metadata.len()),
    }
}

/// What `stat` says of a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stat {
    pub length: u64,
    pub modified: Time,
    /// Stays while the file is written in place.
    pub inode: u64,
    /// Changes with every write, also one that keeps the size and sets the time back.
    pub stamp: u64,
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            (
                metadata.ino(),
                i128::from(metadata.ctime()) << 32 | i128::from(metadata.ctime_nsec()),
            )
        };
        #[cfg(not(unix))]
        let (inode, changed) = (
            0_u64,
            modified
                .duration_since(SystemTime::UNIX_EPOCH)
                .map_or(0, |since| since.as_nanos()),
        );
        let stamp = digest(&[
            &inode.to_le_bytes(),
            &metadata.len().to_le_bytes(),
            &changed.to_le_bytes(),
        ]);
        Self {
            length: metadata.len(),
            modified: modified.into(),
            inode,
            stamp,
        }
    }
}

/// The real path as people and agents write it, without Windows' verbatim prefix.
pub fn canonical(path: &Path) -> Option<String> {
    Some(crate::model::path::normalize(
        &path.canonicalize().ok()?.to_string_lossy(),
    ))
}
