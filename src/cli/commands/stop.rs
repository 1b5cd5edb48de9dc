//! `deja stop`.

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<()> {
    let stopped = app.client().stop()?;
    if app.wants_json {
        return app.json(&json!({ "stopped": stopped }));
    }
    app.say(if stopped {
        "The indexer has stopped."
    } else {
        "No indexer is running."
    })
}
