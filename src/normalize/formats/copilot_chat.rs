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
    if let Some(folder) = record["folder"].some() {
        return Some(directory(folder));
    }
    let (folder, file) = record["workspace"].text().rsplit_once('/')?;
    file.ends_with(".code-workspace").then(|| directory(folder))
}

fn directory(uri: &str) -> String {
    let remote = uri
        .strip_prefix("vscode-remote://")
        .and_then(|rest| rest.split_once('/'));
    match remote {
        Some((_host, below)) => path::from_uri(&format!("file:///{below}")),
        None => path::from_uri(uri),
    }
}

fn plain_id(id: &Value) -> &str {
    id.text().split("__vscode-").next().unwrap_or("")
}

/// One of the model's calls, which is written where the shown response first refers to it.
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
                "inlineReference" => self.text += reference_name(part),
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
        for at in 0..self.calls.len() {
            self.call(at, out);
        }
        self.say(out);
    }

    fn say(&mut self, out: &mut Transcript) {
        let text = std::mem::take(&mut self.text);
        let mut lines: Vec<_> = text.trim().lines().collect();
        // An edit is wrapped in a fence, whose halves end up in the text on either side of it.
        let opens_with_fence = lines
            .first()
            .is_some_and(|line| line.trim_matches('`').is_empty());
        if std::mem::take(&mut self.follows_edit) && opens_with_fence {
            lines.remove(0);
        }
        let fences = lines
            .iter()
            .filter(|line| line.trim_start().starts_with("```"));
        if fences.count() % 2 == 1 {
            lines.pop_if(|line| line.starts_with("```"));
        }
        out.assistant(&lines.join("\n"));
    }

    fn invocation(&mut self, part: &Value, out: &mut Transcript) {
        let id = plain_id(&part["toolCallId"]);
        let terminal = &part["toolSpecificData"];
        let known = self.unread(|call| plain_id(&call.call["id"]) == id);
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
        let known =
            known.or_else(|| self.unread(|call| matches!(call.work[..], [Body::Command(_)])));
        let mut output = terminal["terminalCommandOutput"]["text"].text().to_owned();
        if let Some(at) = known {
            let call = &mut self.calls[at];
            call.is_read = true;
            if output.is_empty() {
                collect_text(&self.results[call.call["id"].text()], &mut output);
            }
        }
        out.command(id, command);
        let is_refused = part["isConfirmed"] == false || part["isConfirmed"]["type"] == 0;
        let stated = if is_refused {
            Outcome::Refused
        } else {
            Outcome::Ran
        };
        if part["isComplete"] != false {
            let exit = terminal["terminalCommandState"]["exitCode"].exit();
            copilot::result(id, stated, exit, &output, out);
        }
    }

    fn unread(&self, fits: impl Fn(&Call<'_>) -> bool) -> Option<usize> {
        self.calls
            .iter()
            .position(|call| !call.is_read && fits(call))
    }

    fn edit(&mut self, part: &Value, out: &mut Transcript) {
        // The path is decoded already, but still has a URI's slash before its drive.
        let encoded = part["uri"]["path"].text().replace('%', "%25");
        let file = path::normalize(&path::from_uri(&format!("file://{encoded}")));
        if let Some(at) = self.unread(|call| call.edits(&file)) {
            self.call(at, out);
        } else if !self.calls.iter().any(|call| call.edits(&file)) {
            let edits = part["edits"].list().iter().flat_map(Json::list);
            let texts: Vec<_> = edits.map(|edit| edit["text"].text()).collect();
            out.edited(
                vec![Edit::new(file, None, Some(texts.join("\n")))],
                Outcome::Ran,
            );
        }
    }

    fn call(&mut self, at: usize, out: &mut Transcript) {
        let made = &mut self.calls[at];
        if made.is_read {
            return;
        }
        made.is_read = true;
        let id = made.call["id"].text();
        let mut text = String::new();
        collect_text(&self.results[id], &mut text);
        copilot::call(id, made.call["name"].text(), &made.call["arguments"], out);
        copilot::result(id, Outcome::failed_if(made.has_failed), None, &text, out);
    }
}

/// The name under which a reply mentions a file or a symbol.
fn reference_name(part: &Value) -> &str {
    let target = &part["inlineReference"];
    let file = target["path"]
        .some()
        .unwrap_or(target["uri"]["path"].text());
    let name = part["name"].some().or(target["name"].some());
    name.unwrap_or(path::file_name(file))
}

/// A result is a tree of prompt elements with text at its leaves.
fn collect_text(node: &Value, text: &mut String) {
    match node {
        Value::String(leaf) => *text += leaf,
        Value::Array(children) => {
            for child in children {
                collect_text(child, text);
            }
        }
        Value::Object(_) => {
            for field in ["content", "value", "node", "children", "text"] {
                collect_text(&node[field], text);
            }
        }
        _ => {}
    }
}
