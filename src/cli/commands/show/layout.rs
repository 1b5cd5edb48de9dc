//! How a session looks on a terminal, for `deja show` and the search screen alike.

use std::collections::HashSet;

use super::wrap::{self, Line};
use crate::agents;
use crate::analysis::run;
use crate::cli::app::{App, Style, count, local_time};
use crate::model::{Body, Command, Edit, Item, Outcome, Role, Session, Turn, path};
use crate::query::search;

/// How many rows are shown of the start and the end of a text. Rows that match are shown as well.
#[derive(Clone, Copy)]
struct Excerpt(usize, usize);

const WHOLE: Excerpt = Excerpt(usize::MAX, 0);
/// Enough to tell what a call or an edit was.
const OPENING: Excerpt = Excerpt(3, 0);
/// Output ends with its result.
const ENDING: Excerpt = Excerpt(0, 2);
/// A failure is often named first and summed up last.
const TROUBLE: Excerpt = Excerpt(4, 4);
/// Rows kept in view above a match.
const LEAD_IN: usize = 2;
/// The room that any gutter leaves, however narrow the terminal.
const LEAST_COLUMNS: usize = 8;

pub struct Layout<'a> {
    pub session: &'a Session,
    /// Its matches are marked.
    pub query: &'a str,
    pub width: usize,
    /// No excerpts.
    pub is_full: bool,
}

impl Layout<'_> {
    pub fn heading(&self, app: &App) -> Vec<Line> {
        let session = self.session;
        let period = format!(
            "{} to {}",
            local_time(session.started),
            local_time(session.updated)
        );
        let facts = [
            Some(session.id.to_string()),
            session.cwd.as_ref().map(|cwd| app.tilde(cwd)),
            session.branch.clone(),
            Some(period),
            session
                .parent
                .as_ref()
                .map(|parent| format!("sub-agent of {parent}")),
            session
                .source_gone
                .then(|| "deleted by its agent".to_owned()),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
        [
            wrap::lines(&session.title, Style::Heading, "", self.width),
            wrap::lines(&facts, Style::Faint, "", self.width),
        ]
        .concat()
    }

    pub fn item(&self, ordinal: usize, item: &Item) -> Vec<Line> {
        let ink = if item.abandoned {
            Style::Faint
        } else {
            Style::Plain
        };
        let call = |ok, outcome, text: &str| {
            let (style, mark) = match ok {
                Some(true) => (Style::Good, "✓"),
                Some(false) => (Style::Bad, "✗"),
                None => (Style::Faint, "·"),
            };
            let mut lines = self.block((Style::Plain, "    "), text, ink, OPENING);
            if let Some(gutter) = lines.first_mut().and_then(|line| line.first_mut()) {
                *gutter = (style, format!("  {mark} "));
            }
            let notes = [
                trouble(outcome),
                item.abandoned.then(|| "abandoned".to_owned()),
            ];
            let notes = Vec::from_iter(notes.into_iter().flatten()).join(", ");
            let style = if ok == Some(false) {
                Style::Bad
            } else {
                Style::Faint
            };
            lines.extend(self.block((Style::Plain, "    "), &notes, style, WHOLE));
            lines
        };
        let output =
            |text: &str, excerpt| self.block((Style::Faint, "    │ "), text, Style::Faint, excerpt);
        match &item.body {
            Body::Turn(turn) => self.turn(ordinal, item, turn, ink),
            Body::Command(command) => {
                let ok = verdict(command);
                [
                    call(ok, command.outcome, &format!("$ {}", command.command)),
                    output(
                        &command.output,
                        if ok == Some(false) { TROUBLE } else { ENDING },
                    ),
                ]
                .concat()
            }
            Body::Edit(edit) => {
                let side = |gutter, text: &Option<String>| {
                    self.block(gutter, text.as_deref().unwrap_or(""), Style::Faint, OPENING)
                };
                [
                    call(
                        edit.ok(),
                        edit.outcome,
                        &format!("{} {}", verb(edit), file(self.session, edit)),
                    ),
                    side((Style::Bad, "    - "), &edit.old),
                    side((Style::Good, "    + "), &edit.new),
                ]
                .concat()
            }
            Body::Tool(tool) => {
                let ok = (tool.outcome == Outcome::Failed).then_some(false);
                [
                    call(ok, tool.outcome, &format!("{} {}", tool.name, tool.input)),
                    output(&tool.output, ENDING),
                ]
                .concat()
            }
            Body::Compaction(summary) => [
                vec![
                    Line::new(),
                    vec![(Style::Faint, "── compacted ──".to_owned())],
                ],
                output(summary, OPENING),
            ]
            .concat(),
        }
    }

    fn turn(&self, ordinal: usize, item: &Item, turn: &Turn, ink: Style) -> Vec<Line> {
        let mut label = vec![
            (Style::Heading, speaker(self.session, turn.role).to_owned()),
            (
                Style::Faint,
                format!("  {}  #{ordinal}", local_time(item.time)),
            ),
        ];
        label.extend(
            item.abandoned
                .then(|| (Style::Bad, "  abandoned".to_owned())),
        );
        let gutter = if turn.role == Role::User {
            (Style::Heading, "┃ ")
        } else {
            (Style::Plain, "  ")
        };
        [
            vec![Line::new(), label],
            self.block(gutter, &turn.text, ink, WHOLE),
        ]
        .concat()
    }

    fn block(
        &self,
        gutter: (Style, &str),
        text: &str,
        style: Style,
        Excerpt(first, last): Excerpt,
    ) -> Vec<Line> {
        let width = self
            .width
            .saturating_sub(wrap::columns(gutter.1))
            .max(LEAST_COLUMNS);
        let mut rows = wrap::lines(text, style, self.query, width);
        if !self.is_full && rows.len() > first.saturating_add(last) {
            rows.retain(|row| row.iter().any(|(_, text)| !text.trim().is_empty()));
        }
        let is_kept = |at: usize| {
            self.is_full
                || at < first
                || at + last >= rows.len()
                || wrap::matched(&rows[at]).next().is_some()
        };
        let places: Vec<_> = (0..rows.len()).map(|at| (at, is_kept(at))).collect();
        let mut lines = Vec::new();
        for run in places.chunk_by(|a, b| !a.1 && !b.1) {
            let content = match run {
                [(at, _)] => rows[*at].clone(),
                _ => vec![(Style::Faint, format!("… {}", count(run.len(), "line")))],
            };
            let margin = if content.is_empty() {
                gutter.1.trim_end()
            } else {
                gutter.1
            };
            lines.push([vec![(gutter.0, margin.to_owned())], content].concat());
        }
        lines
    }
}

