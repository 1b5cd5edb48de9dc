//! Starting a short-lived thread on a core of its own.
#![allow(unsafe_code, reason = "a thread's core has no safe wrapper in std")]

use std::io;
use std::thread::{self, Scope, ScopedJoinHandle};

/// Starts `work` beside this thread. In a virtual machine Linux often queues a new thread behind its parent
/// while another core sleeps, for a good part of the time that a query takes.
pub fn spawn_beside<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    #[cfg(target_os = "linux")]
    let work = {
        let parents = linux::current_core();
        move || {
            linux::leave(parents);
            work()
        }
    };
    let spawned = thread::Builder::new().spawn_scoped(scope, work)?;
    // It can only move once it runs.
    thread::yield_now();
    Ok(spawned)
}

#[cfg(target_os = "linux")]
mod linux {
    use libc::cpu_set_t;

    pub fn current_core() -> Option<usize> {
        // SAFETY: it takes nothing and only reads.
        usize::try_from(unsafe { libc::sched_getcpu() }).ok()
    }

    /// Moves this thread off `core`, if it is there and may go elsewhere. It is then as free as before.
    pub fn leave(core: Option<usize>) {
        let is_here =
            |core: &usize| current_core() == Some(*core) && *core < libc::CPU_SETSIZE as usize;
        let Some(core) = core.filter(is_here) else {
            return;
        };
        // SAFETY: the sets are plain bits, passed with their size, and `core` is within them.
        unsafe {
            let mut allowed: cpu_set_t = std::mem::zeroed();
            if libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut allowed) == 0 {
                let mut others = allowed;
                libc::CPU_CLR(core, &mut others);
                libc::sched_setaffinity(0, size_of::<cpu_set_t>(), &others);
                libc::sched_setaffinity(0, size_of::<cpu_set_t>(), &allowed);
            }
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_thread_that_left_a_core_may_use_all_that_it_could() {
            let allowed = || {
                let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
                status
                    .lines()
                    .find(|line| line.starts_with("Cpus_allowed:"))
                    .unwrap()
                    .to_owned()
            };
            let before = allowed();
            leave(current_core());
            assert_eq!(allowed(), before);
        }
    }
}
