//! Codex's rollouts, and TRAE's. Speech is taken from the events, which hold none of the host's
//! text; the oldest files have only the items that went to the model.

mod calls;
mod identity;
mod report;
mod script;
mod trae;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::calls::Calls;
pub use self::identity::imports;
pub use self::trae::Trae;
use crate::model::{Identity, Time, digest};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

#[rustfmt::skip]
const HOST_TEXT: &[&str] = &[
    "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>",
    "<user_shell_command>", "<subagent_notification>",
];
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "world_state", "token_usage_record", "inter_agent_communication_metadata",
];
#[rustfmt::skip]
const QUIET_EVENTS: &[&str] = &[
    "token_count", "task_complete", "turn_complete", "turn_aborted", "agent_reasoning", "agent_reasoning_raw_content",
    "thread_settings_applied", "context_compacted", "entered_review_mode", "exited_review_mode", "item_started",
    "mcp_tool_call_end", "web_search_end", "error", "warning",
];
const QUIET_ITEMS: &[&str] = &[
    "Reasoning",
    "ContextCompaction",
    "SubAgentActivity",
    "CollabAgentToolCall",
    "WebSearch",
    "ImageView",
    "HookPrompt",
];
const QUIET_RESPONSES: &[&str] = &[
    "reasoning",
    "additional_tools",
    "agent_message",
    "web_search_call",
    "tool_search_call",
    "tool_search_output",
    "ghost_snapshot",
    "compaction",
];
/// The prompt by which the person approves a plan. A rollback counts it, so it stays a turn.
const PLAN_APPROVAL: &str = "Implement the plan.";
/// The sub-agents that Codex runs for itself, which are shown another session.
const RETELLERS: &[&str] = &["guardian", "compact", "memory_consolidation"];
/// What the app and the editor put between their context and the prompt.
const REQUEST_HEADINGS: &[&str] = &["## My request for Codex:", "## My request:"];
const SUMMARY_PREAMBLE: &str = "Another language model started";
/// The two forms of one prompt are written within this many milliseconds.
const TWIN_MILLISECONDS: u64 = 5000;
/// More prompts than anyone queues before the first one's other form is written.
const UNPAIRED_PROMPTS: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub struct Codex {
    id: String,
    /// A sub-agent's file opens with a copy of its parent's lines.
    own_from: u64,
    /// Counts turns, within each of which a reply is said once.
    turn: u32,
    /// The ordinal at which each turn starts, for a revert to go back to.
    starts: Vec<u64>,
    unpaired: Vec<PromptForm>,
    /// A plan was put to the person since their last prompt.
    has_open_plan: bool,
    calls: Calls,
}

/// A prompt as an event or as an item. Some versions write both.
#[derive(Serialize, Deserialize)]
struct PromptForm {
    text: u64,
    is_item: bool,
    turn: Option<String>,
    time: Time,
}

impl PromptForm {
    fn is_twin_of(&self, other: &Self) -> bool {
        let is_same_turn = match (&self.turn, &other.turn) {
            (Some(one), Some(other)) => one == other,
            _ => self.time.0.abs_diff(other.time.0) <= TWIN_MILLISECONDS,
        };
        self.text == other.text && self.is_item != other.is_item && is_same_turn
    }
}

impl Normalizer for Codex {
    fn identify(kind: &str, record: &Value) -> Identity {
        identity::of(kind, record)
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        if let Some(header) = identity::header(record) {
            self.open(header, out);
            return Reading::Known;
        }
        if self.is_inherited(record) {
            return Reading::Known;
        }
        out.at(record["timestamp"].time());
        let payload = &record["payload"];
        match record["type"].text() {
            "event_msg" => return self.event(record, out),
            "response_item" => return self.response(payload, out),
            "compacted" => {
                let mut summary = payload["message"].text();
                if summary.starts_with(SUMMARY_PREAMBLE)
                    && let Some((_, rest)) = summary.split_once('\n')
                {
                    summary = rest;
                }
                out.compaction(summary);
            }
            "message" if record["role"] == "user" => {
                let parts = record["content"]
                    .list()
                    .iter()
                    .map(|part| part["text"].text());
                let own: Vec<_> = parts
                    .filter(|text| !markup::starts_with_any(text, HOST_TEXT))
                    .collect();
                self.turn += 1;
                out.user(typed(&own.join("\n")));
            }
            "message" if record["role"] == "assistant" => {
                self.reply(&record["content"].prose(), out)
            }
            // Only a turn that the model really took has one, and no imported turn.
            "turn_context" => {
                out.went_on();
                out.directory(payload["cwd"].text());
            }
            kind if BOOKKEEPING.contains(&kind) || record["record_type"] == "state" => {}
            _ => return self.response(record, out),
        }
        Reading::Known
    }
}

impl Codex {
    fn is_inherited(&self, record: &Value) -> bool {
        record["ordinal"]
            .as_u64()
            .is_some_and(|ordinal| ordinal < self.own_from)
    }

