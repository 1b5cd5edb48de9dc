//! Indexing, keeping and forgetting, through the binary.

mod archives;
mod debugging;
mod forgetting;
mod indexing;
mod live;
mod model;
mod stuck;
mod transfer;
