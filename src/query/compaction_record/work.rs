//! The part of a record that comes from commands and edits.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::errors::{Class, Symptom, gist};
use crate::analysis::proof::Failure;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Step, Visibility};
use crate::model::{Body, Command, Edit, Item, Outcome};

use crate::query::render::{counted, shortened};
use crate::text;

/// More forms than a record has room for.
const FORMS: usize = 100;
const FORMS_OF_A_TASK: usize = 3;
const NOT_RUN_AGAIN: &str = "not run again, and the work was committed";
const COMMAND_BYTES: usize = 160;
const ERROR_BYTES: usize = 140;
/// Files are listed several to a line.
const FILES_BYTES: usize = 400;
/// An edit is looked for among this many earlier ones when it may take one back.
const UNDONE_WITHIN: usize = 30;

pub struct Work {
    pub commands: Vec<String>,
    pub files: Vec<String>,
    pub dead_ends: Vec<String>,
    pub open: Vec<String>,
}

/// All runs of one form of a command, as of the last.
struct Tally {
    form: String,
    /// The steps of a line of which it is not known which one went wrong, else the one step.
    parts: Vec<String>,
    task: String,
    purpose: Purpose,
    failed: usize,
    verdict: Verdict,
    run: Run,
    /// The position of the last run among the items.
    at: usize,
    /// Its position among the steps of that item.
    step: usize,
}

impl Work {
    pub fn of(items: &[&Item], cwd: Option<&str>) -> Self {
        let mut tallies = FxHashMap::default();
        let mut edits = Vec::new();
        for (at, item) in items.iter().enumerate() {
            match &item.body {
                Body::Command(call) if call.outcome != Outcome::Refused => {
                    count(&mut tallies, call, at, cwd);
                }
                Body::Edit(edit) if edit.ok() != Some(false) => edits.push((at, edit)),
                _ => {}
            }
        }
        let mut tallies: Vec<Tally> = tallies.into_values().collect();
        tallies.sort_unstable_by_key(|tally| Reverse((tally.at, tally.step)));

        let mut work = Self {
            commands: Vec::new(),
            files: files(&edits, cwd),
            dead_ends: undone(&edits, cwd),
            open: Vec::new(),
        };
        let closed = end_of_finished_work(items);
        for (at, tally) in tallies.iter().enumerate().take(FORMS) {
            let newer = &tallies[..at];
            if tally.verdict == Verdict::Failed {
                work.add_failure(tally, newer, tally.at < closed, cwd);
            } else if !tally.is_one_of_many(newer) {
                work.commands.push(tally.describe());
            }
        }
        let last_check = tallies
            .iter()
            .find(|tally| matches!(tally.purpose, Purpose::Check(_)))
            .map(|tally| tally.at);
        edits.retain(|(at, edit)| {
            last_check.is_some_and(|check| *at > check) && !edit.path.ends_with(".md")
        });
        if let Some(files) = files(&edits, cwd).first() {
            work.open
                .push(format!("Edited since the last check: {files}"));
        }
        work
    }

