//! `deja forget`.

use std::collections::HashSet;
use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use crate::cli::app::{App, count, local_time};
use crate::cli::options;
use crate::error::UserError;
use crate::ingest::formats::lines::reasonix::archived_from;
use crate::model::{Session, SessionHash, SessionId, Time, path};
use crate::pipeline::{self, Request};
use crate::platform::files;
use crate::query::ViewReader;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
pub struct Args {
    /// Sessions, or unique starts of their ids
    #[arg(group = "which", conflicts_with_all = ["project", "before"])]
    sessions: Vec<String>,
    /// Every session of this directory's project
    #[arg(long, value_name = "DIR", group = "which")]
    project: Option<PathBuf>,
    /// With --project: every project below that directory too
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

struct Plan {
    erased: Vec<Session>,
    /// Other sessions that hold copies of their turns.
    forks: Vec<SessionId>,
    /// Sessions that stay because their projects only lie below the one named.
    left_below: usize,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    if args.allow {
        return allow(&args.sessions, app);
    }
    let Plan {
        erased,
        forks,
        left_below,
    } = app.query(|memory| plan(&args, app, memory))?;
    if left_below > 0 {
        app.remark(format_args!(
            "Projects below that directory have {}. Add --below to include them.",
            count(left_below, "more session")
        ));
    }
    let sessions = count(erased.len(), "session");
    let lines = erased.iter().map(|session| {
        format!(
            "  {}  {}  {}",
            session.id,
            local_time(session.updated),
            session.title
        )
    });
    let list = lines.collect::<Vec<_>>().join("\n");
    if !args.dry_run && !erased.is_empty() {
        if !args.yes && !confirm(app, &format!("{list}\nErase {sessions} for good? [y/N]"))? {
            bail!("Nothing was erased.");
        }
        app.ask::<()>(Request::Forget(
            erased.iter().map(|session| session.id.hashed()).collect(),
        ))?;
    }
    let mut files: Vec<_> = erased
        .iter()
        .map(|session| session.source.as_str())
        .filter(|path| std::path::Path::new(path).is_file())
        .collect();
    files.sort_unstable();
    files.dedup();
    if app.wants_json {
        let ids: Vec<_> = erased.iter().map(|session| &session.id).collect();
        return app.json(&json!({ "sessions": ids, "forks": forks, "agent_files": files, "dry_run": args.dry_run }));
    }
    if erased.is_empty() {
        return app.say("No session matches.");
    }
    app.say(format_args!(
        "{} {sessions}:\n{list}",
        if args.dry_run {
            "Would erase"
        } else {
            "Erased"
        }
    ))?;
    if !forks.is_empty() {
        app.say(
            "These forks hold copies of some of the turns, and stay unless you forget them too:",
        )?;
        forks
            .iter()
            .try_for_each(|fork| app.say(format_args!("  {fork}")))?;
    }
    if !files.is_empty() {
        app.say("The agent's own file remains; deja will not index it again:")?;
        files
            .iter()
            .try_for_each(|file| app.say(format_args!("  {}", app.tilde(file))))?;
    }
    Ok(())
}

fn plan(args: &Args, app: &App, memory: &ViewReader) -> Result<Plan> {
    let mut named: Vec<_> = args
        .sessions
        .iter()
        .map(|prefix| Ok(memory.find(prefix)?.id.hashed()))
        .collect::<Result<_>>()?;
    let mut left_below = 0;
    if named.is_empty() {
        let project = args
            .project
            .as_deref()
            .map(|directory| app.project(memory, Some(directory)))
            .transpose()?;
        // A copy that a migration superseded is old, but goes only with the session that carries it on.
        let is_carried_on = |hash: SessionHash| {
            memory
                .listed(hash)
                .is_some_and(|listed| listed.items > 0 && !listed.is_shown)
        };
        let is_old = |session: &Session| {
            args.before.is_none_or(|before| {
                session.updated < before && !is_carried_on(session.id.hashed())
            })
        };
        let directory = args
            .project
            .as_deref()
            .map(|directory| app.context.env.path(&directory.to_string_lossy()));
        let directory = directory.map(|path| {
            files::canonical(&path).unwrap_or_else(|| path::normalize(&path.to_string_lossy()))
        });
        for session in memory.load_all()?.into_iter().filter(is_old) {
            let is_below = directory
                .as_ref()
                .zip(session.project.as_ref())
                .is_some_and(|(directory, own)| path::relative(directory, own.as_str()).is_some());
            if project.is_none() || session.project == project || is_below && args.below {
                named.push(session.id.hashed());
            } else {
                left_below += usize::from(is_below);
            }
        }
    }
    let covered: HashSet<_> = pipeline::covered(memory, &named)
        .into_keys()
        .filter(|hash| memory.listed(*hash).is_some())
        .collect();
    let mut erased: Vec<_> = covered
        .iter()
        .map(|hash| memory.session(*hash))
        .collect::<Result<_>>()?;
    erased.sort_unstable_by(|a, b| (a.updated, &a.id).cmp(&(b.updated, &b.id)));
    let mut forks: Vec<_> = memory
        .holders_of_copies(&covered)?
        .into_iter()
        .map(|hash| Ok(memory.session(hash)?.id))
        .collect::<Result<_>>()?;
    // The log still has what was read of an archive under its earlier id, though no view shows it.
    let earlier = |id: &SessionId| Some(SessionId::new(id.agent(), archived_from(id.local())?));
    let stays =
        |id: &SessionId| memory.listed(id.hashed()).is_some() && !covered.contains(&id.hashed());
    forks.extend(
        erased
            .iter()
            .filter_map(|session| earlier(&session.id))
            .filter(stays),
    );
    forks.sort_unstable();
    forks.dedup();
    Ok(Plan {
        erased,
        forks,
        left_below,
    })
}

fn confirm(app: &App, question: &str) -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        bail!(UserError::usage(
            "Forgetting cannot be undone, and there is no terminal to ask on.",
            "Add --yes, or --dry-run to look first."
        ));
    }
    app.remark(question);
    let answer = std::io::stdin()
        .lock()
        .lines()
        .next()
        .transpose()?
        .unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn allow(ids: &[String], app: &App) -> Result<()> {
    let mut allowed = 0;
    for id in ids {
        let session = id
            .split_once(':')
            .map(|(agent, local)| SessionId::new(agent, local));
        let lifted: usize =
            session.map_or(Ok(0), |session| app.ask(Request::Allow(session.hashed())))?;
        if lifted == 0 {
            bail!(
                "\"{id}\" is no forgotten session. Give the whole id, as <agent>:<id>: deja keeps only its hash."
            );
        }
        allowed += lifted;
    }
    app.index()?;
    if app.wants_json {
        return app.json(&json!({ "allowed": allowed }));
    }
    app.say(format_args!(
        "Allowed {}. What the agent still has is indexed again.",
        count(allowed, "session")
    ))
}
