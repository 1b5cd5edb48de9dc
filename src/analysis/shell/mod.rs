//! What a shell command does, told from its text: a [`Script`] of [`Step`]s, each with a
//! [`Purpose`] and a [`Safety`]. Every view that reads a command does so through here.

mod danger;
mod harmless;
mod invocation;
mod lex;
mod script;
mod step;
#[cfg(test)]
mod tests;
mod tools;

pub use self::danger::skips_verification;
pub use self::script::Script;
pub use self::step::{Safety, Step, Visibility};
pub use self::tools::{Check, Purpose};
