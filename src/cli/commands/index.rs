//! `deja index`.

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, count};
use crate::pipeline::state::{IndexerErrors, Shared};
use crate::pipeline::{CaughtUp, client};
use crate::query::{Filter, ViewReader};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<()> {
    let data = &app.context.data;
    let (caught_up, memory) = match client::up_to_date(&app.context)
        .filter(|_| IndexerErrors::load(data).sources.is_empty())
    {
        Some(memory) => (CaughtUp::default(), memory),
        None => (app.index()?, ViewReader::open(data)?),
    };
    for (path, reason) in &caught_up.failures {
        app.remark(format_args!("Could not read {}: {reason}", app.tilde(path)));
    }
    let sessions = memory
        .list(&Filter::default())
        .iter()
        .filter(|listed| !listed.is_subagent && !listed.is_note)
        .count();
    if sessions == 0 {
        crate::cli::commands::sources::say_where_it_looked(app);
    }
    if app.wants_json {
        return app.json(
            &json!({ "sessions": sessions, "read": caught_up.sources_read, "failed": caught_up.failures.len() }),
        );
    }
    app.say(format_args!(
        "{} indexed; {} read.",
        count(sessions, "session"),
        count(caught_up.sources_read, "changed file")
    ))
}
