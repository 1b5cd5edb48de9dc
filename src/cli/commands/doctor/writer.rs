//! Problems of the indexer, the log and the views.

use anyhow::Error;

use super::Problem;
use crate::cli::app::{App, count, local_time};
use crate::pipeline::Verified;
use crate::pipeline::client::{self, Stuck};
use crate::pipeline::state::{IndexerErrors, Shared};

const MAKE_WRITABLE: &str =
    "Make the data directory writable and free some space, or move it and set DEJA_HOME.";

/// Tries the writer out. Gives what a deep check found, if one was made.
pub fn examine(app: &App, is_deep: bool, problems: &mut Vec<Problem>) -> Option<Verified> {
    if let Err(error) = app.client().check() {
        problems.push(failure("The indexer cannot be reached.", &error));
        return None;
    }
    let mut verified = None;
    if is_deep {
        match app.client().verify() {
            Ok(found) => {
                problems.extend(views_problem(&found));
                verified = Some(found);
            }
            Err(error) => problems.push(failure("The log could not be checked.", &error)),
        }
    }
    if !client::is_running(&app.context.data)
        && let Err(error) = app.index()
    {
        problems.push(failure("Indexing fails.", &error));
    }
    verified
}

fn failure(what: &str, error: &Error) -> Problem {
    match error.downcast_ref::<Stuck>() {
        Some(stuck) => Problem::new(stuck.problem(), stuck.remedy()),
        None => Problem::new(format!("{what} {error:#}"), MAKE_WRITABLE),
    }
}

fn views_problem(verified: &Verified) -> Option<Problem> {
    let problem = if !verified.are_views_intact {
        "The views are damaged.".to_owned()
    } else if verified.differing > 0 {
        let sessions = count(verified.differing, "session");
        format!("The views differ from the log in {sessions}.")
    } else {
        return None;
    };
    Some(Problem::new(problem, "Run `deja replay`."))
}

/// What the running indexer has written down about itself.
pub fn noted_problems(app: &App) -> Vec<Problem> {
    let mut problems = Vec::new();
    if !client::is_running(&app.context.data) {
        return problems;
    }
    let errors = IndexerErrors::load(&app.context.data);
    if let Some((time, reason)) = errors.indexer {
        let problem = format!("The indexer failed at {}. {reason}", local_time(time));
        problems.push(Problem::new(problem, MAKE_WRITABLE));
    }
    if errors.is_polling {
        problems.push(Problem::new(
            "The system has no file watches left, so changes are found by slow polling.",
            "Raise fs.inotify.max_user_watches and max_user_instances, then run `deja stop`.",
        ));
    }
    problems
}
