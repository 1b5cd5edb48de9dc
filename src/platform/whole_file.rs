//! Writing a large file into a person's own folder so that it appears whole or not at all.
//!
//! On Linux it has no name until it is complete, so even `kill -9` leaves nothing. Elsewhere, and
//! on file systems without unnamed files, it has a hidden name, which a signal or the next write removes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{files, launch};
use crate::panics::lock;

const HIDDEN_SUFFIX: &str = ".deja-partial";

/// The hidden file being written, for the thread that hears of signals.
static HIDDEN: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Creates or replaces the owner-only file at `path`, durably.
pub fn write(path: &Path, content: &mut impl Read) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let prefix = format!(".{name}.");
    remove_leftovers(folder, &prefix);

    let mut hidden_names = tempfile::Builder::new();
    hidden_names.prefix(&prefix).suffix(HIDDEN_SUFFIX);
    if let Ok(mut file) = unnamed::create(folder) {
        fill(&mut file, content)?;
        match unnamed::link(&file, path) {
            // A link cannot replace a file. A rename can.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => hidden_names
                .make_in(folder, |hidden| unnamed::link(&file, hidden))?
                .persist(path)?,
            linked => linked?,
        }
    } else {
        launch::on_termination(remove_hidden_and_exit)?;
        let mut file = {
            // Held so that no signal is handled between making the file and noting it.
            let mut hidden = lock(&HIDDEN);
            let file = hidden_names.tempfile_in(folder)?;
            *hidden = Some(file.path().to_owned());
            file
        };
        fill(file.as_file_mut(), content)?;
        file.persist(path)?;
    }
    files::sync_dir(folder)
}

fn fill(file: &mut File, content: &mut impl Read) -> io::Result<()> {
    io::copy(content, file)?;
    file.sync_all()
}

fn remove_leftovers(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(prefix) && name.ends_with(HIDDEN_SUFFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn remove_hidden_and_exit(status: i32) -> ! {
    if let Some(path) = &*lock(&HIDDEN) {
        let _ = fs::remove_file(path);
    }
    std::process::exit(status)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "std cannot link a file through its descriptor")]
mod unnamed {
    use std::ffi::CString;
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    fn path_in_proc(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> io::Result<File> {
        let file = File::options()
            .write(true)
            .mode(0o600)
            .custom_flags(libc::O_TMPFILE)
            .open(folder)?;
        // Without /proc it could never be given a name.
        std::fs::metadata(path_in_proc(&file))?;
        Ok(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let from = CString::new(path_in_proc(file))?;
        let to = CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: both strings end in NUL and outlive the call.
        let status = unsafe {
            libc::linkat(
                libc::AT_FDCWD,
                from.as_ptr(),
                libc::AT_FDCWD,
                to.as_ptr(),
                libc::AT_SYMLINK_FOLLOW,
            )
        };
        if status != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Content that notes what a crash at that moment would leave in the folder.
    struct Witness<'a> {
        folder: &'a Path,
        files_seen: usize,
    }

    impl Read for Witness<'_> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.files_seen = fs::read_dir(self.folder)?.count();
            Ok(0)
        }
    }

    #[test]
    fn the_new_file_has_no_name_until_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let path = folder.join("history");
        fs::write(&path, "old").unwrap();
        fs::write(folder.join(".history.x1.deja-partial"), "left").unwrap();
        let mut witness = Witness {
            folder,
            files_seen: 0,
        };
        write(&path, &mut b"new".chain(&mut witness)).unwrap();

        let hidden_files = usize::from(unnamed::create(folder).is_err());
        assert_eq!(witness.files_seen, 1 + hidden_files);
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}
