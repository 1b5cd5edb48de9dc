//! `deja digest`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::projects::Hint;
use crate::cli::app::App;
use crate::query::digest;

#[derive(clap::Args)]
pub struct Args {
    /// The project of this directory, instead of the current one's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let (digest, homes) = app.query_from(args.project.as_deref(), |reader, requester| {
        let digest = digest::digest(reader, requester)?.unwrap_or_default();
        Ok((digest, reader.earlier_homes(requester.project)?))
    })?;
    let hints = Hint::all(app, &homes);
    if app.wants_json {
        let answer = json!({ "text": digest.text, "sessions": digest.sessions });
        return app.json(&Hint::add_to(answer, &hints));
    }
    if !digest.text.is_empty() {
        app.say(digest.text)?;
    } else if hints.is_empty() {
        app.remark(
            "There is nothing to tell of this project yet. `deja sessions` shows its history.",
        );
    }
    hints.iter().try_for_each(|hint| hint.print(app))
}
