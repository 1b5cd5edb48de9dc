//! How a session looks on a terminal, for `deja show` and the search screen alike.

use itertools::Itertools;

use crate::agents;
use crate::analysis::run::{Run, Verdict};
use crate::cli::app::{App, Style, count, local_time};
use crate::cli::wrap::{self, Line};
use crate::model::{Body, Command, Edit, Item, Outcome, Role, Session, Turn, TurnKind, path};
use crate::query::authorship::WorkFate;
use crate::query::{names, search};

/// How many rows are shown of the start and the end of a text. Rows that match are shown as well.
#[derive(Clone, Copy)]
struct Excerpt {
    first: usize,
    last: usize,
}

const WHOLE: Excerpt = Excerpt {
    first: usize::MAX,
    last: 0,
};
/// Enough to tell what a call or an edit was.
const OPENING: Excerpt = Excerpt { first: 3, last: 0 };
/// Output ends with its result.
const ENDING: Excerpt = Excerpt { first: 0, last: 2 };
/// A failure is often named first and summed up last.
const TROUBLE: Excerpt = Excerpt { first: 4, last: 4 };
/// The gutter of what is said about a call.
const INDENT: (Style, &str) = (Style::Plain, "    ");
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
    pub fn heading(&self, app: &App, fate: Option<&WorkFate>) -> Vec<Line> {
        let session = self.session;
        let mut facts = vec![session.id.to_string()];
        facts.extend(session.machine.as_ref().map(|name| format!("on {name}")));
        facts.extend(session.cwd.as_ref().map(|cwd| app.tilde(cwd)));
        let branches = names::branches(session);
        if !branches.is_empty() {
            facts.push(branches.join(", "));
        }
        facts.push(format!(
            "{} to {}",
            local_time(session.started),
            local_time(session.updated)
        ));
        if let Some(parent) = &session.parent {
            facts.push(format!("sub-agent of {parent}"));
        }
        if session.source_gone {
            facts.push("deleted by its agent".to_owned());
        }
        let mut lines = wrap::lines(&session.title, Style::Heading, "", self.width);
        lines.extend(wrap::lines(
            &facts.join(" · "),
            Style::Faint,
            "",
            self.width,
        ));
        if let Some(fate) = fate {
            let work = format!("Work: {fate}");
            lines.extend(wrap::lines(&work, Style::Plain, "", self.width));
        }
        lines
    }

    pub fn item(&self, ordinal: usize, item: &Item) -> Vec<Line> {
        let mut lines;
        match &item.body {
            Body::Turn(turn) => lines = self.turn(ordinal, item, turn),
            Body::Command(command) => {
                let ok = verdict(command);
                let excerpt = if ok == Some(false) { TROUBLE } else { ENDING };
                lines = self.call(
                    item,
                    ok,
                    command_trouble(command),
                    &format!("$ {}", command.command),
                );
                lines.extend(self.output(&command.output, excerpt));
            }
            Body::Edit(edit) => {
                let what = format!("{} {}", verb(edit), file(self.session, edit));
                lines = self.call(item, edit.ok(), trouble(edit.outcome), &what);
                let sides = [
                    ((Style::Bad, "    - "), &edit.old),
                    ((Style::Good, "    + "), &edit.new),
                ];
                for (gutter, side) in sides {
                    let text = side.as_deref().unwrap_or("");
                    lines.extend(self.block(gutter, text, Style::Faint, OPENING));
                }
            }
            // A skill that the person called without a word is no prompt, but they did type it.
            Body::Tool(tool) if tool.name.starts_with('/') => {
                let turn = Turn {
                    role: Role::User,
                    text: tool.name.clone(),
                    kind: TurnKind::Plain,
                };
                lines = self.turn(ordinal, item, &turn);
            }
            Body::Tool(tool) => {
                let ok = (tool.outcome == Outcome::Failed).then_some(false);
                let what = format!("{} {}", tool.name, tool.input);
                lines = self.call(item, ok, trouble(tool.outcome), &what);
                lines.extend(self.output(&tool.output, ENDING));
            }
            Body::Compaction(summary) => {
                let rule = vec![(Style::Faint, "── compacted ──".to_owned())];
                lines = vec![Line::new(), rule];
                lines.extend(self.output(summary, OPENING));
            }
        }
        lines
    }

    /// What was called, marked with how it went.
    fn call(
        &self,
        item: &Item,
        ok: Option<bool>,
        trouble: Option<String>,
        what: &str,
    ) -> Vec<Line> {
        let (mark, mark_style, remark_style) = match ok {
            Some(true) => ("✓", Style::Good, Style::Faint),
            Some(false) => ("✗", Style::Bad, Style::Bad),
            None => ("·", Style::Faint, Style::Faint),
        };
        let mut lines = self.block(INDENT, what, text_style(item), OPENING);
        if let Some(gutter) = lines.first_mut().and_then(|line| line.first_mut()) {
            *gutter = (mark_style, format!("  {mark} "));
        }
        let mut remarks = Vec::from_iter(trouble);
        if item.abandoned {
            remarks.push("abandoned".to_owned());
        }
        lines.extend(self.block(INDENT, &remarks.join(", "), remark_style, WHOLE));
        lines
    }

    fn output(&self, text: &str, excerpt: Excerpt) -> Vec<Line> {
        self.block((Style::Faint, "    │ "), text, Style::Faint, excerpt)
    }

    fn turn(&self, ordinal: usize, item: &Item, turn: &Turn) -> Vec<Line> {
        let mut label = vec![
            (Style::Heading, speaker(self.session, turn.role).to_owned()),
            (
                Style::Faint,
                format!("  {}  #{ordinal}", local_time(item.time)),
            ),
        ];
        if let Some(kind) = turn.kind.label() {
            label.push((Style::Faint, format!("  {kind}")));
        }
        if is_abandoned(item) {
            label.push((Style::Bad, "  abandoned".to_owned()));
        }
        let gutter = if turn.role == Role::User {
            (Style::Heading, "┃ ")
        } else {
            (Style::Plain, "  ")
        };
        let mut lines = vec![Line::new(), label];
        lines.extend(self.block(gutter, &turn.text, text_style(item), WHOLE));
        lines
    }

    fn block(
        &self,
        gutter: (Style, &str),
        text: &str,
        style: Style,
        Excerpt { first, last }: Excerpt,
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
        let marked: Vec<_> = (0..rows.len()).map(|at| (at, is_kept(at))).collect();
        let mut lines = Vec::new();
        // Hidden rows form runs. A run of one is shown, since its count would take the same room.
        for run in marked.chunk_by(|(_, is_kept), (_, is_next_kept)| !is_kept && !is_next_kept) {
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

/// A refused plan counts as abandoned too, but its kind says so already.
pub fn is_abandoned(item: &Item) -> bool {
    item.abandoned && !item.is_refused_plan()
}

fn text_style(item: &Item) -> Style {
    if item.abandoned {
        Style::Faint
    } else {
        Style::Plain
    }
}

/// Which of an item's lines to put at the top of `height` rows: its first, unless that would hide its best match.
pub fn focus(lines: &[Line], height: usize) -> usize {
    let first = lines.iter().position(|line| !line.is_empty()).unwrap_or(0);
    let matched_words = |at: &usize| {
        wrap::matched(&lines[*at])
            .map(str::to_lowercase)
            .unique()
            .count()
    };
    // Backwards, so that the first of equally good lines wins.
    match (0..lines.len()).rev().max_by_key(matched_words) {
        Some(best) if best > first + height / 2 => best - LEAD_IN.min(height / 2),
        _ => first,
    }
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

/// Whether it passed. Behind a pipe or an `echo`, an exit code of 0 is another program's, so there
/// the output has to tell.
pub fn verdict(command: &Command) -> Option<bool> {
    match Run::of(command).verdict {
        Verdict::Passed => command.ok(),
        Verdict::Failed => Some(false),
        Verdict::Unknown => command.ok().filter(|ok| !ok),
    }
}

/// What went wrong with a command, if anything did.
pub fn command_trouble(command: &Command) -> Option<String> {
    // The person's refusal leaves no output. A host that holds a command back says why.
    if command.outcome == Outcome::Refused && !command.output.is_empty() {
        return Some("not run".to_owned());
    }
    let has_failed = verdict(command) == Some(false);
    trouble(command.outcome).or(has_failed.then(|| "failed, by its output".to_owned()))
}
