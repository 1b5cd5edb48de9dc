//! `deja sources`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::agents;
use crate::cli::app::{App, Style, count};
use crate::pipeline::{Survey, known_roots};

#[derive(clap::Args)]
pub struct Args {
    /// Also every place in which nothing was found
    #[arg(long)]
    all: bool,
}

#[derive(Default, Serialize)]
struct Place {
    files: usize,
    bytes: u64,
    sessions: usize,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let sessions = app.query(|memory| {
        let mut sessions = memory.load_all()?;
        sessions.retain(|session| {
            memory
                .listed(session.id.hashed())
                .is_some_and(|listed| listed.is_shown && !listed.is_subagent)
        });
        Ok(sessions)
    })?;
    let survey = Survey::everything(&app.context);
    let mut places: BTreeMap<(&str, &Path), Place> = BTreeMap::new();
    for root in survey
        .roots
        .iter()
        .filter(|root| args.all && !root.in_project)
    {
        places.entry((root.agent.id, &root.path)).or_default();
    }
    let mut roots = BTreeMap::new();
    for source in &survey.found.sources {
        if roots
            .insert(
                (source.agent.id, source.path.as_path()),
                source.root.as_path(),
            )
            .is_none()
        {
            let place = places.entry((source.agent.id, &source.root)).or_default();
            (place.files, place.bytes) = (place.files + 1, place.bytes + source.stat.length);
        }
    }
    for session in &sessions {
        if let Some(((agent, _), root)) =
            roots.get_key_value(&(session.id.agent(), Path::new(&session.source)))
        {
            places.entry((agent, root)).or_default().sessions += 1;
        }
    }
    if places.is_empty() {
        say_where_it_looked(app);
    }
    if app.wants_json {
        let describe = |((agent, root), place): (&(&str, &Path), &Place)| json!({ "agent": agent, "root": root.to_string_lossy(), "files": place.files, "bytes": place.bytes, "sessions": place.sessions });
        return app.json(&json!({ "sources": places.iter().map(describe).collect::<Vec<_>>() }));
    }
    places.iter().try_for_each(|((agent, root), place)| {
        let found = format!(
            "  {}, {}, {}",
            count(place.sessions, "session"),
            count(place.files, "file"),
            indicatif::HumanBytes(place.bytes)
        );
        let found = if place.files == 0 {
            "  nothing"
        } else {
            &found
        };
        app.say_styled(&[
            (Style::Heading, &format!("{agent:13}")),
            (Style::Plain, &app.tilde(root)),
            (Style::Faint, found),
        ])
    })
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
        app.remark(format_args!(
            "  {:13}{}",
            agent.id,
            Vec::from_iter(paths).join(", ")
        ));
    }
    let others = count(
        agents::agents().count().saturating_sub(NAMED_AGENTS),
        "other agent",
    );
    app.remark(format_args!(
        "and in the places of {others}. `deja sources --all` lists them; `[roots]` in the settings adds more."
    ));
}
