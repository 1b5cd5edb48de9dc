//! Work on text that several stages share.

mod clip;
mod finder;
pub mod frame;
mod output;
mod surrogates;
mod terminal;
pub mod tokens;

pub use clip::{head, line, middle_out, tail};
pub use finder::finder;
pub use output::{clip_edit, clip_output};
pub use surrogates::without_half_pairs;
pub use terminal::printable;
