//! Claude Code's JSON lines.

mod line;
mod queue;
mod results;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::line::Line;
use self::queue::Queue;
use crate::model::{Author, Identity, Outcome, Role, path};
use crate::normalize::json::{self, Json};
use crate::normalize::prompt::{self, Prompt};
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup};

/// How the text blocks start that the host writes into a user record.
const HOST_TEXT: &[&str] = &[
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<task-notification>",
    "<user-prompt-submit-hook>",
];
const INTERRUPTION: &str = "[Request interrupted by user";
/// Stands beside the result of a search for tools.
const TOOL_LOADED: &str = "Tool loaded.";
/// How the first record of a command starts that the host answers itself.
const LOCAL_COMMANDS: &[&str] = &[
    "<local-command-caveat>",
    "Caveat: The messages below",
    "<command-name>",
];
/// How the ids start of the sub-agents that the host runs to summarize a session or suggest a prompt.
const HOST_AGENTS: &[&str] = &["acompact-", "aprompt_suggestion-"];
/// Marks that stand before the person's first request and their latest. All others are records' ids.
const START: &str = "the start";
const LATEST_REQUEST: &str = "the latest request";
const HOST_SPANS: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
/// How builds without the `isCompactSummary` flag open a summary.
const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "system", "progress", "session_meta", "file-history-snapshot", "last-prompt", "call-started",
    "tools-used", "cost-state", "mode", "permission-mode", "atis-latch", "agent-name", "agent-color", "tag", "pr-link",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Claude {
    titles: Titles,
    queue: Queue,
    is_compacted: bool,
    /// A result that is no error may still be that of a command that failed.
    doubts_success: bool,
}

/// Qoder writes Claude Code's records, but is not known to mark a command that failed.
#[derive(Serialize, Deserialize)]
pub struct Qoder(Claude);

impl Default for Qoder {
    fn default() -> Self {
        Self(Claude {
            doubts_success: true,
            ..Claude::default()
        })
    }
}

impl Normalizer for Qoder {
    fn identify(kind: &str, record: &Value) -> Identity {
        Claude::identify(kind, record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.0.read(kind, record, out)
    }

    fn read_json(
        &mut self,
        kind: &str,
        json: &str,
        out: &mut Transcript,
    ) -> serde_json::Result<Reading> {
        self.0.read_json(kind, json, out)
    }
}

impl Normalizer for Claude {
    fn identify(kind: &str, record: &Value) -> Identity {
        if !kind.is_empty() {
            let title = record.first_of(&["description", "title"]).owned();
            let is_fork = record["fork_from"].some().is_some();
            let parent = if is_fork {
                None
            } else {
                record["parent_session_id"].owned()
            };
            return Identity {
                title,
                cwd: record["working_dir"].owned(),
                parent,
                ..Identity::default()
            };
        }
        let is_subagent = record["isSidechain"].is_true() && record["agentId"].is_string();
        let parent = if is_subagent {
            record["sessionId"].owned()
        } else {
            None
        };
        Identity {
            cwd: record["cwd"].owned(),
            parent,
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.line(&Line::of(record), out)
    }

    fn read_json(
        &mut self,
        _: &str,
        json: &str,
        out: &mut Transcript,
    ) -> serde_json::Result<Reading> {
        Ok(self.line(&Line::parse(json)?, out))
    }
}

impl Claude {
    fn line(&mut self, record: &Line, out: &mut Transcript) -> Reading {
        let kind = record.kind.text();
        let uuid = record.uuid.text();
        let is_own = !record.is_sidechain.is_true() || out.is_subagent();
        if is_own {
            out.branch(record.git_branch.text());
            out.directory(record.cwd.text());
        }
        self.titles.reach(uuid, out);
        let mut reading = Reading::Known;
        match kind {
            "user" | "assistant" | "attachment" if is_own => self.entry(kind, record, out),
            "user" | "assistant" | "attachment" => {}
            "queue-operation" => self.queue_operation(record, out),
            "custom-title" | "ai-title" | "summary" => self.titles.read(kind, record, out),
            _ if BOOKKEEPING.contains(&kind) || kind.starts_with("api-request") => {}
            _ => reading = Reading::Unknown,
        }
        if !uuid.is_empty() && !out.has_mark(uuid) {
            out.mark(uuid);
        }
        reading
    }

