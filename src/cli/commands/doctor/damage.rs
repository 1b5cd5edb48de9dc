//! What damage to the log has cost.

use anyhow::Result;

use super::Problem;
use crate::cli::app::{App, count};
use crate::query::ViewReader;
use crate::store::damage::Incident;

const NAMED_SESSIONS: usize = 10;

pub fn problems(app: &App) -> Vec<Problem> {
    let incidents = Incident::all(&app.context.data);
    incidents.iter().map(|it| problem(app, it)).collect()
}

fn problem(app: &App, incident: &Incident) -> Problem {
    let mut problem = incident.describe();
    let shortened = shortened_sessions(app, incident).unwrap_or_default();
    if !shortened.is_empty() {
        problem += &format!(
            " After reading the agents' files again, turns are missing from {}: {}.",
            count(shortened.len(), "session"),
            shortened[..shortened.len().min(NAMED_SESSIONS)].join(", ")
        );
    }
    let mut remedy = String::new();
    if !shortened.is_empty() || !incident.lost_nothing() {
        remedy += "`deja import` an export if you have one. ";
    }
    remedy += &format!(
        "The damaged files are kept in {}; remove that folder to clear this.",
        app.tilde(incident.0.path())
    );
    Problem::new(problem, remedy)
}

/// The ids of the sessions that had more items in the views from before the damage, sorted.
fn shortened_sessions(app: &App, incident: &Incident) -> Result<Vec<String>> {
    let before = ViewReader::open(&incident.0)?;
    let now = ViewReader::open(&app.context.data)?;
    let mut ids = Vec::new();
    for then in before.all() {
        if now.listed(then.hash).map_or(0, |now| now.items) < then.items {
            ids.push(before.session(then.hash)?.id.to_string());
        }
    }
    ids.sort_unstable();
    Ok(ids)
}
