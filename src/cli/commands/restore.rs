//! `deja restore`. It only ever prints.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use crate::cli::app::{App, Style, count, local_time};
use crate::model::{Edit, Item, SessionId, Time, path};
use crate::pipeline::{Request, client};
use crate::query::ViewReader;
use crate::query::file_history;
use crate::query::render::injection::short_id;
use crate::text;

/// What is left of 80 columns in the list.
const EXCERPT_BYTES: usize = 46;
const MASK: &str = "[redacted:";

#[derive(clap::Args)]
pub struct Args {
    /// The file, which need not exist any more
    path: PathBuf,
    /// Print the version with this number [default: list them]
    #[arg(value_name = "VERSION")]
    number: Option<usize>,
    /// The project of this directory, from which a relative PATH then starts
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

/// Which text of an edit a version is.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    /// What an edit took out.
    Replaced,
    /// What an edit put in its place.
    Inserted,
    /// Written with no earlier text on record: as a rule, the whole file.
    Written,
}

impl Kind {
    fn text(self, edit: &Edit) -> Option<&str> {
        match self {
            Self::Replaced => edit.old.as_deref(),
            Self::Inserted => edit.new.as_deref().filter(|_| edit.old.is_some()),
            Self::Written => edit.new.as_deref().filter(|_| edit.old.is_none()),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Replaced => "replaced",
            Self::Inserted => "inserted",
            Self::Written => "written",
        }
    }
}

#[derive(Serialize)]
struct Version {
    /// From 1, oldest first, so that later edits do not renumber it.
    version: usize,
    kind: Kind,
    session: SessionId,
    item: u32,
    time: Time,
    path: String,
    excerpt: String,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let start = app
        .context
        .env
        .cwd
        .join(args.project.as_deref().unwrap_or(Path::new("")));
    let path = PathBuf::from(path::resolve(
        Some(&start.to_string_lossy()),
        &args.path.to_string_lossy(),
    ));
    let versions = app.query(|memory| versions(app, memory, &path, args.project.as_deref()))?;
    let Some(number) = args.number else {
        return list(app, &path, &versions);
    };
    let version = versions
        .iter()
        .find(|version| version.version == number)
        .with_context(|| {
            let known = count(versions.len(), "version");
            format!(
                "{} has {known}. Without a number, `deja restore` lists them.",
                app.tilde(&path)
            )
        })?;
    let items: Vec<Item> = client::ask(&app.context, Request::Unclipped(version.session.hashed()))?;
    let edit = items
        .get(version.item as usize)
        .and_then(Item::edit)
        .filter(|edit| edit.path == version.path);
    let text = edit.and_then(|edit| version.kind.text(edit));
    print(
        app,
        version,
        text.context(
            "The session has changed since it was indexed. Run `deja index` and try again.",
        )?,
    )
}

fn versions(
    app: &App,
    memory: &ViewReader,
    path: &Path,
    project: Option<&Path>,
) -> Result<Vec<Version>> {
    let project = app.project(memory, project.or(path.parent()))?;
    let mut versions = Vec::new();
    for change in file_history::changes(memory, &project, &path.to_string_lossy())? {
        for ordinal in change.ordinals {
            let Some(item) = memory.item(change.session.hashed(), ordinal)? else {
                continue;
            };
            let Some(edit) = item.edit() else { continue };
            versions.extend(
                [Kind::Replaced, Kind::Inserted, Kind::Written]
                    .into_iter()
                    .filter_map(|kind| {
                        Some(Version {
                            version: 0,
                            kind,
                            session: change.session.clone(),
                            item: ordinal,
                            time: item.time,
                            path: edit.path.clone(),
                            excerpt: text::line(kind.text(edit)?, EXCERPT_BYTES),
                        })
                    }),
            );
        }
    }
    versions.sort_by_key(|version| (version.time, version.session.hashed(), version.item));
    versions
        .iter_mut()
        .zip(1..)
        .for_each(|(version, number)| version.version = number);
    Ok(versions)
}

fn list(app: &App, path: &Path, versions: &[Version]) -> Result<()> {
    if app.wants_json {
        return app.json(&json!({ "versions": versions }));
    }
    if versions.is_empty() {
        app.remark(format_args!(
            "No session holds text of {}.",
            app.tilde(path)
        ));
        return Ok(());
    }
    for session in versions.chunk_by(|a, b| a.session == b.session) {
        app.say_styled(&[(Style::Heading, &short_id(&session[0].session))])?;
        for version in session {
            let style = if version.kind == Kind::Replaced {
                Style::Bad
            } else {
                Style::Good
            };
            app.say_styled(&[
                (Style::Heading, &format!("{:4}  ", version.version)),
                (Style::Faint, &local_time(version.time)),
                (style, &format!("  {:8}  ", version.kind.name())),
                (Style::Plain, &version.excerpt),
            ])?;
        }
    }
    app.remark("Add a version's number to print all of it.");
    Ok(())
}

fn print(app: &App, version: &Version, text: &str) -> Result<()> {
    let masks = text.matches(MASK).count();
    if masks > 0 {
        let parts = count(masks, "part");
        app.remark(format_args!(
            "deja masked {parts} of this text and never kept the value. Look for `{MASK}`."
        ));
    }
    if app.wants_json {
        let mut described = serde_json::to_value(version)?;
        (described["text"], described["masked"]) = (text.into(), masks.into());
        return app.json(&described);
    }
    if version.kind != Kind::Written {
        app.remark(format_args!(
            "This is what one edit {}, which may be only part of the file.",
            version.kind.name()
        ));
    }
    let mut stdout = std::io::stdout();
    if stdout.is_terminal() {
        return app.say(text.strip_suffix('\n').unwrap_or(text));
    }
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}
