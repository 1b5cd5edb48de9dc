//! Containing panics. sled and tantivy panic on damaged files, and one record must not end a run.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};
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

/// Logs every panic as a warning, and keeps contained ones off stderr unless a backtrace was asked for.
pub fn log_all() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        tracing::warn!("{}", describe(panic.location(), panic.payload()));
        if let Some(formatted) = panic.payload().downcast_ref::<String>() {
            tracing::debug!("the panic said: {formatted}");
        }
        if !IS_CONTAINED.get() || std::env::var_os("RUST_BACKTRACE").is_some() {
            print(panic);
        }
    }));
}

/// A message that was formatted can quote a transcript, as that of a slice out of bounds does. So
/// only one that is a literal in the code is kept.
fn describe(place: Option<&Location<'_>>, message: &dyn Any) -> String {
    let place = place.map_or("an unknown place".to_owned(), Location::to_string);
    match message.downcast_ref::<&'static str>() {
        Some(literal) => format!("panic at {place}: {literal}"),
        None => format!("panic at {place}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_literal_message_is_described() {
        let described = |work: fn()| {
            let message = panic::catch_unwind(work).unwrap_err();
            describe(Some(Location::caller()), &*message)
        };
        assert!(described(|| panic!("no key")).ends_with(": no key"));
        let quoting = described(|| _ = std::hint::black_box("é private")[1..].len());
        assert!(quoting.contains("panics.rs") && !quoting.contains("private"));
    }
}
