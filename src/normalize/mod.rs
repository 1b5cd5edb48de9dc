//! Raw records to canonical items. Everything here is pure: no files, clocks or storage.
//!
//! Each [`family`] of formats is a [`Normalizer`] that writes into a [`Transcript`].

pub mod blocks;
mod clean;
pub mod family;
mod format;
pub mod json;
pub mod markup;
pub mod patch;
mod rewrite;
mod salvage;
pub mod shapes;
mod summary;
pub mod tools;
mod transcript;

pub use clean::Detail;
pub use format::{Format, Normalizer, Reader, Reading};
pub use salvage::glued_record;
pub use transcript::{Setting, Transcript};
