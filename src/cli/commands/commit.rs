//! `deja commit`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::blame::describe;
use crate::cli::app::{App, Style, count};
use crate::query::authorship;
use crate::text;

/// As much of a hash as stays unique in a large repository.
const HASH_DIGITS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A hash of any length, a branch, a tag, or a form such as HEAD~2
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    /// The repository of this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let directory = app.directory(args.project.as_deref());
    let found = app.query(|reader| {
        let project = app.project(reader, args.project.as_deref())?;
        let env = &app.context.env;
        authorship::of_commit(reader, env, &project, &directory, &args.revision)
    })?;
    if app.wants_json {
        let mut described = json!(found);
        described["sessions"] = found.sessions.iter().map(describe).collect();
        return app.json(&described);
    }
    app.say_styled(&[
        (Style::Heading, text::head(&found.commit, HASH_DIGITS)),
        (Style::Plain, &format!(" {} ", found.subject)),
        (Style::Faint, &format!("({})", count(found.lines, "line"))),
    ])?;
    if found.sessions.is_empty() && found.lines == 0 {
        app.remark("It changes no text, only layout, names or binary files, and no session on record made it.");
    } else if found.sessions.is_empty() {
        app.remark("No session on record is known to have written it.");
    }
    found.sessions.iter().try_for_each(|author| app.say(author))
}
