//! Commands that the person runs from the prompt (`!make`). Hosts tell the model of them in a user
//! message, which is no turn.

use super::{Transcript, markup, shapes};
use crate::model::Outcome;

const GEMINI_OPENING: &str = "I ran the following shell command:\n```sh\n";
const GEMINI_RESULT: &str = "\n```\n\nThis produced the following result:\n";
const GEMINI_NO_OUTPUT: &str = "(Command produced no output)";
const VIBE_OPENING: &str = "Manual `!` command result from the user.";
const TAGS: &[&str] = &["<bash-input>", "<bash-stdout>", "<bash-stderr>"];

pub fn is_report(message: &str) -> bool {
    markup::starts_with_any(message, TAGS)
        || markup::starts_with_any(message, &[GEMINI_OPENING, VIBE_OPENING])
}

/// Writes the command or output that `message` tells of. False if it is any other message.
pub fn read(message: &str, out: &mut Transcript) -> bool {
    let message = message.trim_start();
    if markup::starts_with_any(message, TAGS) {
        in_tags(message, out);
    } else if let Some(report) = message.strip_prefix(GEMINI_OPENING) {
        in_fences(report, out);
    } else if let Some(report) = message.strip_prefix(VIBE_OPENING) {
        in_fields(report, out);
    } else {
        return false;
    }
    true
}

/// Claude Code and its relatives write the command and its output as two messages, or as one.
pub fn in_tags(message: &str, out: &mut Transcript) {
    let output = markup::after_leading(message, &["bash-input"]);
    if output.len() < message.trim_start().len() {
        out.command("", markup::inside(message, "bash-input").unwrap_or(""));
    }
    if !output.is_empty() {
        let streams =
            ["bash-stdout", "bash-stderr"].map(|tag| markup::inside(output, tag).unwrap_or(""));
        out.result("", Outcome::Unknown, &streams.join("\n"));
    }
}

/// Gemini CLI and Qwen Code state an exit code only if it is not 0.
fn in_fences(report: &str, out: &mut Transcript) {
    let (command, result) = report.split_once(GEMINI_RESULT).unwrap_or((report, ""));
    let output = shapes::fenced(result);
    let exit = output
        .strip_prefix(shapes::EXIT_LINE)
        .and_then(markup::exit_code);
    let output = if exit.is_some() {
        shapes::after_first_line(output)
    } else {
        output
    };
    let output = output.strip_prefix(GEMINI_NO_OUTPUT).unwrap_or(output);
    out.ran(command, exit.unwrap_or(Outcome::Unknown), output);
}

/// Vibe writes `Command:`, `Exit code:`, and each stream in a fence.
fn in_fields(report: &str, out: &mut Transcript) {
    let Some((_, rest)) = report.split_once("Command: `") else {
        return;
    };
    let (command, rest) = rest.split_once("`\n\n").unwrap_or((rest, ""));
    let fields = markup::before_any(rest, &["```"]);
    let exit = markup::last_exit_code(fields, "Exit code:");
    let streams = rest[fields.len()..].split("```text\n").skip(1);
    let streams =
        streams.map(|stream| stream.rsplit_once("\n```").map_or(stream, |(text, _)| text));
    out.ran(
        command,
        exit.unwrap_or(Outcome::Unknown),
        &streams.collect::<Vec<_>>().join("\n"),
    );
}
