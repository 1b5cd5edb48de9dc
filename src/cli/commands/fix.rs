//! `deja fix`.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use crate::cli::app::App;
use crate::error::UserError;
use crate::query::error_fix;

#[derive(clap::Args)]
pub struct Args {
    /// The error, or part of it. Without it, the output of a command is read from stdin
    error: Vec<String>,
    /// The project of this directory, instead of the current one's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Look in every project
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let mut error = args.error.join(" ");
    if (error.is_empty() || error == "-") && !std::io::stdin().is_terminal() {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        error = String::from_utf8_lossy(&bytes).into_owned();
    }
    if error.trim().is_empty() {
        let hint = "Give it, as in `deja fix -- \"undefined: name\"`, or pipe it in: \
                    `make 2>&1 | deja fix`.";
        return Err(UserError::usage("No error was given.", hint).into());
    }
    let fixes = app.query(|reader| {
        if args.all_projects {
            return error_fix::fixes(reader, None, &error);
        }
        let project = app.project(reader, args.project.as_deref())?;
        error_fix::fixes(reader, Some(&project), &error)
    })?;
    if app.wants_json {
        return app.json(&json!({ "fixes": fixes }));
    }
    if fixes.is_empty() {
        let is_known_elsewhere = !args.all_projects
            && !app
                .query(|reader| error_fix::fixes(reader, None, &error))?
                .is_empty();
        app.remark(if is_known_elsewhere {
            "This project has no fix of this error, but another has. `--all-projects` shows it."
        } else {
            "No fix of this error is on record. `deja search` finds where it was mentioned."
        });
        return Ok(());
    }
    app.say(fixes.iter().join("\n\n"))
}
