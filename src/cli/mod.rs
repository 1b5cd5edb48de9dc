//! Arguments and printing, with a file for each command.

mod app;
mod commands;
mod implied;
mod listing;
mod lookup;
mod narrowed;
mod news;
mod options;
mod output;
mod tui;
mod wrap;

use std::io::{ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use self::app::App;
use self::commands::Command;
use crate::config::context::Context;
use crate::error::UserError;
use crate::platform::{Environment, files};

/// One memory for every coding agent on this machine.
///
/// `deja WORDS` searches. `deja` alone opens the search screen.
#[derive(Parser)]
#[command(name = "deja", version)]
struct Cli {
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

/// Runs the `deja` command with this process's arguments and environment.
pub fn run() -> ExitCode {
    crate::logging::start(open_warnings_folder);
    crate::panics::log_all();
    let mut cli = Cli::command();
    let parsed = implied::parse(&mut cli, std::env::args_os().collect())
        .and_then(|call| Ok((Cli::from_arg_matches(&call.matches)?, call.note)));
    let (Cli { json, command }, note) = match parsed {
        Ok(parsed) => parsed,
        Err(message) => {
            // A closed pipe is the only way for this to fail, and leaves nobody to tell.
            let _ = output::report(&message);
            return ExitCode::from(if message.use_stderr() { 2 } else { 0 });
        }
    };
    if let Some(note) = note {
        output::remark(note);
    }
    let done = match command {
        Some(command) => command.run(json),
        None if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && !json => {
            Environment::of_this_process().and_then(|env| tui::run(&App::new(env, false)?))
        }
        None => cli.print_help().map_err(Into::into),
    };
    let Err(error) = done else {
        return ExitCode::SUCCESS;
    };
    // Whoever read the output has seen enough, as `head` has.
    if is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    output::remark(format_args!("Error: {error:#}"));
    ExitCode::from(error.downcast_ref().map_or(1, UserError::exit_code))
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}

/// Warnings may name sessions and their directories, so they lie where `forget` clears them. A
/// warning alone is no reason to create the data directory.
fn open_warnings_folder() -> Option<PathBuf> {
    let env = Environment::of_this_process().ok()?;
    let data = Context::data_dir(&env);
    if !data.path().is_dir() {
        return None;
    }
    files::create_private_dir(&data.traces()).ok()?;
    Some(data.traces())
}
