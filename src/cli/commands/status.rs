//! `deja status`.

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;

use super::{sources, sync};
use crate::cli::app::{App, Style, count, local_time};
use crate::config::context::Context;
use crate::pipeline::state::{IndexerErrors, Shared, SourceFailure};
use crate::pipeline::sync::{Pairing, Status};
use crate::pipeline::{self, AgentHealth, client};
use crate::platform::files;
use crate::store::DataDir;

const HEADING: [&str; 7] = [
    "Agent",
    "Sessions",
    "Only copy",
    "Newest turn",
    "Behind",
    "Skipped",
    "Unknown",
];

#[derive(clap::Args)]
pub struct Args {}

/// Each agent's state. A running indexer saves its scan only when it rests, so it is asked to.
pub fn agents(app: &App) -> Result<Vec<AgentHealth>> {
    app.client().have_scan_saved()?;
    app.query(|reader| pipeline::health(&app.context, reader))
}

pub fn run(_: Args, app: &App) -> Result<()> {
    let data = &app.context.data;
    let agents = agents(app)?;
    let unreadable = IndexerErrors::load(data).sources;
    let log_bytes = files::size(&data.log());
    let views_bytes = files::size(&data.views());
    let pairing = Pairing::load(data).unwrap_or_else(|error| {
        app.remark(format_args!("{error:#}"));
        None
    });
    let exchanges = Status::load(data);
    if agents.is_empty() {
        sources::say_where_it_looked(app);
    }
    if app.wants_json {
        return app.json(&json!({
            "data": data.path().to_string_lossy(),
            "settings": Context::settings_path(&app.context.env).to_string_lossy(),
            "indexer_running": client::is_running(data),
            "progress": client::progress(data),
            "log_bytes": log_bytes,
            "views_bytes": views_bytes,
            "sessions": agents.iter().map(|agent| agent.sessions).sum::<usize>(),
            "skipped": agents.iter().map(|agent| agent.skipped).sum::<u64>(),
            "unknown": agents.iter().map(|agent| agent.unknown).sum::<u64>(),
            "unreadable_files": unreadable.len(),
            "agents": agents,
            "sync": pairing.map(|pairing| sync::status_json(&pairing, &exchanges)),
        }));
    }
    app.say(format_args!(
        "Data     {} (log {}, views {})",
        app.tilde(data.path()),
        HumanBytes(log_bytes),
        HumanBytes(views_bytes)
    ))?;
    app.say(format_args!("Indexer  {}", indexer_state(data)))?;
    if let Some(pairing) = pairing {
        app.say(format_args!("Sync     {}", app.tilde(pairing.folder())))?;
        sync::print_machines(app, &exchanges, "         ")?;
    }
    print_table(app, &agents)?;
    for (path, reason) in agents.iter().flat_map(|agent| &agent.skips) {
        app.say(format_args!("Skipped in {}: {reason}", app.tilde(path)))?;
    }
    for SourceFailure { path, reason, .. } in &unreadable {
        app.say(format_args!("Could not read {}: {reason}", app.tilde(path)))?;
    }
    Ok(())
}

fn indexer_state(data: &DataDir) -> String {
    if client::is_suspended(data) {
        "suspended; `deja stop` ends it".into()
    } else if let Some(progress) = client::progress(data) {
        let done = HumanBytes(progress.done);
        format!("has read {done} of {}", HumanBytes(progress.total))
    } else if client::is_running(data) {
        "running".into()
    } else {
        "not running; each command catches up".into()
    }
}

pub fn print_table(app: &App, agents: &[AgentHealth]) -> Result<()> {
    if agents.is_empty() {
        return Ok(());
    }
    app.say_styled(&[(Style::Plain, "\n"), (Style::Heading, &row(HEADING))])?;
    for agent in agents {
        app.say(row([
            &agent.agent,
            &agent.sessions.to_string(),
            &agent.only_copies.to_string(),
            &agent.newest_turn.map_or("-".into(), local_time),
            &count(agent.files_behind, "file"),
            &agent.skipped.to_string(),
            &agent.unknown.to_string(),
        ]))?;
    }
    Ok(())
}

fn row([agent, sessions, only, newest, behind, skipped, unknown]: [&str; 7]) -> String {
    format!(
        "{agent:12} {sessions:>8} {only:>9}  {newest:16}  {behind:>8} {skipped:>8} {unknown:>8}"
    )
}
