//! `deja doctor`: problems first, each with its remedy.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use super::status;
use crate::agents;
use crate::cli::app::{App, Style, count, local_time};
use crate::hooks::{self, install};
use crate::ingest::Root;
use crate::ingest::formats::DRIFT;
use crate::model::Time;
use crate::pipeline::state::{IndexerErrors, Shared};
use crate::pipeline::{AgentHealth, Request, Verified, client, known_roots};
use crate::query::ViewReader;
use crate::store::damage::{Incident, Loss};

/// Longer than the slowest regular scan takes to come round.
const STALLED_AFTER: i64 = 11 * Time::MINUTE;
const NAMED_SESSIONS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Also read the whole log, and compare the views with it
    #[arg(long)]
    deep: bool,
}

#[derive(Serialize)]
struct Problem {
    problem: String,
    remedy: String,
}

fn problem(problem: impl ToString, remedy: impl ToString) -> Problem {
    Problem {
        problem: problem.to_string(),
        remedy: remedy.to_string(),
    }
}

pub fn run(args: Args, app: &App) -> Result<()> {
    const FREE_IT: &str =
        "Make the data directory writable and free some space, or move it and set DEJA_HOME.";
    let (data, mut problems) = (&app.context.data, Vec::new());
    let verified = match args
        .deep
        .then(|| app.ask::<Verified>(Request::Verify))
        .transpose()
    {
        Ok(verified) => verified,
        Err(error) => {
            problems.push(problem(
                format!("The log could not be checked. {error:#}"),
                FREE_IT,
            ));
            None
        }
    };
    if let Some(Verified {
        are_views_intact,
        differing,
        ..
    }) = verified
        .as_ref()
        .filter(|found| !found.are_views_intact || found.differing > 0)
    {
        let what = if *are_views_intact {
            format!("differ from the log in {}", count(*differing, "session"))
        } else {
            "are damaged".into()
        };
        problems.push(problem(format!("The views {what}."), "Run `deja replay`."));
    }
    if !client::is_running(data)
        && let Err(error) = app.index()
    {
        problems.push(problem(format!("Indexing fails. {error:#}"), FREE_IT));
    }
    let agents = status::agents(app).unwrap_or_default();
    problems.extend(
        Incident::all(data)
            .iter()
            .map(|incident| damage(app, incident)),
    );
    problems.extend(troubles(app, FREE_IT));
    problems.extend(missing_roots(app));
    problems.extend(agents.iter().flat_map(|agent| of_agent(app, agent)));
    let (wired, hooks) = (install::inspect(&app.context), hooks::last_runs(data));
    problems.extend(wired.iter().filter_map(|wired| {
        let found = wired.problem.as_ref()?;
        let what = format!("{}: {found}.", wired.agent);
        Some(problem(what, found.remedy()))
    }));
    let remarks = remarks(app);
    if app.wants_json {
        let hooks: Vec<_> = hooks
            .iter()
            .map(|(hook, time)| json!({ "hook": hook, "last_ran": time }))
            .collect();
        app.json(&json!({ "problems": problems, "agents": agents, "hooks": hooks, "verified": verified, "remarks": remarks }))?;
    } else {
        for Problem { problem, remedy } in &problems {
            app.say_styled(&[
                (Style::Bad, "✗ "),
                (Style::Plain, problem),
                (Style::Faint, &format!("\n  {remedy}")),
            ])?;
        }
        if problems.is_empty() {
            app.say_styled(&[(Style::Good, "✓ "), (Style::Plain, "No problems found.")])?;
        }
        if let Some(Verified {
            events, sessions, ..
        }) = verified
        {
            app.say(format_args!(
                "Read {} of {}.",
                count(events as usize, "event"),
                count(sessions, "session")
            ))?;
        }
        status::print_table(app, &agents)?;
        remarks.iter().try_for_each(|remark| app.say(remark))?;
        let names: Vec<_> = wired
            .iter()
            .map(|wired| {
                format!(
                    "{}{}",
                    wired.agent,
                    if wired.automatic { "-auto" } else { "" }
                )
            })
            .collect();
        app.say(format_args!(
            "\nInstalled: {}",
            if names.is_empty() {
                "nowhere (see `deja install --auto`)".into()
            } else {
                names.join(", ")
            }
        ))?;
        hooks.iter().try_for_each(|(hook, time)| {
            app.say(format_args!("  {hook} last ran {}", local_time(*time)))
        })?;
        let mut silent = wired.iter().filter(|wired| {
            wired.automatic && !hooks.iter().any(|(hook, _)| hook.starts_with(wired.agent))
        });
        silent.try_for_each(|wired| {
            app.say(format_args!("  {}'s hooks have never run", wired.agent))
        })?;
    }
    if problems.is_empty() {
        Ok(())
    } else {
        bail!("{} found.", count(problems.len(), "problem"))
    }
}

