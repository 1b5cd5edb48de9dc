//! Error→fix: what was done between an error and the check that then ran clean.
//!
//! When a command passes, [`solve`] looks back for the errors that it shows to be gone, and
//! [`remedy`] picks what cured each by the error's [`clues`], or [`unedited`] finds that no file
//! had to change. The result is stored as an [`episode`], with the [`cause`] that the model gave.
//! [`lookup`] finds episodes for someone who asks, [`offer`] for a hook, and [`fix`] puts one into
//! words.

mod cause;
mod clues;
mod episode;
mod fix;
mod lookup;
mod offer;
mod remedy;
mod skip;
mod solve;
#[cfg(test)]
mod tests;
mod tree;
mod unedited;
mod view;

pub use self::fix::Fix;
pub use self::lookup::fixes;
pub use self::offer::fix_line;
pub(super) use self::offer::{harmless_fix, sessions_excepting};
pub(super) use self::tree::read_small_file;
pub(super) use self::view::ErrorFixes;
