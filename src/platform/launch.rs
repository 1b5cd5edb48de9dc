//! Finding and starting other programs.
