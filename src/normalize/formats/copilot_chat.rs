//! VS Code's chat sessions. A request holds the response as it is shown, which has the commands'
//! exit codes, and the model's calls, which have the old text of edits. Each call counts once.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::copilot;
use crate::model::{Body, Edit, Identity, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, tools};

#[derive(Default, Serialize, Deserialize)]
pub struct CopilotChat;

impl Normalizer for CopilotChat {
    fn identify(kind: &str, record: &Value) -> Identity {
        Identity {
            cwd: if kind == "workspace" {
                workspace(record)
            } else {
                record["workingDirectory"].some().map(directory)
            },
            title: record["customTitle"].owned(),
            started: record["creationDate"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if kind == "header" {
            out.at(record["creationDate"].time());
        } else if record["message"].is_null() {
            return Reading::Unknown;
        } else {
            out.at(record["timestamp"].time());
            if !record["isSystemInitiated"].is_true() {
                out.user(&record["message"].prose());
            }
            Response::new(record).read(record["response"].list(), out);
        }
        Reading::Known
    }
}

/// The directory that a `workspace.json` names.
pub(super) fn workspace(record: &Value) -> Option<String> {
    let file = record["workspace"]
        .some()
        .filter(|uri| uri.ends_with(".code-workspace"));
    record["folder"]
        .some()
        .or_else(|| Some(file?.rsplit_once('/')?.0))
        .map(directory)
}

fn directory(uri: &str) -> String {
    let remote = uri
        .strip_prefix("vscode-remote://")
        .and_then(|rest| rest.split_once('/'));
    remote.map_or_else(
        || path::from_uri(uri),
        |(_, below)| path::from_uri(&format!("file:///{below}")),
    )
}

fn plain_id(id: &Value) -> &str {
    id.text().split("__vscode-").next().unwrap_or("")
}

struct Call<'a> {
    call: &'a Value,
    work: Vec<Body>,
    is_read: bool,
    has_failed: bool,
}

impl Call<'_> {
    fn edits(&self, file: &str) -> bool {
        self.work.iter().any(
            |body| matches!(body, Body::Edit(edit) if file.ends_with(&path::normalize(&edit.path))),
        )
    }
}

struct Response<'a> {
    calls: Vec<Call<'a>>,
    results: &'a Value,
    text: String,
    follows_edit: bool,
}

impl<'a> Response<'a> {
    fn new(request: &'a Value) -> Self {
        let metadata = &request["result"]["metadata"];
        let calls = metadata["toolCallRounds"]
            .list()
            .iter()
            .flat_map(|round| round["toolCalls"].list());
        let calls = calls.map(|call| Call {
            call,
            work: tools::interpret(call["name"].text(), &call["arguments"]),
            is_read: false,
            has_failed: false,
        });
        Self {
            calls: calls.collect(),
            results: &metadata["toolCallResults"],
            text: String::new(),
            follows_edit: false,
        }
    }

    fn read(mut self, parts: &[Value], out: &mut Transcript) {
        for part in parts {
            match part["kind"].text() {
                "" => self.text += part.as_str().unwrap_or(part["value"].text()),
                "markdownContent" | "markdownVuln" => self.text += part["content"]["value"].text(),
                "inlineReference" => {
                    let target = &part["inlineReference"];
                    let file = target["path"]
                        .some()
                        .unwrap_or(target["uri"]["path"].text());
                    self.text += part["name"]
                        .some()
                        .or(target["name"].some())
                        .or(file.rsplit('/').next())
                        .unwrap_or("");
                }
                "toolInvocationSerialized"
                    if part["subAgentInvocationId"].is_null()
                        && !part["fromSubAgent"].is_true() =>
                {
                    self.say(out);
                    self.invocation(part, out);
                }
                "textEditGroup" => {
                    self.say(out);
                    self.edit(part, out);
                    self.follows_edit = true;
                }
                _ => {}
            }
        }
        (0..self.calls.len()).for_each(|at| self.call(at, out));
        self.say(out);
    }

