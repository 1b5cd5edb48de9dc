//! Claude Code's JSON lines.

mod line;
mod results;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::line::Line;
use crate::model::{Author, Identity, Outcome, Role};
use crate::normalize::json::{self, Json};
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup};

/// Text in a user record that the host wrote.
const HOST_TEXT: &[&str] = &[
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
];
const HOST_SPANS: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
/// How builds without the `isCompactSummary` flag open a summary.
const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "system", "progress", "session_meta", "file-history-snapshot", "queue-operation", "last-prompt", "call-started",
    "tools-used", "cost-state", "mode", "permission-mode", "atis-latch", "agent-name", "agent-color", "tag", "pr-link",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Claude {
    has_custom_title: bool,
    /// Summaries by the record that they end at, which has not come yet. Most are other sessions'.
    summaries: BTreeMap<String, String>,
    /// A prompt that was typed while the model was busy, and may be written once more before the next reply.
    queued: Option<String>,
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
            let title = record["description"]
                .owned()
                .or_else(|| record["title"].owned());
            let parent = record["parent_session_id"]
                .owned()
                .filter(|_| record["fork_from"].some().is_none());
            return Identity {
                title,
                cwd: record["working_dir"].owned(),
                parent,
                ..Identity::default()
            };
        }
        let is_subagent = record["isSidechain"].is_true() && record["agentId"].is_string();
        let parent = record["sessionId"].owned().filter(|_| is_subagent);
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
        if let Some(uuid) = record.uuid.some() {
            out.first_time(&format!("leaf {uuid}"));
            if let Some(summary) = self
                .summaries
                .remove(uuid)
                .filter(|_| !self.has_custom_title)
            {
                out.title(&summary);
            }
        }
        match kind {
            "user" | "assistant" | "attachment" => self.entry(kind, record, out),
            "custom-title" => {
                self.has_custom_title = true;
                out.title(record.custom_title.text());
            }
            "ai-title" | "summary" if self.has_custom_title => {}
            "ai-title" => out.title(record.ai_title.text()),
            "summary" => self.summary(record.leaf_uuid.text(), record.summary.text(), out),
            _ if BOOKKEEPING.contains(&kind) || kind.starts_with("api-request") => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    fn summary(&mut self, leaf: &str, summary: &str, out: &mut Transcript) {
        let is_ahead = self.summaries.contains_key(leaf) || out.first_time(&format!("leaf {leaf}"));
        if is_ahead && !leaf.is_empty() {
            self.summaries.insert(leaf.to_owned(), summary.to_owned());
        } else {
            out.title(summary);
        }
    }

    fn entry(&mut self, kind: &str, record: &Line, out: &mut Transcript) {
        if record.is_sidechain.is_true() && !out.is_subagent() {
            return;
        }
        out.at(record.timestamp.time());
        out.branch(record.git_branch.text());
        let message = &record.message;
        match kind {
            "assistant"
                if record.is_api_error_message.is_true() || message.model == "<synthetic>" => {}
            "assistant" => {
                self.queued = None;
                reply(record, out);
            }
            "user" if out.first_time(record.uuid.text()) => self.user(record, out),
            "attachment" if record.attachment["type"] == "queued_command" => {
                results::notification(&record.attachment["prompt"].prose(), out);
                let typed = typed_in(&record.attachment["prompt"]);
                if !matches!(
                    record.attachment["commandMode"].text(),
                    "task-notification" | "bash"
                ) {
                    out.user(&typed);
                    self.queued = Some(typed);
                }
            }
            _ => {}
        }
    }

    fn user(&mut self, record: &Line, out: &mut Transcript) {
        let content = &record.message.content;
        for result in blocks::of_type(content, "tool_result") {
            let text = result["content"].prose();
            let text = results::without_reminders(&text);
            let (outcome, output) = match results::judge(result, &text) {
                (Outcome::Passed, output) if record.excuses_status => (Outcome::Exit(1), output),
                (Outcome::Passed, output) if self.doubts_success => (Outcome::Ran, output),
                judged => judged,
            };
            out.result(
                result["tool_use_id"].text(),
                outcome,
                results::preview(output),
            );
        }
        blocks::texts(content).for_each(|text| results::notification(text, out));
        if record.is_meta.is_true()
            || record.prompt_source == "system"
            || record.origin["kind"] == "task-notification"
        {
            return;
        }
        let text = typed_in(content);
        if record.is_compact_summary.is_true() || text.starts_with(SUMMARY_OPENING) {
            out.compaction(&text);
        } else if text.starts_with("<bash-input>") {
            out.command("", markup::inside(&text, "bash-input").unwrap_or(""));
        } else if markup::starts_with_any(&text, &["<bash-stdout>", "<bash-stderr>"]) {
            let streams =
                ["bash-stdout", "bash-stderr"].map(|tag| markup::inside(&text, tag).unwrap_or(""));
            out.result("", Outcome::Unknown, &streams.join("\n"));
        } else if !text.is_empty() && self.queued.take().is_none_or(|queued| queued != text) {
            // A second prompt on one parent starts a new branch.
            let branch = format!("after {}", record.parent_uuid.text());
            if record.parent_uuid.is_string() {
                out.rewind_to(&branch);
                out.mark(&branch);
            }
            out.user(&text);
        }
    }
}

