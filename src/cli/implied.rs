//! `deja WORDS` is a search, unless the words are a command or plainly a mistyped one.
//!
//! Words only ever go from a command to a search, which changes nothing, and never the other way.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{ArgMatches, Command};
use itertools::Itertools;

/// A script must not take a search for the success of one of these, so a stray argument is an
/// error. It takes two or more words to make a search.
const ACTIONS: &[&str] = &["index", "watch", "stop", "replay"];
/// These take lists or act on their caller's behalf, so a wrong word is always an error.
const NEVER_SEARCHED: &[&str] = &["install", "uninstall", "forget", "mcp", "reasonix-ext"];
/// A name of at most this many letters is one letter away from too many real words.
const SHORT_NAME: usize = 4;

pub struct Call {
    pub matches: ArgMatches,
    /// For words that were searched although they begin like a command.
    pub note: Option<String>,
}

pub fn parse(cli: &mut Command, arguments: Vec<OsString>) -> Result<Call, clap::Error> {
    let words: Vec<_> = arguments
        .iter()
        .skip(1)
        .filter(|word| *word != "--json")
        .map(|word| word.to_string_lossy())
        .collect();
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let as_typed = cli.try_get_matches_from_mut(&arguments);
    let as_command = |matches| Call {
        matches,
        note: None,
    };
    let Some((&first, rest)) = words.split_first() else {
        return as_typed.map(as_command);
    };
    if matches!(first, "help" | "-h" | "--help" | "-V" | "--version") {
        return as_typed.map(as_command);
    }

    let mut searched = arguments.clone();
    searched.insert(1, "search".into());
    let (is_search, note) = match cli.find_subcommand(first) {
        Some(command) => (
            is_sentence(command, rest, &as_typed),
            Some(format!(
                "Searched for these words. `deja {first} --help` tells what the command takes."
            )),
        ),
        None => match Slip::of(cli, first, rest) {
            Slip::None => {
                return cli.try_get_matches_from_mut(searched).map(as_command);
            }
            Slip::Certain => (false, None),
            Slip::Possible(name) => (
                true,
                Some(format!(
                    "Searched for these words. Or did you mean `deja {name}`?"
                )),
            ),
        },
    };
    if is_search && let Ok(matches) = cli.try_get_matches_from_mut(searched) {
        return Ok(Call { matches, note });
    }
    as_typed.map(as_command)
}

/// Whether a command's name and the words after it are a phrase rather than a call.
fn is_sentence(command: &Command, rest: &[&str], parsed: &Result<ArgMatches, clap::Error>) -> bool {
    let name = command.get_name();
    let words: Vec<_> = rest
        .iter()
        .take_while(|word| !word.starts_with('-'))
        .collect();
    let Some(next) = words.first() else {
        return false;
    };
    let Err(error) = parsed else {
        // `deja sync failed` must not start to fill a new folder of that name.
        return name == "sync" && is_word(next) && !Path::new(next).is_dir();
    };
    let is_about_flag = error
        .get(ContextKind::InvalidArg)
        .is_some_and(|argument| argument.to_string().starts_with('-'));
    let has_stray_word = matches!(
        error.kind(),
        ErrorKind::UnknownArgument | ErrorKind::ValueValidation | ErrorKind::TooManyValues
    );
    if is_about_flag || !has_stray_word || NEVER_SEARCHED.contains(&name) {
        return false;
    }
    if ACTIONS.contains(&name) {
        return words.len() > 1 && is_word(next);
    }
    is_word(next) || name == "why" || command.get_positionals().next().is_none()
}

/// Not an id, a number or a path.
pub fn is_word(text: &str) -> bool {
    text.chars()
        .all(|c| !c.is_ascii() || c.is_ascii_alphabetic() || " '?,".contains(c))
}

/// How likely a first word is a mistyped command.
enum Slip {
    None,
    /// It may well be a word, as "forgot" and "session" are.
    Possible(String),
    Certain,
}

impl Slip {
    fn of(cli: &Command, word: &str, rest: &[&str]) -> Self {
        let names = cli
            .get_subcommands()
            .flat_map(Command::get_name_and_visible_aliases)
            .chain(["help"]);
        let mut slip = Self::None;
        for name in names {
            // Comparing lengths first keeps a pasted log cheap.
            if word.len() > name.len() + 1 || strsim::osa_distance(word, name) != 1 {
                continue;
            }
            let is_swap = strsim::levenshtein(word, name) == 2;
            let is_doubling = word.chars().dedup().eq(name.chars().dedup());
            if is_swap || is_doubling && name.len() > SHORT_NAME {
                return Self::Certain;
            }
            let corrected = ["deja", name].into_iter().chain(rest.iter().copied());
            let is_call = match cli.clone().try_get_matches_from(corrected) {
                Ok(_) => true,
                Err(error) => !error.use_stderr(),
            };
            if name.len() <= SHORT_NAME || !is_call {
                continue;
            }
            // Real words differ from a name at its ends, or by another letter in the same place.
            let has_same_ends = word.chars().next() == name.chars().next()
                && word.chars().last() == name.chars().last();
            if has_same_ends && word.len() != name.len() {
                return Self::Certain;
            }
            slip = Self::Possible(name.to_owned());
        }
        slip
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// The command that runs, or none for an error.
    fn command_of(line: &str) -> Option<String> {
        let arguments = ["deja"].into_iter().chain(line.split(' '));
        let arguments = arguments.map(OsString::from).collect();
        let call = parse(&mut crate::cli::Cli::command(), arguments).ok()?;
        call.matches.subcommand_name().map(str::to_owned)
    }

    #[test]
    fn words_that_only_begin_like_a_command_are_searched() {
        for line in [
            "patch failed",
            "batch",
            "forgot password",
            "imports broken",
            "relay timeout",
            "session",
            "why did we drop the cache",
            "why 404 on login --limit 3",
            "--json commit message style",
            "secrets in env files",
            "secrets .env",
            "rules for naming",
            "mute notifications",
            "sync failed",
            "sync fails on login",
            "index out of bounds",
            "import error in parser",
            "restore the database",
        ] {
            assert_eq!(command_of(line).as_deref(), Some("search"), "{line}");
        }
    }

    #[test]
    fn a_wrong_call_stays_an_error() {
        for line in [
            "serach late",
            "serch late",
            "sesions tides",
            "doctr",
            "instoll --auto",
            "install cluade codex",
            "stop now",
            "index /srv/tides",
            "show 5f3a 77b2",
            "file tide.c moon.c",
            "file Makefile --agent codex",
            "mute 12345",
            "rules --limit 3",
        ] {
            assert_eq!(command_of(line), None, "{line}");
        }
    }

    #[test]
    fn a_right_call_is_never_searched() {
        for line in ["why 5f3a", "show tides", "how test", "mute 0123456789"] {
            assert_eq!(command_of(line).as_deref(), line.split(' ').next());
        }
    }
}
