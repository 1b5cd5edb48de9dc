//! `deja recap`.

mod chosen;

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

pub use self::chosen::Chosen;
use super::resume;
use crate::cli::app::{App, Style, count, local_time};
use crate::cli::moment::Moment;
use crate::hooks::exclusion::excludes_session;
use crate::model::{Session, SessionId};
use crate::query::recap::{self, Summary, Work};
use crate::query::render::injection::short_id;
use crate::query::{Filter, ViewReader};

/// How many of a branch's earlier sessions are named, beside those that left something open.
const EARLIER_SESSIONS: usize = 3;
const OPEN_LINES: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// From this date or time, or this long ago (2026-03-14, 7d, 2w) [default: the last two weeks of work]
    #[arg(long, value_name = "T")]
    since: Option<Moment>,
    /// The project of this directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Every project
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

/// A branch's work, and what only this machine can tell about it.
struct Entry {
    work: Work,
    /// The command that carries the latest session on.
    resume: String,
    /// The project, where there may be several.
    place: Option<String>,
}

struct Line(Style, String);

pub fn run(args: Args, app: &App) -> Result<()> {
    let entries = app.query(|views| entries(&args, app, views))?;
    if app.wants_json {
        return app.json(&json!({ "work": entries.iter().map(Entry::json).collect_vec() }));
    }
    if entries.is_empty() {
        app.remark(match (args.since, args.all_projects) {
            (Some(_), _) => "No session since then. Without `--since`, the last work is listed.",
            (None, false) => "No session ran in this project. `--all-projects` looks further.",
            (None, true) => "No session is on record. `deja sources` says where deja looks.",
        });
    }
    for (at, entry) in entries.iter().enumerate() {
        if at > 0 {
            app.say("")?;
        }
        for Line(style, text) in entry.lines() {
            app.say_styled(&[(style, &text)])?;
        }
    }
    Ok(())
}

fn entries(args: &Args, app: &App, views: &ViewReader) -> Result<Vec<Entry>> {
    let mut filter = Filter {
        since: args.since.map(|since| since.start(app.now())),
        ..Filter::default()
    };
    if !args.all_projects {
        filter.project = Some(app.project(views, args.project.as_deref())?);
    }
    let wanted = |session: &Session| !excludes_session(&app.context, session);
    let mut entries = Vec::new();
    for work in recap::recap(views, &filter, app.now(), wanted)? {
        let place = match &work.project {
            Some(project) if args.all_projects => Some(app.tilde(project.as_str())),
            _ => None,
        };
        entries.push(Entry {
            resume: resume::command_for(app, &work.sessions[0]),
            place,
            work,
        });
    }
    Ok(entries)
}

fn ids(sessions: &[Session]) -> Vec<SessionId> {
    sessions.iter().map(|session| session.id.clone()).collect()
}

impl Entry {
    fn json(&self) -> Value {
        let work = &self.work;
        json!({
            "branch": work.branch,
            "project": work.project,
            "sessions": ids(&work.sessions),
            "one_shots": ids(&work.one_shots),
            "summaries": work.summaries,
            "resume": self.resume,
            "text": self.lines().into_iter().map(|Line(_, text)| text).join("\n"),
        })
    }

    fn lines(&self) -> Vec<Line> {
        let Some((latest, earlier)) = self.work.summaries.split_first() else {
            return Vec::new();
        };
        let mut lines = vec![Line(Style::Heading, self.heading())];
        lines.extend(in_brief(latest));
        let details = [("Then", &latest.last_task), ("Ended", &latest.ending)];
        for (label, quote) in details {
            lines.extend(
                quote
                    .iter()
                    .map(|quote| Line(Style::Plain, format!("    {label}: {quote}"))),
            );
        }
        lines.extend(open_lines(latest));
        lines.push(Line(Style::Good, format!("    {}", self.resume)));

        let mut unnamed = self.work.sessions.len() - 1;
        for (at, summary) in earlier.iter().enumerate() {
            // The first session often says best what the branch is for.
            let is_first = at + 2 == self.work.sessions.len();
            if at < EARLIER_SESSIONS || is_first || !summary.open.is_empty() {
                lines.extend(in_brief(summary));
                lines.extend(open_lines(summary));
                unnamed -= 1;
            }
        }
        let one_shots = self.work.one_shots.len();
        let others = [(unnamed, "more session"), (one_shots, "one-shot run")];
        let others = others.into_iter().filter(|(number, _)| *number > 0);
        let others = others
            .map(|(number, noun)| count(number, noun))
            .join(" and ");
        if !others.is_empty() {
            lines.push(Line(Style::Faint, format!("  And {others}.")));
        }
        lines
    }

    fn heading(&self) -> String {
        let branch = self.work.branch.as_deref().unwrap_or("No branch on record");
        match &self.place {
            Some(project) => format!("{branch} in {project}"),
            None => branch.to_owned(),
        }
    }
}

fn in_brief(summary: &Summary) -> [Line; 2] {
    let time = local_time(summary.time);
    [
        Line(
            Style::Faint,
            format!("  {time}  {}", short_id(&summary.session)),
        ),
        Line(Style::Plain, format!("    For: {}", summary.purpose)),
    ]
}

fn open_lines(summary: &Summary) -> Vec<Line> {
    let shown = summary.open.iter().take(OPEN_LINES);
    let mut lines: Vec<_> = shown
        .map(|open| Line(Style::Bad, format!("    Open: {open}")))
        .collect();
    if summary.open.len() > OPEN_LINES {
        let more = summary.open.len() - OPEN_LINES;
        let id = short_id(&summary.session);
        lines.push(Line(
            Style::Bad,
            format!("    Open: {more} more, in `deja record {id}`"),
        ));
    }
    lines
}
