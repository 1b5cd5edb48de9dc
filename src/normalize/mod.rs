//! Raw records to canonical items. Everything here is pure: no files, clocks or storage.
//!
//! Each of the [`formats`] has a [`Normalizer`], which reads its schema and writes into a
//! [`Transcript`]. What agents have in common is read once, behind the transcript: the names of
//! [`tools`], what is not the person's in a [`prompt`], dialogs, and commands in the background.

mod background;
pub mod blocks;
mod clean;
mod dialog;
mod echo;
mod format;
pub mod formats;
pub mod json;
pub mod markup;
pub mod patch;
pub mod prompt;
mod rewrite;
mod salvage;
pub mod shapes;
mod shell_escape;
mod summary;
pub mod tools;
mod transcript;

pub use self::clean::Detail;
pub use self::format::{Format, Normalizer, Reader, Reading};
pub use self::salvage::glued_record;
pub use self::summary::Stay;
pub use self::transcript::{Setting, Transcript};
