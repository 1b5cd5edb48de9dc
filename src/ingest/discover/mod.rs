//! Finding the agents' transcripts, and noticing when they change.

pub mod pattern;
pub mod projects;
mod recent;
pub mod roots;
pub mod source;
pub mod template;
pub mod walk;
pub mod watch;
