//! `deja sessions`.

use anyhow::Result;
use serde_json::{Value, json};

use super::sources;
use crate::cli::app::App;
use crate::cli::listing::{self, Heading};
use crate::cli::options::Narrowing;
use crate::cli::wrap::Line;
use crate::model::Session;
use crate::query::{Filter, ViewReader, names};

const PRINTED: usize = 20;
/// From this width a row has room for the title beside the rest.
const WIDE: usize = 140;

#[derive(clap::Args)]
pub struct Args {
    /// At most this many [default: 20, those that fit the screen, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Sub-agents too, and sessions that only retell others
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let limit = args
        .limit
        .unwrap_or(if app.wants_json { usize::MAX } else { PRINTED });
    let (sessions, blame, has_history) = app.query(|views| {
        let filter = args.narrowing.filter(app, views)?;
        let sessions = list(views, &filter, args.all, limit)?;
        let mut blame = None;
        if sessions.is_empty() && limit > 0 {
            blame = Narrowing::blame(app, &filter, |wider| {
                Ok(!list(views, wider, args.all, 1)?.is_empty())
            })?;
        }
        Ok((sessions, blame, views.all().next().is_some()))
    })?;
    if !has_history {
        sources::say_where_it_looked(app);
    }
    if let Some(blame) = blame {
        app.remark(blame);
    }
    if app.wants_json {
        let described = sessions.iter().map(|entry| describe(&entry.session));
        return app.json(&json!({ "sessions": described.collect::<Vec<_>>() }));
    }
    listing::print(app, &rows(app, &sessions), args.limit.is_some())
}

struct Entry {
    session: Session,
    /// The id to print.
    id: String,
}

fn list(views: &ViewReader, filter: &Filter, wants_all: bool, limit: usize) -> Result<Vec<Entry>> {
    let wants_notes = filter.agent.is_some();
    let mut entries = Vec::new();
    for listed in views.list(filter) {
        if entries.len() >= limit {
            break;
        }
        if listed.is_subagent && !wants_all || listed.is_note && !wants_notes {
            continue;
        }
        let session = views.session(listed.hash)?;
        if filter.until.is_none_or(|until| session.started <= until) {
            let id = views.short_id(&session.id)?;
            entries.push(Entry { session, id });
        }
    }
    Ok(entries)
}

fn rows(app: &App, entries: &[Entry]) -> Vec<Vec<Line>> {
    let id_columns = entries.iter().map(|entry| entry.id.len()).max();
    let rows_of = |Entry { session, id }: &Entry| {
        let heading = Heading {
            session,
            position: id,
            time: session.updated,
            branch: session.branch.as_deref(),
        };
        if app.size.columns >= WIDE {
            vec![heading.row(app, id_columns.unwrap_or(0))]
        } else {
            heading.rows(app)
        }
    };
    entries.iter().map(rows_of).collect()
}

pub fn describe(session: &Session) -> Value {
    json!({
        "session": session.id,
        "agent": session.id.agent(),
        "id": session.id.local(),
        "cwd": session.cwd,
        "project": session.project,
        "machine": session.machine,
        "branch": session.branch,
        "branches": names::branches(session),
        "title": session.title,
        "started": session.started,
        "updated": session.updated,
        "parent": session.parent,
        "source": session.source,
        "source_gone": session.source_gone,
    })
}
