//! Containing panics. sled and tantivy panic on damaged files, and one record must not end a run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// None if `work` panicked. The caller says so in its own words, and does not reuse what `work` was changing.
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_CONTAINED.replace(true);
    let done = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(outer);
    done.ok()
}

/// Takes a lock, also one that a thread held when it panicked.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps contained panics off stderr, unless a backtrace was asked for.
pub fn silence_contained() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CONTAINED.get() || std::env::var_os("RUST_BACKTRACE").is_some() {
            report(panic);
        }
    }));
}
