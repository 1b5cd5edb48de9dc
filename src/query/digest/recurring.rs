//! The errors that more than one session ran into.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::errors::{self, Class};
use crate::analysis::run::Run;
use crate::model::{ProjectId, SessionHash, SessionId, Time};
use crate::query::error_fix::{self, Fix};
use crate::query::evidence::{self, hash};
use crate::query::materialize::Place;
use crate::query::render::injection::citation;
use crate::query::{ViewReader, commands};
use crate::store::encode;
use crate::store::index::{Document, Kind};
use crate::text;

/// Its values are the signature and the project's hash.
const ERROR: Kind = Kind("error");
/// The first errors of a run are its cause, and the rest their consequences.
const ERRORS_OF_A_RUN: usize = 3;
const ERROR_BYTES: usize = 200;

#[derive(Serialize, Deserialize)]
struct Stored {
    session: SessionId,
    project: String,
    error: String,
    /// The task and the form, if the command was at fault and not the code.
    culprit: Option<(String, String)>,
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
    /// Never a destructive one.
    pub fix: Option<Fix>,
    #[serde(skip)]
    pub(super) ordinal: u32,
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
        self.fix
            .iter()
            .try_for_each(|fix| write!(f, "; fixed by {}", fix.remedy()))
    }
}

pub fn of_failure(place: &Place<'_>, run: &Run, documents: &mut Vec<Document>) -> Result<()> {
    // A file that `ls` does not find is no trouble of the project's.
    let counts =
        |class: Class| class < Class::Detail && (class == Class::Usage || !run.script.only_looks());
    for symptom in run
        .findings
        .leading()
        .filter(|symptom| counts(symptom.class))
        .take(ERRORS_OF_A_RUN)
    {
        let culprit = run
            .suspects(Some(symptom))
            .pop()
            .filter(|_| symptom.class == Class::Usage);
        let stored = Stored {
            session: place.origin.session.clone(),
            project: place.project().to_owned(),
            error: text::line(errors::gist(&symptom.line), ERROR_BYTES),
            culprit: culprit
                .map(|step| (step.task.clone(), step.form(place.origin.cwd.as_deref()))),
        };
        let mut document = place.document(ERROR);
        document.identity ^= symptom.signature;
        let (tags, values) = (
            vec![ERROR.tag(&[place.project()])],
            [symptom.signature, hash(place.project()), 0, 0],
        );
        documents.push(Document {
            tags,
            values,
            body: encode(&stored)?,
            ..document
        });
    }
    Ok(())
}

/// Those that most sessions met first. A command that has worked since is no longer an error.
pub fn recurring_errors(
    memory: &ViewReader,
    project: Option<&ProjectId>,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    since(memory, project, None, Time::default(), limit)
}

pub(super) fn since(
    memory: &ViewReader,
    project: Option<&ProjectId>,
    asker: Option<SessionHash>,
    time: Time,
    limit: usize,
) -> Result<Vec<RecurringError>> {
    let tag = project.map_or(ERROR.tag(&[]), |project| ERROR.tag(&[project.as_str()]));
    let groups = evidence::grouped(evidence::rows(memory, tag, asker)?, |row| {
        (row.values[0], row.values[1])
    });
    let mut groups: Vec<_> = groups
        .iter()
        .map(|rows| (evidence::sessions_in(rows), rows[0]))
        .filter(|(sessions, last)| *sessions > 1 && last.time >= time)
        .collect();
    groups.sort_by_key(|(sessions, _)| Reverse(*sessions));
    let mut errors = Vec::new();
    for (sessions, last) in groups {
        if errors.len() == limit {
            break;
        }
        let Stored {
            session,
            project,
            error,
            culprit,
        } = memory.views().body(last.address)?;
        if let Some((task, form)) = &culprit
            && commands::has_passed_since(memory, &project, task, hash(form), last.time)?
        {
            continue;
        }
        let fix =
            error_fix::harmless(memory, &project, last.values[0], None, asker)?.map(|(_, fix)| fix);
        let command = culprit.map(|(_, form)| form);
        errors.push(RecurringError {
            error,
            command,
            sessions,
            last: last.time,
            session,
            fix,
            ordinal: last.ordinal,
        });
    }
    Ok(errors)
}
