//! `deja file`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::app::App;
use crate::model::{ProjectId, path};
use crate::query::ViewReader;
use crate::query::authorship::{Fates, WorkFate};
use crate::query::file_history::{self, FileChange};

#[derive(clap::Args)]
pub struct Args {
    /// A file or directory, which need not exist any more, or the end of a file's path
    path: String,
    #[command(flatten)]
    options: Options,
}

/// Those that `deja blame` has too.
#[derive(clap::Args)]
pub struct Options {
    /// The project of this directory, from which a relative PATH then starts
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Also the changes that sessions of other projects made to this file
    #[arg(long)]
    all_projects: bool,
    /// At most this many changes
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl Options {
    /// A path as the person wrote it, made absolute.
    pub fn resolve(&self, app: &App, written: &str) -> String {
        let start = app.directory(self.project.as_deref());
        let file = if written.starts_with("~/") {
            app.context.env.path(written)
        } else {
            written.into()
        };
        path::resolve(Some(&start.to_string_lossy()), &file.to_string_lossy())
    }

    /// The project that is asked about `file`.
    pub fn project_of(&self, app: &App, reader: &ViewReader, file: &str) -> Result<ProjectId> {
        let file = Path::new(file);
        let directory = if file.is_dir() {
            Some(file)
        } else {
            file.parent()
        };
        app.project(reader, self.project.as_deref().or(directory))
    }
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    change: FileChange,
    fate: Option<WorkFate>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    list(&args.path, &args.options, app)
}

pub fn list(written: &str, options: &Options, app: &App) -> Result<()> {
    let file = options.resolve(app, written);
    let (found, entries) = app.query(|reader| {
        let found = find(written, options, app, reader, &file)?;
        let mut fates = Fates::new(reader, &app.context.env);
        let mut entries = Vec::new();
        for change in found
            .changes
            .iter()
            .take(options.limit.unwrap_or(usize::MAX))
        {
            entries.push(Entry {
                fate: fates.of_items(&change.session, &change.ordinals)?,
                change: change.clone(),
            });
        }
        Ok((found, entries))
    })?;
    if app.wants_json {
        return app.json(&json!({ "changes": entries }));
    }
    if found.left_out > 0 {
        app.remark("Sessions of other projects edited this file. `--all-projects` shows them.");
    } else if found.changes.is_empty() {
        app.remark(format_args!("No session on record edited {file}."));
    }
    for of_one_file in entries.chunk_by(|a, b| a.change.path == b.change.path) {
        if found.is_by_ending {
            app.say(format_args!("{}:", of_one_file[0].change.path))?;
        }
        for Entry { change, fate } in of_one_file {
            app.say(change)?;
            if let Some(fate) = fate {
                app.say(format_args!("  Now: {fate}"))?;
            }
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

fn find(
    written: &str,
    options: &Options,
    app: &App,
    reader: &ViewReader,
    file: &str,
) -> Result<Found> {
    let project = options.project_of(app, reader, file)?;
    let of_all_projects = file_history::changes(reader, &project, file)?;
    if options.all_projects && !of_all_projects.is_empty() {
        return Ok(Found {
            changes: of_all_projects,
            is_by_ending: false,
            left_out: 0,
        });
    }
    let (mut changes, mut is_by_ending) =
        file_history::changes_named(reader, &project, file, written)?;
    // A scratch file lies in no project, so the one that asks is meant.
    if changes.is_empty() && options.project.is_none() {
        let current = app.project(reader, None)?;
        (changes, is_by_ending) = file_history::changes_named(reader, &current, file, written)?;
    }
    Ok(Found {
        left_out: of_all_projects.len().saturating_sub(changes.len()),
        changes,
        is_by_ending,
    })
}