    /// A form that last failed was overtaken by later work, given up for another, or is still
    /// failing. `is_left` says that the work has been committed and the person has moved on.
    fn add_failure(&mut self, tally: &Tally, newer: &[Tally], is_left: bool, cwd: Option<&str>) {
        let passed: Vec<_> = newer
            .iter()
            .filter(|later| later.verdict == Verdict::Passed)
            .collect();
        let has_passed = |part: &String| passed.iter().any(|later| later.form == *part);
        // That a search found nothing says nothing about the work.
        if tally.parts.iter().all(has_passed) || tally.purpose >= Purpose::Look {
            return;
        }
        let line = tally.describe();
        let Some(error) = tally.error().filter(|error| error.class.blames_code()) else {
            let is_check = matches!(tally.purpose, Purpose::Check(_));
            let is_done_otherwise = passed
                .iter()
                .any(|later| later.task == tally.task || later.purpose == tally.purpose);
            let is_tried_again = newer.iter().any(|later| later.task == tally.task);
            let is_open = newer.is_empty() || is_check && !is_done_otherwise && !is_tried_again;
            if is_open && is_left {
                self.commands.push(format!("{line}; {NOT_RUN_AGAIN}"));
            } else if is_open {
                self.open.push(line);
            } else if tally.error().is_none_or(Symptom::is_merge_conflict) {
                // Nothing shows that this was the wrong way.
                self.commands.push(line);
            } else {
                self.dead_ends.push(line);
            }
            return;
        };

        let failure = Failure::new(&tally.run, error, cwd);
        if passed
            .iter()
            .any(|later| failure.cleared_by(&later.run).is_some())
        {
            self.commands.push(format!("{line}; a later check passed"));
        } else if newer
            .iter()
            .filter_map(Tally::error)
            .any(|later| later.signature == error.signature)
        {
            // Several commands that stop at one error are one thing to do.
            self.commands.push(line);
        } else if is_left {
            self.commands.push(format!("{line}; {NOT_RUN_AGAIN}"));
        } else if error.is_lint()
            && let Some(tidy) = passed.iter().find(|later| later.purpose == Purpose::Tidy)
        {
            self.open
                .push(format!("{line}; not run again since `{}`", tidy.form));
        } else {
            self.open.push(line);
        }
    }
}

pub fn commits(call: &Command) -> bool {
    if !call.command.contains("commit") {
        return false;
    }
    let run = Run::of(call);
    run.verdict == Verdict::Passed && run.script.work().any(|step| step.task == "git commit")
}

/// The position of the last commit after which the person set the model editing again, or 0.
fn end_of_finished_work(items: &[&Item]) -> usize {
    let last_edit = items.iter().rposition(|item| item.edit().is_some());
    let before = &items[..last_edit.unwrap_or(0)];
    let prompt = before.iter().rposition(|item| item.is_prompt());
    let is_commit = |item: &&Item| item.command().is_some_and(commits);
    items[..prompt.unwrap_or(0)]
        .iter()
        .rposition(is_commit)
        .unwrap_or(0)
}

/// Adds the run at position `at` to the tallies of its forms.
fn count(tallies: &mut FxHashMap<String, Tally>, call: &Command, at: usize, cwd: Option<&str>) {
    let run = &Run::of(call);
    for (step, (steps, verdict)) in outcomes(run).into_iter().enumerate() {
        let Some(last) = steps.last() else {
            continue;
        };
        let is_chore = matches!(last.task.as_str(), "git add" | "mkdir" | "touch");
        let is_elsewhere = last
            .directory(cwd)
            .is_some_and(|it| it == "/tmp" || it.starts_with("/tmp/"));
        if (is_chore || is_elsewhere) && verdict != Verdict::Failed {
            continue;
        }
        let parts: Vec<_> = steps.iter().map(|step| form(step, cwd)).collect();
        let form = text::line(&parts.join(" && "), COMMAND_BYTES);
        // A run that has no result yet changes nothing of what is known.
        if call.outcome == Outcome::Pending && tallies.contains_key(&form) {
            continue;
        }
        let failed_before = tallies.get(&form).map_or(0, |earlier| earlier.failed);
        let tally = Tally {
            form: form.clone(),
            parts,
            task: last.task.clone(),
            purpose: last.purpose,
            failed: failed_before + usize::from(verdict == Verdict::Failed),
            verdict,
            run: run.clone(),
            at,
            step,
        };
        tallies.insert(form, tally);
    }
}

