//! The OS lock that makes one process the writer. It dies with that process.
//!
//! The lock is on a file, so it protects nothing once the data directory has been removed or
//! replaced by a backup. The writer's [`Tenure`] notices that.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{RecvTimeoutError, Sender};

use super::pulse::PulseFile;
use crate::panics::lock;
use crate::platform::files;
use crate::platform::process::{self, PrivateFiles};
use crate::store::DataDir;

const CHECK_INTERVAL: Duration = Duration::from_millis(200);
const BEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A process that waits for something that never comes uses far less than this between two beats.
const WORKING_CPU: Duration = Duration::from_millis(10);

pub struct WriterLock {
    pub tenure: Arc<Tenure>,
    _private: PrivateFiles,
}

/// The writer's hold on its data directory. The lock is released when the last of these is dropped.
pub struct Tenure {
    data: DataDir,
    pulse: Mutex<PulseFile>,
    /// The log's folder, while the log is open.
    log: Mutex<Option<File>>,
    /// Last, so that a successor finds the pulse free.
    lock: File,
}

fn path(data: &DataDir) -> PathBuf {
    data.path().join("writer.lock")
}

impl WriterLock {
    /// It fails with the reason if this process could never be the writer.
    pub fn open_file(data: &DataDir) -> Result<File> {
        files::create_private_dir(data.path())
            .and_then(|()| files::private().open(path(data)))
            .with_context(|| {
                let folder = data.path().display();
                format!("Cannot write to {folder} (set DEJA_HOME to move it)")
            })
    }

    /// None while another process holds it.
    pub fn try_take(data: &DataDir) -> Result<Option<Self>> {
        let file = Self::open_file(data)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => {
                return Err(error).context(format!(
                    "The file system of {} has no locks (set DEJA_HOME to a local directory)",
                    data.path().display()
                ));
            }
        }
        tracing::debug!("took the writer lock of {}", data.path().display());
        let tenure = Tenure {
            data: data.clone(),
            pulse: Mutex::new(PulseFile::create(data)),
            log: Mutex::new(None),
            lock: file,
        };
        Ok(Some(Self {
            tenure: Arc::new(tenure),
            _private: PrivateFiles::begin(),
        }))
    }

    /// It needs no write access. Whoever asks for the lock at the same instant just tries again.
    pub fn is_held(data: &DataDir) -> bool {
        File::open(path(data))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Tenure {
    /// Ends the process if the data directory is no longer the one that was locked. It cannot return
    /// an error instead: sled and tantivy write as they are dropped, into whatever is at their paths.
    pub fn exit_if_displaced(&self) {
        let is_log_in_place = lock(&self.log)
            .as_ref()
            .is_none_or(|folder| files::is_still_at(folder, &self.data.log()));
        if is_log_in_place
            && files::is_still_at(&self.lock, &path(&self.data))
            && lock(&self.pulse).is_untouched()
        {
            return;
        }
        let _ = writeln!(
            std::io::stderr(),
            "Error: {} was removed or replaced while this process was writing to it, so it ends here.",
            self.data.path().display()
        );
        std::process::exit(1);
    }

    /// Call it before writing: it checks the directory, and tells waiting clients of the progress.
    pub fn step(&self) {
        self.exit_if_displaced();
        lock(&self.pulse).beat(true);
    }

    pub fn set_log_open(&self, is_open: bool) {
        *lock(&self.log) = if is_open {
            File::open(self.data.log()).ok()
        } else {
            None
        };
    }

    /// Until the result is dropped, a thread checks the directory and keeps the pulse going, also
    /// through long work that takes no [step](Self::step).
    pub fn begin_work(self: &Arc<Self>) -> Working {
        let (end, ended) = crossbeam_channel::bounded::<()>(0);
        let tenure = Arc::clone(self);
        let thread = std::thread::Builder::new().spawn(move || {
            let mut last_beat = Instant::now();
            let mut cpu_then = process::cpu_time();
            while ended.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                tenure.exit_if_displaced();
                if last_beat.elapsed() < BEAT_INTERVAL {
                    continue;
                }
                let cpu_now = process::cpu_time();
                let has_worked = match (cpu_then, cpu_now) {
                    (Some(then), Some(now)) => now.saturating_sub(then) >= WORKING_CPU,
                    _ => true,
                };
                lock(&tenure.pulse).beat(has_worked);
                last_beat = Instant::now();
                cpu_then = cpu_now;
            }
        });
        Working(thread.ok().map(|thread| (end, thread)))
    }
}

#[must_use]
pub struct Working(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Working {
    fn drop(&mut self) {
        if let Some((end, thread)) = self.0.take() {
            drop(end);
            let _ = thread.join();
        }
    }
}
