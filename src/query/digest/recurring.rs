//! The errors that more than one session ran into.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::errors::{self, Class, Symptom};
use crate::analysis::lexicon::remedies::PRESCRIBING;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Check, Safety, Step};
use crate::analysis::statements::lessons::{diagnosis, is_chore, subject};
use crate::model::{ProjectId, SessionHash, SessionId, Time};
use crate::query::commands;
use crate::query::error_fix::{self, Fix};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::citation;
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row, Tag};
use crate::text;

const ERROR: Kind = Kind("error");
/// An error that passing tests printed. They provoke it on purpose.
const PROVOKED: Kind = Kind("provoked error");
/// How many errors that are over may be passed over, since each takes a query to find that out.
const PASSED_OVER: usize = 100;
/// The first errors of a run are its cause, and the rest their consequences.
const ERRORS_OF_A_RUN: usize = 3;
const PROVOKED_OF_A_RUN: usize = 8;
const ERROR_BYTES: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct ErrorColumns {
    pub signature: u64,
    /// That of its family, or else its signature.
    pub family: u64,
    /// The hash of the project.
    project: u64,
    pub fault: Fault,
}

/// What an error lays the blame on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The program, flag or task does not exist.
    Command,
    /// A program gave up, for a reason that may lie anywhere.
    Circumstances,
    Test,
    /// A linter's rule, where the message does not say what to do.
    Rule,
    /// A slip in the code or a merge conflict. It explains itself when it is made.
    Slip,
}

impl Fault {
    fn of(symptom: &Symptom, run: &Run) -> Self {
        // Behind `grep`, a compiler's message has lost its place.
        let reads_code = |step: &&Step| matches!(step.check(), Some(Check::Lint | Check::Types));
        match symptom.class {
            _ if symptom.is_merge_conflict() => Self::Slip,
            Class::Usage => Self::Command,
            Class::Message if run.suspects(Some(symptom)).iter().all(reads_code) => Self::Slip,
            Class::Exception | Class::Message => Self::Circumstances,
            Class::Test => Self::Test,
            _ if symptom.rule().is_some() && !PRESCRIBING.occur_in(&symptom.line) => Self::Rule,
            Class::Diagnostic | Class::Detail => Self::Slip,
        }
    }
}

impl Columns for ErrorColumns {
    fn pack(self) -> [u64; 4] {
        [self.signature, self.family, self.project, self.fault as u64]
    }

    fn unpack([signature, family, project, fault]: [u64; 4]) -> Self {
        let fault = match fault {
            0 => Fault::Command,
            1 => Fault::Circumstances,
            2 => Fault::Test,
            3 => Fault::Rule,
            _ => Fault::Slip,
        };
        Self {
            signature,
            family,
            project,
            fault,
        }
    }
}

pub(super) type ErrorRow = Row<ErrorColumns>;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredError {
    pub session: SessionId,
    project: String,
    pub error: String,
    /// The linter's rule that it breaks.
    pub rule: Option<String>,
    /// The step that failed, if the code was not at fault.
    pub culprit: Option<Culprit>,
    /// What the model made of it.
    pub diagnosis: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Culprit {
    task: String,
    pub form: String,
    pub is_harmless: bool,
}

impl StoredError {
    /// `asked` is the project as the asker knows it, whose directory may be another by now.
    pub fn load(reader: &ViewReader, row: &ErrorRow, asked: Option<&ProjectId>) -> Result<Self> {
        let mut stored: Self = reader.views().body(row.address)?;
        if let Some(project) = asked {
            stored.project = project.as_str().to_owned();
        }
        Ok(stored)
    }

    /// Whether it is no trouble any more, or never was: the command was at fault and has worked
    /// since, or passing tests print it too.
    pub fn is_over(&self, reader: &ViewReader, row: &ErrorRow) -> Result<bool> {
        let provoked = provoked_tag(&self.project, row.columns.signature);
        match &self.culprit {
            Some(Culprit { task, form, .. }) if row.columns.fault == Fault::Command => {
                commands::has_passed_since(reader, &self.project, task, form, row.time)
            }
            _ => Ok(!evidence::rows::<()>(reader, provoked, None)?.is_empty()),
        }
    }

    pub fn fix(
        &self,
        reader: &ViewReader,
        row: &ErrorRow,
        asking: Option<SessionHash>,
    ) -> Result<Option<Fix>> {
        let ErrorColumns {
            signature, family, ..
        } = row.columns;
        error_fix::harmless_fix(reader, &self.project, signature, family, asking)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct RecurringError {
    pub error: String,
    /// The command that was at fault, if it was not the code.
    pub command: Option<String>,
    pub sessions: usize,
    /// When it last appeared, and in which session.
    pub last: Time,
    pub session: SessionId,
    /// Only one that is known to be harmless.
    pub fix: Option<Fix>,
}

impl fmt::Display for RecurringError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n  in {} sessions, last {}",
            self.error,
            self.sessions,
            citation(&self.session, self.last)
        )?;
        if let Some(fix) = &self.fix {
            write!(f, "; {}", fix.remedy())?;
        }
        Ok(())
    }
}

pub struct RecurringErrors;

impl View for RecurringErrors {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let run = match context.run() {
            Some(run) if run.verdict == Verdict::Failed => run,
            Some(run) if run.verdict == Verdict::Passed && run.findings.says_all_passed => {
                return Ok(provoked(context, run));
            }
            _ => return Ok(Vec::new()),
        };
        // A file that `ls` does not find is no trouble of the project's.
        let counts = |class: Class| {
            class < Class::Detail && (class == Class::Usage || !run.script.only_looks())
        };
        let symptoms = run
            .findings
            .leading()
            .filter(|symptom| counts(symptom.class));

