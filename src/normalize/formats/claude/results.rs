//! What became of a call, from the text of its result or of a later notification.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::{Body, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Transcript, markup, shapes};

/// It goes on in the background.
const OUTLASTED: &str = "Command did not complete within its ";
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
    if !result["is_error"].is_true() {
        let (before, last) = shapes::last_line(text);
        return match line_starting(text, OUTLASTED) {
            Some(at) => (Outcome::Unknown, &text[..at]),
            None if text.starts_with("Command running in background") => (Outcome::Unknown, text),
            None => (
                Outcome::Passed,
                if markup::starts_with_any(last, NOTICES) {
                    before
                } else {
                    text
                },
            ),
        };
    }
    match text.strip_prefix("Exit code ").and_then(markup::exit_code) {
        Some(exit) => (exit, text.split_once('\n').map_or("", |(_, output)| output)),
        None if [
            "[Request interrupted",
            "Command timed out",
            "Command was aborted",
        ]
        .iter()
        .any(|mark| text.contains(mark)) =>
        {
            (Outcome::Unknown, text)
        }
        None => (Outcome::Refused, text),
    }
}

/// Takes the exit code of a command in the background, if `text` tells that one ended.
pub fn notification(text: &str, out: &mut Transcript) {
    let field = |name| markup::inside(text.strip_prefix("<task-notification>")?, name);
    let exit = field("summary").and_then(|summary| markup::last_exit_code(summary, "exit code"));
    if let (Some(exit), Some(id)) = (exit, field("tool-use-id"))
        && let Some(Body::Command(command)) = out.called(id)
    {
        let output = command.output.clone();
        out.result(id, exit, &output);
    }
}
