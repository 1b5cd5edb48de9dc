//! Opening another program's database so that it never notices.
//!
//! While an agent has a database open in WAL mode, a reader holds up nobody, and deja reads as any
//! reader does. In every other state an ordinary reader would do harm: it would create `-wal` and
//! `-shm` files, fail in a read-only directory, or hold a lock that keeps the agent from
//! committing. There deja takes no locks, and checks instead that the files stay as they were.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::ingest::discover::source::stat_of;

/// Longer than an agent's commit takes. Past it, the source is left for a later pass.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
const BUSY_POLL: Duration = Duration::from_millis(10);
/// SQLite's file layer without locks.
const LOCKLESS: &str = if cfg!(windows) {
    "vfs=win32-none"
} else {
    "vfs=unix-none"
};

/// A read-only connection inside one read transaction.
pub struct Snapshot {
    pub connection: Connection,
    /// The files that no lock protects, each with its stamp from before the first read.
    unprotected: Vec<(PathBuf, Option<u64>)>,
}

impl Snapshot {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite keeps its other files beside the target of a link.
        let path = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.to_owned()
        };
        let [wal, shm, journal] = ["-wal", "-shm", "-journal"].map(|suffix| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            PathBuf::from(name)
        });
        if wal.exists() && shm.exists() {
            match Self::connect(&path, "", Vec::new()) {
                // Files that were left behind, and that this process may not write to.
                Err(error) if is_about_access(&error) => {}
                opened => return Ok(opened?),
            }
        }
        wait_for_commit(&journal)?;
        let stamped = |file: &Path| (file.to_owned(), stamp(file));
        let snapshot = if fs::metadata(&wal).is_ok_and(|wal| wal.len() > 0) {
            Self::connect(&path, LOCKLESS, vec![stamped(&path), stamped(&wal)])
        } else {
            Self::connect(&path, "immutable=1", vec![stamped(&path)])
        };
        // A commit that began just before the stamp was taken.
        wait_for_commit(&journal)?;
        Ok(snapshot?)
    }

    fn connect(
        path: &Path,
        option: &str,
        unprotected: Vec<(PathBuf, Option<u64>)>,
    ) -> rusqlite::Result<Self> {
        let uri = format!(
            "file:{}?{option}",
            percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        if option == LOCKLESS {
            // It keeps the log's index in memory rather than in a `-shm` file.
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        // A sort that spilled would put unmasked text into a temporary file.
        connection.pragma_update(None, "temp_store", "memory")?;
        connection.execute_batch("BEGIN")?;
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Ok(Self {
            connection,
            unprotected,
        })
    }

    /// Fails if what has been read so far may be part old and part new.
    pub fn verify(&self) -> Result<()> {
        let is_intact = self
            .unprotected
            .iter()
            .all(|(file, before)| stamp(file) == *before);
        ensure!(is_intact, "it was written to while it was being read");
        Ok(())
    }
}

fn stamp(file: &Path) -> Option<u64> {
    fs::metadata(file)
        .ok()
        .map(|metadata| stat_of(file, &metadata).stamp)
}

fn is_about_access(error: &rusqlite::Error) -> bool {
    use rusqlite::ErrorCode::{CannotOpen, ReadOnly};
    matches!(error.sqlite_error_code(), Some(CannotOpen | ReadOnly))
}

/// A rollback journal starts with a byte other than zero for as long as its database may be half-written.
fn is_hot(journal: &Path) -> bool {
    let mut first = [0];
    let read = File::open(journal).and_then(|mut file| file.read_exact(&mut first));
    read.is_ok() && first != [0]
}

fn wait_for_commit(journal: &Path) -> Result<()> {
    let began = Instant::now();
    while is_hot(journal) {
        ensure!(
            began.elapsed() < BUSY_TIMEOUT,
            "its agent is in the middle of a write"
        );
        std::thread::sleep(BUSY_POLL);
    }
    Ok(())
}
