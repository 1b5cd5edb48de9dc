//! `deja forget`.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;

use crate::cli::app::{App, count, local_time};
use crate::cli::options;
use crate::error::UserError;
use crate::model::{Session, SessionId, Time};
use crate::pipeline::selection::{self, Plan, Selection};
use crate::pipeline::sync::Pairing;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
pub struct Args {
    /// Sessions, or unique starts of their ids
    #[arg(group = "which", conflicts_with_all = ["project", "before"])]
    sessions: Vec<String>,
    /// Every session of the project whose root this is, or that ran in this very directory
    #[arg(long, value_name = "DIR", group = "which")]
    project: Option<PathBuf>,
    /// With --project: the same for every directory below it
    #[arg(long, requires = "project")]
    below: bool,
    /// Every session last active before this date, time or age (2026-03-14, 90d)
    #[arg(long, value_name = "DATE", group = "which", value_parser = options::moment)]
    before: Option<Time>,
    /// Only list what would be erased
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Let forgotten sessions be indexed again. Give each id in full, as `<agent>:<id>`
    #[arg(long, requires = "sessions", conflicts_with = "dry_run")]
    allow: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    if args.allow {
        return allow(&args.sessions, app);
    }
    app.context.note_data_in_use();
    let plan = plan(&args, app)?;
    let pairing = Pairing::load(&app.context.data).unwrap_or_default();
    let reach = pairing.map(|pairing| {
        format!(
            "Forgetting travels: it also erases from the sync folder {}, and on every other \
             machine that syncs through it.",
            app.tilde(pairing.folder())
        )
    });
    if !args.dry_run && !plan.erased.is_empty() {
        if !args.yes && !confirm(app, &plan.erased, reach.as_deref())? {
            bail!("Nothing was erased.");
        }
        let hashes = plan.erased.iter().map(|session| session.id.hashed());
        app.client().forget(hashes.collect())?;
        tell_other_machines(app);
    }
    report(&plan, args.dry_run, reach.as_deref(), app)
}

fn tell_other_machines(app: &App) {
    if matches!(Pairing::load(&app.context.data), Ok(Some(_)))
        && let Err(error) = app.client().sync()
    {
        app.remark(format_args!(
            "It is done here, and the sync folder follows at the next exchange. {error:#}"
        ));
    }
}

fn plan(args: &Args, app: &App) -> Result<Plan> {
    let data = &app.context.data;
    let absolute = |folder: &Path| app.context.env.path(&folder.to_string_lossy());
    let selection = Selection {
        ids: &args.sessions,
        folder: args.project.as_deref().map(absolute),
        includes_below: args.below,
        before: args.before,
    };
    let plan = app.query(|views| selection.plan(data, views));
    for folder in selection::unsearchable(data) {
        app.remark(format_args!(
            "The damaged views in {} cannot be searched, and may hold more. Remove them to be sure.",
            app.tilde(folder)
        ));
    }
    let plan = plan?;
    if plan.left_below > 0 {
        app.remark(format_args!(
            "Folders below that directory have {}. Add --below to include them.",
            count(plan.left_below, "more session")
        ));
    }
    Ok(plan)
}

fn report(plan: &Plan, is_dry_run: bool, reach: Option<&str>, app: &App) -> Result<()> {
    let local = plan.erased.iter().filter(|it| it.machine.is_none());
    let sources = local.map(|session| session.source.as_str());
    let files: BTreeSet<_> = sources.filter(|file| Path::new(file).is_file()).collect();
    if app.wants_json {
        let ids: Vec<_> = plan.erased.iter().map(|session| &session.id).collect();
        return app.json(&json!({
            "sessions": ids,
            "forks": plan.forks,
            "agent_files": files,
            "dry_run": is_dry_run,
            "travels": reach.is_some(),
        }));
    }
    if plan.erased.is_empty() {
        return app.say("No session matches.");
    }
    let verb = if is_dry_run { "Would erase" } else { "Erased" };
    let sessions = count(plan.erased.len(), "session");
    app.say(format_args!("{verb} {sessions}:\n{}", list(&plan.erased)))?;
    if let Some(reach) = reach {
        app.say(reach)?;
    }
    if !plan.forks.is_empty() {
        app.say(
            "These forks hold copies of some of the turns, and stay unless you forget them too:",
        )?;
    }
    for fork in &plan.forks {
        app.say(format_args!("  {fork}"))?;
    }
    if !files.is_empty() {
        app.say("The agent's own file remains; deja will not index it again:")?;
    }
    for file in files {
        app.say(format_args!("  {}", app.tilde(file)))?;
    }
    let machines = plan.erased.iter().filter_map(|it| it.machine.as_ref());
    for machine in machines.unique() {
        app.say(format_args!("The agents' own files on {machine} remain."))?;
    }
    Ok(())
}

fn list(sessions: &[Session]) -> String {
    let line = |session: &Session| {
        let time = local_time(session.updated);
        format!("  {}  {time}  {}", session.id, session.title)
    };
    sessions.iter().map(line).join("\n")
}

fn confirm(app: &App, sessions: &[Session], reach: Option<&str>) -> Result<bool> {
    let reach = reach.map(|reach| format!("{reach}\n")).unwrap_or_default();
    if !std::io::stdin().is_terminal() {
        bail!(UserError::usage(
            format!("{reach}Forgetting cannot be undone, and there is no terminal to ask on."),
            "Add --yes, or --dry-run to look first."
        ));
    }
    app.remark(format_args!(
        "{}\n{reach}Erase {} for good? [y/N]",
        list(sessions),
        count(sessions.len(), "session")
    ));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn allow(ids: &[String], app: &App) -> Result<()> {
    let mut allowed = 0;
    for id in ids {
        let lifted = match id.split_once(':') {
            Some((agent, local)) => app.client().allow(SessionId::new(agent, local).hashed())?,
            None => 0,
        };
        if lifted == 0 {
            bail!(UserError::new(
                format!("\"{id}\" is no forgotten session."),
                "Give the whole id, as <agent>:<id>: deja keeps only its hash."
            ));
        }
        allowed += lifted;
    }
    app.index()?;
    tell_other_machines(app);
    if app.wants_json {
        return app.json(&json!({ "allowed": allowed }));
    }
    app.say(format_args!(
        "Allowed {}. What the agent still has is indexed again.",
        count(allowed, "session")
    ))
}
