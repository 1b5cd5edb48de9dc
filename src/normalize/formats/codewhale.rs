//! CodeWhale's sessions: its journal, or where it has none, the messages in context.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Identity, Outcome, Time, quick_digest};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

const HOST_TEXT: &[&str] = &["<turn_meta>", "<codewhale:runtime_event"];
const MENTIONS: &str = "\n\n---\n\nLocal context from @mentions:";
const SUMMARY_OPENING: &str = "Another language model started to solve this problem";

#[derive(Default, Serialize, Deserialize)]
pub struct CodeWhale {
    last_entry: String,
    /// The journal is saying again the messages that survived a compaction.
    is_repeating: bool,
    /// The hash of the latest message, with which those end.
    latest: u64,
}

impl Normalizer for CodeWhale {
    fn identify(_: &str, record: &Value) -> Identity {
        let metadata = &record["metadata"];
        Identity {
            id: metadata["id"].owned(),
            cwd: metadata["workspace"].owned(),
            title: metadata["title"].owned(),
            started: metadata["created_at"].time(),
            ..Identity::default()
        }
    }

    fn last_active(_: &str, record: &Value) -> Option<Time> {
        record["metadata"]["updated_at"].time()
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        match kind {
            "header" => Reading::Known,
            "journal" => self.entry(record, out),
            _ => message(record, out),
        }
    }
}

impl CodeWhale {
    fn entry(&mut self, entry: &Value, out: &mut Transcript) -> Reading {
        out.at(entry["created_at"].time());
        let id = entry["id"].text();
        let parent = entry["parent_id"].text();
        let fork = (self.last_entry != parent).then_some(parent);
        id.clone_into(&mut self.last_entry);
        self.is_repeating |= fork.is_some();
        let reading = match entry["kind"].text() {
            "message" => self.journalled(&entry["message"], fork, out),
            role @ ("user" | "assistant") => {
                self.journalled(&json!({"role": role, "content": entry["text"]}), fork, out)
            }
            "compaction" => {
                self.is_repeating = true;
                out.compaction(entry["summary"].text());
                Reading::Known
            }
            "branch_summary" | "system" => Reading::Known,
            _ => Reading::Unknown,
        };
        out.mark(id);
        reading
    }

    /// `fork` is the parent of an entry that does not follow the one before it.
    fn journalled(&mut self, record: &Value, fork: Option<&str>, out: &mut Transcript) -> Reading {
        let text = own_text(&record["content"]);
        let calls = record["content"]
            .list()
            .iter()
            .flat_map(|block| [block["id"].text(), block["tool_use_id"].text()]);
        let content = format!(
            "{} {text} {}",
            record["role"].text(),
            calls.collect::<String>()
        );
        let hash = quick_digest(&[content.as_bytes()]);
        if !out.first_time(&content) && self.is_repeating {
            self.is_repeating = hash != self.latest;
            return Reading::Known;
        }
        self.is_repeating = text.starts_with(SUMMARY_OPENING);
        if !self.is_repeating {
            self.latest = hash;
        }
        let is_prompt = !self.is_repeating && record["role"] == "user" && !text.is_empty();
        if is_prompt && let Some(parent) = fork {
            out.rewind_to(parent);
        }
        message(record, out)
    }
}

fn own_text(content: &Value) -> String {
    let texts = blocks::texts(content).filter(|text| !markup::starts_with_any(text, HOST_TEXT));
    texts
        .filter_map(|text| text.split(MENTIONS).next())
        .collect::<Vec<_>>()
        .join("\n")
}

fn message(record: &Value, out: &mut Transcript) -> Reading {
    let content = &record["content"];
    let text = own_text(&record["content"]);
    match record["role"].text() {
        _ if text.starts_with(SUMMARY_OPENING) => out.compaction(&text),
        "user" => {
            blocks::results(content, out, judge);
            out.user(&text);
        }
        "assistant" => {
            out.assistant(&text);
            for block in blocks::of_type(content, "tool_use") {
                call(block, out);
            }
        }
        "system" | "developer" => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

fn call(block: &Value, out: &mut Transcript) {
    let id = block["id"].text();
    let input = &block["input"];
    match block["name"].text() {
        "terminal/run" => out.command(id, input["command"].text()),
        // Its result says only that it started, so it is given no id to be answered by.
        "task_shell_start" => out.ran(input["command"].text(), Outcome::Unknown, ""),
        "apply_patch" if input["replace"].is_array() => {
            out.call(id, "write", &json!({"edits": input["replace"]}))
        }
        name => out.call(id, name, input),
    }
}

fn judge<'a>(result: &Value, text: &'a str) -> (Outcome, &'a str) {
    let text = markup::before_any(text, &["[hook context]"]);
    if !result["is_error"].is_true() {
        return (Outcome::Passed, text);
    }
    let complaint = text.strip_prefix("Error: ").unwrap_or(text);
    if let Some((_, rest)) = complaint
        .strip_prefix("Tool '")
        .and_then(|it| it.split_once('\''))
        && rest.starts_with(" was denied")
    {
        return (Outcome::Refused, text);
    }
    let exit = text
        .rsplit_once(shapes::EXIT_LINE)
        .and_then(|(output, code)| Some((markup::exit_code(code)?, output)));
    exit.unwrap_or((Outcome::Failed, text))
}
