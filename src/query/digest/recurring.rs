//! The errors that more than one session ran into.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::analysis::errors::{self, Class};
use crate::analysis::run::Verdict;
use crate::analysis::shell::Safety;
use crate::model::{ProjectId, SessionHash, SessionId, Time};
use crate::query::commands;
use crate::query::error_fix::{self, Fix};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::render::injection::citation;
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row};
use crate::text;

const ERROR: Kind = Kind("error");
/// How many errors that are over may be passed over, since each takes a query to find that out.
const PASSED_OVER: usize = 100;
/// The first errors of a run are its cause, and the rest their consequences.
const ERRORS_OF_A_RUN: usize = 3;
const ERROR_BYTES: usize = 200;

#[derive(Clone, Copy)]
struct ErrorColumns {
    signature: u64,
    /// The hash of the project.
    project: u64,
    /// The code was at fault, and not the command or the machine.
    blames_code: bool,
}

impl Columns for ErrorColumns {
    fn pack(self) -> [u64; 4] {
        [self.signature, self.project, self.blames_code.into(), 0]
    }

    fn unpack([signature, project, blames_code, _]: [u64; 4]) -> Self {
        Self {
            signature,
            project,
            blames_code: blames_code != 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredError {
    session: SessionId,
    project: String,
    error: String,
    /// Set if the command was at fault, and not the code.
    culprit: Option<Culprit>,
}

#[derive(Serialize, Deserialize)]
struct Culprit {
    task: String,
    form: String,
    is_harmless: bool,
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
    #[serde(skip)]
    pub(super) ordinal: u32,
    #[serde(skip)]
    pub(super) is_command_harmless: bool,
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
            write!(f, "; fixed by {}", fix.remedy())?;
        }
        Ok(())
    }
}

pub struct RecurringErrors;

impl View for RecurringErrors {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(run) = context.run().filter(|run| run.verdict == Verdict::Failed) else {
            return Ok(Vec::new());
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
            if symptom.class == Class::Usage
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
                culprit,
            };
            let columns = ErrorColumns {
                signature: symptom.signature,
                project: hash(context.project()),
                blames_code: symptom.class.blames_code(),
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

/// Those that most sessions met first. A command that has worked since is no longer an error.
pub fn recurring_errors(
    reader: &ViewReader,
    project: Option<&ProjectId>,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    let tag = ERROR.tag(project.map(ProjectId::as_str).as_slice());
    commonest(
        reader,
        evidence::rows(reader, tag, None)?,
        None,
        Time::default(),
        limit,
    )
}

/// The same, of the errors of a command or the machine that last appeared at `time` or later. A
/// slip in the code explains itself when it is made, and is no use to know beforehand.
pub(super) fn of_the_setup(
    reader: &ViewReader,
    requester: &Requester,
    time: Time,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    let tag = ERROR.tag(&[requester.project.as_str()]);
    let mut rows = evidence::rows::<ErrorColumns>(reader, tag, requester.session)?;
    let muted: FxHashSet<_> = rows
        .iter()
        .filter(|row| reader.is_row_muted(row))
        .map(|row| row.columns.signature)
        .collect();
    rows.retain(|row| !row.columns.blames_code && !muted.contains(&row.columns.signature));
    commonest(reader, rows, requester.session, time, limit)
}

fn commonest(
    reader: &ViewReader,
    rows: Vec<Row<ErrorColumns>>,
    asking: Option<SessionHash>,
    time: Time,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    let mut recurring = Vec::new();
    for appearances in evidence::grouped(rows, |row| (row.columns.signature, row.columns.project)) {
        let sessions = evidence::sessions_in(reader, &appearances);
        let last = appearances[0];
        if sessions > 1 && last.time >= time {
            recurring.push((sessions, last));
        }
    }
    recurring.sort_by_key(|(sessions, _)| Reverse(*sessions));
    recurring.truncate(limit.saturating_add(PASSED_OVER));

    let mut errors = Vec::new();
    for (sessions, last) in recurring {
        if errors.len() == limit {
            break;
        }
        let StoredError {
            session,
            project,
            error,
            culprit,
        } = reader.views().body(last.address)?;
        if let Some(Culprit { task, form, .. }) = &culprit
            && commands::has_passed_since(reader, &project, task, form, last.time)?
        {
            continue;
        }
        errors.push(RecurringError {
            error,
            is_command_harmless: culprit.as_ref().is_some_and(|culprit| culprit.is_harmless),
            command: culprit.map(|culprit| culprit.form),
            sessions,
            last: last.time,
            session,
            fix: error_fix::harmless_fix(reader, &project, last.columns.signature, asking)?,
            ordinal: last.ordinal,
        });
    }
    Ok(errors)
}
