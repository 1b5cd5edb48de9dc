//! `deja resume`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;

use crate::agents::{self, Resume};
use crate::cli::app::App;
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
    let session = app.query(|memory| memory.find(&args.session))?;
    if app.wants_json {
        let launch = plan(app, &session)?;
        app.json(&json!({ "session": session.id, "command": Vec::from_iter(launch.words()), "cwd": launch.directory }))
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
        Err(missing) => bail!("{missing}. {}", instead(session)),
    }
}

fn instead(session: &Session) -> String {
    format!(
        "`deja handoff {}` carries the work on in a new session.",
        short_id(&session.id)
    )
}

fn plan(app: &App, session: &Session) -> Result<Launch> {
    let instead = instead(session);
    if let Some(parent) = &session.parent {
        bail!(
            "A sub-agent cannot be resumed. `deja resume {}` reopens the session that started it.",
            short_id(parent)
        );
    }
    let agent = agents::agent(session.id.agent()).with_context(|| {
        format!("This version of deja does not know the session's agent. {instead}")
    })?;
    let unavailable = |why: &str| {
        anyhow!(
            "There is no command to resume it: {}. {instead}",
            why.trim_end_matches('.')
        )
    };
    let (template, fit) = match agent
        .store(&session.store)
        .and_then(|store| store.resume.as_ref())
        .unwrap_or(&agent.resume)
    {
        Resume::Command(template) => (template, None),
        Resume::Fitted(template, fit) => (template, Some(fit)),
        Resume::Unavailable(why) => return Err(unavailable(why)),
    };
    ensure!(
        !session.source_gone && Path::new(&session.source).exists(),
        "{} no longer has the transcript. {instead}",
        agent.name
    );
    let directory = session
        .cwd
        .as_ref()
        .map_or_else(|| app.context.env.cwd.clone(), PathBuf::from);
    ensure!(
        directory.is_absolute() && directory.is_dir(),
        "Its directory {} is gone. {instead}",
        directory.display()
    );
    let mut words = fill(template, session)
        .with_context(|| {
            format!(
                "{} would take the session's id for an option. {instead}",
                agent.name
            )
        })?
        .into_iter();
    let mut launch = Launch {
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        directory,
    };
    fit.map_or(Ok(()), |fit| fit(session, &mut launch))
        .map_err(unavailable)?;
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
