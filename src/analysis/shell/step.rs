//! One pipeline of a command line, seen as the program in it that does the work.

use serde::{Deserialize, Serialize};

use super::invocation::{Invocation, operands};
use super::lex::{self, Pipeline, SimpleCommand};
use super::tools::{self, Check, Purpose};
use super::{danger, harmless};
use crate::analysis::lexicon::{Words, shell as lexicon};
use crate::model::path;
use crate::text;

/// Beyond this a line is a program, and nobody will type its settings again.
const SETTING_BYTES: usize = 400;

/// What is known of the harm that a command can do. Of several parts, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Safety {
    /// Every part of it is known to be harmless. Only such a command is offered unasked.
    Harmless,
    #[default]
    Unknown,
    /// It is known to delete, to force, or to switch a safeguard off.
    Destructive,
}

/// How much of a step's result shows in the result of the whole line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Its failure is the line's exit code.
    Status,
    /// The exit code is lost, but the end of the output is there.
    End,
    /// Only so many lines from the start are there.
    Start(usize),
    /// Only lines with some word of failure are there, which not every error has.
    Errors,
    /// Errors may have been filtered out.
    Filtered,
}

/// What earlier steps of the line have made of the shell.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// Where `cd` went.
    directory: Option<String>,
    /// The `export`s and `source`s before and after that, each followed by ` && `.
    before: String,
    after: String,
    safety: Safety,
}

impl Default for Setting {
    fn default() -> Self {
        Self {
            directory: None,
            before: String::new(),
            after: String::new(),
            safety: Safety::Harmless,
        }
    }
}

impl Setting {
    /// Follows a `cd`.
    pub(super) fn enter(&mut self, command: &SimpleCommand, directory: &str) {
        let directory = path::resolve(self.directory.as_deref(), directory);
        if directory.len() > SETTING_BYTES || !harmless::is_harmless_setting(command) {
            self.limit_to(Safety::Unknown);
        }
        self.directory = Some(text::head(&directory, SETTING_BYTES).to_owned());
        self.before += &std::mem::take(&mut self.after);
    }

    /// Notes an `export`, a `source` or the like.
    pub(super) fn prepare(&mut self, command: &SimpleCommand) {
        let has_room = self.before.len() + self.after.len() < SETTING_BYTES
            && command.typed.len() < 2 * SETTING_BYTES;
        if has_room {
            self.after += &format!("{} && ", command.typed);
        }
        if danger::skips_verification(&command.typed) {
            self.limit_to(Safety::Destructive);
        } else if !has_room || !harmless::is_harmless_setting(command) {
            self.limit_to(Safety::Unknown);
        }
    }

    /// Makes every later step at most this safe.
    pub(super) fn limit_to(&mut self, safety: Safety) {
        self.safety = self.safety.max(safety);
    }
}

#[derive(Debug)]
pub struct Step {
    /// As typed, without redirections and the filters after it.
    pub typed: String,
    pub setting: Setting,
    /// The program and its subcommand or script: `cargo test`, `npm lint`.
    pub task: String,
    pub language: &'static str,
    /// What follows the task.
    pub arguments: Vec<String>,
    pub purpose: Purpose,
    pub visibility: Visibility,
    /// Some of its output goes to a file, as with `2>/dev/null`.
    pub is_redirected: bool,
    /// Its output goes through a filter, whose exit code takes the place of its own.
    pub is_piped: bool,
    /// The file that it writes by redirection or in place.
    pub writes: Option<String>,
    /// It carries a program or message of its own, and will not be run again as it is.
    pub is_one_off: bool,
    pub safety: Safety,
    /// Equal for the steps of one command line.
    pub line: u64,
}

impl Step {
    pub(super) fn of(pipeline: &Pipeline, setting: Setting, decides_status: bool) -> Option<Self> {
        let commands = &pipeline.commands;
        let mut invocations: Vec<_> = commands
            .iter()
            .map(|command| Invocation::of(&command.words))
            .collect();
        let worker = invocations
            .iter()
            .position(|invocation| invocation.purpose < Purpose::Look);
        let (shown, filters) = commands.split_at(worker.map_or(commands.len(), |at| at + 1));
        let target = shown.last()?.target.as_deref();
        let Invocation {
            task,
            arguments,
            mut purpose,
        } = invocations.swap_remove(worker.unwrap_or(0));

        let mut writes = None;
        if purpose == Purpose::Change && matches!(task.as_str(), "sed" | "perl") {
            writes = arguments.last().cloned();
        } else if let Some(file) = target
            && purpose >= Purpose::Look
            && !file.starts_with("/dev/")
        {
            purpose = Purpose::Change;
            writes = Some(file.to_owned());
        }

        let typed: Vec<_> = shown.iter().map(|command| command.typed.as_str()).collect();
        let typed = typed.join(" | ");
        let program = task.split(' ').next().unwrap_or_default();
        let is_inline = lexicon::INTERPRETERS.has(program)
            && Words(&["-c", "-e", "-p", "-"]).has_any(&arguments);
        let is_scratch_script =
            purpose == Purpose::Run && typed.contains("/tmp/") && program.contains('.');
        let carries_text = typed.contains('\n') || shown.iter().any(|command| command.has_heredoc);
        Some(Self {
            is_one_off: is_inline || is_scratch_script || carries_text,
            safety: safety(commands, filters).max(setting.safety),
            visibility: visibility(filters, decides_status, target.is_some()),
            is_redirected: shown.iter().any(|command| !command.written.is_empty()),
            language: tools::language(program),
            is_piped: !filters.is_empty(),
            line: 0,
            typed,
            setting,
            task,
            arguments,
            purpose,
            writes,
        })
    }

