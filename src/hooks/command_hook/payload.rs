//! Reading the payloads of one-shot hooks. The hosts share Claude Code's shape, and each one's
//! [`Dialect`] says where it differs.

use anyhow::{Context as _, Result};
use itertools::Itertools;
use serde_json::{Value, json};
use tracing::debug;

use super::tool_result::ToolResult;
use crate::agents::wiring::{self, Dialect, Reply, Summarizer, WIRINGS};
use crate::error::UserError;
use crate::hooks::injector::{HookEvent, Listener, ToolUse};
use crate::model::SessionId;
use crate::normalize::json::Json;
use crate::normalize::prompt;
use crate::platform::Environment;

/// Stands for a long paste in what Qwen Code says was submitted. Its `prompt` has the text.
const PASTE_PLACEHOLDER: &str = "[Pasted Content ";

/// An agent that calls `deja hook`.
#[derive(Clone, Copy)]
pub struct Host {
    pub agent: &'static str,
    dialect: Dialect,
}

impl Host {
    pub fn named(agent: &str) -> Result<Self, UserError> {
        if let Some(wiring) = wiring::wiring(agent)
            && let Some(dialect) = wiring.dialect
        {
            return Ok(Self {
                agent: wiring.agent,
                dialect,
            });
        }
        let hosts = WIRINGS.iter().filter(|wiring| wiring.dialect.is_some());
        let names = hosts.map(|wiring| wiring.agent).join(", ");
        Err(UserError::usage(
            format!("There is no hook for \"{agent}\"."),
            format!("Name one of {names}."),
        ))
    }

    /// Cursor also runs the hooks of Claude Code's settings, beside its own.
    pub fn is_borrowed(&self, payload: &Value) -> bool {
        self.agent != "cursor" && payload.get("cursor_version").is_some()
    }

    pub fn takes_text_at_start(&self) -> bool {
        self.dialect.takes_text_at_start
    }

    pub fn listener(&self, payload: &Value, env: &Environment) -> Result<Listener> {
        // In Copilot CLI a sub-agent's `session_id` is its own.
        let id = payload
            .first_of(&["parent_agent_id", "conversation_id", "session_id"])
            .some()
            .context("The payload has no session_id.")?;
        let cwd = payload["cwd"]
            .some()
            .or_else(|| workspace_roots(payload).next())
            .map_or_else(|| env.cwd.to_string_lossy().into_owned(), str::to_owned);
        Ok(Listener {
            subagent: payload["agent_id"].owned(),
            transcript: payload["transcript_path"].owned(),
            ..Listener::new(SessionId::new(self.agent, id), cwd)
        })
    }

    /// None for an event that deja has no use for.
    pub fn event(&self, payload: &Value) -> Option<HookEvent> {
        let form = self.dialect.tool_report;
        match event_name(payload).as_str() {
            "SessionStart" => self.session_start(payload["source"].text()),
            "UserPromptSubmit" | "BeforeAgent" | "BeforeSubmitPrompt" => self.prompt(payload),
            "PostToolUse" | "AfterTool" => Some(after_tool(payload, ToolResult::of(form, payload))),
            "PostToolUseFailure" if payload["is_interrupt"].is_true() => {
                debug!("silent: the person interrupted the tool");
                None
            }
            "PostToolUseFailure" => {
                Some(after_tool(payload, ToolResult::of_failure(form, payload)))
            }
            "PreCompact" if self.dialect.summarizer != Summarizer::Unreachable => {
                Some(HookEvent::Compacting(None))
            }
            name if self.dialect.compaction_event == Some(name) => {
                Some(HookEvent::Compacted { can_speak: false })
            }
            other => {
                debug!(
                    "silent: deja has no use for the event {other:?} of {}",
                    self.agent
                );
                None
            }
        }
    }

    fn session_start(&self, source: &str) -> Option<HookEvent> {
        match source {
            "resume" | "fork" => Some(HookEvent::Resume),
            _ if !self.dialect.takes_text_at_start => {
                debug!("silent: the digest waits for the first prompt");
                None
            }
            "compact" => Some(HookEvent::Compacted { can_speak: true }),
            _ => Some(HookEvent::Start),
        }
    }

    fn prompt(&self, payload: &Value) -> Option<HookEvent> {
        let raw = match payload["submitted_prompt"].some() {
            Some(submitted) if !submitted.contains(PASTE_PLACEHOLDER) => submitted.into(),
            _ => payload["prompt"].prose(),
        };
        let Some(request) = prompt::request(self.agent, &raw) else {
            debug!("silent: the prompt holds nothing that a person typed");
            return None;
        };
        Some(HookEvent::Prompt(request))
    }

    /// Whether an answer to this payload reaches the model.
    pub fn hears(&self, payload: &Value) -> bool {
        let event = event_name(payload);
        !self.dialect.deaf_events.contains(&event.as_str())
    }

    /// What to print so that `text` reaches the model.
    pub fn reply(&self, payload: &Value, text: String) -> String {
        let event = payload["hook_event_name"].text();
        if event == "PreCompact" && self.dialect.summarizer == Summarizer::PlainText {
            return text;
        }
        match self.dialect.reply {
            Reply::Nested => {
                let output = json!({ "hookEventName": event, "additionalContext": text });
                json!({ "hookSpecificOutput": output }).to_string()
            }
            Reply::Field(name) => json!({ name: text }).to_string(),
            Reply::PlainText => text,
        }
    }
}

/// With a capital first letter, which Cursor's names lack.
fn event_name(payload: &Value) -> String {
    let mut name = payload["hook_event_name"].text().to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

/// The folders that an editor has open. On Windows it writes them as in a URL: `/c:/work`.
pub fn workspace_roots(payload: &Value) -> impl Iterator<Item = &str> {
    let roots = payload["workspace_roots"].list().iter();
    roots
        .filter_map(Json::some)
        .map(|root| match root.as_bytes() {
            [b'/', _, b':', ..] => &root[1..],
            _ => root,
        })
}

fn after_tool(payload: &Value, ToolResult { output, failed }: ToolResult) -> HookEvent {
    let name = payload["tool_name"].text();
    let input = &payload["tool_input"];
    let arguments = match input.get("command") {
        // Codex calls a patch a command.
        Some(patch) if name == "apply_patch" => patch,
        _ => input,
    };
    HookEvent::AfterTool(ToolUse {
        name: name.to_owned(),
        arguments: arguments.clone(),
        output,
        failed,
    })
}
