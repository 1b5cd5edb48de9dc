//! `deja restore`. It only ever prints.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::app::{App, Style, count, local_time};
use crate::error::UserError;
use crate::model::{Edit, Item, SessionId, Time, path};
use crate::query::ViewReader;
use crate::query::file_history;
use crate::query::render::injection::short_id;
use crate::redact::{BINARY_MASK, SECRET_MASK};
use crate::text;

/// What is left of 80 columns in the list.
const EXCERPT_BYTES: usize = 46;
/// What agents put in a call's text where they have cut it short.
#[rustfmt::skip]
const CLIP_MARKS: &[&str] = &[
    "[truncated", "(truncated)", "<truncated", " truncated]", " truncated…", " truncated...",
    " truncated ...", " chars omitted", " characters omitted", " bytes omitted", " lines omitted",
];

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
            Self::Inserted if edit.old.is_some() => edit.new.as_deref(),
            Self::Written if edit.old.is_none() => edit.new.as_deref(),
            Self::Inserted | Self::Written => None,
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

/// What a version's text lacks of what the agent wrote, as counts of the marks in it.
#[derive(Serialize)]
struct Losses {
    /// Credentials.
    masked: usize,
    /// Images and other base64.
    binary: usize,
    /// Places where the agent cut its own transcript short.
    clipped: usize,
    /// Characters that were not valid in the transcript.
    unreadable: usize,
}

#[derive(Serialize)]
struct Restored<'a> {
    #[serde(flatten)]
    version: &'a Version,
    text: &'a str,
    #[serde(flatten)]
    losses: Losses,
}

impl Losses {
    fn of(text: &str) -> Self {
        Self {
            masked: text.matches(SECRET_MASK).count(),
            binary: text.matches(BINARY_MASK).count(),
            clipped: text::phrase_finder(CLIP_MARKS.iter().copied())
                .find_iter(text)
                .count(),
            unreadable: text.matches(char::REPLACEMENT_CHARACTER).count(),
        }
    }

    fn report(&self, app: &App) {
        if self.masked > 0 {
            let parts = count(self.masked, "part");
            app.remark(format_args!(
                "deja masked {parts} of this text and never kept the value. Look for `{SECRET_MASK}`."
            ));
        }
        if self.binary > 0 {
            let blocks = count(self.binary, "block");
            let mask = BINARY_MASK.trim_end();
            app.remark(format_args!(
                "deja did not keep {blocks} of base64 in this text. Look for `{mask}`."
            ));
        }
        if self.clipped > 0 {
            let places = count(self.clipped, "place");
            app.remark(format_args!(
                "The agent may have cut this text short in {places}. Look for `truncated` or `omitted`."
            ));
        }
        if self.unreadable > 0 {
            let characters = count(self.unreadable, "character");
            app.remark(format_args!(
                "The transcript may have lost {characters} of this text. Look for `\u{fffd}`."
            ));
        }
    }
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let project = args.project.as_deref();
    let start = app.context.env.cwd.join(project.unwrap_or(Path::new("")));
    let resolved = path::resolve(Some(&start.to_string_lossy()), &args.path.to_string_lossy());
    let path = PathBuf::from(resolved);
    let versions = app.query(|views| versions(app, views, &path, project))?;
    let Some(number) = args.number else {
        return list(app, &path, &versions);
    };
    let Some(version) = versions.iter().find(|version| version.version == number) else {
        let known = count(versions.len(), "version");
        let problem = format!("{} has {known}.", app.tilde(&path));
        return Err(UserError::new(problem, "Without a number, `deja restore` lists them.").into());
    };
    // The views hold only the ends of a long edit.
    let items = app.client().unclipped(version.session.hashed())?;
    let Some(text) = version.text(&items) else {
        let problem = "The session has changed since it was indexed.";
        return Err(UserError::new(problem, "Run `deja index` and try again.").into());
    };
    print(app, version, text)
}

impl Version {
    /// Its whole text, from the items of its session.
    fn text<'a>(&self, items: &'a [Item]) -> Option<&'a str> {
        let edit = items.get(self.item as usize)?.edit()?;
        if edit.path != self.path {
            return None;
        }
        self.kind.text(edit)
    }
}

fn versions(
    app: &App,
    views: &ViewReader,
    path: &Path,
    project: Option<&Path>,
) -> Result<Vec<Version>> {
    let project = app.project(views, project.or(path.parent()))?;
    let mut versions = Vec::new();
    for change in file_history::changes(views, &project, &path.to_string_lossy())? {
        for ordinal in change.ordinals {
            let Some(item) = views.item(change.session.hashed(), ordinal)? else {
                continue;
            };
            let Some(edit) = item.edit() else { continue };
            for kind in [Kind::Replaced, Kind::Inserted, Kind::Written] {
                let Some(text) = kind.text(edit) else {
                    continue;
                };
                versions.push(Version {
                    version: 0,
                    kind,
                    session: change.session.clone(),
                    item: ordinal,
                    time: item.time,
                    path: edit.path.clone(),
                    excerpt: text::line(text, EXCERPT_BYTES),
                });
            }
        }
    }
    versions.sort_by_key(|version| (version.time, version.session.hashed(), version.item));
    for (index, version) in versions.iter_mut().enumerate() {
        version.version = index + 1;
    }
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
    let losses = Losses::of(text);
    losses.report(app);
    if app.wants_json {
        return app.json(&Restored {
            version,
            text,
            losses,
        });
    }
    if version.kind != Kind::Written {
        app.remark(format_args!(
            "This is what one edit {}, which may be only part of the file.",
            version.kind.name()
        ));
    }
    let mut stdout = std::io::stdout();
    if stdout.is_terminal() {
        if text::printable(text) != text {
            app.remark(
                "Control and invisible characters are not shown. Redirect to a file to keep them.",
            );
        }
        return app.say_exact(text.strip_suffix('\n').unwrap_or(text));
    }
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}
