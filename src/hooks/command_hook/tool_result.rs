//! Reading a tool's output and outcome out of each host's form of [`ToolReport`].

use serde_json::Value;

use crate::agents::wiring::ToolReport;
use crate::model::Outcome;
use crate::normalize::json::Json;
use crate::normalize::{markup, shapes};

pub struct ToolResult {
    pub output: String,
    /// None if the host does not tell.
    pub failed: Option<bool>,
}

impl ToolResult {
    /// From the payload of the event that follows a tool. A command may have failed all the same.
    pub fn of(form: ToolReport, payload: &Value) -> Self {
        let response = &payload["tool_response"];
        match form {
            ToolReport::Streams => Self::new(streams(response), Some(false)),
            ToolReport::Bare => Self::new(response.prose(), None),
            ToolReport::Labelled => {
                let report = response["llmContent"].prose();
                let exit = markup::last_exit_code(&report, "\nExit Code:");
                Self::new(output_in(&report), has_failed(exit).or(Some(false)))
            }
            ToolReport::Fields => Self::new(
                response["output"].text(),
                has_failed(response["exit_code"].exit()),
            ),
            ToolReport::ModelText => {
                let text = payload["tool_result"]["text_result_for_llm"].text();
                let (output, last) = shapes::last_line(text);
                match markup::last_exit_code(last, "with exit code") {
                    Some(exit) if last.starts_with('<') => {
                        Self::new(output, has_failed(Some(exit)))
                    }
                    _ => Self::new(text, None),
                }
            }
            ToolReport::Message => Self::new(payload["tool_output"].text(), Some(false)),
            ToolReport::Encoded => {
                let report = payload["tool_output"].decoded();
                let output = report["output"].some().or(report.as_str());
                Self::new(
                    output.map_or_else(|| streams(&report), str::to_owned),
                    has_failed(report["exitCode"].exit()),
                )
            }
        }
    }

    /// From the payload of the event for a tool that failed.
    pub fn of_failure(form: ToolReport, payload: &Value) -> Self {
        let error = payload["error"].prose();
        let output = match form {
            ToolReport::Streams => match error.split_once('\n') {
                Some((first, output)) if first.starts_with("Exit code ") => output,
                _ => &error,
            },
            ToolReport::Labelled => output_in(&error),
            ToolReport::Message => {
                let message = payload["error"]["message"].text();
                let ending = message.rsplit_once("Command failed with exit code:");
                ending.map_or(message, |(output, _)| output)
            }
            ToolReport::Encoded => payload["error_message"].text(),
            ToolReport::Bare | ToolReport::Fields | ToolReport::ModelText => &error,
        };
        Self::new(output, Some(true))
    }

    fn new(output: impl Into<String>, failed: Option<bool>) -> Self {
        Self {
            output: output.into(),
            failed,
        }
    }
}

fn streams(report: &Value) -> String {
    format!("{}\n{}", report["stdout"].text(), report["stderr"].text())
}

fn has_failed(outcome: Option<Outcome>) -> Option<bool> {
    Some(outcome?.exit_code()? != 0)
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
