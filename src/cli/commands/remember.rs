//! `deja remember`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, Style, local_time};
use crate::error::UserError;
use crate::model::{Item, ProjectId, SessionId, Time};
use crate::query::{Filter, ViewReader};
use crate::{redact, text};

#[derive(clap::Args)]
pub struct Args {
    /// The decision, in your own words
    #[arg(required_unless_present = "list", conflicts_with = "list")]
    text: Vec<String>,
    /// List the project's notes, newest first
    #[arg(long)]
    list: bool,
    /// The project of this directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Note {
    session: SessionId,
    time: Time,
    text: String,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let (project, notes) = app.query(|views| {
        let project = app.project(views, args.project.as_deref())?;
        let notes = notes(views, &project)?;
        Ok((project, notes))
    })?;
    if args.list {
        return list(app, &project, &notes);
    }
    let typed = args.text.join(" ");
    // Indexing drops deja's own marks, and a note of nothing else could be neither listed nor found.
    let typed = text::frame::strip(&text::printable(&typed))
        .trim()
        .to_owned();
    if typed.is_empty() {
        return Err(UserError::usage(
            "There is nothing to remember.",
            "Give the decision as text.",
        )
        .into());
    }
    let text = redact::text(&typed).into_owned();
    if text != typed {
        app.remark(format_args!("A credential was masked: {text}"));
    }
    if app.context.excludes(project.as_str()) {
        app.remark("The settings exclude this project, so no agent will be told of the note.");
    }
    let session = match notes
        .into_iter()
        .next()
        .filter(|newest| newest.text == text)
    {
        Some(repeated) => repeated.session,
        None => app.client().remember(project.clone(), text.clone())?,
    };
    if app.wants_json {
        return app.json(&json!({ "session": session, "project": project, "text": text }));
    }
    app.say(format_args!(
        "Remembered for {}. `deja forget {session}` takes it back.",
        app.tilde(project.as_str())
    ))
}

fn notes(views: &ViewReader, project: &ProjectId) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for listed in views
        .list(&Filter::project(project))
        .into_iter()
        .filter(|listed| listed.is_note)
    {
        if let Some(turn) = views.item(listed.hash, 0)?.as_ref().and_then(Item::turn) {
            notes.push(Note {
                session: views.session(listed.hash)?.id,
                time: listed.updated,
                text: turn.text.clone(),
            });
        }
    }
    Ok(notes)
}

fn list(app: &App, project: &ProjectId, notes: &[Note]) -> Result<()> {
    if app.wants_json {
        return app.json(&json!({ "project": project, "notes": notes }));
    }
    if notes.is_empty() {
        app.remark(format_args!(
            "{} has no notes. `deja remember TEXT` adds one.",
            app.tilde(project.as_str())
        ));
    }
    for note in notes {
        app.say_styled(&[
            (Style::Faint, &local_time(note.time)),
            (Style::Heading, &format!("  {}  ", note.session)),
            (Style::Plain, &note.text.replace('\n', "\n    ")),
        ])?;
    }
    Ok(())
}
