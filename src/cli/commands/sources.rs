//! `deja sources`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use crate::agents;
use crate::cli::app::{App, Style, count};
use crate::model::Session;
use crate::pipeline::{Survey, known_roots};

#[derive(clap::Args)]
pub struct Args {
    /// Also every place in which nothing was found
    #[arg(long)]
    all: bool,
}

/// What was found below one root.
#[derive(Default)]
struct Tally {
    files: usize,
    bytes: u64,
    sessions: usize,
}

/// By agent and root.
type Tallies<'a> = BTreeMap<(&'static str, &'a Path), Tally>;

pub fn run(args: Args, app: &App) -> Result<()> {
    let sessions = app.query(|views| {
        let mut sessions = views.load_all()?;
        sessions.retain(|session| {
            let listed = views.listed(session.id.hashed());
            listed.is_some_and(|listed| listed.is_shown && !listed.is_subagent)
        });
        Ok(sessions)
    })?;
    let survey = Survey::everything(&app.context);
    let mut tallies = tally(&survey, &sessions);
    if args.all {
        for root in survey.roots.iter().filter(|root| !root.in_project) {
            tallies.entry((root.agent.id, &root.path)).or_default();
        }
    }
    if tallies.is_empty() {
        say_where_it_looked(app);
    }
    if app.wants_json {
        print_json(app, &tallies)
    } else {
        print_lines(app, &tallies)
    }
}

fn tally<'a>(survey: &'a Survey, sessions: &[Session]) -> Tallies<'a> {
    let mut tallies = Tallies::new();
    // Two stores may find the same file, which counts once.
    let mut root_of = HashMap::new();
    for source in &survey.found.sources {
        let root = (source.agent.id, source.root.as_path());
        if root_of
            .insert((source.agent.id, source.path.as_path()), root)
            .is_none()
        {
            let tally = tallies.entry(root).or_default();
            tally.files += 1;
            tally.bytes += source.stat.length;
        }
    }
    for session in sessions {
        if let Some(root) = root_of.get(&(session.id.agent(), Path::new(&session.source))) {
            tallies.entry(*root).or_default().sessions += 1;
        }
    }
    tallies
}

fn print_json(app: &App, tallies: &Tallies<'_>) -> Result<()> {
    let mut sources = Vec::new();
    for ((agent, root), tally) in tallies {
        sources.push(json!({
            "agent": agent,
            "root": root.to_string_lossy(),
            "files": tally.files,
            "bytes": tally.bytes,
            "sessions": tally.sessions,
        }));
    }
    app.json(&json!({ "sources": sources }))
}

fn print_lines(app: &App, tallies: &Tallies<'_>) -> Result<()> {
    for ((agent, root), tally) in tallies {
        let found = match tally.files {
            0 => "  nothing".to_owned(),
            files => format!(
                "  {}, {}, {}",
                count(tally.sessions, "session"),
                count(files, "file"),
                indicatif::HumanBytes(tally.bytes)
            ),
        };
        app.say_styled(&[
            (Style::Heading, &format!("{agent:13}")),
            (Style::Plain, &app.tilde(root)),
            (Style::Faint, &found),
        ])?;
    }
    Ok(())
}

/// For a machine on which no session was found.
pub fn say_where_it_looked(app: &App) {
    const NAMED_AGENTS: usize = 4;
    let known = known_roots(&app.context);
    app.remark("No sessions were found. deja looked in:");
    for agent in agents::agents().take(NAMED_AGENTS) {
        let roots = known
            .iter()
            .filter(|root| root.agent.id == agent.id && !root.in_project);
        let paths: BTreeSet<_> = roots.map(|root| app.tilde(&root.path)).collect();
        app.remark(format_args!("  {:13}{}", agent.id, paths.iter().join(", ")));
    }
    let others = count(
        agents::agents().count().saturating_sub(NAMED_AGENTS),
        "other agent",
    );
    app.remark(format_args!(
        "and in the places of {others}. `deja sources --all` lists them; `[roots]` in the settings adds more."
    ));
}
