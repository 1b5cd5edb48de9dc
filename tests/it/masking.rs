//! Credentials never reach the log, and ordinary code stays as it was.
