//! What a shell command does, told from its text: a [`Script`] of [`Step`]s, each with a purpose.

mod danger;
mod lex;
#[cfg(test)]
mod tests;
mod tools;

pub use self::danger::skips_verification;
use self::lex::{Pipeline, Simple};
pub use self::tools::{Check, Purpose, among};
use crate::model::path;

/// `bash -c "bash -c …"` is followed this deep.
const NESTING: usize = 3;
/// Beyond this a line is a program, and nobody will type its settings again.
const SETTING_BYTES: usize = 400;
const WRAPPERS: &str = "sudo time timeout gtimeout nice nohup env command exec rtk npx bunx uvx xvfb-run stdbuf xargs do then else if while ! {";
const INTERPRETERS: &str = "python python3 py node bash sh zsh ruby php perl tsx ts-node pwsh";
/// Flags whose value is no task, test or path.
const VALUE_FLAGS: &str = "-j -n -C -c -f --config --timeout -timeout -count --reporter --tb --prefix --cwd --dir --color -o -out --output --tag --test-dir";

#[derive(Debug)]
pub struct Script {
    pub steps: Vec<Step>,
}

/// How much of a step's result shows in the result of the whole line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// Its failure is the line's exit code.
    Status,
    /// The exit code is lost, but the end of the output is there.
    End,
    /// Only so many lines from the start.
    Start(usize),
    /// Errors may have been filtered out.
    Filtered,
}

/// What earlier steps of the line have made of the shell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// Where `cd` went.
    directory: Option<String>,
    /// The `export`s and `source`s before and after that, each followed by ` && `.
    before: String,
    after: String,
}

/// One pipeline, seen as the program in it that does the work.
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
    pub sight: Sight,
    /// The file that it writes by redirection or in place.
    pub writes: Option<String>,
    /// It carries a program or message of its own, and will not be run again as it is.
    pub is_one_off: bool,
    pub is_destructive: bool,
}

impl Script {
    pub fn parse(line: &str) -> Self {
        let mut script = Self { steps: Vec::new() };
        script.add(line, Setting::default(), NESTING);
        script
    }

    fn add(&mut self, line: &str, mut setting: Setting, depth: usize) {
        let pipelines = lex::pipelines(line);
        let last_unguarded = pipelines
            .iter()
            .rev()
            .skip(1)
            .position(|pipeline| !pipeline.guards_next);
        let first_seen = last_unguarded.map_or(0, |from_end| pipelines.len() - 1 - from_end);
        for (at, pipeline) in pipelines.iter().enumerate() {
            match pipeline
                .commands
                .first()
                .map_or(&[][..], |first| unwrapped(&first.words))
            {
                [cd, to, ..] if cd == "cd" || cd == "pushd" => {
                    setting.directory = Some(path::resolve(setting.directory.as_deref(), to));
                    setting.before += &std::mem::take(&mut setting.after);
                }
                [first, second, ..]
                    if among("export source . nvm", first)
                        || among("conda micromamba", first) && second == "activate" =>
                {
                    if setting.before.len() + setting.after.len() < SETTING_BYTES {
                        setting.after += &format!("{} && ", pipeline.commands[0].typed);
                    }
                }
                [shell, flag, inner]
                    if depth > 0
                        && among("bash sh zsh", &name(shell))
                        && among("-c -lc -ic", flag) =>
                {
                    self.add(inner, setting.clone(), depth - 1);
                }
                _ => self
                    .steps
                    .extend(Step::of(pipeline, setting.clone(), at >= first_seen)),
            }
        }
    }

    /// The steps that do more than look around.
    pub fn work(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| step.purpose < Purpose::Look)
    }

    pub fn only_looks(&self) -> bool {
        self.work().next().is_none()
    }
}

