//! `deja file`, also known as `deja blame`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::cli::app::App;
use crate::model::path;
use crate::query::file_history;

#[derive(clap::Args)]
pub struct Args {
    /// The file, which need not exist any more, or the end of its path
    path: String,
    /// The project of this directory, from which a relative PATH then starts
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// At most this many changes
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let cwd = app.context.env.cwd.to_string_lossy();
    let start = path::resolve(
        Some(&cwd),
        &args
            .project
            .as_deref()
            .map(Path::to_string_lossy)
            .unwrap_or_default(),
    );
    let file = path::resolve(Some(&start), &args.path);
    let (mut changes, is_by_ending) = app.query(|memory| {
        let project = app.project(
            memory,
            args.project.as_deref().or(Path::new(&file).parent()),
        )?;
        file_history::changes_named(memory, &project, &file, &args.path)
    })?;
    changes.truncate(args.limit.unwrap_or(usize::MAX));
    if app.wants_json {
        return app.json(&json!({ "changes": changes }));
    }
    if changes.is_empty() {
        app.remark(format_args!("No session on record edited {file}."));
    }
    for of_one_file in changes.chunk_by(|a, b| a.path == b.path) {
        if is_by_ending {
            app.say(format_args!("{}:", of_one_file[0].path))?;
        }
        of_one_file.iter().try_for_each(|change| app.say(change))?;
    }
    Ok(())
}