/// 1.x mixes sub-agents' lines into the parent's file, each sub-agent's in a chain of their own.
pub fn author(_: &str, json: &str) -> Author {
    let record = json::is_set(json, r#""isSidechain""#)
        .then(|| Line::parse(json).ok())
        .flatten();
    match record.filter(|record| record.is_sidechain.is_true()) {
        None => Author::Parent,
        Some(record) => record.agent_id.owned().map_or_else(
            || Author::Chain {
                id: record.uuid.text().to_owned(),
                after: record.parent_uuid.owned(),
            },
            Author::Subagent,
        ),
    }
}

/// A text block of a user record without what the host wrote into it.
pub fn typed(text: &str) -> String {
    let text = markup::without(text, HOST_SPANS);
    if markup::starts_with_any(&text, HOST_TEXT) {
        return String::new();
    }
    text.trim().to_owned()
}

fn typed_in(content: &Value) -> String {
    let texts = blocks::texts(content).map(|text| markup::without(text, HOST_SPANS));
    let own: Vec<_> = texts
        .filter(|text| !text.trim().is_empty() && !markup::starts_with_any(text, HOST_TEXT))
        .collect();
    own.join("\n").trim().to_owned()
}

fn reply(record: &Line, out: &mut Transcript) {
    let message = &record.message;
    let reply = record.request_id.some().or(message.id.some()).unwrap_or("");
    let say = |(position, text): (usize, &str), out: &mut Transcript| {
        let reply = &if reply.is_empty() {
            String::new()
        } else {
            format!("{reply} {position}")
        };
        // Some hosts save a reply again and again while it streams, each time with more of it.
        let goes_on = out
            .said(reply)
            .is_some_and(|earlier| text.trim_start().starts_with(earlier));
        if !goes_on {
            out.forget_turn(reply);
        }
        out.turn(reply, Role::Assistant, text);
    };
    let is_new = out.first_time(&format!(
        "{} {}",
        record.uuid.text(),
        message.content.prose().len()
    ));
    if is_new || record.uuid.is_null() {
        blocks::texts(&message.content)
            .enumerate()
            .for_each(|text| say(text, out));
    }
    for block in message
        .content
        .list()
        .iter()
        .filter(|block| block["type"] == "tool_use")
    {
        let (id, input) = (block["id"].text(), &block["input"]);
        let is_own_plan = input["file_path"]
            .text()
            .replace('\\', "/")
            .contains("/.claude/plans/");
        let is_repeat = !out.first_time(&format!("{reply} {id}")) && !reply.is_empty() || !is_new;
        if is_repeat && out.answered(id) || is_own_plan {
            continue;
        }
        match block["name"].text() {
            "ExitPlanMode" => out.turn(id, Role::Assistant, input["plan"].text()),
            name => out.call(id, name, input),
        }
    }
}
