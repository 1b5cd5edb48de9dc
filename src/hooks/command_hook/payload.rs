//! Reading the payloads of one-shot hooks. The hosts share Claude Code's shape, and each one's
//! [`Dialect`] says where it differs.

use anyhow::{Context as _, Result};
use itertools::Itertools;
use serde_json::{Value, json};
use tracing::debug;

use crate::agents::wiring::{self, Dialect, Summarizer, ToolReport, WIRINGS};
use crate::error::UserError;
use crate::hooks::injector::{HookEvent, Listener, ToolUse};
use crate::model::{Outcome, SessionId};
use crate::normalize::json::Json;
use crate::normalize::{markup, prompt};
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

    pub fn listener(&self, payload: &Value, env: &Environment) -> Result<Listener> {
        let id = payload["session_id"]
            .some()
            .context("The payload has no session_id.")?;
        let cwd = match payload["cwd"].owned() {
            Some(cwd) => cwd,
            None => env.cwd.to_string_lossy().into_owned(),
        };
        Ok(Listener {
            subagent: payload["agent_id"].owned(),
            transcript: payload["transcript_path"].owned(),
            ..Listener::new(SessionId::new(self.agent, id), cwd)
        })
    }

    /// None for an event that deja has no use for.
    pub fn event(&self, payload: &Value) -> Option<HookEvent> {
        match payload["hook_event_name"].text() {
            "SessionStart" => self.session_start(payload["source"].text()),
            "UserPromptSubmit" | "BeforeAgent" => self.prompt(payload),
            "PostToolUse" | "AfterTool" => {
                Some(after_tool(payload, self.result(&payload["tool_response"])))
            }
            "PostToolUseFailure" if payload["is_interrupt"].is_true() => {
                debug!("silent: the person interrupted the tool");
                None
            }
            "PostToolUseFailure" => Some(after_tool(payload, self.failure(&payload["error"]))),
            "PreCompact" if self.dialect.summarizer != Summarizer::Unreachable => {
                Some(HookEvent::Compacting(None))
            }
            "PostCompact" if self.dialect.needs_post_compact => {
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
            _ if self.dialect.start_joins_system_prompt => {
                debug!("silent: text at a session's start would join the system prompt");
                None
            }
            "compact" => Some(HookEvent::Compacted { can_speak: true }),
            _ => Some(HookEvent::Start),
        }
    }

    fn prompt(&self, payload: &Value) -> Option<HookEvent> {
        let raw = match payload["submitted_prompt"].some() {
            Some(submitted) if !submitted.contains(PASTE_PLACEHOLDER) => submitted,
            _ => payload["prompt"].text(),
        };
        let Some(request) = prompt::request(self.agent, raw) else {
            debug!("silent: the prompt holds nothing that a person typed");
            return None;
        };
        Some(HookEvent::Prompt(request))
    }

    fn result(&self, response: &Value) -> ToolResult {
        match self.dialect.tool_report {
            ToolReport::Streams => ToolResult {
                output: format!(
                    "{}\n{}",
                    response["stdout"].text(),
                    response["stderr"].text()
                ),
                failed: Some(false),
            },
            ToolReport::Bare => ToolResult {
                output: response.prose().into_owned(),
                failed: None,
            },
            ToolReport::Labelled => {
                let report = response["llmContent"].prose();
                let exit = markup::last_exit_code(&report, "\nExit Code:");
                ToolResult {
                    output: output_in(&report).to_owned(),
                    failed: Some(has_failed(exit).unwrap_or(false)),
                }
            }
            ToolReport::Fields => ToolResult {
                output: response["output"].text().to_owned(),
                failed: has_failed(response["exit_code"].exit()),
            },
        }
    }

    fn failure(&self, error: &Value) -> ToolResult {
        let output = match self.dialect.tool_report {
            ToolReport::Streams => match error.text().split_once('\n') {
                Some((first, output)) if first.starts_with("Exit code ") => output.to_owned(),
                _ => error.text().to_owned(),
            },
            ToolReport::Labelled => output_in(&error.prose()).to_owned(),
            ToolReport::Bare | ToolReport::Fields => self.result(error).output,
        };
        ToolResult {
            output,
            failed: Some(true),
        }
    }

    /// What to print so that `text` reaches the model.
    pub fn reply(&self, payload: &Value, text: String) -> String {
        let event = payload["hook_event_name"].text();
        if event == "PreCompact" && self.dialect.summarizer == Summarizer::PlainText {
            return text;
        }
        let output = json!({ "hookEventName": event, "additionalContext": text });
        json!({ "hookSpecificOutput": output }).to_string()
    }
}

struct ToolResult {
    output: String,
    /// None if the host does not tell.
    failed: Option<bool>,
}

fn has_failed(outcome: Option<Outcome>) -> Option<bool> {
    Some(outcome?.exit_code()? != 0)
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

/// A command's own output, out of a [labelled](ToolReport::Labelled) report.
fn output_in(report: &str) -> &str {
    let mut output = report
        .split_once("Output: ")
        .map_or(report, |(_, output)| output);
    for label in ["\nProcess Group PGID:", "\nExit Code:", "\nError: (none)"] {
        if let Some((before, _)) = output.rsplit_once(label) {
            output = before;
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reports_labels_are_not_output() {
        let qwen = "Command: make\nDirectory: (root)\nOutput: no rule\nExit Code: 9\nError: (none)\nExit Code: 2\n\
                    Signal: (none)\nProcess Group PGID: 7";
        assert_eq!(output_in(qwen), "no rule\nExit Code: 9");
        assert_eq!(
            output_in(
                "<untrusted_context>\nOutput: done\nProcess Group PGID: 7\n</untrusted_context>"
            ),
            "done"
        );
    }
}
