//! Codex's commands and patches. One may be written as a call and its output, as a step of a
//! script, as a finished item, or in two of these ways.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::{self, Report};
use super::script::{self, Step};
use crate::model::{Body, Edit, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::shapes::push_bounded;
use crate::normalize::{Transcript, echo, markup, patch, tools};

/// Codex keeps no more processes than this, and fewer scripts.
const MAX_RUNNING: usize = 64;
const PATCH_OPENING: &str = "*** Begin Patch";
const PATCH_FAILURES: &[&str] = &[
    "apply_patch verification failed",
    "patch rejected",
    "Error",
    "error",
    "<tool_use_error>",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    /// Counts the files that the session has had, each of which tells its calls anew.
    file: u32,
    running: Vec<Running>,
    scripts: Vec<Script>,
    /// The id and text of each command of a script that may yet get an item.
    scripted: Vec<(String, String)>,
    /// The file writes an item for each command, or each patch, of a script. Items say more.
    has_command_items: bool,
    has_patch_items: bool,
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

/// An `exec` script that has not ended.
#[derive(Serialize, Deserialize)]
struct Script {
    id: String,
    source: String,
    /// The call that its output comes through: its own, or a `wait`.
    awaited: String,
    /// What a `wait` knows it by, once it has outlived its own call.
    cell: Option<String>,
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
        let id = item["call_id"].text();
        let name = item["name"].some().unwrap_or("shell");
        if !self.is_new(id, out) {
            return;
        }
        let fields = ["arguments", "input", "action"];
        let arguments = fields
            .iter()
            .find_map(|field| item.get(field))
            .unwrap_or(item)
            .decoded();
        let namespace = item["namespace"].text();
        match name {
            _ if namespace.starts_with("mcp") => {
                out.call(id, &format!("{namespace}__{name}"), &arguments)
            }
            "exec" if item["type"] == "custom_tool_call" => {
                let script = Script {
                    id: id.to_owned(),
                    source: item["input"].text().to_owned(),
                    awaited: id.to_owned(),
                    cell: None,
                };
                push_bounded(&mut self.scripts, script, MAX_RUNNING);
            }
            "wait" => {
                let cell = Some(report::id_in(&arguments["cell_id"]));
                if let Some(script) = self.scripts.iter_mut().rfind(|script| script.cell == cell) {
                    id.clone_into(&mut script.awaited);
                }
            }
            "wait_agent" => {}
            "write_stdin" => {
                if let Some(at) = self.process(&report::id_in(&arguments["session_id"])) {
                    self.running[at].poll = Some(id.to_owned());
                }
            }
            _ => match patch_in_command(&arguments) {
                Some(edits) => out.edits(id, edits),
                None => out.call(id, name, &arguments),
            },
        }
    }

    fn process(&self, process: &str) -> Option<usize> {
        self.running
            .iter()
            .rposition(|running| running.process == process)
    }

    pub fn output(&mut self, item: &Value, out: &mut Transcript) {
        let id = item["call_id"].text();
        if let Some(at) = self.scripts.iter().position(|script| script.awaited == id) {
            let script = self.scripts.remove(at);
            return self.script_output(script, &item["output"], out);
        }
        let report = Report::read(&item["output"].prose());
        if let Some(at) = self
            .running
            .iter()
            .position(|running| running.poll.as_deref() == Some(id))
        {
            self.polled(at, &report, out);
        } else if !out.answered(id) {
            self.answer(id, report, out);
        }
    }

    fn polled(&mut self, at: usize, report: &Report, out: &mut Transcript) {
        out.command_went_on(&self.running[at].call, report.exit, &report.output);
        if report.exit.is_some() {
            self.running.remove(at);
        } else {
            self.running[at].poll = None;
        }
    }

    fn answer(&mut self, id: &str, report: Report, out: &mut Transcript) {
        let outcome = match out.called(id) {
            Some(Body::Command(_)) => Outcome::Unknown,
            Some(Body::Edit(_)) if markup::starts_with_any(&report.output, PATCH_FAILURES) => {
                Outcome::Failed
            }
            Some(Body::Edit(_)) if report.output.starts_with("aborted") => Outcome::Unknown,
            _ => Outcome::Ran,
        };
        out.result(id, report.exit.unwrap_or(outcome), &report.output);
        if let Some(process) = report.process {
            push_bounded(
                &mut self.running,
                Running {
                    process,
                    call: id.to_owned(),
                    poll: None,
                },
                MAX_RUNNING,
            );
        }
    }

    /// A script's steps are written with its first output, when it is known whether they get items.
    fn script_output(&mut self, mut script: Script, output: &Value, out: &mut Transcript) {
        let printed = report::Printed::read(output);
        let steps = script::steps(&script.source);
        let is_first = script.cell.is_none();
        let asks_deja = steps.iter().any(|step| match step {
            Step::Command(command) => echo::runs_deja(command),
            Step::Other(tool) => echo::is_dejas_tool(tool),
            _ => false,
        });
        let reports = printed.share_out(&steps, asks_deja);
        for (number, (step, report)) in steps.into_iter().zip(reports).enumerate() {
            let id = format!("{} {number}", script.id);
            match step {
                Step::Patch(patch) if is_first && !self.has_patch_items => {
                    out.edited(patch::edits("", &patch), printed.outcome_of_patch());
                }
                _ if self.has_command_items => {}
                Step::Command(command) if is_first => {
                    out.command(&id, &command);
                    self.answer(&id, report, out);
                    push_bounded(&mut self.scripted, (id, command), MAX_RUNNING);
                }
                Step::Command(_) => out.command_went_on(&id, report.exit, &report.output),
                Step::Poll(process) => {
                    if let Some(at) = self.process(&process) {
                        self.polled(at, &report, out);
                    }
                }
                Step::Unreadable
                    if !self.has_patch_items || script.source.contains("_command(") =>
                {
                    let is_echo = echo::runs_deja(&script.source);
                    out.work(&id, vec![tools::other("exec", &script.source)]);
                    out.result(
                        &id,
                        Outcome::Unknown,
                        if is_echo { "" } else { &report.output },
                    );
                }
                Step::Patch(_) | Step::Unreadable | Step::Other(_) => {}
            }
        }
        if printed.cell.is_some() {
            script.cell = printed.cell;
            self.scripts.push(script);
        }
    }

    pub fn ran(&mut self, id: &str, item: &Value, out: &mut Transcript) {
        self.latest = tools::command_line(&item["command"]);
        let mut id = id.to_owned();
        if self.is_new(&id, out) {
            match self
                .scripted
                .iter()
                .rposition(|(_, command)| *command == self.latest)
            {
                // It outlived its script, which has written it already.
                Some(at) if self.scripts.is_empty() || self.is_running(&self.scripted[at].0) => {
                    id = self.scripted.remove(at).0;
                }
                _ => out.command(&id, &self.latest),
            }
            self.has_command_items |= !self.scripts.is_empty();
        }
        self.running.retain(|running| running.call != id);
        let outcome = match (item["status"].text(), item["exit_code"].exit()) {
            ("declined", _) => Outcome::Refused,
            // Codex's stand-in for a process that was interrupted or never started.
            (_, None | Some(Outcome::Exit(-1))) => Outcome::Unknown,
            (_, Some(exit)) => exit,
        };
        out.result(&id, outcome, item["aggregated_output"].text());
    }

    /// Whether the command with this id, or the script that it is a step of, has yet to end.
    fn is_running(&self, id: &str) -> bool {
        self.running.iter().any(|running| running.call == id)
            || self
                .scripts
                .iter()
                .any(|script| id.starts_with(&format!("{} ", script.id)))
    }

    pub fn changed(&mut self, id: &str, item: &Value, out: &mut Transcript) {
        self.has_patch_items |= !self.scripts.is_empty();
        let changes = item["changes"].fields();
        let edits = changes
            .flat_map(|(path, change)| edits_of(path, change))
            .collect();
        let outcome = Outcome::from_ok(item["status"] == "completed" || item["success"].is_true());
        if self.is_new(id, out) {
            out.edits(id, edits);
        } else if out.is_command(id) {
            // Where a command applied the patch, both stand.
            return out.edited(edits, outcome);
        }
        out.result(id, outcome, "");
    }

    pub fn asked_server(&mut self, item: &Value, out: &mut Transcript) {
        let id = item["id"].text();
        if self.is_new(id, out) {
            let name = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
            out.call(id, &name, &item["arguments"]);
        }
        let outcome = Outcome::from_ok(item["status"] == "completed");
        out.result(id, outcome, &item["result"]["content"].prose());
    }

    /// Reads the message that tells the model of a `!command`, unless an item has told of it.
    pub fn by_the_person(&mut self, message: &str, out: &mut Transcript) {
        if !message.starts_with("<user_shell_command>") {
            return;
        }
        let Some(command) = markup::inside(message, "command") else {
            return;
        };
        if command.trim() != std::mem::take(&mut self.latest).trim() {
            let report = Report::read(markup::inside(message, "result").unwrap_or("").trim_start());
            out.ran(
                command,
                report.exit.unwrap_or(Outcome::Unknown),
                &report.output,
            );
        }
    }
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
    for edit in &mut edits {
        edit.path = path::resolve(arguments["workdir"].some(), &edit.path);
    }
    Some(edits)
}

fn edits_of(path: &str, change: &Value) -> Vec<Edit> {
    let path = change["move_path"].some().unwrap_or(path);
    match change["type"].text() {
        "add" => vec![Edit::new(
            path,
            None,
            Some(change["content"].text().to_owned()),
        )],
        "delete" => vec![Edit::new(path, change["content"].owned(), None)],
        _ => patch::edits_or_mention(path, change["unified_diff"].text()),
    }
}
