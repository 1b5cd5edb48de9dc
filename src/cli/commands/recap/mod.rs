//! `deja recap`.

mod chosen;
mod entry;

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

pub use self::chosen::Chosen;
use self::entry::{Entry, Line};
use super::resume;
use super::show::pager;
use crate::cli::app::{App, Style};
use crate::cli::wrap;
use crate::hooks::exclusion::excludes_session;
use crate::model::Session;
use crate::query::authorship::Fates;
use crate::query::moment::Moment;
use crate::query::{Filter, ViewReader, recap};

/// Without `--since`, any further branch gets one line unless something is open on it.
const BRANCHES_IN_FULL: usize = 4;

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
    /// Print straight to the terminal
    #[arg(long)]
    no_pager: bool,
}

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
    let rows = rows(&entries, args.since.is_some(), app.size.columns);
    let lines = rows.chunks(1).map(|row| app.styled(row)).collect_vec();
    if !args.no_pager && lines.len() >= app.size.rows && pager::page(app, &lines, 0)? {
        return Ok(());
    }
    Ok(pager::write(std::io::stdout().lock(), &lines)?)
}

fn rows(entries: &[Entry], is_all_in_full: bool, width: usize) -> Vec<wrap::Line> {
    let mut rows = Vec::new();
    let mut others = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        if at >= BRANCHES_IN_FULL && !is_all_in_full && !entry.is_unfinished() {
            let Line(style, text) = entry.in_one_line();
            others.push(wrap::cut(&[(style, &text)], width));
            continue;
        }
        if at > 0 {
            rows.push(wrap::Line::new());
        }
        for Line(style, text) in entry.lines() {
            rows.extend(wrap::flow(&[(style, &text)], width));
        }
    }
    if !others.is_empty() {
        let heading = "Nothing was left open on these. `--since` prints them in full.";
        rows.push(wrap::Line::new());
        rows.extend(wrap::flow(&[(Style::Plain, heading)], width));
        rows.extend(others);
    }
    rows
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
    let mut fates = Fates::new(views, &app.context.env);
    let mut entries = Vec::new();
    for work in recap::recap(views, &filter, app.now(), wanted)? {
        let mut heading = work.branch.clone().unwrap_or("No branch on record".into());
        if args.all_projects
            && let Some(project) = &work.project
        {
            heading += &format!(" in {}", app.tilde(project.as_str()));
        }
        entries.push(Entry {
            heading,
            fate: fates.of_sessions(&entry::ids(&work.sessions))?,
            resume: resume::command_for(app, views, &work.sessions[0])?,
            work,
        });
    }
    Ok(entries)
}
