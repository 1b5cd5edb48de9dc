//! `deja digest`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::platform::git;
use crate::query::Requester;
use crate::query::digest;

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory, instead of the current one's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let directory = app.directory(args.project.as_deref());
    let branch = git::branch_in(&directory, &app.context.env.home);
    let digest = app.query(|reader| {
        let project = app.project(reader, args.project.as_deref())?;
        let requester = Requester {
            project: &project,
            session: None,
            now: app.now(),
            directory: directory.to_str(),
            branch: branch.as_deref(),
        };
        Ok(digest::digest(reader, &requester)?.unwrap_or_default())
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
