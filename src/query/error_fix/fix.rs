//! An episode in words: in full for someone who asks, and as one line for a hook.

use std::fmt;

use serde::Serialize;

use super::clues::Change;
use super::episode::Episode;
use super::remedy::Workaround;
use super::tree;
use crate::analysis::errors;
use crate::analysis::shell::Safety;
use crate::model::{SessionId, Time};
use crate::query::evidence::citation_on;
use crate::query::render::injection::FROM_HISTORY;
use crate::query::render::shortened;
use crate::text;

const ERROR_BYTES: usize = 200;
/// A line names the error only so that the model knows which one is meant.
const LINE_ERROR_BYTES: usize = 80;
const LINE_SNIPPET_BYTES: usize = 80;
const LINE_COMMAND_BYTES: usize = 160;
/// The stated cause is left out of a line that it would make longer than this, rather than cut.
const LINE_WITH_CAUSE_BYTES: usize = 500;
const GONE: &str = "That change is no longer in the working tree.";

#[derive(Clone, Debug, Serialize)]
pub struct Fix {
    pub session: SessionId,
    pub time: Time,
    pub project: String,
    /// The other machine that it happened on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// As it read then.
    pub error: String,
    /// The cause, as the model stated it then.
    pub cause: Option<String>,
    /// None if the remedy was only edits, or if the check passed on a rerun.
    pub command: Option<String>,
    /// The decisive one first.
    pub files: Vec<String>,
    /// What passed afterwards, if that is not `command` itself.
    pub check: Option<String>,
    /// It is known to delete, to force, or to switch a safeguard off.
    pub destructive: bool,
    /// It is known to be harmless. A remedy may be neither this nor destructive.
    pub harmless: bool,
    /// Whether the decisive change is still there. None if that cannot be told.
    pub in_working_tree: Option<bool>,
    pub text: String,
    #[serde(skip)]
    change: Change,
    #[serde(skip)]
    is_check_harmless: bool,
    #[serde(skip)]
    workaround: Option<Workaround>,
    #[serde(skip)]
    cwd: Option<String>,
    #[serde(skip)]
    has_passed: bool,
    /// The change shows a way, wherever it is now.
    #[serde(skip)]
    is_example: bool,
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Fix {
    pub(super) fn new(episode: Episode, time: Time, names_project: bool) -> Self {
        let in_working_tree = tree::holds(&episode);
        let remedy = episode.remedy;
        let directories = || {
            episode
                .cwd
                .iter()
                .chain([&episode.project])
                .map(String::as_str)
        };
        let files = remedy
            .files
            .iter()
            .map(|file| shortened(file, directories()).to_owned())
            .collect();
        let mut fix = Self {
            session: episode.session,
            time,
            project: episode.project,
            machine: episode.machine,
            error: episode.error,
            cause: episode.cause,
            workaround: remedy.workaround,
            cwd: episode.cwd,
            has_passed: episode.has_passed,
            is_example: remedy.travels,
            command: remedy.command,
            files,
            check: episode.check,
            destructive: remedy.safety == Safety::Destructive,
            harmless: remedy.safety == Safety::Harmless,
            in_working_tree,
            text: String::new(),
            change: remedy.change.unwrap_or_default(),
            is_check_harmless: episode.is_check_harmless,
        };
        fix.text = fix.describe(names_project);
        fix
    }

    fn describe(&self, names_project: bool) -> String {
        let mut heading = citation_on(&self.session, self.time, self.machine.as_deref());
        if names_project {
            heading += &format!(" in {}", self.project);
        }
        let error = text::line(&self.error, ERROR_BYTES);
        let mut lines = vec![heading, format!("error:  {error}")];
        if let Some(cause) = &self.cause {
            lines.push(format!("said:   {cause}"));
        }
        if let Some(command) = &self.command {
            lines.push(format!("ran:    {command}{}", self.warning("running")));
        }
        if !self.files.is_empty() {
            let mut line = format!("edited: {}", self.files.join(", "));
            if self.command.is_none() {
                line += &self.warning("repeating");
            }
            lines.push(line);
        }
        for (sign, side) in [('-', &self.change.removed), ('+', &self.change.added)] {
            if !side.is_empty() {
                lines.push(format!("      {sign} {side}"));
            }
        }
        if self.in_working_tree == Some(false) {
            lines.push(format!("        {GONE}"));
        }
        let check = self.check.as_deref().unwrap_or("that form");
        lines.push(format!("then:   {check} {}", self.outcome()));
        lines.join("\n  ")
    }

    fn outcome(&self) -> &'static str {
        match self.workaround {
            Some(Workaround::Rerun) => "passed with nothing changed",
            Some(Workaround::Retry) => "passed at the next try",
            _ if self.has_passed => "passed",
            _ => "got past it",
        }
    }

