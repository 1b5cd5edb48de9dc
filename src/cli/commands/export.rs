//! `deja export`.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use serde_json::json;

use crate::cli::app::{App, count};
use crate::error::UserError;
use crate::pipeline::enclosure::Enclosure;
use crate::pipeline::{Exported, coverage};
use crate::platform::{files, whole_file};

const NAMED_SESSIONS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The archive to write, or - for stdout. It is masked, not encrypted
    file: PathBuf,
}

enum Destination {
    Stdout,
    /// A pipe or a device.
    Stream(File),
    /// A regular file, which need not exist yet. The path is no symbolic link.
    File(PathBuf),
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let path = if args.file == Path::new("-") {
        args.file
    } else {
        app.context.env.cwd.join(args.file)
    };
    let destination = Destination::open(app, &path)?;
    app.index()?;
    let Exported { sessions, archive } = app.client().export()?;
    let name = app.tilde(&path);
    let written = match &destination {
        Destination::Stdout => files::stdout().and_then(|stdout| stream(&archive, &stdout)),
        Destination::Stream(pipe) => stream(&archive, pipe),
        Destination::File(target) => {
            check_replaceable(&name, target, &archive)?;
            whole_file::write(target, &mut archive.rewound()?)
        }
    };
    // As text, since a closed pipe is otherwise a quiet success, and half a backup is none.
    written.map_err(|error| anyhow!("Cannot write the whole archive to {name}: {error}"))?;

    let summary = json!({ "file": path.to_string_lossy(), "sessions": sessions });
    let sessions = count(sessions, "session");
    match destination {
        Destination::Stdout if app.wants_json => app.remark(summary),
        Destination::Stdout => app.remark(format_args!("Wrote {sessions}.")),
        _ if app.wants_json => app.json(&summary)?,
        _ => app.say(format_args!("Wrote {sessions} to {name}."))?,
    }
    Ok(())
}

impl Destination {
    /// A pipe is opened at once, so that its reader is not left waiting if the export fails.
    fn open(app: &App, path: &Path) -> Result<Self> {
        let name = app.tilde(path);
        let cannot_write = || format!("Cannot write {name}");
        if path == Path::new("-") || files::is_stdout(path) {
            if io::stdout().is_terminal() {
                bail!(UserError::usage(
                    "An archive cannot be shown on a terminal.",
                    "Name a file, or pipe it to a program."
                ));
            }
            return Ok(Self::Stdout);
        }
        match fs::metadata(path) {
            Ok(found) if files::is_stream(&found) => {
                let pipe = File::options().write(true).open(path);
                return Ok(Self::Stream(pipe.with_context(cannot_write)?));
            }
            Ok(found) if !found.is_file() => bail!(UserError::new(
                format!("{name} exists and is no deja archive."),
                "Name a file, such as history.deja."
            )),
            _ => {}
        }
        let target = files::follow_links(path).with_context(cannot_write)?;
        if !target.parent().is_some_and(Path::is_dir) {
            bail!(
                "Cannot write {}: there is no such folder.",
                target.display()
            );
        }
        Ok(Self::File(target))
    }
}

fn stream(archive: &Enclosure, mut output: &File) -> io::Result<()> {
    io::copy(&mut archive.rewound()?, &mut output)?;
    Ok(())
}

/// The file at `target` may be the last copy of a history, so it goes only if it is known to hold
/// nothing that `archive` lacks.
fn check_replaceable(name: &str, target: &Path, archive: &Enclosure) -> Result<()> {
    let old = match File::open(target) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened.with_context(|| format!("Cannot read {name}, so it is not replaced"))?,
    };
    if old.metadata()?.len() == 0 {
        return Ok(());
    }
    let lost = match coverage::lost_sessions(&old, archive.rewound()?) {
        Ok(lost) => lost,
        Err(error) => bail!(UserError::new(
            format!("{name} exists and {error}, so it is not replaced."),
            "Choose another name."
        )),
    };
    if lost.is_empty() {
        return Ok(());
    }
    let mut named = lost
        .iter()
        .take(NAMED_SESSIONS)
        .map(|session| match session {
            Some(id) => id.as_str(),
            None => "one without an id",
        });
    bail!(UserError::new(
        format!(
            "{name} is not replaced, because it holds turns that deja lacks, in {} ({}{}).",
            count(lost.len(), "session"),
            named.join(", "),
            if lost.len() > NAMED_SESSIONS {
                ", ..."
            } else {
                ""
            },
        ),
        "Run `deja import` on it first, or choose another name."
    ))
}
