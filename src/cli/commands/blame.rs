//! `deja blame`.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::file::{self, Options};
use crate::cli::app::App;
use crate::error::UserError;
use crate::query::authorship::{self, Author, Target};

#[derive(clap::Args)]
pub struct Args {
    /// Lines of a file as it is now, such as src/a.rs:120 or src/a.rs:10-20. Without lines it is `deja file`
    #[arg(value_name = "PATH[:LINES]")]
    target: String,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { target, options }: Args, app: &App) -> Result<()> {
    // A file's own name may end in a colon and a number.
    if Path::new(&options.resolve(app, &target)).exists() {
        return file::list(&target, &options, app);
    }
    let Target { path, lines } = Target::parse(&target)?;
    let Some(lines) = lines else {
        if let Some((file, rest)) = target.rsplit_once(':')
            && Path::new(&options.resolve(app, file)).is_file()
        {
            let problem = format!("\"{rest}\" is no line or range of lines.");
            bail!(UserError::usage(problem, "Write PATH:120 or PATH:10-20."));
        }
        return file::list(&path, &options, app);
    };
    let file = options.resolve(app, &path);
    let mut authors = app.query(|reader| {
        let project = options.project_of(app, reader, &file)?;
        let env = &app.context.env;
        authorship::of_lines(reader, env, &project, Path::new(&file), lines.clone())
    })?;
    if authors.is_empty() && !app.wants_json {
        app.remark(format_args!(
            "No session on record is known to have written {target}."
        ));
        app.remark("Short and common lines prove nothing, so a wider range may tell more.");
    }
    authors.truncate(options.limit.unwrap_or(usize::MAX));
    if app.wants_json {
        let changes: Vec<_> = authors.iter().map(describe).collect();
        return app.json(&json!({ "changes": changes }));
    }
    authors.iter().try_for_each(|author| app.say(author))
}

/// `why` is for a script that shows one line, so it holds both the task and the reason.
pub fn describe(author: &Author) -> Value {
    let mut described = json!(author);
    described["task"] = json!(author.why);
    if let Some(reason) = &author.reason {
        described["why"] = json!(format!("{} — {reason}", author.why));
    }
    described
}
