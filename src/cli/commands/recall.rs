//! `deja recall`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::normalize::prompt;
use crate::query::recall;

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
    // A hook gets the prompt from the same function.
    let prompt = prompt::request("", &args.prompt.join(" ")).unwrap_or_default();
    let injection = app.query_from(args.project.as_deref(), |reader, requester| {
        recall::for_prompt(reader, requester, &prompt, &HashSet::new())
    })?;
    if app.wants_json {
        let injection = injection.unwrap_or_default();
        return app.json(&json!({ "text": injection.text, "sessions": injection.sessions }));
    }
    match injection {
        Some(injection) => app.say(injection.text),
        None => {
            app.remark("Nothing in this project's history answers that. `deja search` shows weaker matches.");
            Ok(())
        }
    }
}
