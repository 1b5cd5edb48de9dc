//! Owner-only files, atomic replacement, and telling whether a file changed.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use self::imp::{is_stream, stdout};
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
        sync_dir(directory)?;
    }
    Ok(())
}

pub fn sync_dir(path: &Path) -> io::Result<()> {
    // Windows cannot open a folder as a file.
    if cfg!(unix) {
        File::open(path)?.sync_all()?;
    }
    Ok(())
}

/// Removes a file or a whole folder. It is no error if there is none.
pub fn remove(path: &Path) -> io::Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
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
        let inode = imp::inode(metadata);
        let stamp = digest(&[
            &inode.to_le_bytes(),
            &metadata.len().to_le_bytes(),
            &imp::last_change(metadata).to_le_bytes(),
        ]);
        Self {
            length: metadata.len(),
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH).into(),
            inode,
            stamp,
        }
    }
}

/// The real path as people and agents write it, without Windows' verbatim prefix.
pub fn canonical(path: &Path) -> Option<String> {
    let real = path.canonicalize().ok()?;
    Some(crate::model::path::normalize(&real.to_string_lossy()))
}

/// Where writing to `path` would write. Unlike with [`canonical`], no file need be there yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// False once `file` has been removed from `path`, or another has taken its place. It does not open
/// `path`, since closing that would release this process's POSIX lock on it.
pub fn is_still_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(found)) => imp::are_same(&open, &found).unwrap_or(true),
        (_, Err(error)) => !matches!(
            error.kind(),
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
        ),
        (Err(_), _) => true,
    }
}

/// Whether `path` is where stdout goes, as `/dev/stdout` is.
pub fn is_stdout(path: &Path) -> bool {
    match (stdout().and_then(|it| it.metadata()), path.metadata()) {
        (Ok(stdout), Ok(found)) => imp::are_same(&stdout, &found).unwrap_or(false),
        _ => false,
    }
}

#[cfg(unix)]
mod imp {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    pub fn inode(file: &Metadata) -> u64 {
        file.ino()
    }

    pub fn last_change(file: &Metadata) -> i128 {
        i128::from(file.ctime()) << 32 | i128::from(file.ctime_nsec())
    }

    /// None where the system does not tell.
    pub fn are_same(a: &Metadata, b: &Metadata) -> Option<bool> {
        Some(a.dev() == b.dev() && a.ino() == b.ino())
    }

    /// Whether it is a pipe or a device such as `/dev/null`, which writing takes nothing from.
    pub fn is_stream(file: &Metadata) -> bool {
        file.file_type().is_fifo() || file.file_type().is_char_device()
    }

    /// Stdout without its buffer of lines, for bytes that are not text.
    pub fn stdout() -> io::Result<File> {
        Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::windows::io::AsHandle;

    pub fn inode(_: &Metadata) -> u64 {
        0
    }

    pub fn last_change(file: &Metadata) -> u128 {
        let since_1970 = file
            .modified()
            .map(|it| it.duration_since(std::time::UNIX_EPOCH));
        match since_1970 {
            Ok(Ok(since)) => since.as_nanos(),
            _ => 0,
        }
    }

    pub fn are_same(_: &Metadata, _: &Metadata) -> Option<bool> {
        None
    }

    pub fn is_stream(_: &Metadata) -> bool {
        false
    }

    pub fn stdout() -> io::Result<File> {
        Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
    }
}
