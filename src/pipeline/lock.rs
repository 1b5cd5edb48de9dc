//! The OS lock that makes one process the writer. It dies with that process.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result};

use crate::platform::files;
use crate::platform::process::PrivateFiles;
use crate::store::DataDir;

const NAME: &str = "writer.lock";

pub struct WriterLock {
    _file: File,
    _private: PrivateFiles,
}

impl WriterLock {
    fn open(data: &DataDir) -> Result<File> {
        let cannot = || {
            format!(
                "Cannot write to {} (set DEJA_HOME to move it)",
                data.path().display()
            )
        };
        files::create_private_dir(data.path()).with_context(cannot)?;
        files::private()
            .open(data.path().join(NAME))
            .with_context(cannot)
    }

    /// Fails with the reason if this process could never be the writer.
    pub fn check_access(data: &DataDir) -> Result<()> {
        Self::open(data).map(drop)
    }

    /// None while another process holds it.
    pub fn try_take(data: &DataDir) -> Result<Option<Self>> {
        let file = Self::open(data)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self {
                _file: file,
                _private: PrivateFiles::begin(),
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| {
                format!(
                    "The file system of {} has no locks (set DEJA_HOME to a local directory)",
                    data.path().display()
                )
            }),
        }
    }

    /// It needs no write access. Whoever asks for the lock at the same instant just tries again.
    pub fn is_held(data: &DataDir) -> bool {
        File::open(data.path().join(NAME))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
