//! What every new session of a project should know.
//!
//! Repetition and survival are the evidence. [`rules`] come from the [`lessons`] that recur, and
//! decisions from the [`conclusions`] that no later one replaced. [`commit_checks`] and
//! [`recurring`] errors count sessions too, and [`written`] rules were thought worth a line in an
//! instruction file. A section without such evidence is left out.

pub mod commit_checks;
pub mod conclusions;
mod last_stop;
pub mod lessons;
pub mod notes;
pub mod recurring;
mod reminder;
pub mod rules;
mod setbacks;
mod threads;
pub mod written;

use anyhow::Result;
use itertools::Itertools;

pub use self::reminder::reminder;
use self::rules::{Rule, RuleKind};
use self::threads::{Conclusion, Thread};
use super::commands;
use super::evidence::hash;
use super::reader::ViewReader;
use super::render::budget::{self, Section};
use super::render::injection::{Injection, citation};
use super::requester::Requester;
use super::search::marks::is_side_branch;
use super::sessions::{Filter, Listed};
use crate::model::{Role, SessionId, Time};
use crate::text;

/// It is paid for on every turn of the session. Notes come on top of this.
const DIGEST_BYTES: usize = 1500;
const COMMANDS: usize = 4;
const COMMANDS_BYTES: usize = 240;
const RULES: usize = 5;
const WRITTEN_RULES: usize = 3;
const TRAPS: usize = 2;
const DECISIONS: usize = 3;
/// A decision that is cut may lose its point.
const DECISION_BYTES: usize = 240;
const BRIEF_BYTES: usize = 110;
/// An error or trap that no session has met for this long before the last one is taken to be gone.
const TRAP_AGE: i64 = 30 * Time::DAY;

/// The items that a line quotes.
type Grounds = Vec<(SessionId, u32)>;
type Line = (String, Grounds);

fn section(heading: &'static str, share: usize, lines: Vec<Line>) -> Section<Grounds> {
    Section {
        heading,
        share,
        lines,
    }
}

pub fn digest(reader: &ViewReader, requester: &Requester) -> Result<Option<Injection>> {
    digest_for(reader, requester, None)
}

/// The digest without what `agent` reads in its own instruction files.
pub fn digest_for(
    reader: &ViewReader,
    requester: &Requester,
    agent: Option<&str>,
) -> Result<Option<Injection>> {
    let sessions = sessions(reader, requester);
    let since = traps_since(&sessions);
    let threads = threads::threads(reader, requester)?;
    let rules = rules::gather(
        reader,
        &lessons::all_rows(reader, requester)?,
        &threads,
        since,
    )?;
    let written = written::rules(reader, requester, agent)?;
    let written = rule_lines(&written, |_| true, WRITTEN_RULES);
    let setbacks = setbacks::setbacks(reader, requester, since)?;
    let is_trap = |rule: &Rule| {
        rule.kind == RuleKind::Trap && !setbacks.iter().any(|setback| setback.explains(rule))
    };
    let traps = rule_lines(&rules, is_trap, TRAPS);
    let errors = setbacks.into_iter().map(|setback| setback.line).collect();
    let stop = last_stop::line(reader, requester, &sessions)?;
    let mut sections = vec![
        rules_section(&rules),
        commands_section(reader, requester)?,
        section("Decisions:", 1, decision_lines(reader, &threads, &rules)),
        section("Traps, as the assistant explained them:", 1, traps),
        section("Written into instruction files:", 2, written),
        section("Errors that recur:", 3, errors),
    ];
    // The last work on a trunk is seldom what the next session is about.
    let is_own_work = requester.branch.is_some_and(is_side_branch);
    sections.insert(
        if is_own_work { 0 } else { sections.len() },
        section("Where the last session stopped:", 1, Vec::from_iter(stop)),
    );
    with_notes(reader, requester, "digest", sections)
}

/// The notes and rules alone, for a session whose context has lost them in a compaction.
pub fn standing(reader: &ViewReader, requester: &Requester) -> Result<Option<Injection>> {
    let rules = rules::laid_down(reader, requester, &lessons::all_rows(reader, requester)?)?;
    let sections = vec![rules_section(&rules)];
    with_notes(reader, requester, "standing", sections)
}

/// A block of the notes that fit, and then as much of `sections` as does.
fn with_notes(
    reader: &ViewReader,
    requester: &Requester,
    name: &str,
    mut sections: Vec<Section<Grounds>>,
) -> Result<Option<Injection>> {
    let mut lines = Vec::new();
    for note in notes::notes(reader, Some(requester.project))? {
        if note.in_digest {
            lines.push((note.line(), vec![(note.session, 0)]));
        }
    }
    let notes_bytes: usize = lines
        .iter()
        .map(|(line, _)| line.len() + "- \n".len())
        .sum();
    sections.insert(0, section("The user's notes:", lines.len(), lines));

    let Some((text, grounds)) = budget::fit(sections, DIGEST_BYTES + notes_bytes) else {
        tracing::debug!("the project has nothing that every session should know");
        return Ok(None);
    };
    let mut injection = Injection {
        keys: vec![hash(&format!("{name} {}", requester.project))],
        text,
        ..Injection::default()
    };
    for (session, ordinal) in grounds.iter().flatten() {
        injection.cite(session, *ordinal);
    }
    Ok(Some(injection))
}

