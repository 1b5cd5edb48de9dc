//! One local memory for every coding agent on a machine.
//!
//! The product is the `deja` command, and [`run`] is all of it. `docs/architecture.md` is the map
//! of the code.

mod agents;
mod analysis;
mod cli;
mod config;
mod error;
mod hooks;
mod ingest;
mod logging;
mod model;
mod normalize;
#[cfg(test)]
mod pages;
mod panics;
mod pipeline;
mod platform;
mod query;
mod redact;
mod store;
mod text;

pub use cli::run;
