//! `deja resume`.

mod put_back;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use super::recap::Chosen;
use crate::agents::{self, Resume};
use crate::cli::app::App;
use crate::error::UserError;
use crate::model::Session;
use crate::platform::launch::Launch;
use crate::query::ViewReader;
use crate::query::render::injection::short_id;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// First write a deleted transcript back from deja's masked copy (Reasonix, Claude Code, Codex)
    #[arg(long)]
    put_back: bool,
    /// Print the command instead of running it, as --json does
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let mut session = args.session.find(app)?;
    let mut written = Vec::new();
    if args.put_back {
        written = put_back::run(app, &mut session)?;
    }
    if app.wants_json {
        let launch = plan(app, &session)?;
        let command: Vec<_> = launch.words().collect();
        app.json(&json!({ "session": session.id, "command": command, "cwd": launch.directory, "put_back": written }))
    } else if args.print {
        app.say_command(&plan(app, &session)?.shell_command()?)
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

/// The command of deja's that carries the session on: by resuming it, if that can be done.
pub fn command_for(app: &App, views: &ViewReader, session: &Session) -> Result<String> {
    let command = if launch(app, session).is_err() {
        "handoff"
    } else if has_transcript(session) {
        "resume"
    } else if agents::put_back::is_possible(session) {
        "resume --put-back"
    } else {
        "handoff"
    };
    let id = views.short_id(&session.id)?;
    Ok(format!("deja {command} {}", shlex::try_quote(&id)?))
}

/// A session that cannot be resumed can still be handed off.
fn refusal(session: &Session, problem: impl Into<String>) -> UserError {
    let id = short_id(&session.id);
    UserError::new(
        problem,
        format!("`deja handoff {id}` carries the work on in a new session."),
    )
}

fn has_transcript(session: &Session) -> bool {
    // A database may lie at the same path on every machine.
    session.machine.is_none() && !session.source_gone && Path::new(&session.source).exists()
}

fn plan(app: &App, session: &Session) -> Result<Launch, UserError> {
    let launch = launch(app, session);
    // Another machine's session lacks its directory too, which is not the reason to give.
    if has_transcript(session) || launch.is_err() && session.machine.is_none() {
        return launch;
    }
    let agent = agents::agent(session.id.agent()).map_or("Its agent", |agent| agent.name);
    let problem = match &session.machine {
        Some(machine) => format!("It ran on {machine}, and its transcript is there."),
        None => format!("{agent} no longer has the transcript."),
    };
    if launch.is_err() || !agents::put_back::is_possible(session) {
        return Err(refusal(session, problem));
    }
    let hint = format!(
        "`deja handoff {}` carries the work on in a new session, and `deja resume --put-back` \
         writes deja's masked copy back.",
        short_id(&session.id)
    );
    Err(UserError::new(problem, hint))
}

/// What would reopen the session if its transcript is there.
fn launch(app: &App, session: &Session) -> Result<Launch, UserError> {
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
