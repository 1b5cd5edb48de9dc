//! What a new session is told about its project.
//!
//! Two views feed it: [`conclusions`], which [`threads`] gathers by subject, and [`recurring`]
//! errors. The rest comes from notes, commands and the items of the last session.

pub mod conclusions;
mod last_stop;
pub mod recurring;
mod threads;

use anyhow::Result;

use self::threads::Conclusion;
use super::commands;
use super::evidence::hash;
use super::reader::ViewReader;
use super::render::budget::{self, Section};
use super::render::injection::{Injection, citation};
use super::requester::Requester;
use super::sessions::{Filter, Listed};
use crate::model::{Item, Role, SessionId, Time};
use crate::text;

/// It is paid for on every turn of the session.
const DIGEST_BYTES: usize = 1500;
const NOTES: usize = 8;
const NOTE_BYTES: usize = 240;
const COMMANDS_BYTES: usize = 240;
const DECISIONS: usize = 6;
/// A decision that is cut may lose its point.
const DECISION_BYTES: usize = 240;
const BRIEF_BYTES: usize = 110;
const ERRORS: usize = 2;
/// An error that has stayed away for this long before the last session has stopped recurring.
const ERROR_AGE: i64 = 30 * Time::DAY;
/// How many of the newest sessions are tried for one in which something happened.
const LAST_SESSIONS: usize = 3;

/// A line's text, and the items that it quotes.
type Line = (String, Vec<(SessionId, u32)>);

pub fn digest(reader: &ViewReader, requester: &Requester) -> Result<Option<Injection>> {
    let mut sessions = reader.list(&Filter::project(requester.project));
    sessions.retain(|listed| !listed.is_subagent && Some(listed.hash) != requester.session);
    let (notes, sessions): (Vec<&Listed>, Vec<&Listed>) =
        sessions.into_iter().partition(|listed| listed.is_note);
    let newest = sessions
        .first()
        .map(|listed| listed.updated)
        .unwrap_or_default();

    let section = |heading, share, lines| Section {
        heading,
        share,
        lines,
    };
    let sections = vec![
        section("The user's notes:", 3, note_lines(reader, &notes)?),
        section(
            "Where the last session stopped:",
            1,
            stop_lines(reader, &sessions)?,
        ),
        section(
            "Commands that pass here:",
            1,
            command_lines(reader, requester)?,
        ),
        section(
            "Decisions and findings:",
            2,
            decision_lines(reader, requester)?,
        ),
        section(
            "Errors that recur:",
            2,
            error_lines(reader, requester, newest)?,
        ),
    ];
    let Some((text, quoted)) = budget::fit(sections, DIGEST_BYTES) else {
        tracing::debug!("no digest: the project has no history");
        return Ok(None);
    };
    let mut injection = Injection {
        keys: vec![hash(&format!("digest {}", requester.project))],
        text,
        ..Injection::default()
    };
    for (session, ordinal) in quoted.iter().flatten() {
        injection.cite(session, *ordinal);
    }
    Ok(Some(injection))
}

fn note_lines(reader: &ViewReader, notes: &[&Listed]) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for listed in notes.iter().take(NOTES) {
        if let Some(turn) = reader.item(listed.hash, 0)?.as_ref().and_then(Item::turn) {
            let note = text::line(&turn.text, NOTE_BYTES);
            let line = format!("{note} ({})", listed.updated.date());
            lines.push((line, vec![(reader.session(listed.hash)?.id, 0)]));
        }
    }
    Ok(lines)
}

fn stop_lines(reader: &ViewReader, sessions: &[&Listed]) -> Result<Vec<Line>> {
    for listed in sessions.iter().take(LAST_SESSIONS) {
        if let Some((session, line)) = last_stop::describe(reader, listed)? {
            let last_item = listed.items.saturating_sub(1);
            return Ok(vec![(line, vec![(session.id, last_item)])]);
        }
    }
    Ok(Vec::new())
}

/// They share one line, since a citation for each command would cost more than the commands.
fn command_lines(reader: &ViewReader, requester: &Requester) -> Result<Vec<Line>> {
    let mut commands: Vec<String> = Vec::new();
    let mut quoted = Vec::new();
    let mut newest = None;
    for form in commands::habits(reader, requester)? {
        let usage = form.usage(reader)?;
        let used: usize = commands.iter().map(String::len).sum();
        if used + usage.command.len() <= COMMANDS_BYTES {
            commands.push(format!("`{}` ({}×)", usage.command, usage.passed));
            newest = newest.max(Some((usage.last, usage.session.clone())));
            quoted.push((usage.session, form.last().ordinal));
        }
    }
    let Some((time, session)) = newest else {
        return Ok(Vec::new());
    };
    let source = citation(&session, time);
    let line = format!("{}; last run {source}", commands.join(", "));
    Ok(vec![(line, quoted)])
}

fn decision_lines(reader: &ViewReader, requester: &Requester) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for thread in threads::threads(reader, requester)?.iter().take(DECISIONS) {
        let mut line = quote(&thread.latest, DECISION_BYTES);
        if let Some(earlier) = &thread.earlier {
            line += &format!("\n  Earlier: {}", quote(earlier, BRIEF_BYTES));
        }
        let quoted = thread
            .conclusions()
            .map(|conclusion| (conclusion.session.clone(), conclusion.row.ordinal));
        lines.push((line, quoted.collect()));
    }
    Ok(lines)
}

fn quote(conclusion: &Conclusion, bytes: usize) -> String {
    let words = text::line(&conclusion.text, bytes);
    let speaker = match conclusion.role {
        Role::User => "user",
        Role::Assistant => "assistant",
    };
    let source = citation(&conclusion.session, conclusion.row.time);
    format!("\"{words}\" ({speaker}, {source})")
}

fn error_lines(reader: &ViewReader, requester: &Requester, newest: Time) -> Result<Vec<Line>> {
    let since = Time(newest.0.saturating_sub(ERROR_AGE));
    let mut lines = Vec::new();
    for error in recurring::since(
        reader,
        Some(requester.project),
        requester.session,
        since,
        ERRORS,
    )? {
        let mut line = String::new();
        if let Some(command) = &error.command
            && error.is_command_harmless
            && command.len() <= BRIEF_BYTES / 2
        {
            line += &format!("`{command}` gives ");
        }
        let words = text::line(&error.error, BRIEF_BYTES);
        let source = citation(&error.session, error.last);
        line += &format!("\"{words}\" ({} sessions, last {source})", error.sessions);
        if let Some(fix) = &error.fix {
            line += &format!("; fixed by {}", text::line(&fix.remedy(), BRIEF_BYTES));
        }
        lines.push((line, vec![(error.session, error.ordinal)]));
    }
    Ok(lines)
}
