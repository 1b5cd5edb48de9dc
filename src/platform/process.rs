//! Settings of the process itself.
#![allow(
    unsafe_code,
    reason = "umask, timers and allocators have no safe wrapper in std"
)]

use std::io;
use std::time::Duration;

pub use super::detach::spawn_detached;

/// Makes every file that this process creates owner-only, sled's and tantivy's too, until dropped.
pub struct PrivateFiles {
    #[cfg(unix)]
    previous: libc::mode_t,
}

impl PrivateFiles {
    pub fn begin() -> Self {
        Self {
            // SAFETY: umask only swaps a number of the process.
            #[cfg(unix)]
            previous: unsafe { libc::umask(0o077) },
        }
    }
}

impl Drop for PrivateFiles {
    fn drop(&mut self) {
        // SAFETY: as in `begin`.
        #[cfg(unix)]
        unsafe {
            libc::umask(self.previous);
        }
    }
}

/// Runs `work` so that any thread it starts has lazy timers. sled's seven threads never end, and
/// each wakes once a second for nothing. `work` itself must not sleep.
pub fn with_lazy_timers<T>(work: impl FnOnce() -> T) -> T {
    const LAZY_SECONDS: u64 = 30;
    set_timer_slack(LAZY_SECONDS);
    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    set_timer_slack(0);
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Lets this thread's timers fire up to this much late. Zero brings back the usual.
#[cfg(target_os = "linux")]
fn set_timer_slack(seconds: u64) {
    let nanoseconds = libc::c_ulong::try_from(seconds * 1_000_000_000).unwrap_or(0);
    // SAFETY: it only sets a number of this thread.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, nanoseconds) };
}

#[cfg(not(target_os = "linux"))]
fn set_timer_slack(_seconds: u64) {}

/// Hands freed memory back to the system, which allocators otherwise keep.
pub fn release_memory() {
    mimalloc::collect(true);
    // zstd and SQLite use the C library's allocator.
    // SAFETY: it takes the allocator's own locks and touches no live allocation.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The processor time that all threads of this process have used, where the system tells.
#[cfg(unix)]
pub fn cpu_time() -> Option<Duration> {
    // SAFETY: `timespec` is plain numbers, for which zeroes are valid.
    let mut time: libc::timespec = unsafe { std::mem::zeroed() };
    // SAFETY: it only writes to `time`.
    if unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) } != 0 {
        return None;
    }
    Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(not(unix))]
pub fn cpu_time() -> Option<Duration> {
    None
}

/// Ready when the process is asked to end: by Ctrl-C, or by a service manager.
pub async fn termination() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            tokio::select! {
                _ = terminate.recv() => return,
                Ok(()) = tokio::signal::ctrl_c() => return,
            }
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

/// The path of this program. After an upgrade in place it is the new binary's.
pub fn own_path() -> io::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    match path.to_str().and_then(|it| it.strip_suffix(" (deleted)")) {
        Some(replaced) => Ok(replaced.into()),
        None => Ok(path),
    }
}
