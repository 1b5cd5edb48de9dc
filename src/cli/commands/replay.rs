//! `deja replay`.

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, count};
use crate::query::{Filter, ViewReader};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<()> {
    app.client().replay()?;
    let sessions = ViewReader::open(&app.context.data)?
        .list(&Filter::default())
        .len();
    if app.wants_json {
        return app.json(&json!({ "sessions": sessions }));
    }
    app.say(format_args!(
        "Rebuilt the views of {} from the log.",
        count(sessions, "session")
    ))
}