        let mut documents = Vec::new();
        for symptom in symptoms.take(ERRORS_OF_A_RUN) {
            let mut culprit = None;
            if !symptom.class.blames_code()
                && let Some(step) = run.suspects(Some(symptom)).last()
            {
                culprit = Some(Culprit {
                    task: step.task.clone(),
                    form: step.form(context.cwd()),
                    is_harmless: step.safety == Safety::Harmless,
                });
            }
            let stored = StoredError {
                session: context.origin.session.clone(),
                project: context.project().to_owned(),
                error: text::line(errors::gist(&symptom.line), ERROR_BYTES),
                rule: symptom.rule().map(|rule| text::line(rule, ERROR_BYTES)),
                culprit,
                diagnosis: diagnosis_of(symptom, context),
            };
            let columns = ErrorColumns {
                signature: symptom.signature,
                project: hash(context.project()),
                family: symptom.family().unwrap_or(symptom.signature),
                fault: Fault::of(symptom, run),
            };
            let document = context
                .document(ERROR)
                .about(symptom.signature)
                .with_tag(ERROR.tag(&[context.project()]))
                .with_columns(columns)
                .with_body(&stored)?;
            documents.push(document);
        }
        Ok(documents)
    }
}

/// One document that is found by each error of a run whose tests passed.
fn provoked(context: &ItemContext<'_>, run: &Run) -> Vec<Document> {
    let errors = run.findings.errors();
    let errors = errors.filter(|error| matches!(error.class, Class::Exception | Class::Message));
    let tags: Vec<_> = errors
        .take(PROVOKED_OF_A_RUN)
        .map(|error| provoked_tag(context.project(), error.signature))
        .collect();
    if tags.is_empty() {
        return Vec::new();
    }
    let mut document = context.document(PROVOKED);
    document.tags.extend(tags);
    vec![document]
}

fn provoked_tag(project: &str, signature: u64) -> Tag {
    PROVOKED.tag(&[project, &signature.to_string()])
}

/// What the model said next, if that has a word of the error or the command.
fn diagnosis_of(symptom: &Symptom, context: &ItemContext<'_>) -> Option<String> {
    let sentence = diagnosis(context.next?.turn()?)?;
    let command = text::head(&context.item.command()?.command, ERROR_BYTES);
    let failure = subject(&format!("{} {command}", symptom.line));
    // "The commit was blocked" names no cause.
    let is_shared = |term: &String| failure.contains(term) && !is_chore(term);
    let is_about_it = subject(&sentence).iter().any(is_shared);
    is_about_it.then_some(sentence)
}

/// Those that most sessions met first. A command that has worked since is no longer an error.
pub fn recurring_errors(
    reader: &ViewReader,
    project: Option<&ProjectId>,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    let tag = ERROR.tag(project.map(ProjectId::as_str).as_slice());
    let rows = evidence::rows::<ErrorColumns>(reader, tag, None)?;
    // One project may have had several directories.
    let place = |row: &ErrorRow| project.is_none().then_some(row.columns.project);
    let groups = evidence::grouped(rows, |row| (row.columns.signature, place(row)));
    let mut errors = Vec::new();
    for recurrence in commonest(reader, groups)
        .iter()
        .take(limit.saturating_add(PASSED_OVER))
    {
        if errors.len() == limit {
            break;
        }
        let last = &recurrence.rows[0];
        let stored = StoredError::load(reader, last, project)?;
        if stored.is_over(reader, last)? {
            continue;
        }
        let fix = stored.fix(reader, last, None)?;
        let culprit = stored
            .culprit
            .filter(|_| last.columns.fault == Fault::Command);
        errors.push(RecurringError {
            error: stored.error,
            command: culprit.map(|culprit| culprit.form),
            sessions: recurrence.sessions,
            last: last.time,
            session: stored.session,
            fix,
        });
    }
    Ok(errors)
}

/// The appearances of one error in several sessions.
pub(super) struct Recurrence {
    /// Newest first.
    pub rows: Vec<ErrorRow>,
    pub sessions: usize,
}

impl Recurrence {
    /// Whether it always came in the same words.
    pub fn is_one_error(&self) -> bool {
        let mut signatures = self.rows.iter().map(|row| row.columns.signature);
        signatures.all_equal()
    }
}

/// The families of errors that recur in the requester's project, without slips.
pub(super) fn families(reader: &ViewReader, requester: &Requester) -> Result<Vec<Recurrence>> {
    let tag = ERROR.tag(&[requester.project.as_str()]);
    let mut rows = evidence::rows::<ErrorColumns>(reader, tag, requester.session)?;
    rows.retain(|row| row.columns.fault != Fault::Slip);
    Ok(commonest(
        reader,
        evidence::grouped(rows, |row| row.columns.family),
    ))
}

/// The groups that span several sessions, those of most sessions first.
fn commonest(reader: &ViewReader, groups: Vec<Vec<ErrorRow>>) -> Vec<Recurrence> {
    let mut recurring = Vec::new();
    for rows in groups {
        let sessions = evidence::sessions_in(reader, &rows);
        if sessions > 1 {
            recurring.push(Recurrence { rows, sessions });
        }
    }
    recurring.sort_by_key(|recurrence| Reverse(recurrence.sessions));
    recurring
}
