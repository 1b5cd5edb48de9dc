//! `deja digest`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::query::digest;

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory, instead of the current one's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let digest = app.query_from(args.project.as_deref(), |reader, requester| {
        Ok(digest::digest(reader, requester)?.unwrap_or_default())
    })?;
    if app.wants_json {
        return app.json(&json!({ "text": digest.text, "sessions": digest.sessions }));
    }
    if digest.text.is_empty() {
        app.remark(
            "There is nothing to tell of this project yet. `deja sessions` shows its history.",
        );
        return Ok(());
    }
    app.say(digest.text)
}
