//! Reading errors out of a command's output, whatever its exit code.
//!
//! [`Findings`] holds each [`Symptom`] with a signature that survives other paths, line numbers
//! and timings, and notes the lines in which a tool sums up how it went.

mod clip;
mod empty_run;
mod family;
mod findings;
mod lines;
mod phrases;
mod reader;
mod shapes;
mod signature;
mod symptom;
mod test_reports;
#[cfg(test)]
mod tests;

pub use self::clip::clip_output;
pub use self::findings::Findings;
pub use self::lines::{is_error_line, is_report};
pub use self::signature::{is_telling, words};
pub use self::symptom::{Class, Symptom};

/// An error's line without the place that it starts with.
pub fn gist(line: &str) -> &str {
    shapes::located(line)
        .map(|place| place.message)
        .filter(|message| !message.is_empty())
        .unwrap_or(line)
}