/// How each step went, or how they went together if that is all that is known.
fn outcomes(run: &Run) -> Vec<(Vec<&Step>, Verdict)> {
    let known = run.outcomes();
    if !known.is_empty() {
        let verdict = |step: &Step, has_passed: bool| {
            // Without its status and its errors, only a checker's summary shows a pass.
            let is_hidden = step.is_redirected && step.visibility != Visibility::Status;
            if has_passed && is_hidden && !(step.check().is_some() && run.findings.says_passed) {
                return Verdict::Unknown;
            }
            Verdict::failed_if(!has_passed)
        };
        return known
            .into_iter()
            .map(|(step, has_passed)| (vec![step], verdict(step, has_passed)))
            .collect();
    }
    let steps = match run.error() {
        Some(error) if error.class == Class::Usage => run.suspects(Some(error)),
        _ => run.script.work().collect(),
    };
    vec![(steps, run.verdict)]
}

/// Of a message in a here-document, the first line is kept.
fn form(step: &Step, cwd: Option<&str>) -> String {
    let form = step.form(cwd);
    let subject = form
        .split_once("$(cat <<")
        .and_then(|(start, rest)| Some(format!("{start}{}…\"", rest.lines().nth(1)?)));
    text::line(&subject.unwrap_or(form), COMMAND_BYTES)
}

impl Tally {
    /// The error at which this form stopped. Another step of the same line may have passed.
    fn error(&self) -> Option<&Symptom> {
        if self.verdict != Verdict::Failed {
            return None;
        }
        self.run.error()
    }

    /// Whether newer runs of its task have shown enough of that. Each commit tells of other work.
    fn is_one_of_many(&self, newer: &[Self]) -> bool {
        let alike = newer.iter().filter(|later| later.task == self.task);
        self.task != "git commit" && alike.count() >= FORMS_OF_A_TASK
    }

    fn describe(&self) -> String {
        let outcome = match (self.verdict, self.failed) {
            (Verdict::Unknown, _) => "outcome unknown".to_owned(),
            (Verdict::Passed, 0) => "passed".to_owned(),
            (Verdict::Passed, failed) => {
                format!("passed, after failing {}", counted(failed, "time"))
            }
            (Verdict::Failed, 1) => "failed".to_owned(),
            (Verdict::Failed, failed) => format!("failed {failed} times"),
        };
        let Some(error) = self.error() else {
            return format!("`{}` {outcome}", self.form);
        };
        let words = if error.line.len() > ERROR_BYTES {
            gist(&error.line)
        } else {
            &error.line
        };
        format!(
            "`{}` {outcome}: {}",
            self.form,
            text::line(words, ERROR_BYTES)
        )
    }
}

/// Lines that list the files, the last changed first.
fn files(edits: &[(usize, &Edit)], cwd: Option<&str>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for path in edits.iter().rev().map(|(_, edit)| &edit.path).unique() {
        let file = text::line(shortened(path, cwd), COMMAND_BYTES);
        match lines.last_mut() {
            Some(line) if line.len() + file.len() < FILES_BYTES => *line += &format!(", {file}"),
            _ => lines.push(file),
        }
    }
    lines
}

/// The edits that a later one took back, the latest first.
fn undone(edits: &[(usize, &Edit)], cwd: Option<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    for (at, (_, undo)) in edits.iter().enumerate().rev() {
        let is_undone =
            |edit: &Edit| edit.path == undo.path && edit.new == undo.old && edit.old == undo.new;
        let earlier = &edits[at.saturating_sub(UNDONE_WITHIN)..at];
        if earlier.iter().any(|(_, edit)| is_undone(edit))
            && let Some(tried) = removed_line(undo)
        {
            let file = text::line(shortened(&undo.path, cwd), COMMAND_BYTES);
            let tried = text::line(tried, ERROR_BYTES);
            lines.push(format!("Tried and taken back in {file}: `{tried}`"));
        }
    }
    lines
}

/// The first line that an edit removed, and code before comments.
fn removed_line(edit: &Edit) -> Option<&str> {
    let kept = edit.new.as_deref()?;
    let lines = edit.old.as_deref()?.lines().map(str::trim);
    lines
        .filter(|line| !kept.contains(line))
        .min_by_key(|line| line.starts_with(['/', '#', '*']))
}
