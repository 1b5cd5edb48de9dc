//! `deja handoff`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::recap::Chosen;
use crate::agents;
use crate::cli::app::App;
use crate::cli::options;
use crate::model::{ProjectId, Session};
use crate::platform::Environment;
use crate::platform::launch::{self, Launch};
use crate::query::ViewReader;
use crate::query::compaction_record;
use crate::query::render::injection::short_id;
use crate::text::frame;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// Start this agent on it [default: print the prompt]
    #[arg(long, value_name = "AGENT", value_parser = options::agent)]
    to: Option<String>,
    /// Print the command instead of running it, as --json does
    #[arg(long, requires = "to")]
    print: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let session = args.session.find(app)?;
    let handoff = app.query(|views| Handoff::of(views, session.clone()))?;
    let launch = args
        .to
        .as_deref()
        .and_then(|agent| handoff.launch(&app.context.env, agent));
    if app.wants_json {
        return app.json(&json!({
            "session": handoff.session.id,
            "text": handoff.prompt,
            "command": launch.as_ref().map(|launch| Vec::from_iter(launch.words())),
            "cwd": launch.as_ref().map(|launch| &launch.directory),
        }));
    }
    match launch {
        Some(launch) if args.print => app.say_command(&launch.shell_command()?),
        _ => handoff.give(app, args.to.as_deref()),
    }
}

/// The agents on this machine that can be started on a prompt.
pub fn takers(env: &Environment) -> Vec<&'static str> {
    let mut takers = Vec::new();
    for agent in agents::agents() {
        if let Some([program, ..]) = agent.handoff
            && launch::find(env, program).is_some()
        {
            takers.push(agent.id);
        }
    }
    takers.sort_unstable();
    takers
}

pub struct Handoff {
    session: Session,
    /// It starts with deja's own words, so no agent takes it for an option or a slash command.
    prompt: String,
}

impl Handoff {
    pub fn of(views: &ViewReader, session: Session) -> Result<Self> {
        let id = frame::defuse(&short_id(&session.id));
        let record = compaction_record::record(views, session.id.hashed())?;
        let record = record
            .with_context(|| format!("{id} holds nothing to hand off."))?
            .text;
        let prompt = format!(
            "Pick up the work of the earlier session recorded below. `deja show {id}` prints all of it.\n\n{record}"
        );
        Ok(Self { session, prompt })
    }

    /// Starts the agent, or prints the prompt if there is none that takes it.
    pub fn give(&self, app: &App, agent: Option<&str>) -> Result<()> {
        let env = &app.context.env;
        let Some(agent) = agent else {
            return app.say_exact(&self.prompt);
        };
        let Some(launch) = self.launch(env, agent) else {
            app.remark(format_args!(
                "deja cannot start {agent} on a prompt. Paste this into it:\n"
            ));
            return app.say_exact(&self.prompt);
        };
        launch
            .locate(env)
            .map_err(|missing| anyhow!("{missing}. Without `--to`, the prompt is printed."))?;
        if let Some(cwd) = &self.session.cwd
            && launch.directory != *cwd
        {
            app.remark(format_args!(
                "{cwd} is gone, so {agent} starts in {}.",
                app.tilde(&launch.directory)
            ));
        }
        launch.take_over(env)
    }

    fn launch(&self, env: &Environment, agent: &str) -> Option<Launch> {
        let (program, options) = agents::agent(agent)?.handoff?.split_first()?;
        if launch::find(env, program).is_some_and(|path| !launch::takes_lines(&path)) {
            return None;
        }
        let places = [
            self.session.cwd.as_deref(),
            self.session.project.as_ref().map(ProjectId::as_str),
        ];
        let directory = places
            .into_iter()
            .flatten()
            .map(PathBuf::from)
            .find(|path| path.is_absolute() && path.is_dir());
        let mut arguments: Vec<_> = options.iter().map(|option| (*option).to_owned()).collect();
        arguments.push(self.prompt.clone());
        Some(Launch {
            program: (*program).to_owned(),
            arguments,
            directory: directory.unwrap_or_else(|| env.cwd.clone()),
        })
    }
}
