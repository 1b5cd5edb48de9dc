//! Tool calls and their results, including those that run inside a cell of code.

use serde_json::Value;

use super::edits;
use crate::model::{Edit, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Transcript, markup, shapes};
use crate::text::frame;

pub fn call(call: &Value, out: &mut Transcript) {
    start(
        call["id"].text(),
        call["name"].text(),
        &call["arguments"],
        out,
    );
}

fn start(id: &str, name: &str, arguments: &Value, out: &mut Transcript) {
    if name == "ipython"
        && let Some(script) = shell_cell(arguments["code"].text())
    {
        return out.command(id, script);
    }
    if name == "edit" && edits::by_anchors(id, arguments["input"].text(), out) {
        return;
    }
    out.call(id, name, arguments);
}

/// The script of a cell that opens with `%%bash`.
fn shell_cell(code: &str) -> Option<&str> {
    let (magic, script) = code.trim_start().split_once('\n')?;
    (magic.split_whitespace().next() == Some("%%bash")).then_some(script)
}

pub fn result(message: &Value, out: &mut Transcript) {
    let id = message["toolCallId"].text();
    let details = &message["details"];
    let content = message["content"].prose();
    // deja's line would stand after the one with the exit code.
    let text = frame::strip(&content);
    let ok = !message["isError"].is_true();
    match message["toolName"].text() {
        "ipython" => python_cell(id, ok, &text, details, out),
        "eval" => eval_cell(id, ok, &text, details["toolCalls"].list(), out),
        "edit" if ok => edits::finish(id, details, out),
        _ if out.is_command(id) => {
            let (outcome, output) = shell(ok, &text).unwrap_or((Outcome::Unknown, &text));
            let outcome = if details["async"].is_object() {
                Outcome::Unknown
            } else {
                outcome
            };
            out.result(id, details["exitCode"].exit().unwrap_or(outcome), output);
        }
        _ => out.result(id, Outcome::from_ok(ok), &text),
    }
}

/// None for a command that was aborted or never ran.
fn shell(ok: bool, text: &str) -> Option<(Outcome, &str)> {
    let (before, last) = shapes::last_line(text);
    let (outcome, output) = match last.strip_prefix(shapes::EXIT_LINE) {
        _ if ok => (Outcome::Exit(0), text),
        Some(code) => (markup::exit_code(code)?, before),
        None => (Outcome::Failed, until_timeout(text)?),
    };
    match shapes::last_line(output) {
        (before, last) if last.starts_with("Wall time: ") => Some((outcome, before)),
        _ => Some((outcome, output)),
    }
}

/// The output up to the line that says it timed out. OpenClaw's advice follows that.
fn until_timeout(text: &str) -> Option<&str> {
    let at = text
        .rfind("Command timed out")
        .filter(|at| *at == 0 || text[..*at].ends_with('\n'))?;
    let line = text[at..].lines().next()?;
    Some(&text[..at + line.len()])
}

fn python_cell(id: &str, ok: bool, text: &str, details: &Value, out: &mut Transcript) {
    let streams = shapes::lines_of([&details["stdout"], &details["stderr"]]);
    let output = if streams.is_empty() || !out.is_command(id) {
        text
    } else {
        &streams
    };
    let exit = markup::last_exit_code(details["error"]["evalue"].text(), "non-zero exit status");
    let outcome = if details["status"] == "aborted" {
        Outcome::Unknown
    } else {
        exit.unwrap_or(Outcome::from_ok(ok))
    };
    out.result(id, outcome, output);
    let edit = |diff: &Value| {
        let new = diff["newStr"].as_str().map(str::to_owned);
        Edit::new(diff["path"].text(), diff["oldStr"].owned(), new)
    };
    let edits = details["diffs"].list().iter().map(edit).collect();
    out.edited(edits, Outcome::Passed);
}

fn eval_cell(id: &str, ok: bool, text: &str, inner: &[Value], out: &mut Transcript) {
    let wrapper: Value = serde_json::from_str(text).unwrap_or_default();
    let text = wrapper["text"].as_str().unwrap_or(text);
    // What the inner calls printed is theirs, and may be a file or deja's own answer.
    out.result(
        id,
        Outcome::from_ok(ok),
        if inner.is_empty() { text } else { "" },
    );
    for call in inner {
        let ok = call["ok"].is_true();
        let cut = call["error"].some().unwrap_or(call["resultPreview"].text());
        let is_printed = inner.len() == 1 && text.starts_with(cut.trim_end_matches('…'));
        let text = if is_printed { text } else { cut };
        start("", call["name"].text(), &call["args"], out);
        let exit = if out.is_command("") {
            shell(ok, text)
        } else {
            None
        };
        let (outcome, output) = exit.unwrap_or((Outcome::from_ok(ok), text));
        out.result("", outcome, output);
    }
}
