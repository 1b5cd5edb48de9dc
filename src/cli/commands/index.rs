//! `deja index`.

use anyhow::Result;
use serde_json::json;

use super::sources;
use crate::cli::app::{App, count};
use crate::pipeline::state::{IndexerErrors, Shared, SourceFailure};
use crate::pipeline::{CaughtUp, client, unseen};
use crate::query::{Filter, ViewReader};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<()> {
    let (caught_up, reader) = catch_up(app)?;
    for SourceFailure { path, reason, .. } in &caught_up.failures {
        app.remark(format_args!("Could not read {}: {reason}", app.tilde(path)));
    }
    let sessions = reader
        .list(&Filter::default())
        .iter()
        .filter(|listed| !listed.is_subagent && !listed.is_note)
        .count();
    if sessions == 0 {
        sources::say_where_it_looked(app);
    }
    if app.wants_json {
        return app.json(&json!({
            "sessions": sessions,
            "read": caught_up.sources_read,
            "failed": caught_up.failures.len(),
        }));
    }
    app.say(format_args!(
        "{} indexed; {} read.",
        count(sessions, "session"),
        count(caught_up.sources_read, "changed file")
    ))
}

/// The log is left closed if nothing has changed and no source is to be tried again.
fn catch_up(app: &App) -> Result<(CaughtUp, ViewReader)> {
    let data = &app.context.data;
    if IndexerErrors::load(data).sources.is_empty()
        && let Some(reader) = client::up_to_date(&app.context)
        && !unseen::has_news(&app.context, &reader)
    {
        return Ok((CaughtUp::default(), reader));
    }
    Ok((app.index()?, ViewReader::open(data)?))
}
