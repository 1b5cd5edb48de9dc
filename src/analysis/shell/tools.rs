//! What a program or task is for, told from its name and flags.

use serde::{Deserialize, Serialize};

use crate::analysis::lexicon::{Words, shell as lexicon};

/// What a check finds out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Check {
    Test,
    Lint,
    Types,
    Build,
    Format,
    /// A task such as `ci` or `verify`, which runs several of the others.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Purpose {
    Check(Check),
    /// Rewrites sources: a formatter, or a linter told to fix.
    Tidy,
    Install,
    /// Any program of which nothing more is known.
    Run,
    /// Changes files or the state of the machine.
    Change,
    /// Records or publishes work, and repairs nothing.
    Publish,
    /// Only reads, so that errors in its output are someone else's.
    Look,
    /// Prepares the shell.
    Setup,
}

use Check::{All, Build, Format, Lint, Test, Types};

const PROGRAMS: &[(Purpose, Words)] = &[
    (Purpose::Setup, lexicon::SETUP_PROGRAMS),
    (Purpose::Look, lexicon::READING_PROGRAMS),
    (Purpose::Change, lexicon::CHANGING_PROGRAMS),
    (Purpose::Check(Test), lexicon::TEST_RUNNERS),
    (Purpose::Check(Lint), lexicon::LINTERS),
    (Purpose::Check(Types), lexicon::TYPE_CHECKERS),
    (Purpose::Check(Build), lexicon::COMPILERS),
    (Purpose::Tidy, lexicon::FORMATTERS),
];

/// Tried in order against each part of a task's name, so that `lint:fix` tidies.
const TASKS: &[(Purpose, Words)] = &[
    (Purpose::Tidy, lexicon::TIDY_TASKS),
    (Purpose::Check(Test), lexicon::TEST_TASKS),
    (Purpose::Check(Lint), lexicon::LINT_TASKS),
    (Purpose::Check(Types), lexicon::TYPE_TASKS),
    (Purpose::Check(Build), lexicon::BUILD_TASKS),
    (Purpose::Check(All), lexicon::COMBINED_TASKS),
    (Purpose::Install, lexicon::INSTALL_TASKS),
    (Purpose::Change, lexicon::CHANGING_TASKS),
    (Purpose::Look, lexicon::READING_TASKS),
];

/// Whether a word shows that a program which is in no list prepares something for others.
pub fn prepares(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    lexicon::PREPARING_VERBS.has_any(word.split(|c: char| !c.is_alphanumeric()))
}

/// Whether the program's first plain argument says what it does.
pub fn is_runner(program: &str) -> bool {
    lexicon::RUNNERS
        .iter()
        .any(|(_, programs)| programs.has(program))
}

/// The language that a program serves. It is empty for one that could stand for any.
pub fn language(program: &str) -> &'static str {
    lexicon::RUNNERS
        .iter()
        .chain(lexicon::LANGUAGE_TOOLS)
        .find(|(_, programs)| programs.has(program))
        .map_or("", |(language, _)| language)
}

pub fn of_program(program: &str) -> Option<Purpose> {
    PROGRAMS
        .iter()
        .find(|(_, programs)| programs.has(program))
        .map(|(purpose, _)| *purpose)
}

pub fn of_task(program: &str, task: &str) -> Purpose {
    match (program, task) {
        ("cargo", "check") => return Purpose::Check(Types),
        ("npm", "ci") | ("yarn" | "bundle", "") | ("go", "mod") => return Purpose::Install,
        ("make" | "gmake" | "xcodebuild", "")
        | ("mvn" | "mvnw", "install")
        | ("terraform", "plan") => {
            return Purpose::Check(Build);
        }
        _ => {}
    }
    // Gradle's `compileKotlin` and `testDebugUnitTest` start with what they do.
    let verb = task
        .rsplit(':')
        .next()
        .and_then(|name| name.split(char::is_uppercase).next())
        .unwrap_or_default();
    let task = task.to_ascii_lowercase();
    let has =
        |names: Words| names.has(verb) || names.has_any(task.split(|c: char| !c.is_alphanumeric()));
    match TASKS.iter().find(|(_, names)| has(*names)) {
        Some((Purpose::Tidy, _)) if has(Words(&["check"])) => Purpose::Check(Format),
        Some((purpose, _)) => *purpose,
        None => Purpose::Run,
    }
}

/// A script of the project's own is known by its name, but `fix_ports.py` is no formatter.
pub fn of_script(name: &str) -> Purpose {
    match of_task("", name) {
        Purpose::Tidy if name.contains("fix") => Purpose::Run,
        purpose => purpose.min(Purpose::Run),
    }
}

pub fn of_git(subcommand: &str) -> Purpose {
    match subcommand {
        "add" | "commit" | "push" | "tag" => Purpose::Publish,
        _ if lexicon::GIT_CHANGES.has(subcommand) => Purpose::Change,
        _ => Purpose::Look,
    }
}

/// What flags make of a purpose: `prettier --check` checks, and `eslint --fix` tidies.
pub fn with_flags(purpose: Purpose, program: &str, arguments: &[String]) -> Purpose {
    let has = |flags: Words| flags.has_any(arguments);
    let kills = || {
        arguments
            .iter()
            .any(|flag| flag.starts_with('-') && flag.contains('k'))
    };
    let is_in_place = || arguments.iter().any(|flag| flag.starts_with("-i"));
    let only_reports = || has(lexicon::CHECKING_FLAGS) && !has(Words(&["-w"]));
    match purpose {
        Purpose::Setup => purpose,
        _ if has(lexicon::HELP_FLAGS) => Purpose::Look,
        Purpose::Run if program == "fuser" && !kills() => Purpose::Look,
        Purpose::Run if program == "perl" && has(lexicon::PERL_IN_PLACE_FLAGS) => Purpose::Change,
        Purpose::Look if program == "sed" && is_in_place() => Purpose::Change,
        Purpose::Check(Lint | All) | Purpose::Tidy if only_reports() => Purpose::Check(Format),
        Purpose::Check(Lint | All) if has(lexicon::FIXING_ARGUMENTS) => Purpose::Tidy,
        Purpose::Check(Lint) if program == "rubocop" && has(lexicon::RUBOCOP_FIXING_FLAGS) => {
            Purpose::Tidy
        }
        _ => purpose,
    }
}