impl Step {
    fn of(pipeline: &Pipeline, setting: Setting, decides_status: bool) -> Option<Self> {
        let mut described: Vec<_> = pipeline
            .commands
            .iter()
            .map(|command| describe(&command.words))
            .collect();
        let worker = described
            .iter()
            .position(|(_, _, purpose)| *purpose < Purpose::Look);
        let (shown, filters) = pipeline
            .commands
            .split_at(worker.map_or(described.len(), |at| at + 1));
        let (task, arguments, mut purpose) = described.swap_remove(worker.unwrap_or(0));
        let target = shown.last()?.target.clone();
        let mut writes = (purpose == Purpose::Change && among("sed perl", &task))
            .then(|| arguments.last().cloned())
            .flatten();
        if purpose >= Purpose::Look
            && target
                .as_ref()
                .is_some_and(|target| !target.starts_with("/dev/"))
        {
            (purpose, writes) = (Purpose::Change, target.clone());
        }
        let sight = match filters
            .iter()
            .map(sight_through)
            .rfind(|sight| *sight != Sight::End)
        {
            None if filters.is_empty() && decides_status => Sight::Status,
            None if target.is_some() => Sight::Filtered,
            sight => sight.unwrap_or(Sight::End),
        };
        let typed = shown
            .iter()
            .map(|command| command.typed.as_str())
            .collect::<Vec<_>>()
            .join(" | ");
        let program = task.split(' ').next().unwrap_or_default();
        let is_inline = among(INTERPRETERS, program)
            && arguments
                .iter()
                .any(|argument| among("-c -e -p -", argument));
        let runs_a_download = filters
            .iter()
            .any(|filter| filter.words.iter().any(|word| among("sh bash", word)));
        Some(Self {
            is_one_off: is_inline
                || purpose == Purpose::Run && typed.contains("/tmp/") && program.contains('.')
                || typed.contains('\n')
                || shown.iter().any(|command| command.has_heredoc),
            is_destructive: runs_a_download
                || [&setting.before, &setting.after]
                    .iter()
                    .any(|exports| !exports.is_empty() && skips_verification(exports))
                || pipeline
                    .commands
                    .iter()
                    .any(|command| danger::is_destructive(&command.words)),
            language: tools::language(program),
            typed,
            setting,
            task,
            arguments,
            purpose,
            sight,
            writes,
        })
    }

