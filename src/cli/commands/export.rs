//! `deja export`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, count};
use crate::pipeline::Request;

#[derive(clap::Args)]
pub struct Args {
    /// The archive to write. It is masked, not encrypted
    file: PathBuf,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    app.index()?;
    let path = app.context.env.cwd.join(args.file);
    let sessions: usize = app.ask(Request::Export(path.clone()))?;
    if app.wants_json {
        return app.json(&json!({ "file": path, "sessions": sessions }));
    }
    app.say(format_args!(
        "Wrote {} to {}.",
        count(sessions, "session"),
        app.tilde(path)
    ))
}
