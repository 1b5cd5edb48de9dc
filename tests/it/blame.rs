//! From a line or a commit to its session.