    pub fn check(&self) -> Option<Check> {
        if let Purpose::Check(check) = self.purpose {
            Some(check)
        } else {
            None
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
        let subcommands = plain(&self.arguments)
            .take(SUBCOMMANDS)
            .map(|(_, word)| word);
        subcommands
            .chain([self.task.as_str()])
            .any(|word| !word.contains('/') && tools::prepares(word))
    }

    /// Whether it runs a program that may change something, for all that is known of it.
    pub fn may_change(&self) -> bool {
        let only_fetches = self.task == "curl"
            && !self.flags().any(|flag| {
                among("--output --request --data --json", flag)
                    || !flag.starts_with("--") && flag.contains(['o', 'O', 'X', 'd'])
            });
        self.purpose == Purpose::Run && !self.is_one_off && !only_fetches
    }

    /// The paths and test names that it is limited to.
    pub fn scope(&self) -> Vec<&str> {
        let is_everything =
            |word: &str| among(". ./ ./... ... run check", word) || word.parse::<u32>().is_ok();
        let mut scope: Vec<_> = plain(&self.arguments)
            .map(|(_, word)| word)
            .filter(|word| !is_everything(word))
            .collect();
        let filters = self
            .arguments
            .iter()
            .filter_map(|argument| argument.split_once('='));
        scope.extend(
            filters
                .filter(|(flag, _)| {
                    among(
                        "-run --filter --grep --tests -Dtest --testNamePattern",
                        flag,
                    )
                })
                .map(|(_, value)| value),
        );
        scope
    }

    /// Where it ran, if that is not the session's own directory.
    pub fn place(&self, cwd: Option<&str>) -> Option<String> {
        let directory = self.setting.directory.as_deref()?;
        let below = cwd
            .and_then(|cwd| path::relative(&path::normalize(cwd), directory))
            .unwrap_or(directory);
        (!below.is_empty()).then(|| below.to_owned())
    }

    /// The step as one would type it in the session's directory.
    pub fn form(&self, cwd: Option<&str>) -> String {
        let cd = match self.place(cwd) {
            Some(place) if place.contains(' ') => format!("cd \"{place}\" && "),
            Some(place) => format!("cd {place} && "),
            None => String::new(),
        };
        format!(
            "{}{cd}{}{}",
            self.setting.before, self.setting.after, self.typed
        )
    }
}

fn sight_through(filter: &Simple) -> Sight {
    let looks_for_errors = |word: &String| {
        ["error", "fail"]
            .iter()
            .any(|sought| word.to_ascii_lowercase().contains(sought))
    };
    match filter.words.split_first() {
        Some((program, _)) if among("tail tee cat", program) => Sight::End,
        Some((program, flags)) if program == "head" => Sight::Start(
            flags
                .iter()
                .find_map(|flag| flag.trim_start_matches(['-', 'n']).parse().ok())
                .unwrap_or(10),
        ),
        Some((program, flags))
            if among("grep rg", program)
                && flags.iter().any(looks_for_errors)
                && !flags.iter().any(|flag| among("-v -c", flag)) =>
        {
            Sight::End
        }
        _ => Sight::Filtered,
    }
}

fn name(program: &str) -> String {
    let name = program
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(program)
        .to_ascii_lowercase();
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    if name.starts_with("python3.") {
        "python3"
    } else {
        name
    }
    .to_owned()
}

/// The words from the program that does the work: after variables, `sudo`, `uv run` and the like.
fn unwrapped(mut words: &[String]) -> &[String] {
    let mut is_wrapped = false;
    loop {
        words = match words {
            [command, flag, ..] if command == "command" && flag == "-v" => return &[],
            [first, rest @ ..]
                if first
                    .split_once('=')
                    .is_some_and(|(name, _)| !name.contains(['/', '-', ' '])) =>
            {
                rest
            }
            [first, rest @ ..]
                if is_wrapped && first.starts_with(|c: char| c == '-' || c.is_ascii_digit()) =>
            {
                rest
            }
            [first, second, rest @ ..] if first == "rtk" && second == "proxy" => rest,
            [first, rest @ ..] if among(WRAPPERS, first) && !rest.is_empty() => rest,
            [first, second, rest @ ..]
                if second == "run" && among("uv poetry pipenv pdm", first) =>
            {
                rest
            }
            [first, second, rest @ ..]
                if among("exec dlx x", second) && among("bundle pnpm npm yarn bun mise", first) =>
            {
                rest
            }
            [first, second, rest @ ..]
                if second == "-m" && among("python python3 py", &name(first)) =>
            {
                rest
            }
            _ => return words,
        };
        is_wrapped = true;
    }
}

/// The arguments that are neither flags nor their values, with their positions.
fn plain(arguments: &[String]) -> impl Iterator<Item = (usize, &str)> {
    let is_value = |at: usize| {
        at.checked_sub(1)
            .is_some_and(|flag| among(VALUE_FLAGS, &arguments[flag]))
    };
    let words = arguments.iter().map(String::as_str).enumerate();
    words.filter(move |(at, word)| !word.starts_with(['-', '+']) && !is_value(*at))
}

/// The task, its arguments and its purpose.
fn describe(words: &[String]) -> (String, Vec<String>, Purpose) {
    let Some((program, rest)) = unwrapped(words).split_first() else {
        return (String::new(), Vec::new(), Purpose::Setup);
    };
    let program = name(program);
    let is_interpreter = among(INTERPRETERS, &program);
    let is_selector = |at: usize| {
        at.checked_sub(1)
            .is_some_and(|flag| among("--filter -F -w --workspace workspace -pl", &rest[flag]))
    };
    let is_task = |(at, word): &(usize, &str)| {
        !among("run run-script task compose workspace", word) && !is_selector(*at)
    };
    let mut tasks = plain(rest).filter(is_task).peekable();
    // `mvn clean verify` is there to verify.
    let clean = tasks.next_if(|(_, word)| {
        *word == "clean" && among("mvn mvnw gradle gradlew make sbt", &program)
    });
    let first = tasks
        .next()
        .or(clean)
        .filter(|(_, word)| !word.contains([' ', '\n']));
    let without = |at: usize| {
        let is_dropped =
            |word: &String| among("run run-script --", word) || clean.is_some() && word == "clean";
        [&rest[..at], &rest[at + 1..]]
            .concat()
            .into_iter()
            .filter(|word| !is_dropped(word))
            .collect()
    };
    let (task, arguments, purpose): (String, Vec<String>, _) =
        match (tools::of_program(&program), first) {
            (Some(purpose), _) => (program.clone(), rest.to_vec(), purpose),
            _ if is_interpreter && rest.iter().any(|word| word == "--test") => {
                (program.clone(), rest.to_vec(), Purpose::Check(Check::Test))
            }
            (_, Some((at, script)))
                if is_interpreter
                    && !rest[..at].iter().any(|flag| flag == "-e")
                    && !among(INTERPRETERS, &name(script))
                    && (script.contains('.')
                        || tools::is_runner(&name(script))
                        || tools::of_program(&name(script))
                            == Some(Purpose::Check(Check::Test))) =>
            {
                return describe(&rest[at..]);
            }
            (_, Some((at, task))) if program == "git" => {
                (format!("git {task}"), without(at), tools::of_git(task))
            }
            (_, Some((at, task))) if tools::is_runner(&program) => {
                let runs_a_program = among("go cargo dotnet docker", &program)
                    && rest[..at].iter().any(|word| word == "run");
                let purpose = if runs_a_program || task.contains('/') {
                    Purpose::Run
                } else {
                    tools::of_task(&program, task)
                };
                let tool = tools::of_program(task)
                    .filter(|known| purpose == Purpose::Run && *known <= Purpose::Tidy);
                (
                    format!("{program} {task}"),
                    without(at),
                    tool.unwrap_or(purpose),
                )
            }
            _ if tools::is_runner(&program) => {
                (program.clone(), rest.to_vec(), tools::of_task(&program, ""))
            }
            _ if program == "gh" => (program.clone(), rest.to_vec(), Purpose::Publish),

            _ if program.contains('.') => {
                (program.clone(), rest.to_vec(), tools::of_script(&program))
            }
            _ => (program.clone(), rest.to_vec(), Purpose::Run),
        };
    let purpose = tools::with_flags(purpose, &program, &arguments);
    (task, arguments, purpose)
}
