//! Where `tracing` events go.
//!
//! `DEJA_LOG=debug` prints them on stderr. Warnings are also appended to a small file, because
//! nobody sees the stderr of a hook or of the detached indexer. A warning therefore never holds
//! transcript text, a prompt or a command; ids, paths and counts are fine.

use std::cell::Cell;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// A file of this size replaces the one before it, so the two hold some hundred warnings.
const FILE_BYTES: u64 = 32 << 10;
const LINE_CHARACTERS: usize = 600;

/// Starts logging for this process. `open_folder` gives the folder for the file of warnings, and
/// is not called until there is one.
pub fn start(open_folder: fn() -> Option<PathBuf>) {
    let to_file = fmt::layer()
        .with_level(false)
        .with_writer(move || WarningWriter { open_folder })
        .with_filter(Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::WARN));
    let to_stderr = requested_targets().map(|targets| {
        fmt::layer()
            .with_writer(io::stderr)
            .log_internal_errors(false)
            .with_filter(targets)
    });
    let subscriber = tracing_subscriber::registry().with(to_file).with(to_stderr);
    // It fails only if logging has been started already.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// What `DEJA_LOG` asks for: a level, or a list such as `warn,deja::hooks=debug`.
fn requested_targets() -> Option<Targets> {
    let requested = std::env::var("DEJA_LOG").ok()?;
    match requested.parse() {
        Ok(targets) => Some(targets),
        Err(error) => {
            let _ = writeln!(io::stderr(), "DEJA_LOG is ignored: {error}");
            None
        }
    }
}

/// The file with the newest warnings.
pub fn warnings_file(folder: &Path) -> PathBuf {
    folder.join("warnings.log")
}

fn older_warnings_file(folder: &Path) -> PathBuf {
    folder.join("warnings.old.log")
}

/// The warnings that are kept, oldest first.
pub fn warnings(folder: &Path) -> Vec<String> {
    let mut warnings = Vec::new();
    for path in [older_warnings_file(folder), warnings_file(folder)] {
        let bytes = fs::read(path).unwrap_or_default();
        warnings.extend(String::from_utf8_lossy(&bytes).lines().map(str::to_owned));
    }
    warnings
}

/// Gets each formatted warning in one write.
struct WarningWriter {
    open_folder: fn() -> Option<PathBuf>,
}

thread_local! {
    /// Finding the folder may itself warn.
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

impl Write for WarningWriter {
    fn write(&mut self, warning: &[u8]) -> io::Result<usize> {
        if !IS_WRITING.replace(true) {
            if let Some(folder) = (self.open_folder)() {
                // There is nowhere left to report this failure.
                let _ = append(&folder, &String::from_utf8_lossy(warning));
            }
            IS_WRITING.set(false);
        }
        Ok(warning.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One appending write keeps a line whole among other processes' lines. No lock is taken, since a
/// suspended process that held it would hold up every hook.
fn append(folder: &Path, warning: &str) -> io::Result<()> {
    let mut line: String = warning
        .trim_end()
        .chars()
        .take(LINE_CHARACTERS)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    line.push('\n');

    let path = warnings_file(folder);
    if fs::metadata(&path).is_ok_and(|file| file.len() >= FILE_BYTES) {
        // Another process may have moved it first.
        let _ = fs::rename(&path, older_warnings_file(folder));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.create(true).append(true).open(path)?;
    file.write_all(line.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_side_by_side_keep_whole_lines_within_the_bound() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..200 {
                        append(folder.path(), &"long\nwarning ".repeat(100)).unwrap();
                    }
                });
            }
        });
        append(folder.path(), "the last").unwrap();

        let mut kept = warnings(folder.path());
        assert_eq!(kept.pop().unwrap(), "the last");
        assert!(kept.iter().all(|line| line.len() == LINE_CHARACTERS));
        assert!(kept.concat().len() < 3 * FILE_BYTES as usize);
    }
}
