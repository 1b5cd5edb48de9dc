//! What a new session is told about its project.

pub mod conclusions;
pub mod recurring;

use anyhow::Result;

use self::conclusions::Conclusion;
use super::evidence::{Requester, hash};
use super::render::budget::{self, Section};
use super::render::injection::{Injection, citation};
use super::{Filter, Listed, ViewReader, commands};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::Purpose;
use crate::analysis::statements;
use crate::model::{Item, Role, SessionId, Time};
use crate::text;

/// It is paid for on every turn of the session.
const DIGEST_BYTES: usize = 1500;
const NOTES: usize = 8;
const NOTE_BYTES: usize = 240;
const DECISIONS: usize = 6;
const QUOTE_BYTES: usize = 170;
/// A decision that is cut may lose its point.
const DECISION_BYTES: usize = 240;
const BRIEF_BYTES: usize = 110;
const ERRORS: usize = 2;
/// An error that has stayed away for this long before the last session has stopped recurring.
const ERROR_AGE: i64 = 30 * Time::DAY;
/// How much of the end of a session is read to tell where it stopped.
const LAST_ITEMS: u32 = 60;
/// How many of the newest sessions are tried for one in which something happened.
const LAST_SESSIONS: usize = 3;

/// The items that a line quotes.
type Grounds = Vec<(SessionId, u32)>;
type Line = (String, Grounds);

pub fn digest(memory: &ViewReader, at: &Requester) -> Result<Option<Injection>> {
    let mut sessions = memory.list(&Filter::project(at.project));
    sessions.retain(|listed| !listed.is_subagent && Some(listed.hash) != at.session);
    let (notes, sessions): (Vec<&Listed>, Vec<&Listed>) =
        sessions.into_iter().partition(|listed| listed.is_note);
    let newest = sessions
        .first()
        .map(|listed| listed.updated)
        .unwrap_or_default();
    let stop = sessions
        .iter()
        .take(LAST_SESSIONS)
        .find_map(|listed| last_stop(memory, listed).transpose())
        .transpose()?;
    let sections = vec![
        Section {
            heading: "The user's notes:",
            share: 3,
            lines: self::notes(memory, &notes)?,
        },
        Section {
            heading: "Where the last session stopped:",
            share: 1,
            lines: stop.into_iter().collect(),
        },
        Section {
            heading: "Commands that pass here:",
            share: 1,
            lines: habits(memory, at)?.into_iter().collect(),
        },
        Section {
            heading: "Decisions and findings:",
            share: 2,
            lines: decisions(memory, at)?,
        },
        Section {
            heading: "Errors that recur:",
            share: 2,
            lines: errors(memory, at, newest)?,
        },
    ];
    let Some((text, grounds)) = budget::fit(sections, DIGEST_BYTES) else {
        return Ok(None);
    };
    let mut quoted = Injection {
        keys: vec![hash(&format!("digest {}", at.project))],
        text,
        ..Injection::default()
    };
    for (session, ordinal) in grounds.into_iter().flatten() {
        quoted.evidence.push((session.hashed(), ordinal));
        if !quoted.sessions.contains(&session) {
            quoted.sessions.push(session);
        }
    }
    Ok(Some(quoted))
}

fn notes(memory: &ViewReader, notes: &[&Listed]) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for listed in notes.iter().take(NOTES) {
        if let Some(turn) = memory.item(listed.hash, 0)?.as_ref().and_then(Item::turn) {
            let line = format!(
                "{} ({})",
                text::line(&turn.text, NOTE_BYTES),
                listed.updated.date()
            );
            lines.push((line, vec![(memory.session(listed.hash)?.id, 0)]));
        }
    }
    Ok(lines)
}

