//! Problems of syncing.

use super::Problem;
use crate::cli::app::App;
use crate::cli::commands::sync::{locked_problem, unreadable_remark};
use crate::pipeline::state::Shared;
use crate::pipeline::sync::{Pairing, Status};

pub fn problems(app: &App) -> Vec<Problem> {
    let failing = |reason: String| {
        let remedy = "`deja sync` tries again, and `deja sync --stop` ends syncing.";
        Problem::new(format!("Syncing fails. {reason}"), remedy)
    };
    let checked = match Pairing::load(&app.context.data) {
        Ok(None) => return Vec::new(),
        Ok(Some(pairing)) => pairing.check(),
        Err(error) => Err(error),
    };
    let status = Status::load(&app.context.data);
    let failure = checked.err().map(|error| format!("{error:#}"));
    let mut problems = Vec::from_iter(failure.or(status.failure).map(failing));
    for folder in &status.locked {
        let (problem, remedy) = locked_problem(app, folder);
        problems.push(Problem::new(problem, remedy));
    }
    problems
}

/// A file that cannot be read is most likely still on its way.
pub fn remark(app: &App) -> Option<String> {
    unreadable_remark(app, &Status::load(&app.context.data))
}
