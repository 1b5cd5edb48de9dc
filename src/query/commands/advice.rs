//! What is said about commands unasked.

use std::cmp::Reverse;

use anyhow::Result;

use super::form::Form;
use super::stored::{PURPOSES, RunColumns, purpose_tag, task_tag};
use crate::analysis::errors::{Class, Symptom, words};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Check, Purpose, Script, Step};
use crate::model::{Time, path};
use crate::query::evidence::{self, citation_on, hash};
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::query::render::injection::{FROM_HISTORY, Injection};
use crate::query::requester::Requester;
use crate::store::index::Tag;

/// How many forms are looked at for one line.
const CANDIDATES: usize = 16;
const FURTHER_SUITES: usize = 2;
const HABIT_SESSIONS: usize = 4;

fn forms(reader: &ViewReader, requester: &Requester, tag: Tag) -> Result<Vec<Form>> {
    let mut forms = Form::gather(reader, evidence::rows(reader, tag, requester.session)?);
    forms.retain(|form| !form.is_muted(reader));
    Ok(forms)
}

/// The usual harmless form for each kind of check and for formatting, the commonest first.
/// A generator and further suites come after those, and last the builds, which nobody forgets.
pub fn habits(reader: &ViewReader, requester: &Requester) -> Result<Vec<Form>> {
    let mut habits = Vec::new();
    let mut extras = Vec::new();
    for (purpose, ..) in PURPOSES {
        if purpose > Purpose::Tidy {
            continue;
        }
        let forms = forms(
            reader,
            requester,
            purpose_tag(requester.project.as_str(), purpose),
        )?;
        let mut usable = forms
            .into_iter()
            .filter(|form| form.is_harmless() && !form.is_broken);
        match purpose {
            Purpose::Check(Check::Types | Check::Build) => extras.extend(usable.next()),
            _ => habits.extend(usable.next()),
        }
        // Projects often have further suites.
        if purpose == Purpose::Check(Check::Test) {
            let suites = usable.filter(|form| !form.is_narrow() && form.sessions(reader) > 1);
            extras.extend(suites.take(FURTHER_SUITES));
        }
    }
    habits.sort_by_cached_key(|form| Reverse(form.sessions(reader)));
    // Of the commands that change files, only those that generate code are harmless.
    let changes = purpose_tag(requester.project.as_str(), Purpose::Change);
    let generators = forms(reader, requester, changes)?.into_iter();
    let is_habit = |form: &Form| form.is_harmless() && !form.is_broken && form.sessions(reader) > 1;
    habits.extend(generators.filter(is_habit).take(1));
    habits.append(&mut extras);
    // Beside a real habit, what one session happened to run is none.
    if habits
        .iter()
        .any(|form| form.sessions(reader) >= HABIT_SESSIONS)
    {
        habits.retain(|form| form.sessions(reader) > 1);
    }
    Ok(habits)
}

/// Whether this form of a task has passed since `time`.
pub fn has_passed_since(
    reader: &ViewReader,
    project: &str,
    task: &str,
    form: &str,
    time: Time,
) -> Result<bool> {
    let form = hash(form);
    let rows = evidence::rows::<RunColumns>(reader, task_tag(project, task), None)?;
    Ok(rows
        .iter()
        .any(|row| row.time > time && row.columns.form == form && row.columns.has_passed))
}

/// A line for a command that failed because of its form, if another form passes here.
pub fn command_line(
    reader: &ViewReader,
    requester: &Requester,
    run: &Run,
) -> Result<Option<Injection>> {
    let class = run.error().map(|symptom| symptom.class);
    // Failed tests, diagnostics and a search for tests show that the command itself works.
    let works = class.is_some_and(Class::blames_code) || run.findings.ran_no_tests;
    if run.verdict != Verdict::Failed || works {
        return Ok(None);
    }
    let [step] = run.suspects(run.error())[..] else {
        tracing::debug!("no other form: it is not known which step failed");
        return Ok(None);
    };
    let is_misused = run.error().is_some_and(|error| does_not_exist(step, error));
    let Some(form) = alternative(reader, requester, step, is_misused)? else {
        tracing::debug!("no other form that passes here is known to be harmless");
        return Ok(None);
    };
    let Some(pass) = form.last_pass() else {
        return Ok(None);
    };
    let usage = form.usage(reader)?;
    let session = reader.session(pass.session)?;
    let body = format!(
        "{FROM_HISTORY}: the form that passes in this project is `{}` ({}, last {}).",
        usage.command,
        counted(usage.passed, "time"),
        citation_on(&session.id, pass.time, session.machine.as_deref())
    );
    let key = hash(&format!("command {}", usage.command));
    Ok(Some(Injection::line(&body, session.id, pass.ordinal, key)))
}

/// Whether the error says that the step's own program or task is not there. The usual form is no
/// answer to a wrong flag, or to a command that is missing inside a script.
fn does_not_exist(step: &Step, error: &Symptom) -> bool {
    let (before_flags, _) = step.typed.split_once(" -").unwrap_or((&step.typed, ""));
    let called = words(before_flags);
    let is_about_flag = error.line.contains("--");
    let is_named = |word: &String| called.contains(word);
    error.class == Class::Usage && !is_about_flag && error.words.iter().any(is_named)
}

/// The best other form of the same task, else of the same purpose.
fn alternative(
    reader: &ViewReader,
    requester: &Requester,
    failed: &Step,
    is_misused: bool,
) -> Result<Option<Form>> {
    let project = requester.project.as_str();
    let mut tags = vec![task_tag(project, &failed.task)];
    match failed.purpose {
        Purpose::Check(_) | Purpose::Tidy => tags.push(purpose_tag(project, failed.purpose)),
        Purpose::Run | Purpose::Install if failed.scope().is_empty() => {}
        _ => return Ok(None),
    }
    let spellings = [hash(&failed.form(Some(project))), hash(&failed.typed)];
    for tag in tags {
        let (own, others): (Vec<_>, Vec<_>) = forms(reader, requester, tag)?
            .into_iter()
            .partition(|form| spellings.contains(&form.last().columns.form));
        if own.iter().any(|form| !form.is_broken) {
            return Ok(None);
        }
        let is_form_at_fault = is_misused || !own.is_empty() || failed.scope().is_empty();
        if !is_form_at_fault {
            continue;
        }
        // The same command on other files is no other form.
        let working = others
            .into_iter()
            .filter(|form| !form.is_broken && !form.is_narrow());
        for form in working.take(CANDIDATES) {
            // Unless the command itself was wrong, another command says nothing about this error.
            let script = Script::parse(&form.stored(reader)?.form);
            if is_what_ran(&script, failed, requester) {
                return Ok(None);
            }
            if is_misused && form.is_harmless() || script.rewords(failed) {
                return Ok(Some(form));
            }
        }
    }
    Ok(None)
}

/// Whether a form is the failed step with a `cd` to where the shell is already.
fn is_what_ran(form: &Script, failed: &Step, requester: &Requester) -> bool {
    form.work().any(|step| {
        let target = step.directory(None);
        let target = target.map(|folder| path::resolve(Some(requester.project.as_str()), &folder));
        step.typed == failed.typed && target.is_some() && target.as_deref() == requester.directory
    })
}
