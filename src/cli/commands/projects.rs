//! `deja projects`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::cli::app::{App, Style, count};
use crate::query::projects::{EarlierHome, Overview};

/// How many of a project's directories are listed unless all are asked for.
const LISTED_DIRECTORIES: usize = 8;
/// How many likely earlier homes are named.
const HINTS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Make one project of those of two directories. Either may be gone, or on another machine
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    join: Vec<PathBuf>,
    /// Take a directory out of its project, or out of a join
    #[arg(long, value_name = "DIR", conflicts_with = "join")]
    split: Option<PathBuf>,
    /// List every directory of each project
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let env = &app.context.env;
    let mut about: Option<&Path> = None;
    if let [first, second] = args.join.as_slice() {
        about = Some(second);
        match app.query(|views| views.join(env, [first.as_path(), second.as_path()]))? {
            Some(correction) => app.client().correct(correction)?,
            None => app.remark("They are one project already."),
        }
    } else if let Some(directory) = &args.split {
        about = Some(directory);
        let correction = app.query(|views| views.split(env, directory))?;
        app.client().correct(correction)?;
    }
    let (projects, named) = app.query(|views| {
        // The current directory may be where a repository has moved to.
        let named = app.project(views, about)?;
        Ok((views.projects()?, named))
    })?;
    if app.wants_json {
        return app.json(&json!({ "projects": projects.iter().map(to_json).collect_vec() }));
    }
    if about.is_none() {
        if projects.is_empty() {
            app.remark("No session has a project yet. `deja sources` shows where deja looks.");
        }
        return projects.iter().try_for_each(|it| print(it, args.all, app));
    }
    match projects.iter().find(|it| it.project == named) {
        Some(project) => print(project, args.all, app),
        None => app.say(format_args!(
            "{} has no sessions of its own.",
            app.tilde(named.as_str())
        )),
    }
}

fn to_json(project: &Overview) -> Value {
    let directories = project.directories.iter().map(|it| &it.directory);
    json!({
        "project": project.project,
        "directories": directories.collect_vec(),
        "remotes": project.remotes,
        "sessions": project.sessions,
        "updated": project.updated,
        "reasons": project.directories,
    })
}

fn print(project: &Overview, lists_all: bool, app: &App) -> Result<()> {
    let sessions = count(project.sessions, "session");
    let facts = std::iter::once(&sessions).chain(&project.remotes);
    app.say_styled(&[
        (Style::Heading, &app.tilde(project.project.as_str())),
        (Style::Plain, &format!("  {}", facts.format("  "))),
    ])?;
    let directories = &project.directories;
    if let [only] = directories.as_slice()
        && only.directory == project.project.as_str()
        && !only.is_gone
    {
        return Ok(());
    }
    let listed = if lists_all {
        directories.len()
    } else {
        directories.len().min(LISTED_DIRECTORIES)
    };
    for directory in &directories[..listed] {
        let sessions = count(directory.sessions, "session");
        let gone = if directory.is_gone { ", gone" } else { "" };
        let facts = format!("  {sessions}{gone}: {}", directory.reason.words());
        app.say_styled(&[
            (Style::Plain, "  "),
            (Style::Plain, &app.tilde(&directory.directory)),
            (Style::Faint, &facts),
        ])?;
    }
    if listed < directories.len() {
        let more = format!("  and {} more (--all)", directories.len() - listed);
        app.say_styled(&[(Style::Faint, &more)])?;
    }
    Ok(())
}

/// Says that a directory's history may lie under another name.
pub struct Hint {
    text: String,
    command: String,
}

impl Hint {
    pub fn all(app: &App, homes: &[EarlierHome]) -> Vec<Self> {
        let is_excluded = |home: &&EarlierHome| {
            app.context.excludes(home.project.as_str())
                || app.context.excludes(home.directory.as_str())
        };
        let homes = homes.iter().filter(|home| !is_excluded(home));
        let hints = homes.filter_map(|home| Self::of(app, home));
        hints.take(HINTS).collect()
    }

    /// None if a path cannot be quoted for a shell.
    fn of(app: &App, home: &EarlierHome) -> Option<Self> {
        let paths = [home.project.as_str(), home.directory.as_str()];
        let [earlier, directory] = paths.map(|path| app.tilde(path));
        let sessions = count(home.sessions, "session");
        Some(Self {
            text: format!(
                "{earlier} has {sessions}, and may be an earlier home of {directory}. To join them:"
            ),
            command: format!("deja projects --join {}", shlex::try_join(paths).ok()?),
        })
    }

    pub fn print(&self, app: &App) -> Result<()> {
        app.say(&self.text)?;
        app.say_exact(format_args!("  {}", self.command))
    }

    /// Gives a JSON object the field `hints`, if there are any.
    pub fn add_to(mut answer: Value, hints: &[Self]) -> Value {
        if !hints.is_empty() {
            let line = |hint: &Self| format!("{} `{}`", hint.text, hint.command);
            answer["hints"] = hints.iter().map(line).collect();
        }
        answer
    }
}