    fn warning(&self, doing: &str) -> String {
        if self.harmless {
            return String::new();
        }
        let harm = if self.destructive {
            "destructive"
        } else {
            "may be destructive"
        };
        format!("  ({harm}: check before {doing} it)")
    }

    /// How the error went away, as a part of a sentence: "fixed by running `x` and editing a".
    pub fn remedy(&self) -> String {
        match self.workaround {
            Some(Workaround::Rerun) => return "gone on a rerun".to_owned(),
            Some(Workaround::Retry) => return "gone at the next try".to_owned(),
            Some(Workaround::Returned(_)) => {
                return "fixed by changing back to the session's directory".to_owned();
            }
            Some(Workaround::Replaced(_)) | None => {}
        }
        let mut parts = Vec::new();
        if let Some(command) = &self.command {
            let verb = if self.check.is_some() {
                "running"
            } else {
                "using"
            };
            parts.push(format!(
                "{verb} `{}`",
                text::line(command, LINE_COMMAND_BYTES)
            ));
        }
        // The other files were edited in the same stretch, which does not make them a part of it.
        if let Some(decisive) = self.files.first() {
            parts.push(format!("editing {decisive}"));
        }
        format!("fixed by {}", parts.join(" and "))
    }

    pub fn is_retry(&self) -> bool {
        self.workaround == Some(Workaround::Retry)
    }

    /// The code that the decisive edit added, if it removed none.
    pub fn addition(&self) -> Option<String> {
        let (removed, added) = self.change.brief(LINE_SNIPPET_BYTES);
        (removed.is_empty() && !added.is_empty()).then_some(added)
    }

    /// The body of the line on a tool result.
    pub(super) fn line(&self) -> String {
        let line = self.line_without_cause();
        match &self.cause {
            Some(cause) if line.len() + cause.len() <= LINE_WITH_CAUSE_BYTES => {
                format!("{line} Said: \"{cause}\"")
            }
            _ => line,
        }
    }

    fn line_without_cause(&self) -> String {
        let source = citation_on(&self.session, self.time, self.machine.as_deref());
        let error = text::line(errors::gist(&self.error), LINE_ERROR_BYTES);
        let mut line = format!(
            "{FROM_HISTORY} ({source}): \"{error}\" was {}",
            self.remedy()
        );
        let outcome = self.outcome();
        line += &match (&self.workaround, &self.check) {
            // The arguments were those of another occasion.
            (Some(Workaround::Returned(task)), _) => {
                let cwd = self.cwd.as_deref().unwrap_or(&self.project);
                // The task of `npm run lint` is `npm lint`, which is no command.
                let is_as_typed = self.command.as_ref().is_some_and(|it| it.contains(task));
                if is_as_typed {
                    format!(" (`cd {cwd} && {task} …`).")
                } else {
                    format!(" (`cd {cwd} && …`).")
                }
            }
            (Some(Workaround::Retry), _) => {
                ", for which the host may have allowed more.".to_owned()
            }
            (_, Some(check)) if self.is_check_harmless => format!("; `{check}` then {outcome}."),
            (Some(Workaround::Rerun), _) => ", with nothing changed.".to_owned(),
            // A model may run any command that it reads here.
            (_, Some(_)) => "; the error then stayed away.".to_owned(),
            (_, None) => format!(", which {outcome}."),
        };
        if self.in_working_tree == Some(false) && !self.is_example {
            line += &format!(" {GONE}");
        }
        let (removed, added) = self.change.brief(LINE_SNIPPET_BYTES);
        match (removed.is_empty(), added.is_empty()) {
            (true, true) => line,
            (true, false) => format!("{line} Added: `{added}`"),
            (false, true) => format!("{line} Removed: `{removed}`"),
            (false, false) => format!("{line} Change: `{removed}` → `{added}`"),
        }
    }
}
