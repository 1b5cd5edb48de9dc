//! Putting what a view found into text for a model.

pub mod budget;
pub mod injection;
