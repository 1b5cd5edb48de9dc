//! `deja recall`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::query::recall::{Asker, recall};

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// What you would type to an agent
    #[arg(required = true)]
    prompt: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let prompt = args.prompt.join(" ");
    let quoted = app.query(|memory| {
        recall(
            memory,
            &app.project(memory, args.project.as_deref())?,
            &prompt,
            &Asker::default(),
        )
    })?;
    if app.wants_json {
        let quoted = quoted.unwrap_or_default();
        return app.json(&json!({ "text": quoted.text, "sessions": quoted.sessions }));
    }
    match quoted {
        Some(quoted) => app.say(quoted.text),
        None => {
            app.remark("Nothing in this project's history answers that. `deja search` shows weaker matches.");
            Ok(())
        }
    }
}
