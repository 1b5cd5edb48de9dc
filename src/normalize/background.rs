//! Commands that go on in the background: the receipt that names the job, and the later reports on it.

use super::{markup, shapes};
use crate::model::Outcome;

/// What stands before the job's id in the result of a command that was only started.
const RECEIPTS: &[&str] = &[
    "Command running in background with ID: ",
    "Command was manually backgrounded by user with ID: ",
    "Started background job ",
    "started background job ",
    "Background shell started with ID: ",
];
const NO_NEW_OUTPUT: &[&str] = &["(no new output)", "no output"];

/// The job that a command's result says was started.
pub fn started_job(result: &str) -> Option<&str> {
    job_id(markup::strip_any_prefix(result, RECEIPTS)?)
}

/// The id that `text` starts with, perhaps in quotes.
pub fn job_id(text: &str) -> Option<&str> {
    let is_in_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let id = text
        .trim_start_matches('"')
        .split(|c| !is_in_id(c))
        .next()?;
    (!id.is_empty()).then_some(id)
}

/// The job whose output a host writes to the file at `path`.
pub fn job_writing_to(path: &str) -> Option<&str> {
    path.strip_suffix(".output")?.rsplit(['/', '\\']).next()
}

/// What a later call learnt of a job.
#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    /// None while it runs, or if it was killed.
    pub outcome: Option<Outcome>,
    pub output: String,
    /// The output is all that there is so far, and not only what is new.
    pub is_whole: bool,
}

impl Report {
    /// None for a result that is no report, such as a complaint that the job is unknown.
    pub fn read(job: &str, result: &str) -> Option<Self> {
        Self::in_tags(result)
            .or_else(|| Self::above_status(result))
            .or_else(|| Self::below_heading(job, result))
            .or_else(|| Self::below_status(result))
    }

    /// The file of a job's output, as a tool shows it with or without line numbers.
    pub fn of_file(listing: &str) -> Self {
        let lines: Vec<_> = listing.lines().map(without_line_number).collect();
        Self {
            outcome: None,
            output: lines.join("\n"),
            is_whole: true,
        }
    }

    /// Claude Code's `<status>`, `<exit_code>`, and `<output>` or the two streams.
    fn in_tags(result: &str) -> Option<Self> {
        if !result.starts_with('<') {
            return None;
        }
        // The output may hold the same tags.
        let fields = markup::before_any(result, &["<output>", "<stdout>", "<stderr>"]);
        let status = markup::inside(fields, "status")?;
        let outcome = match markup::inside(fields, "exit_code").and_then(markup::exit_code) {
            Some(exit) if status != "killed" => Some(exit),
            _ if status == "failed" => Some(Outcome::Failed),
            _ => None,
        };
        let rest = &result[fields.len()..];
        if let Some(output) = rest.strip_prefix("<output>") {
            let output = output
                .rsplit_once("</output>")
                .map_or(output, |(output, _)| output);
            return Some(Self {
                outcome,
                output: output.to_owned(),
                is_whole: true,
            });
        }
        let streams =
            ["stdout", "stderr"].map(|tag| markup::inside(rest, tag).unwrap_or("").trim());
        Some(Self::of_news(outcome, &streams.join("\n")))
    }

    /// Reasonix's and DeepSeek's last line, `[status: completed, exit code: 0]`.
    fn above_status(result: &str) -> Option<Self> {
        let (output, last) = shapes::last_line(result);
        let status = last.strip_prefix("[status: ")?;
        let outcome = markup::last_exit_code(status, "exit code:").or(outcome_of(status));
        Some(Self::of_news(outcome, output))
    }

    /// The earlier Reasonix's `[bash-1] done` or `[bash-1 (label)] failed`, for one job or several.
    fn below_heading(job: &str, result: &str) -> Option<Self> {
        let sections = result.strip_prefix("[bash-")?.split("\n\n[bash-");
        let number = job.strip_prefix("bash-")?;
        let section = sections
            .into_iter()
            .find(|section| job_id(section) == Some(number))?;
        let (heading, output) = section.split_once('\n').unwrap_or((section, ""));
        let (_, status) = heading.rsplit_once("] ")?;
        Some(Self::of_news(outcome_of(status), output))
    }

    /// Crush's `Status: completed`, with a last line for an exit code that is not 0.
    fn below_status(result: &str) -> Option<Self> {
        let (status, output) = result.strip_prefix("Status: ")?.split_once("\n\n")?;
        let (before, last) = shapes::last_line(output);
        let (outcome, output) = match last.strip_prefix("Exit code ").and_then(markup::exit_code) {
            Some(exit) => (Some(exit), before),
            None => ((status == "completed").then_some(Outcome::Exit(0)), output),
        };
        Some(Self {
            is_whole: true,
            ..Self::of_news(outcome, output)
        })
    }

    fn of_news(outcome: Option<Outcome>, output: &str) -> Self {
        let output = if NO_NEW_OUTPUT.contains(&output.trim()) {
            ""
        } else {
            output
        };
        Self {
            outcome,
            output: output.to_owned(),
            is_whole: false,
        }
    }
}

fn outcome_of(status: &str) -> Option<Outcome> {
    if status.starts_with("done") {
        Some(Outcome::Passed)
    } else if status.starts_with("failed") {
        Some(Outcome::Failed)
    } else {
        None
    }
}

fn without_line_number(line: &str) -> &str {
    match line.split_once(['→', '\t']) {
        Some((number, text)) if number.trim_start().parse::<u64>().is_ok() => text,
        _ => line,
    }
}
