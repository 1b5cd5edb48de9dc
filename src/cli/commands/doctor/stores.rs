//! Problems in reading the agents' stores.

use std::collections::BTreeSet;
use std::time::SystemTime;

use itertools::Itertools;

use super::Problem;
use crate::agents;
use crate::cli::app::{App, count, local_time};
use crate::ingest::FormatDrift;
use crate::model::Time;
use crate::pipeline::state::{IndexerErrors, Shared};
use crate::pipeline::{AgentHealth, Survey, client};

/// Longer than the slowest regular scan takes to come round.
const STALLED_AFTER: i64 = 11 * Time::MINUTE;
const UPGRADE: &str =
    "Upgrade deja. The records are in the log, so `deja replay` then recovers them.";

pub fn problems(app: &App, survey: &Survey, agents: &[AgentHealth]) -> Vec<Problem> {
    let mut problems = unreadable(app, survey);
    problems.extend(missing_roots(app));
    for health in agents {
        problems.extend(not_understood(health));
        problems.extend(stalled(app, health));
    }
    problems
}

fn unreadable(app: &App, survey: &Survey) -> Vec<Problem> {
    let mut problems = Vec::new();
    // Several stores may share a folder.
    for folder in survey.found.unreadable.iter().unique_by(|it| &it.path) {
        let path = app.tilde(&folder.path);
        problems.push(Problem::new(
            format!("The folder {path} cannot be read: {}", folder.reason),
            "Check its permissions. No session in it is indexed until then.",
        ));
    }
    for source in IndexerErrors::load(&app.context.data).sources {
        let remedy = if source.is_format_drift {
            "Upgrade deja."
        } else {
            "It is tried again when it changes. Check its permissions, or move it away."
        };
        let path = app.tilde(source.path);
        let problem = format!("{path} cannot be read: {}", source.reason);
        problems.push(Problem::new(problem, remedy));
    }
    problems
}

fn missing_roots(app: &App) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (agent, roots) in &app.context.settings.roots {
        for root in roots {
            if !app.context.env.path(root).exists() {
                problems.push(Problem::new(
                    format!("{agent}: the root {root} does not exist."),
                    "Mount it, or correct [roots] in the settings.",
                ));
            }
        }
    }
    problems
}

fn not_understood(health: &AgentHealth) -> Vec<Problem> {
    let agent = &health.agent;
    let mut problems = Vec::new();
    for store in &health.drifted_stores {
        let problem = format!(
            "{agent}: its newest sessions in the `{store}` store yield nothing. {FormatDrift}"
        );
        problems.push(Problem::new(problem, UPGRADE));
    }
    if let Some(newest) = &health.newest_with_unread_calls {
        let sessions = count(health.sessions_with_unread_calls, "session");
        let problem = format!(
            "{agent}: {sessions} made tool calls of which none was understood (the newest is \
             {newest}). The agent's format may have changed."
        );
        problems.push(Problem::new(problem, UPGRADE));
    }
    problems
}

fn stalled(app: &App, health: &AgentHealth) -> Option<Problem> {
    let since = health.behind_since?;
    // A file's time is by the system's clock, whatever DEJA_NOW says.
    let waited = Time::from(SystemTime::now()).0 - since.0;
    if waited <= STALLED_AFTER || client::progress(&app.context.data).is_some() {
        return None;
    }
    let files = count(health.files_behind, "changed file");
    Some(Problem::new(
        format!(
            "{}: {files} unread since {}.",
            health.agent,
            local_time(since)
        ),
        "Run `deja stop`, then `deja index`.",
    ))
}

/// On stores that are known not to be read in full.
pub fn remarks(app: &App, survey: &Survey) -> Vec<String> {
    let mut remarks = BTreeSet::new();
    for root in &survey.roots {
        if let Some(remark) = root.store.remark
            && root.path.exists()
        {
            remarks.insert(format!("{}: {remark}.", root.agent.id));
        }
    }
    for (agent, folder) in agents::ENCRYPTED {
        if app.context.env.path(folder).exists() {
            remarks.insert(format!(
                "{agent}: the sessions in {folder} are encrypted, and are not read."
            ));
        }
    }
    for entry in app.context.settings.absent_exclusions(&app.context.env) {
        remarks.insert(format!(
            "`exclude` names {entry}, which does not exist. Check its spelling."
        ));
    }
    remarks.into_iter().collect()
}
