//! deja inside real agents, judged by what their model receives. `scripts/test-real` runs these.

mod across;
mod agents;
mod further;
mod model;
mod put_back;
mod reasonix;
mod sdk;
mod sessions;
// Public, since these tests use only a part of it.
#[doc(hidden)]
#[allow(clippy::new_without_default)]
#[path = "../it/support/mod.rs"]
pub mod support;
mod world;
