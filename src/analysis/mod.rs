//! Reading shell commands, errors and statements. Everything here is pure: no files, clocks or
//! storage.
//!
//! [`run`] joins a command and its output into a verdict.

pub mod errors;
pub mod run;
pub mod shell;
pub mod statements;
