//! One branch of a recap, as lines and as JSON.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::cli::app::{Style, count, local_time};
use crate::model::{Session, SessionId};
use crate::platform::zone;
use crate::query::authorship::WorkFate;
use crate::query::recap::{Summary, Work};
use crate::query::render::injection::short_id;

/// How many earlier sessions are named, beside the first and those that left something open.
const EARLIER_SESSIONS: usize = 2;
const OPEN_LINES: usize = 4;

/// A branch's work, and what only this machine can tell about it.
pub struct Entry {
    pub heading: String,
    pub work: Work,
    pub fate: Option<WorkFate>,
    /// The command that carries the latest session on.
    pub resume: String,
}

pub struct Line(pub Style, pub String);

impl Entry {
    pub fn is_unfinished(&self) -> bool {
        self.work.summaries.iter().any(|it| !it.open.is_empty())
    }

    pub fn json(&self) -> Value {
        let work = &self.work;
        json!({
            "branch": work.branch,
            "project": work.project,
            "sessions": ids(&work.sessions),
            "one_shots": ids(&work.one_shots),
            "summaries": work.summaries,
            "fate": self.fate,
            "resume": self.resume,
            "text": self.lines().into_iter().map(|Line(_, text)| text).join("\n"),
        })
    }

    pub fn in_one_line(&self) -> Line {
        let latest = &self.work.summaries[0];
        let date = zone::date(latest.time);
        let fate = self.fate.as_ref().map(|it| format!(" ({})", it.fate));
        let fate = fate.unwrap_or_default();
        let about = latest.commits.first().unwrap_or(&latest.purpose);
        Line(
            Style::Plain,
            format!("  {date}  {}{fate}: {about}", self.heading),
        )
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = vec![Line(Style::Heading, self.heading.clone())];
        if let Some(fate) = &self.fate {
            lines.push(Line(Style::Plain, format!("  Work: {fate}")));
        }
        let latest = &self.work.summaries[0];
        lines.extend(in_brief(latest));
        lines.extend(
            latest
                .last_task
                .iter()
                .map(|task| detail("Last asked", task)),
        );
        lines.extend(latest.ending.iter().map(|ending| detail("Ended", ending)));
        lines.extend(committed(latest));
        lines.extend(open_lines(latest));
        lines.push(Line(Style::Good, format!("    {}", self.resume)));
        lines.extend(self.earlier_lines());
        lines
    }

    fn earlier_lines(&self) -> Vec<Line> {
        let work = &self.work;
        let mut lines = Vec::new();
        let mut unnamed = work.sessions.len() - 1;
        for (at, summary) in work.summaries.iter().enumerate().skip(1) {
            // The first session often says best what a branch is for.
            let is_first = work.is_one_piece && at + 1 == work.sessions.len();
            if at <= EARLIER_SESSIONS || is_first || !summary.open.is_empty() {
                lines.extend(in_brief(summary));
                lines.extend(committed(summary));
                lines.extend(open_lines(summary));
                unnamed -= 1;
            }
        }
        let mut others = Vec::new();
        if unnamed > 0 {
            others.push(count(unnamed, "more session"));
        }
        if !work.one_shots.is_empty() {
            others.push(count(work.one_shots.len(), "one-shot run"));
        }
        if !others.is_empty() {
            lines.push(Line(
                Style::Faint,
                format!("  And {}.", others.join(" and ")),
            ));
        }
        lines
    }
}

pub fn ids(sessions: &[Session]) -> Vec<SessionId> {
    sessions.iter().map(|session| session.id.clone()).collect()
}

fn detail(label: &str, text: &str) -> Line {
    Line(Style::Plain, format!("    - {label}: {text}"))
}

fn in_brief(summary: &Summary) -> [Line; 2] {
    let time = local_time(summary.time);
    let source = format!("  {time}  {}", short_id(&summary.session));
    [Line(Style::Faint, source), detail("For", &summary.purpose)]
}

fn committed(summary: &Summary) -> Option<Line> {
    let (latest, earlier) = summary.commits.split_first()?;
    Some(match earlier.len() {
        0 => detail("Committed", latest),
        more => detail("Committed", &format!("{latest} (and {more} more)")),
    })
}

fn open_lines(summary: &Summary) -> Vec<Line> {
    let mut open = summary.open.clone();
    if open.len() > OPEN_LINES + 1 {
        let more = open.split_off(OPEN_LINES).len();
        let id = short_id(&summary.session);
        open.push(format!("{more} more, in `deja record {id}`"));
    }
    let line = |open: &String| Line(Style::Bad, detail("Open", open).1);
    open.iter().map(line).collect()
}
