//! Which program and task the words of one command call.

use super::tools::{self, Check, Purpose};
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::shell as lexicon;

/// Later words say nothing new about what a command is for, and comparing commands takes time for
/// each pair of them.
const WORDS: usize = 128;

pub struct Invocation {
    /// The program and its subcommand or script: `cargo test`, `npm lint`.
    pub task: String,
    pub arguments: Vec<String>,
    pub purpose: Purpose,
}

impl Invocation {
    pub fn of(words: &[String]) -> Self {
        let words = unwrapped(words);
        let Some((program, rest)) = words[..words.len().min(WORDS)].split_first() else {
            return Self::of_program("", &[], Purpose::Setup);
        };
        let program = program_name(program);
        let mut invocation = match tools::of_program(&program) {
            Some(purpose) => Self::of_program(&program, rest, purpose),
            None => Self::of_other(&program, rest),
        };
        invocation.purpose = tools::with_flags(invocation.purpose, &program, &invocation.arguments);
        invocation
    }

    fn of_program(program: &str, arguments: &[String], purpose: Purpose) -> Self {
        Self {
            task: program.to_owned(),
            arguments: arguments.to_vec(),
            purpose,
        }
    }

    /// For a program whose name alone does not tell its purpose.
    fn of_other(program: &str, rest: &[String]) -> Self {
        let task = Task::among(program, rest);
        if lexicon::INTERPRETERS.has(program) {
            if rest.iter().any(|word| word == "--test") {
                return Self::of_program(program, rest, Purpose::Check(Check::Test));
            }
            if let Some(task) = &task
                && task.is_script()
            {
                return Self::of(&rest[task.at..]);
            }
        }
        let purpose = match task {
            Some(task) if program == "git" => {
                return task.invocation(program, tools::of_git(task.name()));
            }
            Some(task) if tools::is_runner(program) => {
                return task.invocation(program, task.purpose(program));
            }
            None if tools::is_runner(program) => tools::of_task(program, ""),
            _ if program == "gh" => Purpose::Publish,
            _ if program.contains('.') => tools::of_script(program),
            _ => Purpose::Run,
        };
        Self::of_program(program, rest, purpose)
    }
}

/// The argument that names what a runner or an interpreter is to run.
struct Task<'a> {
    arguments: &'a [String],
    at: usize,
    /// The arguments ask for `clean` first.
    cleans: bool,
}

impl<'a> Task<'a> {
    fn among(program: &str, arguments: &'a [String]) -> Option<Self> {
        let picks_package =
            |at: usize| at > 0 && lexicon::PACKAGE_SELECTORS.has(&arguments[at - 1]);
        let mut tasks = operands(arguments)
            .filter(|(at, word)| !lexicon::BEFORE_TASK.has(word) && !picks_package(*at))
            .peekable();
        // `mvn clean verify` is there to verify.
        let clean =
            tasks.next_if(|(_, word)| *word == "clean" && lexicon::CLEAN_FIRST.has(program));
        let (at, name) = tasks.next().or(clean)?;
        if name.contains([' ', '\n']) {
            return None;
        }
        Some(Self {
            arguments,
            at,
            cleans: clean.is_some(),
        })
    }

    fn name(&self) -> &'a str {
        &self.arguments[self.at]
    }

    fn follows(&self, word: &str) -> bool {
        self.arguments[..self.at]
            .iter()
            .any(|earlier| earlier == word)
    }

    /// Whether it is a file or tool that an interpreter runs, and no code.
    fn is_script(&self) -> bool {
        let program = program_name(self.name());
        let is_test_runner = tools::of_program(&program) == Some(Purpose::Check(Check::Test));
        let is_program = self.name().contains('.') || tools::is_runner(&program) || is_test_runner;
        is_program && !self.follows("-e") && !lexicon::INTERPRETERS.has(&program)
    }

    fn purpose(&self, runner: &str) -> Purpose {
        let runs_a_program =
            matches!(runner, "go" | "cargo" | "dotnet" | "docker") && self.follows("run");
        let purpose = if runs_a_program || self.name().contains('/') {
            Purpose::Run
        } else {
            tools::of_task(runner, self.name())
        };
        // `yarn mocha` runs the tool of that name.
        match tools::of_program(self.name()) {
            Some(tool) if purpose == Purpose::Run && tool <= Purpose::Tidy => tool,
            _ => purpose,
        }
    }

    fn invocation(&self, runner: &str, purpose: Purpose) -> Invocation {
        let mut arguments = self.arguments.to_vec();
        arguments.remove(self.at);
        arguments.retain(|word| match word.as_str() {
            "run" | "run-script" | "--" => false,
            "clean" => !self.cleans,
            _ => true,
        });
        Invocation {
            task: format!("{runner} {}", self.name()),
            arguments,
            purpose,
        }
    }
}

/// A program's name without its directory, its extension on Windows and Python's version.
pub fn program_name(program: &str) -> String {
    let name = file_name(program).to_ascii_lowercase();
    if name.starts_with("python3.") {
        return "python3".to_owned();
    }
    name.trim_end_matches(".exe")
        .trim_end_matches(".cmd")
        .to_owned()
}

/// The name and the value of a word that sets a variable.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=')
        .filter(|(name, _)| !name.contains(['/', '-', ' ']))
}

/// The words from the program that does the work: after variables, `sudo`, `uv run` and the like.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    let is_option = |word: &str| word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    let mut is_wrapped = false;
    loop {
        words = match words {
            [command, flag, ..] if command == "command" && flag == "-v" => return &[],
            [first, rest @ ..] if assignment(first).is_some() => rest,
            [first, rest @ ..] if is_wrapped && is_option(first) => rest,
            [first, second, rest @ ..] if is_wrapper_pair(first, second) => rest,
            [first, rest @ ..] if lexicon::WRAPPERS.has(first) && !rest.is_empty() => rest,
            _ => return words,
        };
        is_wrapped = true;
    }
}

fn is_wrapper_pair(program: &str, verb: &str) -> bool {
    match verb {
        "proxy" => program == "rtk",
        "run" => lexicon::RUN_WRAPPERS.has(program),
        "-m" => lexicon::PYTHONS.has(&program_name(program)),
        _ => lexicon::EXEC_VERBS.has(verb) && lexicon::EXEC_WRAPPERS.has(program),
    }
}

/// The arguments that are neither flags nor their values, with their positions.
pub fn operands(arguments: &[String]) -> impl Iterator<Item = (usize, &str)> {
    let is_value = |at: usize| at > 0 && lexicon::VALUE_FLAGS.has(&arguments[at - 1]);
    let words = arguments.iter().map(String::as_str).enumerate();
    words.filter(move |(at, word)| !word.starts_with(['-', '+']) && !is_value(*at))
}
