//! Indexing, keeping and forgetting, through the binary.

mod forgetting;
mod indexing;
mod live;
mod model;
mod transfer;
