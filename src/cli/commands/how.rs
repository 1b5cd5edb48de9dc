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
    let (commands, project) = app.query(|reader| {
        let project = app.project(reader, args.project.as_deref())?;
        Ok((commands::how(reader, &project, &words)?, project))
    })?;
    if app.wants_json {
        return app.json(&json!({ "commands": commands }));
    }
    if commands.is_empty() {
        app.remark(format_args!(
            "No session of the project {} ran such a command. `--project DIR` asks another.",
            app.tilde(project.as_str())
        ));
    }
    for usage in &commands {
        app.say_command(&usage.command)?;
        let described = usage.to_string();
        let record = described.strip_prefix(&usage.command).unwrap_or_default();
        app.say(record.trim_start_matches('\n'))?;
    }
    Ok(())
}