    fn entry(&mut self, kind: &str, record: &Line, out: &mut Transcript) {
        out.at(record.timestamp.time());
        if markup::starts_with_any(record.agent_id.text(), HOST_AGENTS) {
            out.retells();
        }
        match kind {
            "assistant"
                if record.is_api_error_message.is_true()
                    || record.message.model == "<synthetic>" => {}
            "assistant" => {
                self.queue.model_replied();
                reply(record, out);
            }
            "user" if out.first_time(record.uuid.text()) => self.user(record, out),
            "attachment" if record.attachment["type"] == "queued_command" => {
                self.queued_command(&record.attachment, out);
            }
            _ => {}
        }
    }

    fn queue_operation(&mut self, record: &Line, out: &mut Transcript) {
        let Some(prompt) = self
            .queue
            .apply(record.operation.text(), &record.content.prose())
        else {
            return;
        };
        results::notification(&prompt, out);
        let prompt = typed(&prompt);
        if !prompt::is_mere_command(&prompt) {
            out.at(record.timestamp.time());
            out.user(&prompt);
            self.queue.deliver(&prompt);
        }
    }

    fn queued_command(&mut self, attachment: &Value, out: &mut Transcript) {
        results::notification(&attachment["prompt"].prose(), out);
        let prompt = typed_in(&attachment["prompt"]);
        let is_prompt = !matches!(
            attachment["commandMode"].text(),
            "task-notification" | "bash"
        );
        if !is_prompt || attachment["isMeta"].is_true() || self.queue.is_repeat(&prompt) {
            return;
        }
        write_prompt(&prompt, &attachment["origin"], out);
        self.queue.deliver(&prompt);
    }

    fn user(&mut self, record: &Line, out: &mut Transcript) {
        let content = &record.message.content;
        let mut has_results = false;
        for result in blocks::of_type(content, "tool_result") {
            has_results = true;
            self.result(record, result, out);
        }
        for text in blocks::texts(content) {
            results::notification(text, out);
        }
        let text = typed_in(content);
        if record.is_compact_summary.is_true() || text.starts_with(SUMMARY_OPENING) {
            self.is_compacted = true;
            return out.compaction(&text);
        }
        if record.prompt_source == "system" || record.origin["kind"] == "task-notification" {
            return;
        }
        if !has_results {
            self.follow_branch(record, &text, out);
        }
        if record.is_meta.is_true() || text.is_empty() || self.queue.is_repeat(&text) {
            return;
        }
        write_prompt(&text, &record.origin, out);
    }

    /// The person rewinds to just before one of their own records. Calls that run side by side
    /// branch the tree too, but skip no such record.
    fn follow_branch(&self, record: &Line, text: &str, out: &mut Transcript) {
        let prompt = Prompt::read(text);
        let is_request = match &prompt {
            Prompt::Typed(text) => !text.is_empty() && !record.is_meta.is_true(),
            Prompt::BareCommand(_) | Prompt::ApprovedPlan(_) => true,
            _ => false,
        };
        let is_local_command = markup::starts_with_any(text, LOCAL_COMMANDS);
        if !is_request && !is_local_command {
            return;
        }
        let parent = match &record.parent_uuid {
            Some(Value::String(parent)) => parent,
            // A compaction or `/clear` starts a new root too, without taking anything back.
            Some(Value::Null) if is_request && !self.is_compacted && !out.is_subagent() => START,
            _ => "",
        };
        if out.marks_are_in_order(parent, LATEST_REQUEST) {
            out.return_to(parent);
        }
        if is_request {
            if !out.has_mark(START) {
                out.mark(START);
            }
            out.mark(LATEST_REQUEST);
        }
    }

