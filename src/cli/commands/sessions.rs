//! `deja sessions`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::app::{App, Style, local_time};
use crate::cli::options::Narrowing;
use crate::model::Session;
use crate::query::render::injection::short_id;

/// About one screen.
const PRINTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// At most this many [default: 20, or all with --json]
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
    let (sessions, is_empty) = app.query(|views| {
        let filter = args.narrowing.filter(app, views)?;
        let wants_notes = filter.agent.is_some();
        let mut sessions = Vec::new();
        for listed in views.list(&filter) {
            if sessions.len() >= limit {
                break;
            }
            if listed.is_subagent && !args.all || listed.is_note && !wants_notes {
                continue;
            }
            let session = views.session(listed.hash)?;
            let began_in_time = filter.until.is_none_or(|until| session.started <= until);
            if began_in_time && (args.all || !session.is_retelling) {
                sessions.push(session);
            }
        }
        Ok((sessions, views.all().next().is_none()))
    })?;
    if is_empty {
        crate::cli::commands::sources::say_where_it_looked(app);
    }
    if app.wants_json {
        return app.json(&json!({ "sessions": sessions.iter().map(describe).collect::<Vec<_>>() }));
    }
    let width = sessions
        .iter()
        .map(|session| short_id(&session.id).len())
        .max()
        .unwrap_or(0);
    for session in &sessions {
        let project = session
            .project
            .as_ref()
            .map_or(String::new(), |project| app.tilde(project.as_str()));
        app.say_styled(&[
            (Style::Faint, &local_time(session.updated)),
            (
                Style::Heading,
                &format!("  {:width$}  ", short_id(&session.id)),
            ),
            (Style::Faint, &project),
            (Style::Plain, &format!("  {}", session.title)),
        ])?;
    }
    Ok(())
}

pub fn describe(session: &Session) -> Value {
    json!({
        "session": session.id,
        "agent": session.id.agent(),
        "id": session.id.local(),
        "cwd": session.cwd,
        "project": session.project,
        "branch": session.branch,
        "title": session.title,
        "started": session.started,
        "updated": session.updated,
        "parent": session.parent,
        "source": session.source,
        "source_gone": session.source_gone,
    })
}
