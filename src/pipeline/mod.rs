//! The indexer: it joins the stages, owns the writer lock, replays and forgets.
//!
//! Other processes reach it through [`client`]. Inside, the `Indexer` finds changed sources, a
//! `Pass` reads them, the `Writer` logs them, and `Folds` has a `Crew` turn events into documents.

mod active;
pub mod client;
mod control;
mod crew;
mod daemon;
mod fold;
mod folds;
mod forget;
mod health;
mod indexer;
mod lock;
mod orphans;
mod pass;
mod protocol;
mod request;
mod scrub;
pub mod state;
mod stream;
mod survey;
#[cfg(test)]
mod tests;
mod transfer;
mod verify;
mod writer;

pub use daemon::Lifetime;
pub use forget::covered;
pub use health::{AgentHealth, health};
pub use indexer::CaughtUp;
pub use request::Request;
pub use survey::{Survey, known_roots};
pub use transfer::Imported;
pub use verify::Verified;
