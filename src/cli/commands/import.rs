//! `deja import`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::projects::Hint;
use crate::cli::app::{App, count};
use crate::error::UserError;
use crate::pipeline::Imported;
use crate::pipeline::enclosure::{self, Enclosure};
use crate::query::ViewReader;
use crate::store::archive::{ArchiveError, ArchiveReader};

#[derive(clap::Args)]
pub struct Args {
    /// An archive that `deja export` wrote, or - for stdin
    file: PathBuf,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let archive = Enclosure::new(open_checked(app, &args.file)?)?;
    let imported = app.client().import(archive)?;
    let views = ViewReader::open(&app.context.data)?;
    let hints = Hint::all(app, &views.all_earlier_homes(&app.context.env)?);
    if app.wants_json {
        return app.json(&Hint::add_to(serde_json::to_value(&imported)?, &hints));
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
    ))?;
    hints.iter().try_for_each(|hint| hint.print(app))
}

/// A regular file with the archive, which has been read through and found whole.
fn open_checked(app: &App, path: &Path) -> Result<File> {
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            bail!(UserError::usage(
                "An archive cannot be typed.",
                "Name a file, or pipe one in."
            ));
        }
        return keep_checked(app, "The input", io::stdin().lock());
    }
    let path = app.context.env.cwd.join(path);
    let name = app.tilde(&path);
    let file = File::open(path).with_context(|| format!("Cannot read {name}"))?;
    if !file.metadata()?.is_file() {
        return keep_checked(app, &name, file);
    }
    check(&name, &file)?;
    Ok(file)
}

/// A pipe can be read only once, so what passes the check is kept in an unnamed file.
fn keep_checked(app: &App, name: &str, input: impl Read) -> Result<File> {
    let copy = enclosure::unnamed_file(&app.context.data)?;
    check(name, Tee { input, copy: &copy })?;
    Ok(copy)
}

fn check(name: &str, input: impl Read) -> Result<(), UserError> {
    ArchiveReader::check(input).map_err(|error| {
        let hint = match error {
            ArchiveError::Newer => "Upgrade deja.",
            _ => "Nothing was imported.",
        };
        UserError::new(format!("{name} {error}."), hint)
    })
}

/// Copies all that is read through it.
struct Tee<'a, R> {
    input: R,
    copy: &'a File,
}

impl<R: Read> Read for Tee<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.copy.write_all(&buffer[..length])?;
        Ok(length)
    }
}
