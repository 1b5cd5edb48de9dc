//! The part of a record that comes from commands and edits.

use crate::analysis::errors::{Class, gist};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Step};
use crate::model::{Body, Edit, Item};
use crate::query::error_fix::proof;
use crate::query::evidence::{counted, shortened};
use crate::text;

/// More forms than a record has room for.
const FORMS: usize = 100;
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
}

impl Work {
    pub fn of(items: &[&Item], cwd: Option<&str>) -> Self {
        let (mut tallies, mut edits) = (Vec::new(), Vec::new());
        for (at, item) in items.iter().enumerate() {
            match &item.body {
                Body::Command(call) => count(&mut tallies, &Run::of(call), at, cwd),
                Body::Edit(edit) if edit.ok() != Some(false) => edits.push((at, edit)),
                _ => {}
            }
        }
        tallies.reverse();
        let mut work = Self {
            commands: Vec::new(),
            files: files(&edits, cwd),
            dead_ends: undone(&edits, cwd),
            open: Vec::new(),
        };
        for (at, tally) in tallies.iter().enumerate().take(FORMS) {
            if tally.verdict == Verdict::Failed {
                work.add_failure(tally, &tallies[..at], cwd);
            } else {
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
        work.open.extend(
            files(&edits, cwd)
                .first()
                .map(|files| format!("Edited since the last check: {files}")),
        );
        work
    }

    /// A form that last failed was overtaken by later work, given up for another, or is still failing.
    fn add_failure(&mut self, tally: &Tally, newer: &[Tally], cwd: Option<&str>) {
        let passed = || {
            newer
                .iter()
                .filter(|later| later.verdict == Verdict::Passed)
        };
        if tally
            .parts
            .iter()
            .all(|part| passed().any(|later| later.form == *part))
        {
            return;
        }
        let (line, error) = (tally.describe(), tally.run.error());
        let is_check = matches!(tally.purpose, Purpose::Check(_));
        let is_same_job =
            |later: &Tally| later.task == tally.task || is_check && later.purpose == tally.purpose;
        match error.filter(|error| error.class.blames_code()) {
            Some(error)
                if passed()
                    .any(|later| proof::of(&later.run, &tally.run, error, cwd).is_some()) =>
            {
                self.commands.push(format!("{line}; a later check passed"));
            }
            // Several commands that stop at one error are one thing to do.
            Some(error)
                if newer.iter().any(|later| {
                    later.run.error().is_some_and(|known| {
                        later.verdict == Verdict::Failed && known.signature == error.signature
                    })
                }) =>
            {
                self.commands.push(line);
            }
            Some(error) => {
                match passed().find(|later| later.purpose == Purpose::Tidy && error.is_lint()) {
                    Some(tidy) => self
                        .open
                        .push(format!("{line}; not run again since `{}`", tidy.form)),
                    None => self.open.push(line),
                }
            }
            None if newer.is_empty() || is_check && !passed().any(is_same_job) => {
                self.open.push(line)
            }
            None => self.dead_ends.push(line),
        }
    }
}

/// Adds a run to `tallies`, which are in the order of their last runs.
fn count(tallies: &mut Vec<Tally>, run: &Run, at: usize, cwd: Option<&str>) {
    let verdict = |passed| {
        if passed {
            Verdict::Passed
        } else {
            Verdict::Failed
        }
    };
    let mut outcomes: Vec<_> = run
        .outcomes()
        .into_iter()
        .map(|(step, passed)| (vec![step], verdict(passed)))
        .collect();
    if outcomes.is_empty() {
        let is_misused = run.error().is_some_and(|error| error.class == Class::Usage);
        outcomes.push((
            if is_misused {
                run.suspects(run.error())
            } else {
                run.script.work().collect()
            },
            run.verdict,
        ));
    }
    for (steps, verdict) in outcomes {
        let Some(last) = steps.last().filter(|step| {
            !matches!(step.task.as_str(), "git add" | "mkdir" | "touch")
                || verdict != Verdict::Passed
        }) else {
            continue;
        };
        let parts: Vec<_> = steps.iter().map(|step| form(step, cwd)).collect();
        let form = text::line(&parts.join(" && "), COMMAND_BYTES);
        let earlier = tallies
            .iter()
            .position(|tally| tally.form == form)
            .map(|known| tallies.remove(known));
        let failed =
            earlier.map_or(0, |tally| tally.failed) + usize::from(verdict == Verdict::Failed);
        tallies.push(Tally {
            form,
            parts,
            task: last.task.clone(),
            purpose: last.purpose,
            failed,
            verdict,
            run: run.clone(),
            at,
        });
    }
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
        let error = self
            .run
            .error()
            .filter(|_| self.verdict == Verdict::Failed)
            .map(|error| error.line.as_str());
        let error = error.map(|line| {
            format!(
                ": {}",
                text::line(
                    if line.len() > ERROR_BYTES {
                        gist(line)
                    } else {
                        line
                    },
                    ERROR_BYTES
                )
            )
        });
        format!("`{}` {outcome}{}", self.form, error.unwrap_or_default())
    }
}

/// Lines that list the files, the last changed first.
fn files(edits: &[(usize, &Edit)], cwd: Option<&str>) -> Vec<String> {
    let (mut seen, mut lines) = (rustc_hash::FxHashSet::default(), Vec::<String>::new());
    for (_, edit) in edits
        .iter()
        .rev()
        .filter(|(_, edit)| seen.insert(&edit.path))
    {
        let file = text::line(shortened(&edit.path, [cwd, None]), COMMAND_BYTES);
        match lines
            .last_mut()
            .filter(|line| line.len() + file.len() < FILES_BYTES)
        {
            Some(line) => *line += &format!(", {file}"),
            None => lines.push(file),
        }
    }
    lines
}

/// The edits that a later one took back.
fn undone(edits: &[(usize, &Edit)], cwd: Option<&str>) -> Vec<String> {
    let describe = |(at, (_, undo)): (usize, &(usize, &Edit))| {
        let (tried, kept) = (undo.old.as_deref()?, undo.new.as_deref()?);
        edits[..at]
            .iter()
            .rev()
            .take(UNDONE_WITHIN)
            .find(|(_, edit)| {
                edit.path == undo.path && edit.new == undo.old && edit.old == undo.new
            })?;
        let lines = tried
            .lines()
            .map(str::trim)
            .filter(|line| !kept.contains(line));
        let line = lines.min_by_key(|line| line.starts_with(['/', '#', '*']))?;
        Some(format!(
            "Tried and taken back in {}: `{}`",
            text::line(shortened(&undo.path, [cwd, None]), COMMAND_BYTES),
            text::line(line, ERROR_BYTES)
        ))
    };
    edits
        .iter()
        .enumerate()
        .rev()
        .filter_map(describe)
        .collect()
}
