//! The recurring errors that are worth knowing beforehand, each with its way round or its cause.

use anyhow::Result;

use super::Line;
use super::recurring::{self, ErrorRow, Fault, Recurrence, StoredError};
use super::rules::Rule;
use crate::model::Time;
use crate::query::error_fix::{self, Fix};
use crate::query::reader::ViewReader;
use crate::query::render::injection::citation;
use crate::query::requester::Requester;
use crate::text;

const SETBACKS: usize = 4;
const ERROR_BYTES: usize = 90;
const COMMAND_BYTES: usize = 55;
/// How many errors are looked into, and how many appearances of each.
const ERRORS: usize = 24;
const APPEARANCES: usize = 6;
/// What was mended in the code has to come back in this many sessions to be a trait of the project.
const SESSIONS_DESPITE_EDITS: usize = 3;

pub struct Setback {
    pub line: Line,
    rows: Vec<ErrorRow>,
}

impl Setback {
    /// Whether a trap is only what the model said after this error.
    pub fn explains(&self, trap: &Rule) -> bool {
        let said = (trap.session.hashed(), trap.ordinal);
        self.rows
            .iter()
            .any(|row| (row.session, row.ordinal + 1) == said)
    }
}

/// Those that last appeared at `since` or later, the commonest first.
pub fn setbacks(reader: &ViewReader, requester: &Requester, since: Time) -> Result<Vec<Setback>> {
    let mut recurring = recurring::families(reader, requester)?;
    recurring.retain(|Recurrence { rows, .. }| {
        rows[0].time >= since && !rows.iter().any(|row| reader.is_row_muted(row))
    });
    let mut setbacks: Vec<Setback> = Vec::new();
    for recurrence in recurring.into_iter().take(ERRORS) {
        let last = recurrence.rows[0];
        // One rule shows how the project deals with its linter, and one run has one cause.
        let is_covered = setbacks.iter().flat_map(|known| &known.rows).any(|row| {
            let are_rules = [row, &last]
                .iter()
                .all(|row| row.columns.fault == Fault::Rule);
            are_rules || (row.session, row.ordinal) == (last.session, last.ordinal)
        });
        if !is_covered && let Some(line) = line(reader, requester, &recurrence)? {
            let rows = recurrence.rows;
            setbacks.push(Setback { line, rows });
        }
        if setbacks.len() == SETBACKS {
            break;
        }
    }
    Ok(setbacks)
}

fn line(
    reader: &ViewReader,
    requester: &Requester,
    recurrence: &Recurrence,
) -> Result<Option<Line>> {
    let last = &recurrence.rows[0];
    let stored = StoredError::load(reader, last, Some(requester.project))?;
    if stored.is_over(reader, last)? {
        return Ok(None);
    }
    let fix = stored.fix(reader, last, requester.session)?;
    let Some(lesson) = lesson(reader, requester, recurrence, fix)? else {
        return Ok(None);
    };
    let mut line = String::new();
    if let Some(culprit) = &stored.culprit
        && culprit.is_harmless
        && culprit.form.len() <= COMMAND_BYTES
    {
        line += &format!("`{}` gave ", culprit.form);
    }
    // The count is of the whole family, and not of its last member.
    let error = text::line(&stored.error, ERROR_BYTES);
    line += &match &stored.rule {
        Some(rule) => format!("The linter's rule {}", text::line(rule, ERROR_BYTES)),
        None if recurrence.is_one_error() => format!("\"{error}\""),
        None => format!("\"{error}\" or the like"),
    };
    line += &format!(
        " ({} sessions, last {}){lesson}",
        recurrence.sessions,
        citation(&stored.session, last.time)
    );
    Ok(Some((line, vec![(stored.session, last.ordinal)])))
}

/// What follows the error in its line. None if there is nothing to learn from it.
fn lesson(
    reader: &ViewReader,
    requester: &Requester,
    recurrence: &Recurrence,
    fix: Option<Fix>,
) -> Result<Option<String>> {
    let columns = recurrence.rows[0].columns;
    let is_habit = recurrence.sessions >= SESSIONS_DESPITE_EDITS;
    let said = |cause: &String| format!("; said: \"{cause}\"");
    let lesson = match (columns.fault, fix) {
        (Fault::Rule, Some(fix)) if is_habit => {
            let project = requester.project.as_str();
            let sessions =
                error_fix::sessions_excepting(reader, project, columns.family, requester.session)?;
            // Only a run's first errors are counted as met, but any of them may have been fixed.
            let sessions = sessions.min(recurrence.sessions);
            let exception = fix.addition().filter(|_| sessions > 1);
            exception.map(|code| format!("; {sessions} made an exception, the last with `{code}`"))
        }
        (Fault::Rule | Fault::Slip, _) => None,
        // A second try needs no foresight, and the line on the failure tells of it.
        (_, Some(fix)) if fix.is_retry() => None,
        (Fault::Test, Some(fix)) if fix.command.is_some() && fix.check.is_some() => None,
        (_, Some(fix)) if fix.files.is_empty() => {
            let cause = fix.cause.as_ref().map(said).unwrap_or_default();
            Some(format!("; {}{cause}", fix.remedy()))
        }
        (Fault::Command, None) => Some(String::new()),
        // The edit of that day is no cure for the next time, but the cause may be the same.
        (Fault::Circumstances, Some(_)) if is_habit => {
            diagnosis(reader, &recurrence.rows)?.as_ref().map(said)
        }
        (Fault::Circumstances, None) => {
            let diagnosis = diagnosis(reader, &recurrence.rows)?;
            // Without a cause, two sessions may be chance, and one message about different names
            // shows no common trouble.
            let is_plain_habit = is_habit && recurrence.is_one_error();
            let cause = diagnosis.as_ref().map(said);
            cause.or(is_plain_habit.then(String::new))
        }
        _ => None,
    };
    Ok(lesson)
}

/// The last thing that a model made of the error.
fn diagnosis(reader: &ViewReader, rows: &[ErrorRow]) -> Result<Option<String>> {
    for row in rows.iter().take(APPEARANCES) {
        let stored: StoredError = reader.views().body(row.address)?;
        if stored.diagnosis.is_some() {
            return Ok(stored.diagnosis);
        }
    }
    Ok(None)
}
