//! The settings, and where they and the data lie.

pub mod context;
mod locations;
pub mod settings;
