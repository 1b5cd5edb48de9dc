//! `deja status`.

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;

use crate::cli::app::{App, Style, count, local_time};
use crate::config::context::Context;
use crate::pipeline::state::{IndexerErrors, Shared};
use crate::pipeline::{self, AgentHealth, client};
use crate::platform::files;

#[derive(clap::Args)]
pub struct Args {}

/// Each agent's state. A running indexer saves its scan only when it rests, so it is asked to.
pub fn agents(app: &App) -> Result<Vec<AgentHealth>> {
    client::have_scan_saved(&app.context);
    app.query(|memory| pipeline::health(&app.context, memory))
}

pub fn run(_: Args, app: &App) -> Result<()> {
    let (agents, data) = (agents(app)?, &app.context.data);
    let (is_running, progress, unreadable) = (
        client::is_running(data),
        client::progress(data),
        IndexerErrors::load(data).sources,
    );
    let (log_bytes, views_bytes) = (files::size(&data.log()), files::size(&data.views()));
    let sum = |of: fn(&AgentHealth) -> u64| agents.iter().map(of).sum::<u64>();
    let (sessions, skipped, unknown) = (
        sum(|agent| agent.sessions as u64),
        sum(|agent| agent.skipped),
        sum(|agent| agent.unknown),
    );
    if agents.is_empty() {
        crate::cli::commands::sources::say_where_it_looked(app);
    }
    if app.wants_json {
        return app.json(&json!({
            "data": data.path().to_string_lossy(), "settings": Context::settings_path(&app.context.env).to_string_lossy(),
            "indexer_running": is_running, "progress": progress, "log_bytes": log_bytes, "views_bytes": views_bytes,
            "sessions": sessions, "skipped": skipped, "unknown": unknown, "unreadable_files": unreadable.len(), "agents": agents,
        }));
    }
    app.say(format_args!(
        "Data     {} (log {}, views {})",
        app.tilde(data.path()),
        HumanBytes(log_bytes),
        HumanBytes(views_bytes)
    ))?;
    match progress {
        Some(progress) => app.say(format_args!(
            "Indexer  has read {} of {}",
            HumanBytes(progress.done),
            HumanBytes(progress.total)
        ))?,
        None => app.say(format_args!(
            "Indexer  {}",
            if is_running {
                "running"
            } else {
                "not running; each command catches up"
            }
        ))?,
    }
    print_table(app, &agents)?;
    for (path, reason) in agents.iter().flat_map(|agent| &agent.skips) {
        app.say(format_args!("Skipped in {}: {reason}", app.tilde(path)))?;
    }
    unreadable.iter().try_for_each(|(path, reason)| {
        app.say(format_args!("Could not read {}: {reason}", app.tilde(path)))
    })
}

pub fn print_table(app: &App, agents: &[AgentHealth]) -> Result<()> {
    if agents.is_empty() {
        return Ok(());
    }
    let row = |[agent, sessions, only, newest, behind, skipped, unknown]: [String; 7]| {
        format!(
            "{agent:12} {sessions:>8} {only:>9}  {newest:16}  {behind:>8} {skipped:>8} {unknown:>8}"
        )
    };
    let heading = [
        "Agent",
        "Sessions",
        "Only copy",
        "Newest turn",
        "Behind",
        "Skipped",
        "Unknown",
    ];
    app.say_styled(&[
        (Style::Plain, "\n"),
        (Style::Heading, &row(heading.map(String::from))),
    ])?;
    agents.iter().try_for_each(|agent| {
        app.say(row([
            agent.agent.clone(),
            agent.sessions.to_string(),
            agent.only_copies.to_string(),
            agent.newest_turn.map_or("-".into(), local_time),
            count(agent.files_behind, "file"),
            agent.skipped.to_string(),
            agent.unknown.to_string(),
        ]))
    })
}
