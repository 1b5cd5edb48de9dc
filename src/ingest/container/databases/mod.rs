//! SQLite databases, read in process and read-only.
