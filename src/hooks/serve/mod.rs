//! Answering running agents.
//!
//! An `Adviser` decides what a session is told at each `Moment`, whatever its host. The
//! [`reasonix`] extension and the one-shot [`hook`] only translate their hosts' messages, and keep
//! the deadlines. [`mcp`] answers what a model asks for itself. What was told is kept in [`traces`].

mod adviser;
pub mod hook;
pub mod mcp;
mod payload;
pub mod reasonix;
mod resident;
mod rpc;
mod traces;

pub use adviser::is_excluded;
pub use traces::{Injection, Tally, injections, last_runs, tally};
