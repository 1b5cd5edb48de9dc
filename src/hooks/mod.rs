//! deja inside other programs: the Reasonix extension, the MCP server, other hosts' hooks, and
//! the installers that wire them up.
//!
//! The [`injector`] decides what a session is told at each `HookEvent`, whatever its host. The
//! [`reasonix`] extension and the one-shot [`command_hook`] only translate their hosts' messages,
//! and keep the deadlines. [`mcp`] answers what a model asks for itself. What was told is kept in
//! [`traces`].

pub mod command_hook;
pub mod exclusion;
mod injector;
pub mod install;
mod json;
pub mod mcp;
pub mod reasonix;
mod resident;
mod rpc;
mod traces;

pub use self::traces::{JournalEntry, Tally, injections, last_runs, tally};
