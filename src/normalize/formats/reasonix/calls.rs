//! Reasonix's tool calls and how they went.

use serde_json::Value;

use crate::model::{Body, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Transcript, markup, shapes};

const PROXY: &str = "use_capability";

/// The tool and arguments behind a `use_capability` call; any other call as it is. `arguments` may
/// be JSON in a string. An MCP tool keeps its whole id, such as `mcp-tool:deja/search`.
pub fn unwrap_capability(name: &str, arguments: &Value) -> (String, Value) {
    let arguments = arguments.decoded();
    let is_proxied = name == PROXY && arguments["action"] == "call";
    match arguments["capability_id"].some() {
        Some(id) if is_proxied => (
            id.strip_prefix("tool:").unwrap_or(id).to_owned(),
            arguments["arguments"].decoded().into_owned(),
        ),
        _ => (name.to_owned(), arguments.into_owned()),
    }
}

pub fn call(call: &Value, out: &mut Transcript) {
    let function = call.get("function").unwrap_or(call);
    match unwrap_capability(function["name"].text(), &function["arguments"]) {
        (name, _) if name == PROXY => out.work(call["id"].text(), Vec::new()),
        (name, arguments) => out.call(call["id"].text(), &name, &arguments),
    }
}

/// Gives an earlier call new arguments, and keeps its result.
pub fn reword(revised: &Value, out: &mut Transcript) {
    let id = revised["id"].text();
    let (outcome, output) = match out.called(id) {
        Some(Body::Command(command)) => (command.outcome, command.output.clone()),
        Some(Body::Tool(tool)) => (tool.outcome, tool.output.clone()),
        Some(Body::Edit(edit)) => (edit.outcome, String::new()),
        _ => return,
    };
    // Only a call without a result can be revised.
    out.result(id, Outcome::Pending, "");
    call(revised, out);
    out.result(id, outcome, &output);
}

pub fn result(message: &Value, out: &mut Transcript) {
    let id = message["tool_call_id"].text();
    let text = message["content"].text();
    let outcome = match message["tool_run_state"].text() {
        "not_started" => Outcome::Refused,
        _ if out.is_command(id) => exit(
            text,
            &message["tool_execution"],
            message["tool_run_state"].text(),
        ),
        _ if out.asks_after_job(id) => message["tool_execution"]["exitCode"]
            .exit()
            .unwrap_or(Outcome::Ran),
        "unknown" => Outcome::Unknown,
        "completed" => Outcome::Passed,
        state => Outcome::from_ok(state != "failed" && !is_error(text)),
    };
    out.result(
        id,
        outcome,
        output(message["raw_content"].some().unwrap_or(text)),
    );
}

/// A `!command` leaves only a `tool/call` and a `tool/result` event.
pub fn by_the_person(event: &Value, is_result: bool, out: &mut Transcript) {
    let id = event["id"].text();
    if !id.starts_with("shell-") || event["parentId"].some().is_some() {
        return;
    }
    if !is_result || !out.answered(id) {
        out.call(id, "bash", &event["args"]);
    }
    if is_result {
        let error = event["error"]
            .some()
            .map(|error| format!("error: {error}"))
            .unwrap_or_default();
        out.result(
            id,
            exit(&error, &event["execution"], event["runState"].text()),
            output(event["output"].text()),
        );
    }
}

fn is_error(text: &str) -> bool {
    markup::starts_with_any(text, &["error: ", "blocked: ", "{\"error\":\""])
}

fn exit(text: &str, execution: &Value, state: &str) -> Outcome {
    let stated = execution["exitCode"]
        .exit()
        .or_else(|| Some(status_line(text)?.0));
    match (stated, execution["state"].text()) {
        (_, "cancelled") => Outcome::Unknown,
        (Some(exit), _) => exit,
        // Without a code, "failed" says nothing: `exit 0` ends the persistent shell and gets it too.
        (None, "timed_out") => Outcome::Failed,
        // Copies and older stores have only the text to go by.
        (None, "") if state.is_empty() && is_error(text) && !is_cut_short(text) => Outcome::Failed,
        (None, "")
            if matches!(state, "" | "completed") && !is_error(text) && !is_unsettled(text) =>
        {
            Outcome::Passed
        }
        _ => Outcome::Unknown,
    }
}

/// Cancelled, or it ended the persistent shell.
fn is_cut_short(error: &str) -> bool {
    let first = error.lines().next().unwrap_or("");
    first.ends_with(": EOF")
        || ["context canceled", "/dev/ptmx"]
            .iter()
            .any(|sign| first.contains(sign))
}

/// Sent to the background, or killed by 0.x.
fn is_unsettled(text: &str) -> bool {
    text.starts_with("Started background") || text.starts_with("$ ") && text.contains("\n[killed")
}

/// The exit code that a result opens with, and what follows it.
fn status_line(text: &str) -> Option<(Outcome, &str)> {
    let status = match text.strip_prefix("$ ") {
        Some(early) => early.split_once("\n[exit ")?.1,
        None => {
            let error = text.strip_prefix("error: ")?;
            &error[error.lines().next()?.find("exit status ")? + "exit status ".len()..]
        }
    };
    Some((markup::exit_code(status)?, shapes::after_first_line(status)))
}

fn output(text: &str) -> &str {
    status_line(text).map_or(text, |(_, output)| output)
}
