//! `deja resume`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use crate::agents::{self, Resume};
use crate::cli::app::App;
use crate::error::UserError;
use crate::model::Session;
use crate::platform::launch::Launch;
use crate::query::render::injection::short_id;

#[derive(clap::Args)]
pub struct Args {
    /// A session, or a unique start of its id
    session: String,
    /// Print the command instead of running it, as --json does
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let session = app.query(|views| views.find(&args.session))?;
    if app.wants_json {
        let launch = plan(app, &session)?;
        let command: Vec<_> = launch.words().collect();
        app.json(&json!({ "session": session.id, "command": command, "cwd": launch.directory }))
    } else if args.print {
        app.say(plan(app, &session)?.shell_command()?)
    } else {
        runnable(app, &session)?.take_over(&app.context.env)
    }
}

/// What reopens the session on this machine, or why nothing does.
pub fn runnable(app: &App, session: &Session) -> Result<Launch> {
    let launch = plan(app, session)?;
    match launch.locate(&app.context.env) {
        Ok(_) => Ok(launch),
        Err(missing) => bail!(refusal(session, format!("{missing}."))),
    }
}

/// A session that cannot be resumed can still be handed off.
fn refusal(session: &Session, problem: impl Into<String>) -> UserError {
    let id = short_id(&session.id);
    UserError::new(
        problem,
        format!("`deja handoff {id}` carries the work on in a new session."),
    )
}

fn plan(app: &App, session: &Session) -> Result<Launch, UserError> {
    if let Some(parent) = &session.parent {
        let hint = format!(
            "`deja resume {}` reopens the session that started it.",
            short_id(parent)
        );
        return Err(UserError::new("A sub-agent cannot be resumed.", hint));
    }
    let Some(agent) = agents::agent(session.id.agent()) else {
        return Err(refusal(
            session,
            "This version of deja does not know the session's agent.",
        ));
    };
    let unavailable = |why: &str| {
        let why = why.trim_end_matches('.');
        refusal(session, format!("There is no command to resume it: {why}."))
    };
    let stores_own = agent
        .store(&session.store)
        .and_then(|store| store.resume.as_ref());
    let (template, fit) = match stores_own.unwrap_or(&agent.resume) {
        Resume::Command(template) => (template, None),
        Resume::Fitted(template, fit) => (template, Some(fit)),
        Resume::Unavailable(why) => return Err(unavailable(why)),
    };
    if session.source_gone || !Path::new(&session.source).exists() {
        let problem = format!("{} no longer has the transcript.", agent.name);
        return Err(refusal(session, problem));
    }
    let directory = match &session.cwd {
        Some(cwd) => PathBuf::from(cwd),
        None => app.context.env.cwd.clone(),
    };
    if !directory.is_absolute() || !directory.is_dir() {
        let problem = format!("Its directory {} is gone.", directory.display());
        return Err(refusal(session, problem));
    }
    let Some(words) = fill(template, session) else {
        let problem = format!("{} would take the session's id for an option.", agent.name);
        return Err(refusal(session, problem));
    };
    let mut words = words.into_iter();
    let mut launch = Launch {
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        directory,
    };
    if let Some(fit) = fit {
        fit(session, &mut launch).map_err(unavailable)?;
    }
    Ok(launch)
}

/// None if a value that starts with `-` has no long option to be joined to.
fn fill(template: &[&str], session: &Session) -> Option<Vec<String>> {
    let mut words: Vec<String> = Vec::new();
    for word in template {
        let parts: Vec<_> = word
            .split("{id}")
            .map(|part| part.replace("{source}", &session.source))
            .collect();
        let filled = parts.join(session.id.native(session.cwd.as_deref()));
        if filled.starts_with('-')
            && !word.starts_with('-')
            && words.last().is_none_or(|last| last != "--")
        {
            let option = words
                .pop()
                .filter(|option| option.starts_with("--") && !option.contains('='))?;
            words.push(format!("{option}={filled}"));
        } else {
            words.push(filled);
        }
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SessionId;

    #[test]
    fn an_id_stays_a_value() {
        let filled = |template: &[&str], id| {
            let session = Session {
                id: SessionId::new("pi", id),
                source: "/a/{id}".into(),
                ..Session::default()
            };
            fill(template, &session).map(|words| words.join(" "))
        };
        assert_eq!(
            filled(&["pi", "{id}", "{source}"], "{source}").unwrap(),
            "pi {source} /a/{id}"
        );
        assert_eq!(
            filled(&["pi", "--session", "{id}"], "--yolo").unwrap(),
            "pi --session=--yolo"
        );
        assert_eq!(
            filled(&["pi", "--session={id}"], "--yolo").unwrap(),
            "pi --session=--yolo"
        );
        assert_eq!(
            filled(&["pi", "--", "{id}"], "--yolo").unwrap(),
            "pi -- --yolo"
        );
        assert_eq!(filled(&["pi", "resume", "{id}"], "--yolo"), None);
        assert_eq!(filled(&["pi", "-r", "{id}"], "--yolo"), None);
    }
}
