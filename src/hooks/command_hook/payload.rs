//! Reading the payloads of one-shot hooks. The hosts share Claude Code's shape, each with its own twists.

use serde_json::Value;

use crate::hooks::injector::{HookEvent, ToolUse};
use crate::model::Outcome;
use crate::normalize::formats::gemini;
use crate::normalize::json::Json;
use crate::normalize::markup;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Qwen,
    /// Through deja's own plugin, which borrows Claude Code's names for events.
    Opencode,
}

impl Host {
    pub const ALL: [Self; 5] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::Qwen,
        Self::Opencode,
    ];

    /// Its id in the catalogue.
    pub fn agent(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Opencode => "opencode",
        }
    }

    /// None for an event that deja has no use for.
    pub fn moment(self, payload: &Value) -> Option<HookEvent> {
        Some(match (payload["hook_event_name"].text(), self) {
            ("SessionStart", _) => match payload["source"].text() {
                "resume" | "fork" => HookEvent::Resume,
                // Qwen Code puts this event's text in the system prompt, where it would spoil the prefix cache.
                _ if self == Self::Qwen => return None,
                "compact" => HookEvent::Compacted { can_speak: true },
                _ => HookEvent::Start,
            },
            ("UserPromptSubmit" | "BeforeAgent", _) => {
                let prompt = payload["submitted_prompt"]
                    .some()
                    .or(payload["prompt"].some())?;
                HookEvent::Prompt(if self == Self::Gemini {
                    gemini::typed(prompt)
                } else {
                    prompt.to_owned()
                })
            }
            ("PostToolUse" | "AfterTool", _) => {
                self.after_tool(payload, &payload["tool_response"], false)
            }
            ("PostToolUseFailure", _) if !payload["is_interrupt"].is_true() => {
                self.after_tool(payload, &payload["error"], true)
            }
            ("PreCompact", Self::ClaudeCode | Self::Opencode) => HookEvent::Compacting(None),
            ("PreCompact", Self::Qwen) => HookEvent::CompactingUnconfirmed,
            // Claude Code and Codex start the session anew, which says the same and can carry the record.
            ("PostCompact", Self::Opencode) => HookEvent::Compacted { can_speak: false },
            _ => return None,
        })
    }

    fn after_tool(self, payload: &Value, response: &Value, is_failure: bool) -> HookEvent {
        let has_failed = |outcome: Option<Outcome>| outcome?.exit_code().map(|code| code != 0);
        let (output, failed) = match self {
            Self::ClaudeCode if is_failure => {
                let status = response
                    .text()
                    .split_once('\n')
                    .filter(|(first, _)| first.starts_with("Exit code "));
                (
                    status
                        .map_or(response.text(), |(_, output)| output)
                        .to_owned(),
                    None,
                )
            }
            Self::ClaudeCode => (
                format!(
                    "{}\n{}",
                    response["stdout"].text(),
                    response["stderr"].text()
                ),
                Some(false),
            ),
            Self::Codex => (response.prose().into_owned(), None),
            Self::Gemini | Self::Qwen => {
                let report = if is_failure {
                    response.prose()
                } else {
                    response["llmContent"].prose()
                };
                let failed =
                    has_failed(markup::last_exit_code(&report, "\nExit Code:")).unwrap_or(false);
                (output_in(&report).to_owned(), Some(failed))
            }
            Self::Opencode => (
                response["output"].text().to_owned(),
                has_failed(response["exit_code"].exit()),
            ),
        };
        let (name, input) = (payload["tool_name"].text(), &payload["tool_input"]);
        // Codex calls a patch a command.
        let arguments = input
            .get("command")
            .filter(|_| name == "apply_patch")
            .unwrap_or(input);
        HookEvent::AfterTool(ToolUse {
            name: name.to_owned(),
            arguments: arguments.clone(),
            output,
            failed: if is_failure { Some(true) } else { failed },
        })
    }

    /// What to print so that `text` reaches the model.
    pub fn reply(self, event: &str, text: String) -> String {
        if (self, event) == (Self::ClaudeCode, "PreCompact") {
            return text;
        }
        serde_json::json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }).to_string()
    }
}

/// A command's own output, out of the labelled report that Gemini CLI and Qwen Code make of it.
fn output_in(report: &str) -> &str {
    let output = report
        .split_once("Output: ")
        .map_or(report, |(_, output)| output);
    let labels = ["\nProcess Group PGID:", "\nExit Code:", "\nError: (none)"];
    labels.iter().fold(output, |output, label| {
        output
            .rsplit_once(label)
            .map_or(output, |(before, _)| before)
    })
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