fn last_stop(memory: &ViewReader, listed: &Listed) -> Result<Option<Line>> {
    let mut items = memory.items(
        listed.hash,
        listed.items.saturating_sub(LAST_ITEMS)..listed.items,
    )?;
    items.retain(|item| !item.abandoned);
    let turns = |role: Role| {
        items
            .iter()
            .rev()
            .filter_map(Item::turn)
            .filter(move |turn| turn.role == role)
    };
    if turns(Role::Assistant).next().is_none() && items.iter().all(|item| item.turn().is_some()) {
        return Ok(None);
    }
    let session = memory.session(listed.hash)?;
    let asked = turns(Role::User).find_map(|turn| statements::request(&turn.text, BRIEF_BYTES));
    let asked = asked
        .or_else(|| statements::request(&session.title, BRIEF_BYTES))
        .unwrap_or_else(|| session.title.clone());
    let mut line = format!(
        "{}. Asked: \"{asked}\"",
        citation(&session.id, listed.updated)
    );
    let answer = items.iter().rev().filter_map(Item::turn).find(|turn| {
        turn.role == Role::Assistant || statements::request(&turn.text, BRIEF_BYTES).is_some()
    });
    match answer {
        Some(turn) if turn.role == Role::Assistant => {
            let open = statements::statements(turn)
                .into_iter()
                .find(|statement| statement.stance == statements::Stance::Open)
                .map(|statement| statement.text);
            let said = statements::opening(
                &turn.text,
                if open.is_some() {
                    BRIEF_BYTES
                } else {
                    QUOTE_BYTES
                },
            )
            .unwrap_or_default();
            line += &format!(" Last said: \"{said}\"");
            line.extend(
                open.filter(|open| !said.contains(open))
                    .map(|open| format!(" Open: \"{}\"", text::line(&open, BRIEF_BYTES))),
            );
        }
        _ => line += " No answer yet.",
    }
    // After a formatter's run it is not known whether a check still fails.
    let mut checks = items
        .iter()
        .rev()
        .filter_map(Item::command)
        .map(Run::of)
        .filter(|run| run.script.work().any(|step| step.purpose <= Purpose::Tidy));
    if let Some(run) = checks.next().filter(|run| run.verdict == Verdict::Failed)
        && let Some(step) = run.suspects(run.error()).first()
    {
        line += &format!(
            " `{}` was failing.",
            text::line(&step.typed, BRIEF_BYTES / 2)
        );
    }
    Ok(Some((
        line,
        vec![(session.id, listed.items.saturating_sub(1))],
    )))
}

/// One line, since a citation for each command would cost more than the commands.
fn habits(memory: &ViewReader, at: &Requester) -> Result<Option<Line>> {
    let (mut listed, mut grounds, mut newest) = (Vec::<String>::new(), Vec::new(), None);
    for form in commands::habits(memory, at)? {
        let usage = form.usage(memory)?;
        if listed.iter().map(String::len).sum::<usize>() + usage.command.len() <= NOTE_BYTES {
            listed.push(format!("`{}` ({}×)", usage.command, usage.passed));
            newest = newest.max(Some((usage.last, usage.session.clone())));
            grounds.push((usage.session, form.last().ordinal));
        }
    }
    Ok(newest.map(|(time, session)| {
        (
            format!(
                "{}; last run {}",
                listed.join(", "),
                citation(&session, time)
            ),
            grounds,
        )
    }))
}

fn decisions(memory: &ViewReader, at: &Requester) -> Result<Vec<Line>> {
    let quote = |conclusion: &Conclusion, bytes: usize| {
        let speaker = if conclusion.role == Role::User {
            "user"
        } else {
            "assistant"
        };
        format!(
            "\"{}\" ({speaker}, {})",
            text::line(&conclusion.text, bytes),
            citation(&conclusion.session, conclusion.row.time)
        )
    };
    let line = |thread: conclusions::Thread| {
        let earlier = thread
            .earlier
            .as_ref()
            .map(|earlier| format!("\n  Earlier: {}", quote(earlier, BRIEF_BYTES)));
        let line = quote(&thread.latest, DECISION_BYTES) + &earlier.unwrap_or_default();
        (
            line,
            [thread.latest]
                .into_iter()
                .chain(thread.earlier)
                .map(|conclusion| (conclusion.session, conclusion.row.ordinal))
                .collect(),
        )
    };
    Ok(conclusions::threads(memory, at)?
        .into_iter()
        .take(DECISIONS)
        .map(line)
        .collect())
}

fn errors(memory: &ViewReader, at: &Requester, newest: Time) -> Result<Vec<Line>> {
    let errors = recurring::since(
        memory,
        Some(at.project),
        at.session,
        Time(newest.0.saturating_sub(ERROR_AGE)),
        ERRORS,
    )?;
    let line = |error: recurring::RecurringError| {
        let command = error
            .command
            .filter(|command| command.len() <= BRIEF_BYTES / 2);
        let command = command
            .map(|command| format!("`{command}` gives "))
            .unwrap_or_default();
        let fix = error
            .fix
            .map(|fix| format!("; fixed by {}", text::line(&fix.remedy(), BRIEF_BYTES)))
            .unwrap_or_default();
        let line = format!(
            "{command}\"{}\" ({} sessions, last {}){fix}",
            text::line(&error.error, BRIEF_BYTES),
            error.sessions,
            citation(&error.session, error.last)
        );
        (line, vec![(error.session, error.ordinal)])
    };
    Ok(errors.into_iter().map(line).collect())
}
