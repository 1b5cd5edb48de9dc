//! The indexer: it joins the stages, owns the writer lock, replays and forgets.
//!
//! Other processes reach it through a [`Client`]. Inside, the `Indexer` finds changed sources, a
//! `Pass` reads them, the `Writer` logs them, and the `FoldCache` has its `FoldWorkers` turn events
//! into documents.

pub mod client;
mod daemon;
pub mod enclosure;
mod fold;
mod health;
mod indexer;
mod instruction;
mod lock;
mod logged;
mod maintenance;
mod pass;
mod pulse;
mod request;
pub mod secrets;
pub mod state;
mod survey;
pub mod sync;
#[cfg(test)]
mod tests;
pub mod unseen;
mod writer;

pub use self::client::Client;
pub use self::daemon::Lifetime;
pub use self::health::{AgentHealth, health};
pub use self::indexer::CaughtUp;
pub use self::maintenance::forget::covered;
pub use self::maintenance::selection;
pub use self::maintenance::transfer::{Exported, Imported, coverage};
pub use self::maintenance::verify::Verified;
pub use self::survey::{Survey, known_roots};
