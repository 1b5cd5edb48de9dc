//! `deja file`, also known as `deja blame`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::model::path;
use crate::query::ViewReader;
use crate::query::file_history::{self, FileChange};

#[derive(clap::Args)]
pub struct Args {
    /// The file, which need not exist any more, or the end of its path
    path: String,
    /// The project of this directory, from which a relative PATH then starts
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also the changes that sessions of other projects made to this file
    #[arg(long)]
    all_projects: bool,
    /// At most this many changes
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let cwd = app.context.env.cwd.to_string_lossy();
    let directory = args.project.as_deref().unwrap_or(Path::new(""));
    let start = path::resolve(Some(&cwd), &directory.to_string_lossy());
    let file = path::resolve(Some(&start), &args.path);
    let Found {
        mut changes,
        is_by_ending,
        left_out,
    } = app.query(|reader| find(&args, app, reader, &file))?;
    changes.truncate(args.limit.unwrap_or(usize::MAX));
    if app.wants_json {
        return app.json(&json!({ "changes": changes }));
    }
    if left_out > 0 {
        app.remark("Sessions of other projects edited this file. `--all-projects` shows them.");
    } else if changes.is_empty() {
        app.remark(format_args!("No session on record edited {file}."));
    }
    for of_one_file in changes.chunk_by(|a, b| a.path == b.path) {
        if is_by_ending {
            app.say(format_args!("{}:", of_one_file[0].path))?;
        }
        for change in of_one_file {
            app.say(change)?;
        }
    }
    Ok(())
}

struct Found {
    changes: Vec<FileChange>,
    /// They are of the files whose paths end as given.
    is_by_ending: bool,
    /// How many changes by other projects' sessions are not among them.
    left_out: usize,
}

fn find(args: &Args, app: &App, reader: &ViewReader, file: &str) -> Result<Found> {
    let project = app.project(reader, args.project.as_deref().or(Path::new(file).parent()))?;
    let of_all_projects = file_history::changes(reader, &project, file)?;
    if args.all_projects && !of_all_projects.is_empty() {
        return Ok(Found {
            changes: of_all_projects,
            is_by_ending: false,
            left_out: 0,
        });
    }
    let (mut changes, mut is_by_ending) =
        file_history::changes_named(reader, &project, file, &args.path)?;
    // A scratch file lies in no project, so the one that asks is meant.
    if changes.is_empty() && args.project.is_none() {
        let current = app.project(reader, None)?;
        (changes, is_by_ending) = file_history::changes_named(reader, &current, file, &args.path)?;
    }
    Ok(Found {
        left_out: of_all_projects.len().saturating_sub(changes.len()),
        changes,
        is_by_ending,
    })
}
