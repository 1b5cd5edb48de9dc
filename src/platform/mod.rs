//! Everything that differs between Linux, macOS and Windows.

pub mod channel;
mod detach;
mod environment;
pub mod files;
pub mod git;
pub mod json_file;
pub mod launch;
pub mod owner;
pub mod process;
pub mod sharing;
pub mod whole_file;
pub mod zone;

pub use self::environment::Environment;