    fn say(&mut self, out: &mut Transcript) {
        let text = std::mem::take(&mut self.text);
        let mut lines: Vec<_> = text.trim().lines().collect();
        // An edit is wrapped in a fence, whose halves end up in the text on either side of it.
        if std::mem::take(&mut self.follows_edit)
            && lines
                .first()
                .is_some_and(|line| line.trim_matches('`').is_empty())
        {
            lines.remove(0);
        }
        if lines
            .iter()
            .filter(|line| line.trim_start().starts_with("```"))
            .count()
            % 2
            == 1
        {
            lines.pop_if(|line| line.starts_with("```"));
        }
        out.assistant(&lines.join("\n"));
    }

    fn invocation(&mut self, part: &Value, out: &mut Transcript) {
        let (id, terminal) = (plain_id(&part["toolCallId"]), &part["toolSpecificData"]);
        let mut known = self
            .calls
            .iter()
            .position(|call| !call.is_read && plain_id(&call.call["id"]) == id);
        let spellings = [
            &terminal["commandLine"]["userEdited"],
            &terminal["commandLine"]["original"],
            &terminal["command"],
        ];
        let Some(command) = spellings.into_iter().find_map(Json::some) else {
            if let Some(at) = known {
                self.calls[at].has_failed =
                    part["resultError"].is_true() || part["resultError"].some().is_some();
                self.call(at, out);
            }
            return;
        };
        // The two records of a call do not always share its id.
        known = known.or(self
            .calls
            .iter()
            .position(|call| !call.is_read && matches!(call.work[..], [Body::Command(_)])));
        let mut output = terminal["terminalCommandOutput"]["text"].text().to_owned();
        if let Some(call) = known.map(|at| &mut self.calls[at]) {
            call.is_read = true;
            if output.is_empty() {
                collect_text(&self.results[call.call["id"].text()], &mut output);
            }
        }
        out.command(id, command);
        let is_refused = part["isConfirmed"] == false || part["isConfirmed"]["type"] == 0;
        let status = if is_refused { "denied" } else { "success" };
        if part["isComplete"] != false {
            copilot::result(
                id,
                status,
                terminal["terminalCommandState"]["exitCode"].exit(),
                &output,
                out,
            );
        }
    }

    fn edit(&mut self, part: &Value, out: &mut Transcript) {
        let file = path::normalize(&path::from_uri(&format!(
            "file://{}",
            part["uri"]["path"].text().replace('%', "%25")
        )));
        if let Some(at) = self
            .calls
            .iter()
            .position(|call| !call.is_read && call.edits(&file))
        {
            self.call(at, out);
        } else if !self.calls.iter().any(|call| call.edits(&file)) {
            let texts = part["edits"]
                .list()
                .iter()
                .flat_map(Json::list)
                .map(|edit| edit["text"].text());
            out.edits(
                "",
                vec![Edit {
                    path: file,
                    new: Some(texts.collect::<Vec<_>>().join("\n")),
                    ..Edit::default()
                }],
            );
            out.result("", Outcome::Ran, "");
        }
    }

    fn call(&mut self, at: usize, out: &mut Transcript) {
        let Call {
            call,
            is_read,
            has_failed,
            ..
        } = &mut self.calls[at];
        if !std::mem::replace(is_read, true) {
            let (id, mut text) = (call["id"].text(), String::new());
            collect_text(&self.results[id], &mut text);
            copilot::call(id, call["name"].text(), &call["arguments"], out);
            copilot::result(
                id,
                if *has_failed { "failure" } else { "success" },
                None,
                &text,
                out,
            );
        }
    }
}

/// A result is a tree of prompt elements with text at its leaves.
fn collect_text(node: &Value, text: &mut String) {
    match node {
        Value::String(leaf) => *text += leaf,
        Value::Array(children) => children.iter().for_each(|child| collect_text(child, text)),
        Value::Object(_) => ["content", "value", "node", "children", "text"]
            .iter()
            .for_each(|field| collect_text(&node[field], text)),
        _ => {}
    }
}