    fn result(&self, record: &Line, result: &Value, out: &mut Transcript) {
        let id = result["tool_use_id"].text();
        let text = result["content"].prose();
        let text = results::without_reminders(&text);
        let (outcome, output) = match results::judge(result, &text) {
            (Outcome::Passed, output) if record.excuses_status => (Outcome::Exit(1), output),
            (Outcome::Passed, output) if self.doubts_success => (Outcome::Ran, output),
            // An edit that does not apply was tried. What the person refused is told by its words.
            (Outcome::Refused, output) if !out.is_command(id) => (Outcome::Failed, output),
            judged => judged,
        };
        out.result(id, outcome, results::preview(output));
        if let Some(job) = results::outlasting_job(&text) {
            out.runs_as_job(id, job);
        }
    }
}

/// `origin` says who sent it, if not the person.
fn write_prompt(text: &str, origin: &Value, out: &mut Transcript) {
    match origin["kind"].text() {
        "task-notification" | "auto-continuation" => {}
        "peer" | "coordinator" if !out.is_subagent() => out.agent_message(text),
        _ => out.user(text),
    }
}

/// Claude Code names a session in three ways, of which the person's own outranks the others.
#[derive(Default, Serialize, Deserialize)]
struct Titles {
    is_custom: bool,
    /// Summaries by the record that they end at, which has not come yet. Most are other sessions'.
    ahead: BTreeMap<String, String>,
}

impl Titles {
    fn read(&mut self, kind: &str, record: &Line, out: &mut Transcript) {
        let leaf = record.leaf_uuid.text();
        match kind {
            "custom-title" => {
                self.is_custom = true;
                out.title(record.custom_title.text());
            }
            _ if self.is_custom => {}
            "ai-title" => out.title(record.ai_title.text()),
            _ if leaf.is_empty() || out.has_mark(leaf) => out.title(record.summary.text()),
            _ => {
                self.ahead
                    .insert(leaf.to_owned(), record.summary.text().to_owned());
            }
        }
    }

    fn reach(&mut self, uuid: &str, out: &mut Transcript) {
        if let Some(summary) = self.ahead.remove(uuid)
            && !self.is_custom
        {
            out.title(&summary);
        }
    }
}

/// 1.x mixes sub-agents' lines into the parent's file, each sub-agent's in a chain of their own.
pub fn author(_: &str, json: &str) -> Author {
    if !json::is_set(json, r#""isSidechain""#) {
        return Author::Parent;
    }
    let record = Line::parse(json).unwrap_or_default();
    match record.agent_id.owned() {
        _ if !record.is_sidechain.is_true() => Author::Parent,
        Some(name) => Author::Subagent(name),
        None => Author::Chain {
            id: record.uuid.text().to_owned(),
            after: record.parent_uuid.as_ref().and_then(Json::owned),
        },
    }
}

/// A text block of a user record without what only Claude Code writes into it.
pub fn typed(text: &str) -> String {
    let text = markup::without(text, HOST_SPANS);
    let mut text = text.trim();
    if let Some(notice) = text.strip_prefix(INTERRUPTION) {
        text = notice
            .split_once(']')
            .map_or("", |(_, rest)| rest.trim_start());
    }
    if text == TOOL_LOADED || markup::starts_with_any(text, HOST_TEXT) {
        return String::new();
    }
    text.to_owned()
}

fn typed_in(content: &Value) -> String {
    let texts = blocks::texts(content).map(typed);
    texts.filter(|text| !text.is_empty()).join("\n")
}

fn reply(record: &Line, out: &mut Transcript) {
    let content = &record.message.content;
    let reply = record.request_id.some().unwrap_or(record.message.id.text());
    let is_new = out.first_time(&format!("{} {}", record.uuid.text(), content.prose().len()));
    if is_new || record.uuid.is_null() {
        for (position, text) in blocks::texts(content).enumerate() {
            say(reply, position, text, out);
        }
    }
    for block in blocks::of_type(content, "tool_use") {
        let id = block["id"].text();
        let is_new_in_reply = out.first_time(&format!("{reply} {id}")) || reply.is_empty();
        let is_repeat = !(is_new && is_new_in_reply) && out.answered(id);
        let is_own_plan =
            path::passes_through(block["input"]["file_path"].text(), "/.claude/plans/");
        if !is_repeat && !is_own_plan {
            out.call(id, block["name"].text(), &block["input"]);
        }
    }
}

/// Some hosts save a reply again and again while it streams, each time with more of it.
fn say(reply: &str, position: usize, text: &str, out: &mut Transcript) {
    if reply.is_empty() {
        return out.assistant(text);
    }
    let id = format!("{reply} {position}");
    let goes_on = out
        .said(&id)
        .is_some_and(|earlier| text.trim_start().starts_with(earlier));
    if !goes_on {
        out.forget_turn(&id);
    }
    out.turn(&id, Role::Assistant, text);
}
