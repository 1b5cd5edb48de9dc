//! Coming back to work.
