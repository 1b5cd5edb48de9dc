//! What became of a call, from the text of its result or of a later notification.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::Outcome;
use crate::normalize::json::Json;
use crate::normalize::{Transcript, background, markup, shapes};

/// It goes on in the background.
const OUTLASTED: &str = "Command did not complete within its ";
const CUT_SHORT: &[&str] = &[
    "[Request interrupted",
    "Command timed out",
    "Command was aborted",
];
/// The host's words at the end of an output.
const NOTICES: &[&str] = &["(Bash completed with no output)", "Shell cwd was reset to "];

fn line_starting(text: &str, start: &str) -> Option<usize> {
    memchr::memmem::find_iter(text.as_bytes(), start)
        .find(|at| *at == 0 || text[..*at].ends_with('\n'))
}

/// The host's reminders start a line. One within a line is part of what the tool printed.
pub fn without_reminders(output: &str) -> Cow<'_, str> {
    let Some(start) = line_starting(output, "<system-reminder>") else {
        return output.into();
    };
    let rest = markup::without(&output[start..], &["system-reminder"]);
    [&output[..start], rest.trim_start_matches('\n')]
        .concat()
        .trim_end()
        .to_owned()
        .into()
}

/// Of an output that went to a file, the start that the transcript keeps.
pub fn preview(output: &str) -> &str {
    let notice = output
        .strip_prefix("<persisted-output>")
        .and_then(|rest| rest.split_once("\nPreview ("));
    notice.map_or(output, |(_, rest)| {
        shapes::after_first_line(rest)
            .trim_end()
            .trim_end_matches("</persisted-output>")
    })
}

pub fn judge<'a>(result: &Value, text: &'a str) -> (Outcome, &'a str) {
    if result["is_error"].is_true() {
        return judge_error(text);
    }
    if let Some(at) = line_starting(text, OUTLASTED) {
        return (Outcome::Unknown, &text[..at]);
    }
    if text.starts_with("Command running in background") {
        return (Outcome::Unknown, text);
    }
    match shapes::last_line(text) {
        (before, last) if markup::starts_with_any(last, NOTICES) => (Outcome::Passed, before),
        _ => (Outcome::Passed, text),
    }
}

fn judge_error(text: &str) -> (Outcome, &str) {
    if let Some(exit) = text.strip_prefix("Exit code ").and_then(markup::exit_code) {
        (exit, shapes::after_first_line(text))
    } else if CUT_SHORT.iter().any(|sign| text.contains(sign)) {
        (Outcome::Unknown, text)
    } else {
        (Outcome::Refused, text)
    }
}

/// The job that a command became when it outlasted its time.
pub fn outlasting_job(result: &str) -> Option<&str> {
    let notice = &result[line_starting(result, OUTLASTED)?..];
    background::job_id(notice.split_once("ID: ")?.1)
}

/// Takes the exit code of a command in the background, if `text` tells that one ended.
pub fn notification(text: &str, out: &mut Transcript) {
    if !markup::starts_with_any(text, &["<task-notification>", "<bash-notification>"]) {
        return;
    }
    let field = |name| markup::inside(text, name);
    let summary = field("summary").unwrap_or("");
    let Some(exit) = markup::last_exit_code(summary, "exit code") else {
        return;
    };
    let job = field("task-id").or_else(|| field("shell-id"));
    if !out.job_ended(job.unwrap_or(""), exit) {
        out.command_went_on(field("tool-use-id").unwrap_or(""), Some(exit), "");
    }
}
