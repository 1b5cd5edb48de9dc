//! Finding the process that owns a file, and ending it.
//!
//! The owner holds a POSIX lock on the file, and the kernel names the holder. A number written in
//! a file would not do: it may be stale, or mean another process outside the owner's sandbox.
//! Windows has no such lock, so there an owner is never known.
#![allow(unsafe_code, reason = "fcntl and kill have no safe wrapper in std")]

use std::fmt;
use std::fs::File;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(i32);

/// Makes this process the owner of `file`, until it closes any handle of that file.
pub fn claim(file: &File) {
    if imp::claim(file).is_none() {
        tracing::debug!("other processes will not be able to name this one");
    }
}

impl Process {
    pub fn owning(path: &Path) -> Option<Self> {
        // A process that cannot be seen from here has 0 or less, which `kill` would take for a group.
        imp::owner(path).filter(|id| *id > 0).map(Self)
    }

    /// Whether it was stopped by Ctrl-Z or a signal. Only Linux tells.
    pub fn is_suspended(self) -> bool {
        let Ok(stat) = std::fs::read_to_string(format!("/proc/{}/stat", self.0)) else {
            return false;
        };
        // The state follows the program's name, which may itself hold a bracket.
        stat.rsplit_once(") ")
            .is_some_and(|(_, state)| state.starts_with('T'))
    }

    /// Asks it to end, and wakes it if it is suspended.
    pub fn terminate(self) {
        #[cfg(unix)]
        for signal in [libc::SIGTERM, libc::SIGCONT] {
            imp::send(self.0, signal);
        }
    }

    pub fn kill(self) {
        #[cfg(unix)]
        imp::send(self.0, libc::SIGKILL);
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {}", self.0)
    }
}

#[cfg(unix)]
mod imp {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    /// Runs `command` with a write lock on the whole file, and gives the lock as the kernel left it.
    fn lock(file: &File, command: libc::c_int) -> Option<libc::flock> {
        // SAFETY: `flock` is plain numbers, for which zeroes are valid.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = libc::F_WRLCK as _;
        // SAFETY: the descriptor is open, and `lock` outlives the call.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) };
        (status == 0).then_some(lock)
    }

    pub fn claim(file: &File) -> Option<libc::flock> {
        lock(file, libc::F_SETLK)
    }

    /// 0 if there is none.
    pub fn owner(path: &Path) -> Option<i32> {
        Some(lock(&File::open(path).ok()?, libc::F_GETLK)?.l_pid)
    }

    pub fn send(process: i32, signal: libc::c_int) {
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(process, signal) };
    }
}

#[cfg(not(unix))]
mod imp {
    pub fn claim(_: &std::fs::File) -> Option<()> {
        None
    }

    pub fn owner(_: &std::path::Path) -> Option<i32> {
        None
    }
}
