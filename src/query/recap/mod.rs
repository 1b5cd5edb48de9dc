//! Recent work by branch.
