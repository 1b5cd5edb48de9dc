//! The threads of Zed's agent, in both generations.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Edit, Identity, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes, tools};

const SUCCESS: &str = "Command executed successfully.";

#[derive(Default, Serialize, Deserialize)]
pub struct Zed {
    /// The project's folders. A tool's path starts with the name of one.
    roots: Vec<String>,
}

fn roots(record: &Value) -> impl Iterator<Item = &str> {
    let snapshots = record["worktree_snapshots"]
        .list()
        .iter()
        .filter_map(|snapshot| snapshot["worktree_path"].some());
    record["folder_paths"].text().lines().chain(snapshots)
}

impl Normalizer for Zed {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: roots(record).next().map(str::to_owned),
            parent: record["parent_id"].owned(),
            title: record["summary"].owned_unless(&["New Thread"]),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if kind != "messages" {
            self.roots.extend(roots(record).map(path::normalize));
            // Messages have no times of their own.
            out.at(record["updated_at"].time());
        } else if let Some(user) = record.get("User") {
            out.user(&user["content"].list().iter().map(typed).collect::<String>());
        } else if let Some(agent) = record.get("Agent") {
            for block in agent["content"].list() {
                out.assistant(block["Text"].text());
                if let Some(call) = block.get("ToolUse") {
                    self.call(call, &agent["tool_results"][call["id"].text()], out);
                }
            }
        } else if let Some(compaction) = record.get("Compaction") {
            out.compaction(compaction["Summary"].text());
        } else if record["role"].is_string() {
            self.old_message(record, out);
        } else if record != "Resume" {
            return Reading::Unknown;
        }
        Reading::Known
    }
}

impl Zed {
    fn old_message(&self, message: &Value, out: &mut Transcript) {
        let text = message.get("segments").unwrap_or(message).prose();
        match message["role"].text() {
            "user" if !message["is_hidden"].is_true() => out.user(&text),
            "assistant" => out.assistant(&text),
            _ => {}
        }
        let results = message["tool_results"].list();
        for call in message["tool_uses"].list() {
            let result = results
                .iter()
                .find(|result| result["tool_use_id"] == call["id"]);
            self.call(call, result.unwrap_or(&Value::Null), out);
        }
        // The oldest threads keep a result in the message after its call.
        for result in results {
            answer(result, out);
        }
    }

    fn call(&self, call: &Value, result: &Value, out: &mut Transcript) {
        let input = &call["input"];
        let output = &result["output"];
        let input = if input["type"] == "json" {
            &input["value"]
        } else {
            input
        };
        let mut work = tools::interpret(call["name"].text(), input);
        if let (Some(Body::Edit(edit)), Some(new)) = (work.first(), output["new_text"].as_str()) {
            let path = output["input_path"]
                .owned()
                .unwrap_or_else(|| edit.path.clone());
            let edit = Edit::new(path, output["old_text"].owned(), Some(new.to_owned()));
            work = vec![Body::Edit(edit)];
        }
        // An edit's text comes with its result, and the next save would not be seen to repeat it.
        work.retain(|body| result.is_object() || !matches!(body, Body::Edit(_)));
        for body in &mut work {
            if let Body::Edit(edit) = body {
                edit.path = self.resolve(&edit.path);
            }
        }
        out.work(call["id"].text(), work);
        answer(result, out);
    }

    fn resolve(&self, written: &str) -> String {
        let written = path::normalize(written);
        for root in &self.roots {
            if let Some(below) = path::relative(path::file_name(root), &written) {
                return format!("{root}/{below}");
            }
        }
        written
    }
}

/// A mention is part of the sentence, under its name. What it attaches is not.
fn typed(block: &Value) -> String {
    let (_, target) = shapes::variant(&block["Mention"]["uri"]);
    let file = target["abs_path"].some().map(path::file_name);
    match target["name"].some().or(file).or(target["url"].some()) {
        Some(name) => format!("@{name}"),
        None => block["Text"].text().to_owned(),
    }
}

fn answer(result: &Value, out: &mut Transcript) {
    let Some(id) = result["tool_use_id"].some() else {
        return;
    };
    let parts = shapes::one_or_many(&result["content"]);
    let text: String = parts
        .iter()
        .map(|block| block.some().unwrap_or(block["Text"].text()))
        .collect();
    let is_error = result["is_error"].is_true() || result["output"]["error"].is_string();
    if !out.is_command(id) {
        return out.result(id, Outcome::from_ok(!is_error), &text);
    }
    let output = if text == SUCCESS {
        ""
    } else {
        shapes::fenced(&text)
    };
    out.result(id, judge_command(&text, is_error), output);
}

fn judge_command(text: &str, is_error: bool) -> Outcome {
    let sentence = markup::before_any(text, &["\n\n```"]);
    if sentence.starts_with("Command ")
        && let Some(exit) = markup::last_exit_code(sentence, "failed with exit code")
    {
        return exit;
    }
    if is_error && text.contains("denied") {
        Outcome::Refused
    } else if !is_error
        && markup::starts_with_any(text, &["```", SUCCESS, "Command output too long"])
    {
        Outcome::Exit(0)
    } else {
        Outcome::Unknown
    }
}
