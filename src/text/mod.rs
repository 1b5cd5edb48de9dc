//! Work on text that several stages share.

mod clip;
mod finder;
pub mod frame;
mod output;
mod surrogates;
mod terminal;
pub mod tokens;

pub use self::clip::{head, line, middle_out, tail};
pub use self::finder::finder;
pub use self::output::{clip_edit, clip_output};
pub use self::surrogates::without_half_pairs;
pub use self::terminal::printable;
