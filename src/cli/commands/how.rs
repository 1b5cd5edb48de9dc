//! `deja how`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::query::commands;

#[derive(clap::Args)]
pub struct Args {
    /// Words of the command or of its purpose, such as `test` or `migrate`. Without any, the usual commands
    words: Vec<String>,
    /// The project of this directory, instead of the current one's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let words = args.words.join(" ");
    let commands = app.query(|reader| {
        let project = app.project(reader, args.project.as_deref())?;
        commands::how(reader, &project, &words)
    })?;
    if app.wants_json {
        return app.json(&json!({ "commands": commands }));
    }
    if commands.is_empty() {
        app.remark("No session of this project ran such a command.");
    }
    for usage in &commands {
        app.say(usage)?;
    }
    Ok(())
}