    /// The session's own header comes again when a migration or a revert has replaced the file.
    fn open(&mut self, header: &Value, out: &mut Transcript) {
        let id = header["id"].text();
        if !self.id.is_empty() && self.id != id {
            return;
        }
        if let Some(kept) = header["history_base"]["end_ordinal_exclusive"].as_u64() {
            let reverted = self
                .starts
                .split_off(self.starts.partition_point(|start| *start < kept));
            if let Some(first) = reverted.first() {
                out.rewind_to(&format!("before {first}"));
            }
        }
        id.clone_into(&mut self.id);
        self.own_from = header["subagent_history_start_ordinal"]
            .as_u64()
            .unwrap_or(0);
        self.turn += 1;
        self.unpaired.clear();
        self.calls.start_file();
        out.at(header["timestamp"].time());
        out.branch(header["git"]["branch"].text());
        out.repository(header["git"]["repository_url"].text());
        out.directory(header["cwd"].text());
        let subagent = &header["source"]["subagent"];
        let roles = [subagent, &subagent["other"], &header["thread_source"]];
        if roles
            .iter()
            .any(|role| markup::starts_with_any(role.text(), RETELLERS))
        {
            out.retells();
        }
    }

    fn event(&mut self, record: &Value, out: &mut Transcript) -> Reading {
        let event = &record["payload"];
        let item = &record["payload"]["item"];
        let joined = || {
            item["content"]
                .list()
                .iter()
                .map(|part| part["text"].text())
                .collect::<String>()
        };
        match (event["type"].text(), item["type"].text()) {
            ("user_message", _) => self.prompt(event["message"].text(), record, out),
            ("item_completed", "UserMessage") => self.prompt(&joined(), record, out),
            ("agent_message", _) => self.reply(event["message"].text(), out),
            ("item_completed", "AgentMessage") => self.reply(&joined(), out),
            ("item_completed", "Plan") => {
                if self.is_new_reply(item["text"].text(), out) {
                    out.plan(item["text"].text());
                    self.has_open_plan = true;
                }
            }
            ("exec_command_end", _) => self.calls.ran(event["call_id"].text(), event, out),
            ("item_completed", "CommandExecution") => self.calls.ran(item["id"].text(), item, out),
            ("patch_apply_end", _) => self.calls.changed(event["call_id"].text(), event, out),
            ("item_completed", "FileChange") => self.calls.changed(item["id"].text(), item, out),
            ("item_completed", "McpToolCall") => self.calls.asked_server(item, out),
            ("task_started" | "turn_started", _) => {
                self.turn += 1;
                if let Some(ordinal) = record["ordinal"].as_u64() {
                    self.starts.push(ordinal);
                    out.mark(&format!("before {ordinal}"));
                }
            }
            ("thread_rolled_back", _) => {
                out.rewind_prompts(event["num_turns"].as_u64().unwrap_or(0) as usize)
            }
            ("thread_name_updated", _) => out.title(event["thread_name"].text()),
            ("item_completed", kind) if QUIET_ITEMS.contains(&kind) => {}
            (kind, _) if QUIET_EVENTS.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    /// An item as it went to or came from the model, but for speech.
    fn response(&mut self, item: &Value, out: &mut Transcript) -> Reading {
        match item["type"].text() {
            "function_call" | "custom_tool_call" | "local_shell_call" => self.calls.call(item, out),
            "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => {
                self.calls.output(item, out)
            }
            "message" if item["role"] == "user" => {
                self.calls.by_the_person(&item["content"].prose(), out)
            }
            kind if kind == "message" || QUIET_RESPONSES.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    fn prompt(&mut self, text: &str, record: &Value, out: &mut Transcript) {
        let event = &record["payload"];
        let prompt = PromptForm {
            text: digest(&[text.trim().as_bytes()]),
            is_item: event["item"].is_object(),
            turn: event["turn_id"].owned(),
            time: record["timestamp"].time().unwrap_or_default(),
        };
        if let Some(twin) = self
            .unpaired
            .iter()
            .rposition(|earlier| earlier.is_twin_of(&prompt))
        {
            self.unpaired.remove(twin);
            return;
        }
        self.unpaired
            .drain(..self.unpaired.len().saturating_sub(UNPAIRED_PROMPTS));
        self.unpaired.push(prompt);
        self.turn += 1;
        let approves = std::mem::take(&mut self.has_open_plan) && text.trim() == PLAN_APPROVAL;
        if approves {
            out.approve_latest_reply();
        }
        out.user(typed(text));
    }

    fn is_new_reply(&self, text: &str, out: &mut Transcript) -> bool {
        out.first_time(&format!("reply {} {}", self.turn, text.trim()))
    }

    fn reply(&mut self, text: &str, out: &mut Transcript) {
        if self.is_new_reply(text, out) {
            out.assistant(text);
        }
    }
}

/// A prompt without the context that the app or the editor puts first. Empty for the host's own.
pub fn typed(prompt: &str) -> &str {
    if markup::starts_with_any(prompt, HOST_TEXT) {
        return "";
    }
    if !markup::starts_with_any(prompt, &["#", "<"]) {
        return prompt;
    }
    let mut rest = prompt;
    while !rest.is_empty() {
        if let Some(request) = markup::strip_any_prefix(rest, REQUEST_HEADINGS) {
            return request;
        }
        rest = shapes::after_first_line(rest);
    }
    prompt
}
