//! Cursor's two databases: the editor's, which holds every chat, and one for each chat of the CLI.

pub mod cli;
pub mod editor;
