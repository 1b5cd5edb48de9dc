//! Work on text that several stages share. All of it takes time in proportion to its input.

mod clip;
mod edits;
mod finder;
pub mod fingerprint;
pub mod frame;
mod invisible;
mod repair;
mod terminal;
pub mod tokens;

pub use self::clip::{head, line, middle_out, tail};
pub use self::edits::clip_edit;
pub use self::finder::phrase_finder;
pub use self::repair::{repair_json, without_half_pairs};
pub use self::terminal::printable;
