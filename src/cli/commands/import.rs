//! `deja import`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::app::{App, count};
use crate::pipeline::{Imported, Request};

#[derive(clap::Args)]
pub struct Args {
    /// An archive that `deja export` wrote
    file: PathBuf,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let imported: Imported = app.ask(Request::Import(app.context.env.cwd.join(args.file)))?;
    if app.wants_json {
        return app.json(&imported);
    }
    let Imported {
        new,
        extended,
        unchanged,
        refused,
    } = imported;
    app.say(format_args!(
        "Imported {}; {extended} extended, {unchanged} already here, {refused} forgotten or excluded.",
        count(new, "new session")
    ))
}
