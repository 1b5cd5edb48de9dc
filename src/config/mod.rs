//! The settings, and where they and the data lie.

pub mod context;
pub mod settings;