/// The person's other sessions in the project, newest first.
fn sessions<'a>(reader: &'a ViewReader, requester: &Requester) -> Vec<&'a Listed> {
    let mut sessions = reader.list(&Filter::project(requester.project));
    // One that was written under a clock that ran ahead would stay the newest for years.
    let tomorrow = Time(requester.now.0.saturating_add(Time::DAY));
    sessions.retain(|listed| {
        let is_other = Some(listed.hash) != requester.session;
        is_other && !listed.is_subagent && !listed.is_note && listed.updated <= tomorrow
    });
    sessions
}

/// Ages count from the newest of `sessions`, so that nothing expires while a project rests.
fn traps_since(sessions: &[&Listed]) -> Time {
    let last_activity = sessions.first().map(|listed| listed.updated);
    Time(last_activity.unwrap_or_default().0.saturating_sub(TRAP_AGE))
}

fn rules_section(rules: &[Rule]) -> Section<Grounds> {
    let lines = rule_lines(rules, |rule| rule.kind != RuleKind::Trap, RULES);
    section("What the user laid down, or had to say again:", 3, lines)
}

fn rule_lines(rules: &[Rule], is_wanted: impl Fn(&Rule) -> bool, limit: usize) -> Vec<Line> {
    rules
        .iter()
        .filter(|rule| is_wanted(rule) && !rule.is_muted)
        .take(limit)
        .map(|rule| (rule.quotation(), vec![(rule.session.clone(), rule.ordinal)]))
        .collect()
}

/// The commands share a line, since a citation for each would cost more than the commands.
fn commands_section(reader: &ViewReader, requester: &Requester) -> Result<Section<Grounds>> {
    let mut checks = commit_checks::usual(reader, requester)?;
    checks.truncate(COMMANDS);
    let mut lines = Vec::new();
    if let Some(first) = checks.first() {
        let forms = checks.iter().map(|check| format!("`{}`", check.form));
        let session = reader.session(first.last.session)?.id;
        let line = format!(
            "Before a commit: {} ({} sessions; {})",
            forms.format(", "),
            first.sessions,
            citation(&session, first.last.time)
        );
        lines.push((line, vec![(session, first.last.ordinal)]));
    }

    let mut commands: Vec<String> = Vec::new();
    let mut grounds = Vec::new();
    let mut newest = None;
    for form in commands::habits(reader, requester)? {
        let usage = form.usage(reader)?;
        let used: usize = commands.iter().map(String::len).sum();
        let is_listed = checks.iter().any(|check| check.form == usage.command);
        let has_room = commands.len() + checks.len() < COMMANDS
            && used + usage.command.len() <= COMMANDS_BYTES;
        // One file or test was that session's business.
        let is_for_one_task = form.is_narrow() && form.sessions(reader) == 1;
        if has_room && !is_listed && !is_for_one_task {
            commands.push(format!("`{}` ({}×)", usage.command, usage.passed));
            newest = newest.max(Some((usage.last, usage.session.clone())));
            grounds.push((usage.session, form.last().ordinal));
        }
    }
    if let Some((time, session)) = newest {
        let source = citation(&session, time);
        lines.push((
            format!("{}; last run {source}", commands.join(", ")),
            grounds,
        ));
    }
    Ok(section("Commands that pass here:", 2, lines))
}

fn decision_lines(reader: &ViewReader, threads: &[Thread], rules: &[Rule]) -> Vec<Line> {
    let mut lines = Vec::new();
    for thread in threads {
        let words = thread.latest.text.trim_start_matches('…');
        let is_rule = rules.iter().any(|rule| rule.text.contains(words));
        let is_muted = thread
            .conclusions()
            .any(|conclusion| reader.is_row_muted(&conclusion.row));
        if is_rule || is_muted || !thread.has_lasted() {
            continue;
        }
        let mut line = quote(&thread.latest, DECISION_BYTES);
        if let Some(earlier) = &thread.earlier {
            line += &format!("\n  Earlier: {}", quote(earlier, BRIEF_BYTES));
        }
        let grounds = thread
            .conclusions()
            .map(|conclusion| (conclusion.session.clone(), conclusion.row.ordinal));
        lines.push((line, grounds.collect()));
    }
    lines.truncate(DECISIONS);
    lines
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
