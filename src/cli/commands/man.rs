//! `deja man`, and the test that keeps `docs/commands.md` equal to the same definition.

use std::io::Write;

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

#[derive(clap::Args)]
pub struct Args {}

/// One page for everything, so that it can be installed as one file.
pub fn run(_: Args) -> Result<()> {
    let man = Man::new(crate::cli::Cli::command());
    let mut page = Vec::new();
    for section in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        section(&man, &mut page)?;
    }
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for entry in entries() {
        roff.control("PP", [])
            .text([bold(entry.usage)])
            .control("RS", [])
            .text([roman(entry.about)]);
        for (name, help) in entry.arguments {
            roff.control("TP", [])
                .text([bold(name)])
                .text([roman(help)]);
        }
        roff.control("RE", []);
    }
    roff.control("SH", ["EXIT STATUS"])
        .text([roman(EXIT_STATUS)]);
    roff.to_writer(&mut page)?;
    Ok(std::io::stdout().write_all(&page)?)
}

const EXIT_STATUS: &str = "Finding nothing exits with 0, a failure with 1 and a wrong call with 2.";

/// What a reference says of one command.
struct CommandHelp {
    usage: String,
    about: String,
    /// Each argument or option as it is written, and its meaning.
    arguments: Vec<(String, String)>,
}

fn entries() -> Vec<CommandHelp> {
    let mut cli = crate::cli::Cli::command().disable_help_subcommand(true);
    cli.build();
    cli.get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(entry)
        .collect()
}

fn entry(command: &Command) -> CommandHelp {
    let is_own = |arg: &&Arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help";
    let mut usage = format!("deja {}", command.get_name());
    for positional in command.get_positionals().filter(is_own) {
        usage += &format!(" {positional}");
    }
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    let mut about = format!("{}.", about.trim_end_matches('.'));
    for alias in command.get_visible_aliases() {
        about += &format!(" Also `deja {alias}`.");
    }
    CommandHelp {
        usage,
        about,
        arguments: command
            .get_arguments()
            .filter(is_own)
            .map(|arg| (arg.to_string(), meaning(arg)))
            .collect(),
    }
}

fn meaning(arg: &Arg) -> String {
    let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if arg.get_action().takes_values() {
        let values: Vec<_> = arg
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect();
        if !values.is_empty() {
            meaning += &format!(": {}", values.join(", "));
        }
        if let Some(default) = arg.get_default_values().first() {
            meaning += &format!(" [default: {}]", default.to_string_lossy());
        }
    }
    meaning
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reference() -> String {
        let mut page = format!(
            "<!-- Generated: `BLESS=1 cargo test --lib command_reference` rewrites this page. -->\n# Commands\n\n\
             `deja` alone opens the [search screen](browsing.md), and `deja WORDS` searches. \
             `--json` prints one object on stdout.\n{EXIT_STATUS}\n"
        );
        for CommandHelp {
            usage,
            about,
            arguments,
        } in entries()
        {
            page += &format!("\n## `{usage}`\n\n{about}\n");
            if !arguments.is_empty() {
                page += "\n| Argument | Meaning |\n|---|---|\n";
            }
            for (name, meaning) in arguments {
                page += &format!("| `{name}` | {} |\n", meaning.replace('|', "\\|"));
            }
        }
        page
    }

    #[test]
    fn the_command_reference_is_current() {
        crate::pages::assert_current(
            "commands.md",
            &reference(),
            "BLESS=1 cargo test --lib command_reference",
        );
    }
}
