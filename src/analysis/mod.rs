//! Reading shell commands, errors and statements. Everything here is pure: no files, clocks or
//! storage.
//!
//! [`shell`] reads a command, [`errors`] its output, and [`run`] joins the two into a verdict.
//! [`proof`] compares two runs. [`statements`] reads what people and models say. All of them take
//! their words from [`lexicon`].

pub mod errors;
pub mod file_names;
pub mod lexicon;
pub mod proof;
pub mod run;
pub mod shell;
pub mod statements;