/// Which of an item's lines to put at the top of `height` rows: its first, unless that would hide its best match.
pub fn focus(lines: &[Line], height: usize) -> usize {
    let first = lines.iter().position(|line| !line.is_empty()).unwrap_or(0);
    let words = |at: &usize| {
        HashSet::<_>::from_iter(wrap::matched(&lines[*at]).map(str::to_lowercase)).len()
    };
    let hidden = (0..lines.len())
        .rev()
        .max_by_key(words)
        .filter(|best| *best > first + height / 2);
    hidden.map_or(first, |found| found - LEAD_IN.min(height / 2))
}

pub fn matches(query: &str, item: &Item) -> bool {
    let texts: [&str; 2] = match &item.body {
        Body::Turn(Turn { text, .. }) | Body::Compaction(text) => [text, ""],
        Body::Command(command) => [&command.command, &command.output],
        Body::Edit(edit) => [&edit.path, edit.new.as_deref().unwrap_or("")],
        Body::Tool(tool) => [&tool.input, &tool.output],
    };
    texts
        .iter()
        .any(|text| !search::highlights(query, text).is_empty())
}

pub fn speaker(session: &Session, role: Role) -> &str {
    match role {
        Role::User => "User",
        Role::Assistant => {
            agents::agent(session.id.agent()).map_or("Assistant", |agent| agent.name)
        }
    }
}

/// What went wrong, if anything did.
pub fn trouble(outcome: Outcome) -> Option<String> {
    match outcome {
        Outcome::Exit(code) if code != 0 => Some(format!("failed with exit code {code}")),
        Outcome::Failed => Some("failed".to_owned()),
        Outcome::Refused => Some("refused".to_owned()),
        Outcome::Exit(_) | Outcome::Passed | Outcome::Ran | Outcome::Pending | Outcome::Unknown => {
            None
        }
    }
}

pub fn verb(edit: &Edit) -> &'static str {
    if edit.old.is_none() && edit.new.is_some() {
        "write"
    } else {
        "edit"
    }
}

/// The edited file, from the session's directory if it lies there.
pub fn file<'a>(session: &Session, edit: &'a Edit) -> &'a str {
    session
        .cwd
        .as_ref()
        .and_then(|cwd| path::relative(&path::normalize(cwd), &edit.path))
        .unwrap_or(&edit.path)
}

/// Whether it passed. Its output can tell of a failure that a pipe kept out of the exit code.
pub fn verdict(command: &Command) -> Option<bool> {
    let has_failed = run::has_failed(
        &command.command,
        &command.output,
        command.ok().map(|ok| !ok),
    );
    if has_failed {
        Some(false)
    } else {
        command.ok()
    }
}
