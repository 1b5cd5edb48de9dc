//! Codex's commands and patches. One may be written as a call and its output, as a finished item, or as both.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Edit, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::{Transcript, markup, patch, shapes, tools};

/// Codex keeps no more processes than this.
const MAX_RUNNING: usize = 64;
const PATCH_OPENING: &str = "*** Begin Patch";

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    /// Counts the files that the session has had, each of which tells its calls anew.
    file: u32,
    running: Vec<Running>,
    /// The latest finished item's command, which a message may repeat.
    latest: String,
}

/// A command that outlived its call, and whose output comes through `write_stdin`.
#[derive(Serialize, Deserialize)]
struct Running {
    process: String,
    call: String,
    poll: Option<String>,
}

impl Calls {
    pub fn start_file(&mut self) {
        *self = Self {
            file: self.file + 1,
            ..Self::default()
        };
    }

    fn is_new(&self, id: &str, out: &mut Transcript) -> bool {
        id.is_empty() || out.first_time(&format!("call {} {id}", self.file))
    }

    pub fn call(&mut self, item: &Value, out: &mut Transcript) {
        let (id, name) = (
            item["call_id"].text(),
            item["name"].some().unwrap_or("shell"),
        );
        if !self.is_new(id, out) {
            return;
        }
        let arguments = ["arguments", "input", "action"]
            .iter()
            .find_map(|field| item.get(field))
            .unwrap_or(item)
            .decoded();
        if let Some(server) = item["namespace"]
            .some()
            .filter(|namespace| namespace.starts_with("mcp"))
        {
            return out.call(id, &format!("{server}__{name}"), &arguments);
        }
        match name {
            // A script, whose commands and patches each get an item.
            "exec" if item["type"] == "custom_tool_call" => {}
            "wait" | "wait_agent" => {}
            "write_stdin" => {
                let process = arguments["session_id"].to_string();
                if let Some(running) = self
                    .running
                    .iter_mut()
                    .rfind(|running| running.process == process.trim_matches('"'))
                {
                    running.poll = Some(id.to_owned());
                }
            }
            _ => match patch_in_command(&arguments) {
                Some(edits) => out.edits(id, edits),
                None => out.call(id, name, &arguments),
            },
        }
    }

    pub fn output(&mut self, item: &Value, out: &mut Transcript) {
        let (id, text) = (item["call_id"].text(), item["output"].prose());
        let wrapped = shapes::leading_json(&text).unwrap_or_default();
        let report = match wrapped["metadata"]["exit_code"].exit() {
            Some(exit) => Report {
                exit: Some(exit),
                process: None,
                output: wrapped["output"].text(),
            },
            None => Report::of(&text),
        };
        if let Some(at) = self
            .running
            .iter()
            .position(|running| running.poll.as_deref() == Some(id))
        {
            let running = self.running.remove(at);
            let Some(Body::Command(so_far)) = out.called(&running.call) else {
                return;
            };
            let output = format!("{}\n{}", so_far.output, report.output);
            out.result(
                &running.call,
                report.exit.unwrap_or(Outcome::Unknown),
                &output,
            );
            return self.running.extend(report.process.map(|_| Running {
                poll: None,
                ..running
            }));
        }
        if out.answered(id) {
            return;
        }
        let outcome = match out.called(id) {
            Some(Body::Command(_)) => Outcome::Unknown,
            Some(Body::Edit(_)) if is_refusal(report.output) => Outcome::Failed,
            Some(Body::Edit(_)) if report.output.starts_with("aborted") => Outcome::Unknown,
            _ => Outcome::Ran,
        };
        out.result(id, report.exit.unwrap_or(outcome), report.output);
        if let Some(process) = report.process {
            self.running
                .drain(..self.running.len().saturating_sub(MAX_RUNNING));
            self.running.push(Running {
                process: process.to_owned(),
                call: id.to_owned(),
                poll: None,
            });
        }
    }

    pub fn ran(&mut self, id: &str, item: &Value, out: &mut Transcript) {
        self.latest = tools::command_line(&item["command"]);
        self.running.retain(|running| running.call != id);
        if self.is_new(id, out) {
            out.command(id, &self.latest);
        }
        let outcome = match (item["status"].text(), item["exit_code"].exit()) {
            ("declined", _) => Outcome::Refused,
            // Codex's stand-in for a process that was interrupted or never started.
            (_, None | Some(Outcome::Exit(-1))) => Outcome::Unknown,
            (_, Some(exit)) => exit,
        };
        out.result(id, outcome, item["aggregated_output"].text());
    }

