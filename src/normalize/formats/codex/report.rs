//! The output of Codex's calls and scripts.

use serde_json::Value;

use super::script::Step;
use crate::model::Outcome;
use crate::normalize::json::Json;
use crate::normalize::{markup, shapes};

/// How the header of a result that is text may start.
const HEADER_LINES: &[&str] = &[
    "Exit code: ",
    "Chunk ID: ",
    "Wall time: ",
    "Process ",
    "Command: ",
];

/// What a command printed, and how it ended or that it still runs.
#[derive(Default)]
pub struct Report {
    pub exit: Option<Outcome>,
    /// The id by which more output can be asked for.
    pub process: Option<String>,
    pub output: String,
}

impl Report {
    pub fn read(result: &str) -> Self {
        let json = shapes::leading_json(result).unwrap_or_default();
        Self::in_json(&json).unwrap_or_else(|| Self::in_text(result))
    }

    /// The result of `shell`, or the object that `tools.exec_command` gives a script.
    fn in_json(result: &Value) -> Option<Self> {
        let exit = result["metadata"]["exit_code"]
            .exit()
            .or(result["exit_code"].exit());
        let process = result
            .get("session_id")
            .filter(|id| !id.is_null())
            .map(id_in);
        if exit.is_none() && process.is_none() {
            return None;
        }
        Some(Self {
            exit,
            process,
            output: result["output"].as_str()?.to_owned(),
        })
    }

    /// Header lines, `Output:`, and the output.
    fn in_text(result: &str) -> Self {
        let (header, output) = match result.split_once("\nOutput:") {
            Some(parts) if markup::starts_with_any(result, HEADER_LINES) => parts,
            _ => ("", result),
        };
        let field = |label: &str| header.lines().find_map(|line| line.strip_prefix(label));
        let code = field("Exit code: ").or_else(|| field("Process exited with code "));
        Self {
            exit: code.and_then(markup::exit_code),
            process: field("Process running with session ID ").map(str::to_owned),
            output: output.to_owned(),
        }
    }
}

/// An id that is a number or a string.
pub fn id_in(id: &Value) -> String {
    id.owned().unwrap_or_else(|| id.to_string())
}

/// What a script printed. That it completed says nothing of its commands.
pub struct Printed {
    has_completed: bool,
    /// What a `wait` knows the script by, if it still runs.
    pub cell: Option<String>,
    /// One for each time that it printed.
    texts: Vec<String>,
}

impl Printed {
    pub fn read(output: &Value) -> Self {
        let parts = shapes::one_or_many(output).iter();
        let mut texts: Vec<_> = parts.map(|part| part.prose().into_owned()).collect();
        let mut status = String::new();
        if let Some(first) = texts.first_mut()
            && first.starts_with("Script ")
        {
            let (header, rest) = first.split_once("\nOutput:").unwrap_or((first, ""));
            status = header.lines().next().unwrap_or("").to_owned();
            *first = rest.trim_start().to_owned();
            if first.is_empty() {
                texts.remove(0);
            }
        }
        Self {
            has_completed: status == "Script completed",
            cell: status
                .strip_prefix("Script running with cell ID ")
                .map(str::to_owned),
            texts,
        }
    }

    /// A patch that does not apply throws, and so fails its script.
    pub fn outcome_of_patch(&self) -> Outcome {
        if self
            .texts
            .iter()
            .any(|text| text.contains("apply_patch verification failed"))
        {
            Outcome::Failed
        } else if self.has_completed {
            Outcome::Ran
        } else {
            Outcome::Unknown
        }
    }

    /// A report for each step. Where the texts cannot be matched with the steps, the last command
    /// gets them all but no outcome, unless they `hold_echo` of deja's own answers.
    pub fn share_out(&self, steps: &[Step], hold_echo: bool) -> Vec<Report> {
        let mut reports: Vec<_> = steps.iter().map(|_| Report::default()).collect();
        if self.texts.len() == steps.len() {
            return self.texts.iter().map(|text| Report::read(text)).collect();
        }
        let prints = |at: &usize| {
            matches!(
                steps[*at],
                Step::Command(_) | Step::Poll(_) | Step::Unreadable
            )
        };
        let printers: Vec<usize> = (0..steps.len()).filter(prints).collect();
        let mut found = self.reports_in_json();
        if found.len() != printers.len() {
            found = self.texts.iter().map(|text| Report::read(text)).collect();
        }
        if found.len() == printers.len() {
            for (at, report) in printers.into_iter().zip(found) {
                reports[at] = report;
            }
        } else if let Some(last) = printers.last()
            && !hold_echo
        {
            reports[*last].output = self.texts.join("\n");
        }
        reports
    }

    /// The results that were printed as JSON, alone or in a list.
    fn reports_in_json(&self) -> Vec<Report> {
        let mut reports = Vec::new();
        for json in self
            .texts
            .iter()
            .filter_map(|text| shapes::leading_json(text))
        {
            reports.extend(
                shapes::one_or_many(&json)
                    .iter()
                    .filter_map(Report::in_json),
            );
        }
        reports
    }
}
