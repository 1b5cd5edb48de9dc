//! `deja remember`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, Style, local_time};
use crate::error::UserError;
use crate::model::ProjectId;
use crate::query::digest::notes::{self, NOTES_BYTES, Note};
use crate::{redact, text};

/// Enough of a note to know it again.
const EXCERPT_BYTES: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// The decision, in your own words
    #[arg(required_unless_present = "list", conflicts_with = "list")]
    text: Vec<String>,
    /// List the project's notes and the global ones, newest first
    #[arg(long)]
    list: bool,
    /// The project of this directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// For every project
    #[arg(long, conflicts_with = "project")]
    global: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let here = app.query(|views| app.project(views, args.project.as_deref()))?;
    let project = if args.global { None } else { Some(&here) };
    if args.list {
        let notes = app.query(|views| notes::notes(views, project))?;
        return list(app, project, &notes);
    }
    let text = masked_text(app, &args.text)?;
    if project.is_some() && app.context.excludes(here.as_str()) {
        app.remark("The settings exclude this project, so no agent will be told of the note.");
    }

    let notes_here = || app.query(|views| notes::notes(views, Some(&here)));
    let before = notes_here()?;
    let repeated = before
        .iter()
        .find(|note| note.text == text && note.global == args.global && note.in_digest);
    let session = match repeated {
        Some(repeated) => repeated.session.clone(),
        None => app.client().remember(project.cloned(), text.clone())?,
    };
    for note in notes_here()? {
        let was_told = |earlier: &Note| earlier.session == note.session && earlier.in_digest;
        let is_replaced = note.text == text && note.session != session;
        if !note.in_digest
            && !is_replaced
            && (note.session == session || before.iter().any(was_told))
        {
            app.remark(format_args!(
                "A digest has {NOTES_BYTES} bytes for notes, so \"{}\" does not fit into it. \
                 Search still finds it, and `deja remember --list` shows what to forget.",
                text::line(&note.text, EXCERPT_BYTES)
            ));
        }
    }

    if app.wants_json {
        return app.json(&json!({ "session": session, "project": project, "text": text }));
    }
    let place = match project {
        Some(project) => app.tilde(project.as_str()),
        None => "every project".to_owned(),
    };
    app.say(format_args!(
        "Remembered for {place}. `deja forget {session}` takes it back."
    ))
}

fn masked_text(app: &App, words: &[String]) -> Result<String> {
    let typed = words.join(" ");
    // Indexing drops deja's own marks, and a note of nothing else could be neither listed nor found.
    let typed = text::frame::strip(&text::printable(&typed))
        .trim()
        .to_owned();
    if typed.is_empty() {
        let hint = "Give the decision as text.";
        return Err(UserError::usage("There is nothing to remember.", hint).into());
    }
    let text = redact::text(&typed).into_owned();
    if text != typed {
        app.remark(format_args!("A credential was masked: {text}"));
    }
    Ok(text)
}

fn list(app: &App, project: Option<&ProjectId>, notes: &[Note]) -> Result<()> {
    if app.wants_json {
        return app.json(&json!({ "project": project, "notes": notes }));
    }
    if notes.is_empty() {
        app.remark("There are no notes here. `deja remember TEXT` adds one.");
    }
    for note in notes {
        let scope = if note.global { "(global) " } else { "" };
        let absence = if note.in_digest {
            ""
        } else {
            "(not in the digest) "
        };
        app.say_styled(&[
            (Style::Faint, &local_time(note.time)),
            (Style::Heading, &format!("  {}  ", note.session)),
            (Style::Faint, &format!("{scope}{absence}")),
            (Style::Plain, &note.text.replace('\n', "\n    ")),
        ])?;
    }
    Ok(())
}