    pub fn changed(&mut self, id: &str, item: &Value, out: &mut Transcript) {
        let edits = item["changes"]
            .as_object()
            .into_iter()
            .flatten()
            .flat_map(|(path, change)| edits_of(path, change));
        let is_new = self.is_new(id, out);
        // Where a command applied the patch, both stand.
        let id = if !is_new && out.is_command(id) {
            ""
        } else {
            id
        };
        if is_new || id.is_empty() {
            out.edits(id, edits.collect());
        }
        out.result(
            id,
            Outcome::from_ok(item["status"] == "completed" || item["success"].is_true()),
            "",
        );
    }

    pub fn asked_server(&mut self, item: &Value, out: &mut Transcript) {
        let id = item["id"].text();
        if self.is_new(id, out) {
            out.call(
                id,
                &format!("mcp__{}__{}", item["server"].text(), item["tool"].text()),
                &item["arguments"],
            );
        }
        out.result(
            id,
            Outcome::from_ok(item["status"] == "completed"),
            &item["result"]["content"].prose(),
        );
    }

    /// Tells the model of a `!command`.
    pub fn by_the_person(&mut self, message: &str, out: &mut Transcript) {
        let command = message
            .starts_with("<user_shell_command>")
            .then(|| markup::inside(message, "command"))
            .flatten();
        if let Some(command) =
            command.filter(|command| command.trim() != std::mem::take(&mut self.latest).trim())
        {
            let report = Report::of(markup::inside(message, "result").unwrap_or("").trim_start());
            out.command("", command);
            out.result("", report.exit.unwrap_or(Outcome::Unknown), report.output);
        }
    }
}

/// A result as text: header lines, `Output:`, and the output.
struct Report<'a> {
    exit: Option<Outcome>,
    process: Option<&'a str>,
    output: &'a str,
}

impl<'a> Report<'a> {
    fn of(text: &'a str) -> Self {
        let has_header = markup::starts_with_any(
            text,
            &[
                "Exit code: ",
                "Chunk ID: ",
                "Wall time: ",
                "Process ",
                "Command: ",
            ],
        );
        let (header, output) = text
            .split_once("\nOutput:")
            .filter(|_| has_header)
            .unwrap_or(("", text));
        let field = |label: &str| header.lines().find_map(|line| line.strip_prefix(label));
        let exit = field("Exit code: ")
            .or_else(|| field("Process exited with code "))
            .and_then(markup::exit_code);
        Self {
            exit,
            process: field("Process running with session ID "),
            output,
        }
    }
}

fn is_refusal(output: &str) -> bool {
    markup::starts_with_any(
        output,
        &[
            "apply_patch verification failed",
            "patch rejected",
            "Error",
            "error",
            "<tool_use_error>",
        ],
    )
}

/// `["apply_patch", patch]`, or `apply_patch` with a here-document.
fn patch_in_command(arguments: &Value) -> Option<Vec<Edit>> {
    let command = arguments.get("command").or(arguments.get("cmd"))?;
    let script = if command[0] == "apply_patch" {
        format!("apply_patch {}", command[1].text())
    } else {
        tools::command_line(command)
    };
    let rest = script.trim_start().strip_prefix("apply_patch")?;
    let mut edits = patch::edits("", &rest[rest.find(PATCH_OPENING)?..]);
    edits
        .iter_mut()
        .for_each(|edit| edit.path = path::resolve(arguments["workdir"].some(), &edit.path));
    Some(edits)
}

fn edits_of(path: &str, change: &Value) -> Vec<Edit> {
    let path = change["move_path"].some().unwrap_or(path);
    let whole = |old, new| {
        vec![Edit {
            path: path.to_owned(),
            old,
            new,
            ..Edit::default()
        }]
    };
    match change["type"].text() {
        "add" => whole(None, Some(change["content"].text().to_owned())),
        "delete" => whole(change["content"].owned(), None),
        _ => Some(patch::edits(path, change["unified_diff"].text()))
            .filter(|hunks| !hunks.is_empty())
            .unwrap_or_else(|| whole(None, None)),
    }
}
