//! The part of a record that comes from commands and edits.

use super::super::errors::gist;
use super::super::lookup::{counted, shortened};
use super::super::run::{Run, Verdict};
use super::super::shell::{Purpose, Step};
use crate::model::{Body, Edit, Item};
use crate::text;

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

/// All runs of one form of a command.
struct Tally {
    form: String,
    task: String,
    purpose: Purpose,
    is_whole: bool,
    failed: usize,
    verdict: Verdict,
    error: Option<String>,
    blames_code: bool,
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
        let mut work =
            Self { commands: Vec::new(), files: files(&edits, cwd), dead_ends: undone(&edits, cwd), open: Vec::new() };
        for (newer, tally) in tallies.iter().enumerate().map(|(at, tally)| (&tallies[..at], tally)) {
            let is_check = matches!(tally.purpose, Purpose::Check(_));
            let is_overtaken = newer.iter().any(|later| {
                later.verdict == Verdict::Passed
                    && (later.task == tally.task && (later.is_whole || !tally.is_whole)
                        || is_check && later.purpose == tally.purpose && (later.is_whole || !tally.blames_code))
            });
            let line = tally.describe();
            match tally.verdict {
                Verdict::Failed if is_overtaken && tally.blames_code => {
                    work.commands.push(format!("{line}; a later check passed"))
                }
                Verdict::Failed if !is_overtaken && (is_check || newer.is_empty()) => work.open.push(line),
                Verdict::Failed => work.dead_ends.push(line),
                _ => work.commands.push(line),
            }
        }
        let last_check = tallies.iter().find(|tally| matches!(tally.purpose, Purpose::Check(_))).map(|tally| tally.at);
        let unchecked: Vec<_> = edits
            .iter()
            .filter(|(at, edit)| last_check.is_some_and(|check| *at > check) && !edit.path.ends_with(".md"))
            .copied()
            .collect();
        work.open.extend(files(&unchecked, cwd).first().map(|files| format!("Edited since the last check: {files}")));
        work
    }
}

/// Adds a run to `tallies`, which are in the order of their last runs.
fn count(tallies: &mut Vec<Tally>, run: &Run, at: usize, cwd: Option<&str>) {
    let mut outcomes: Vec<(&Step, Verdict)> = run
        .outcomes()
        .into_iter()
        .map(|(step, passed)| (step, if passed { Verdict::Passed } else { Verdict::Failed }))
        .collect();
    let mut whole_line = None;
    if outcomes.is_empty() {
        // Which step went wrong is not known, so the line is quoted as one.
        let steps: Vec<_> = run.script.work().collect();
        whole_line = Some(steps.iter().map(|step| form(step, cwd)).collect::<Vec<_>>().join(" && "));
        outcomes.extend(steps.last().map(|step| (*step, run.verdict)));
    }
    for (step, verdict) in
        outcomes.into_iter().filter(|(step, verdict)| step.task != "git add" || *verdict != Verdict::Passed)
    {
        let form = text::line(&whole_line.clone().unwrap_or_else(|| form(step, cwd)), COMMAND_BYTES);
        let earlier = tallies.iter().position(|tally| tally.form == form).map(|known| tallies.remove(known));
        let failed = earlier.map_or(0, |tally| tally.failed);
        let error = run.error().filter(|_| verdict == Verdict::Failed);
        tallies.push(Tally {
            form,
            task: step.task.clone(),
            purpose: step.purpose,
            is_whole: step.scope().is_empty(),
            failed: failed + usize::from(verdict == Verdict::Failed),
            verdict,
            error: error.map(|symptom| {
                text::line(
                    if symptom.line.len() > ERROR_BYTES { gist(&symptom.line) } else { &symptom.line },
                    ERROR_BYTES,
                )
            }),
            blames_code: error.is_some_and(|symptom| symptom.class.blames_code()),
            at,
        });
    }
}

fn form(step: &Step, cwd: Option<&str>) -> String {
    let form = step.form(cwd);
    form.split_once('\n').map_or(form.clone(), |(first, _)| format!("{}…", first.trim_end_matches("\"$(cat <<'EOF'")))
}

impl Tally {
    fn describe(&self) -> String {
        let outcome = match (self.verdict, self.failed) {
            (Verdict::Unknown, _) => "outcome unknown".to_owned(),
            (Verdict::Passed, 0) => "passed".to_owned(),
            (Verdict::Passed, failed) => format!("passed, after failing {}", counted(failed, "time")),
            (Verdict::Failed, 1) => "failed".to_owned(),
            (Verdict::Failed, failed) => format!("failed {failed} times"),
        };
        let error = self.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        format!("`{}` {outcome}{error}", self.form)
    }
}

/// Lines that list the files, the last changed first.
fn files(edits: &[(usize, &Edit)], cwd: Option<&str>) -> Vec<String> {
    let (mut seen, mut lines) = (rustc_hash::FxHashSet::default(), Vec::<String>::new());
    for (_, edit) in edits.iter().rev().filter(|(_, edit)| seen.insert(&edit.path)) {
        let file = text::line(shortened(&edit.path, [cwd, None]), COMMAND_BYTES);
        match lines.last_mut().filter(|line| line.len() + file.len() < FILES_BYTES) {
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
            .find(|(_, edit)| edit.path == undo.path && edit.new == undo.old && edit.old == undo.new)?;
        let line = tried.lines().find(|line| !kept.contains(line.trim()))?;
        Some(format!(
            "Tried and taken back in {}: `{}`",
            text::line(shortened(&undo.path, [cwd, None]), COMMAND_BYTES),
            text::line(line, ERROR_BYTES)
        ))
    };
    edits.iter().enumerate().rev().filter_map(describe).collect()
}