/// What damage cost, in a sentence.
pub fn describe_loss(loss: Option<Loss>) -> String {
    match loss {
        None => "The log was damaged, and mending it was cut short.".into(),
        Some(Loss {
            lost_events: 0,
            lost_keys: 0,
            mended_keys: 0,
        }) => "The log was damaged. Every event was recovered.".into(),
        Some(Loss {
            lost_events: 0,
            lost_keys: 0,
            mended_keys,
        }) => {
            format!(
                "{} damaged in one copy, and mended from the other. Nothing was lost.",
                count(mended_keys, "key slot")
            )
        }
        Some(Loss {
            lost_events,
            lost_keys: 0,
            ..
        }) => {
            format!(
                "The log was damaged, and lost {}.",
                count(lost_events as usize, "event")
            )
        }
        Some(Loss {
            lost_events,
            lost_keys,
            ..
        }) => format!(
            "{} damaged in both copies, which cost {}. If one was a tombstone, its session may be indexed again.",
            count(lost_keys, "key slot"),
            count(lost_events as usize, "event")
        ),
    }
}

fn damage(app: &App, incident: &Incident) -> Problem {
    let shortened = || -> Result<Vec<String>> {
        let (before, now) = (
            ViewReader::open(&incident.0)?,
            ViewReader::open(&app.context.data)?,
        );
        let shortened = before
            .all()
            .filter(|listed| now.listed(listed.hash).map_or(0, |now| now.items) < listed.items);
        shortened
            .map(|listed| Ok(before.session(listed.hash)?.id.to_string()))
            .collect()
    };
    let cost = match shortened().unwrap_or_default() {
        none if none.is_empty() => String::new(),
        mut ids => {
            let sessions = count(ids.len(), "session");
            ids.sort_unstable();
            ids.truncate(NAMED_SESSIONS);
            format!(
                " After reading the agents' files again, turns are missing from {sessions}: {}.",
                ids.join(", ")
            )
        }
    };
    let is_whole = cost.is_empty() && incident.loss().is_some_and(|loss| loss.lost_events == 0);
    let remedy = format!(
        "{}The damaged files are kept in {}; remove that folder to clear this.",
        if is_whole {
            ""
        } else {
            "`deja import` an export if you have one. "
        },
        app.tilde(incident.0.path())
    );
    problem(describe_loss(incident.loss()) + &cost, remedy)
}

fn troubles(app: &App, free_it: &str) -> Vec<Problem> {
    let IndexerErrors {
        sources,
        indexer,
        is_polling,
    } = IndexerErrors::load(&app.context.data);
    let is_running = client::is_running(&app.context.data);
    let failure = indexer.filter(|_| is_running).map(|(time, reason)| {
        problem(
            format!("The indexer failed at {}. {reason}", local_time(time)),
            free_it,
        )
    });
    let polling = (is_polling && is_running).then(|| {
        problem(
            "The system has no file watches left, so changes are found by slow polling.",
            "Raise fs.inotify.max_user_watches and max_user_instances, then run `deja stop`.",
        )
    });
    let unreadable = sources.iter().map(|(path, reason)| {
        let remedy = match reason.ends_with(DRIFT) {
            true => "Upgrade deja.",
            false => "It is tried again when it changes. Check its permissions, or move it away.",
        };
        problem(
            format!("{} cannot be read: {reason}", app.tilde(path)),
            remedy,
        )
    });
    failure
        .into_iter()
        .chain(polling)
        .chain(unreadable)
        .collect()
}

fn missing_roots(app: &App) -> impl Iterator<Item = Problem> {
    let roots = app
        .context
        .settings
        .roots
        .iter()
        .flat_map(|(agent, roots)| roots.iter().map(move |root| (agent, root)));
    roots
        .filter(|(_, root)| !app.context.env.path(root).exists())
        .map(|(agent, root)| {
            problem(
                format!("{agent}: the root {root} does not exist."),
                "Mount it, or correct [roots] in the settings.",
            )
        })
}

/// What looks like a problem and is none.
fn remarks(app: &App) -> BTreeSet<String> {
    let remark = |root: &Root| {
        Some(format!(
            "{}: {}.",
            root.agent.id,
            root.store.remark.filter(|_| root.path.exists())?
        ))
    };
    let encrypted = agents::ENCRYPTED
        .iter()
        .filter(|(_, folder)| app.context.env.path(folder).exists());
    let encrypted = encrypted.map(|(agent, folder)| {
        format!("{agent}: the sessions in {folder} are encrypted, and are not read.")
    });
    known_roots(&app.context)
        .iter()
        .filter_map(remark)
        .chain(encrypted)
        .chain(kept_warnings(app))
        .collect()
}

fn kept_warnings(app: &App) -> Option<String> {
    let folder = app.context.data.traces();
    let warnings = crate::logging::warnings(&folder);
    Some(format!(
        "{} in {}. The last: {}",
        count(warnings.len(), "warning"),
        app.tilde(crate::logging::warnings_file(&folder)),
        warnings.last()?
    ))
}

fn of_agent(app: &App, health: &AgentHealth) -> Vec<Problem> {
    let agent = &health.agent;
    let drifted = health.drifted_stores.iter().map(|store| {
        let remedy =
            "Upgrade deja. The records are in the log, so `deja replay` then recovers them.";
        problem(
            format!("{agent}: its newest sessions in the `{store}` store yield nothing. {DRIFT}"),
            remedy,
        )
    });
    let is_stalled = |since: &Time| {
        app.now().0 - since.0 > STALLED_AFTER && client::progress(&app.context.data).is_none()
    };
    let stalled = health.behind_since.filter(is_stalled).map(|since| {
        problem(
            format!(
                "{agent}: {} unread since {}.",
                count(health.files_behind, "changed file"),
                local_time(since)
            ),
            "Run `deja stop`, then `deja index`.",
        )
    });
    drifted.chain(stalled).collect()
}
