//! Arguments and printing, with a file for each command.

mod app;
mod commands;
mod moment;
mod news;
mod options;
mod tui;

use std::ffi::OsString;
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
    let arguments = with_implied_search(&cli, std::env::args_os().collect());
    let parsed = cli
        .try_get_matches_from_mut(arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { json, command } = parsed.unwrap_or_else(|error| error.exit());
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
    app::remark(format_args!("Error: {error:#}"));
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

/// `deja WORDS` is a search, unless the first word looks like a mistyped command, for which clap
/// then suggests the right one.
fn with_implied_search(cli: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = arguments.iter().skip(1).find(|word| *word != "--json") else {
        return arguments;
    };
    let first = first.to_string_lossy();
    let mut names = cli
        .get_subcommands()
        .flat_map(clap::Command::get_name_and_visible_aliases)
        .chain(["help"]);
    let is_command = names.any(|name| name == first || is_slip(&first, name));
    if !is_command && !matches!(&*first, "-h" | "--help" | "-V" | "--version") {
        arguments.insert(1, "search".into());
    }
    arguments
}

/// Short names are one letter away from too many real words, so for them only a swap counts.
fn is_slip(word: &str, name: &str) -> bool {
    const SHORT: usize = 4;
    let is_swap = strsim::levenshtein(word, name) == 2;
    word.len() <= name.len() + 1
        && strsim::osa_distance(word, name) == 1
        && (name.len() > SHORT || is_swap)
}
