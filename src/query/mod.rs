//! The views: how each is made from a session's items, and how it is asked.
//!
//! Making is per session and pure ([`materialize`]). Asking goes through a [`Memory`], and is
//! where sessions are combined. No answer may depend on how the index happens to be laid out.

mod items;
pub mod materialize;
mod memory;
pub mod quoted;
pub mod recall;
pub mod search;
mod sessions;
pub mod work;

pub use memory::Memory;
pub use sessions::{Filter, Listed};