    pub fn is_destructive(&self) -> bool {
        self.safety == Safety::Destructive
    }

    /// Whether this is `failed` in another form that adds nothing of unknown effect. It may then be
    /// offered to whoever just ran `failed`, whatever the program.
    pub fn rewords(&self, failed: &Self) -> bool {
        let is_set_up_alike = self.setting.safety == Safety::Harmless
            && failed.setting.safety == Safety::Harmless
            || self.setting == failed.setting;
        if self.is_destructive() || self.is_one_off || !is_set_up_alike {
            return false;
        }
        match (self.only_command(), failed.only_command()) {
            (Some(new), Some(old)) => harmless::is_rewording(&new, &old),
            _ => false,
        }
    }

    /// None if the step is a pipeline of several commands.
    fn only_command(&self) -> Option<SimpleCommand> {
        let [pipeline] = <[Pipeline; 1]>::try_from(lex::pipelines(&self.typed)).ok()?;
        let [command] = <[SimpleCommand; 1]>::try_from(pipeline.commands).ok()?;
        Some(command)
    }

    pub fn check(&self) -> Option<Check> {
        match self.purpose {
            Purpose::Check(check) => Some(check),
            _ => None,
        }
    }

    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.arguments
            .iter()
            .map(String::as_str)
            .filter(|argument| argument.starts_with('-'))
    }

    /// Whether its name or subcommand says that it installs, generates or starts something.
    pub fn prepares(&self) -> bool {
        const SUBCOMMANDS: usize = 2;
        let subcommands = operands(&self.arguments)
            .take(SUBCOMMANDS)
            .map(|(_, word)| word);
        subcommands
            .chain([self.task.as_str()])
            .any(|word| !word.contains('/') && tools::prepares(word))
    }

    /// Whether it runs a program that may change something, for all that is known of it.
    pub fn may_change(&self) -> bool {
        let writes_or_sends = |flag: &str| {
            lexicon::CURL_WRITING_FLAGS.has(flag)
                || !flag.starts_with("--") && flag.contains(['o', 'O', 'X', 'd'])
        };
        let only_fetches = self.task == "curl" && !self.flags().any(writes_or_sends);
        self.purpose == Purpose::Run && !self.is_one_off && !only_fetches
    }

    /// The paths and test names that it is limited to.
    pub fn scope(&self) -> Vec<&str> {
        let mut scope = Vec::new();
        for (_, word) in operands(&self.arguments) {
            if !lexicon::EVERYTHING.has(word) && word.parse::<u32>().is_err() {
                scope.push(word);
            }
        }
        for argument in &self.arguments {
            if let Some((flag, value)) = argument.split_once('=')
                && lexicon::TEST_FILTERS.has(flag)
            {
                scope.push(value);
            }
        }
        scope
    }

    /// Where it ran, if that is not the session's own directory.
    pub fn directory(&self, cwd: Option<&str>) -> Option<String> {
        let directory = self.setting.directory.as_deref()?;
        let below = cwd
            .and_then(|cwd| path::relative(&path::normalize(cwd), directory))
            .unwrap_or(directory);
        (!below.is_empty()).then(|| below.to_owned())
    }

    /// The step as one would type it in the session's directory.
    pub fn form(&self, cwd: Option<&str>) -> String {
        let cd = match self.directory(cwd) {
            Some(directory) if directory.contains(' ') => format!("cd \"{directory}\" && "),
            Some(directory) => format!("cd {directory} && "),
            None => String::new(),
        };
        let Setting { before, after, .. } = &self.setting;
        format!("{before}{cd}{after}{}", self.typed)
    }
}

fn safety(commands: &[SimpleCommand], filters: &[SimpleCommand]) -> Safety {
    let runs_a_download = filters
        .iter()
        .any(|filter| Words(&["sh", "bash"]).has_any(&filter.words));
    if runs_a_download
        || commands
            .iter()
            .any(|command| danger::is_destructive(&command.words))
    {
        Safety::Destructive
    } else if harmless::is_harmless(commands) {
        Safety::Harmless
    } else {
        Safety::Unknown
    }
}

fn visibility(filters: &[SimpleCommand], decides_status: bool, is_redirected: bool) -> Visibility {
    let mut through = filters.iter().map(visibility_through);
    // No later filter brings back what one has dropped.
    if through.clone().any(|it| it == Visibility::Filtered) {
        return Visibility::Filtered;
    }
    match through.rfind(|visibility| *visibility != Visibility::End) {
        Some(visibility) => visibility,
        None if filters.is_empty() && decides_status => Visibility::Status,
        None if is_redirected => Visibility::Filtered,
        None => Visibility::End,
    }
}

fn visibility_through(filter: &SimpleCommand) -> Visibility {
    const HEAD_LINES: usize = 10;
    let Some((program, arguments)) = filter.words.split_first() else {
        return Visibility::Filtered;
    };
    let keeps_errors = || {
        let looks_for_errors = arguments
            .iter()
            .any(|word| Words(&["error", "fail"]).occur_in(&word.to_ascii_lowercase()));
        looks_for_errors && !Words(&["-v", "-c"]).has_any(arguments)
    };
    match program.as_str() {
        "tail" | "tee" | "cat" => Visibility::End,
        "head" => {
            let lines = arguments
                .iter()
                .find_map(|flag| flag.trim_start_matches(['-', 'n']).parse().ok());
            Visibility::Start(lines.unwrap_or(HEAD_LINES))
        }
        "grep" | "rg" if keeps_errors() => Visibility::Errors,
        _ => Visibility::Filtered,
    }
}
