//! Everything that differs between Linux, macOS and Windows.

pub mod channel;
pub mod cores;
mod environment;
pub mod files;
pub mod git;
pub mod json_file;
pub mod launch;
pub mod process;
pub mod zone;

pub use self::environment::Environment;
