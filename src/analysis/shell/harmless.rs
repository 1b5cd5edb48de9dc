//! Commands that are known to be harmless, which alone are offered to a model unasked.
//!
//! A command is harmless if it tests, lints, formats, builds, generates code, installs
//! dependencies or only reads, and if every part of it is on a list: its variables, wrappers,
//! program, subcommand or targets, flags and redirections. Whatever is not known is not harmless.
//! A project's own script or target is taken at its name.

use super::invocation::{assignment, program_name};
use super::lex::SimpleCommand;
use crate::analysis::file_names::file_name;
use crate::analysis::lexicon::{Words, harmless as lexicon, shell};

/// Whether a command and the filters that its output is piped through are harmless.
pub fn is_harmless(commands: &[SimpleCommand]) -> bool {
    let Some((command, filters)) = commands.split_first() else {
        return false;
    };
    is_literal(command)
        && is_harmless_call(unwrapped(&command.words))
        && filters.iter().all(is_filter)
}

/// Whether a command that prepares the shell only picks a directory, a toolchain or harmless
/// variables.
pub fn is_harmless_setting(command: &SimpleCommand) -> bool {
    let words: Vec<_> = command.words.iter().map(String::as_str).collect();
    let is_known = match words[..] {
        ["cd" | "pushd", directory] => is_plain_directory(directory),
        ["export", ref variables @ ..] => variables.iter().all(|word| is_harmless_variable(word)),
        ["source" | ".", script] => {
            script.ends_with("/bin/activate") || script.ends_with("/Scripts/activate")
        }
        ["nvm", "use", ..] | ["conda" | "micromamba", "activate", _] => true,
        _ => false,
    };
    is_known && is_literal(command)
}

/// Whether all that stands before the last `count` words of a command is harmless.
pub fn has_harmless_wrappers(command: &SimpleCommand, count: usize) -> bool {
    unwrapped(&command.words).len() == count && command.written.iter().all(|file| is_scratch(file))
}

/// Whether `new` is `old` in another form that adds nothing of unknown effect: the same program
/// under another name or a harmless wrapper, with the same arguments.
pub fn is_rewording(new: &SimpleCommand, old: &SimpleCommand) -> bool {
    let (Some((new_program, new_arguments)), Some((old_program, old_arguments))) =
        (call(&new.words), call(&old.words))
    else {
        return false;
    };
    let is_same_program = new_program == old_program
        || lexicon::SAME_PROGRAMS
            .iter()
            .any(|names| names.has(&new_program) && names.has(&old_program));
    is_same_program && new_arguments == old_arguments && is_literal(new)
}

/// The program that a command calls, and those of its arguments that may change what it does.
fn call(words: &[String]) -> Option<(String, Vec<&str>)> {
    let (program, arguments) = without_interpreter(unwrapped(words)).split_first()?;
    let arguments = arguments.iter().map(String::as_str);
    let mut arguments: Vec<_> = arguments
        .filter(|word| !lexicon::ADDABLE_FLAGS.has(word))
        .collect();
    // A variable that is not harmless stays whole, since its value may look like a path.
    if assignment(program).is_some() {
        return Some((program.clone(), arguments));
    }
    let name = program_name(program);
    if name == "docker-compose" {
        arguments.insert(0, "compose");
        return Some(("docker".to_owned(), arguments));
    }
    // Scripts of the same name in two folders are two programs.
    if is_script(&name) {
        return Some((program.trim_start_matches("./").to_owned(), arguments));
    }
    Some((name, arguments))
}

/// Whether the command does what its words say: nothing is substituted, fed in or overwritten.
fn is_literal(command: &SimpleCommand) -> bool {
    // In `-run "TestEbb$"`, the sign ends a pattern and stands for nothing.
    let mut typed = format!("{} ", command.typed)
        .replace("$\" ", "\" ")
        .replace("$' ", "' ");
    for expansion in lexicon::EXPANSIONS.iter() {
        typed = typed.replace(expansion, "");
    }
    let is_special = |c: char| matches!(c, '$' | '`') || c.is_control();
    !typed.contains(is_special)
        && !command.has_input
        && !command.has_heredoc
        && command.written.iter().all(|file| is_scratch(file))
}

/// Whether nobody would miss what this file held.
fn is_scratch(file: &str) -> bool {
    let is_throwaway = file == "/dev/null"
        || file.starts_with("/tmp/") && Words(&[".log", ".txt", ".out"]).end(file);
    is_throwaway && !file.contains("..") && !file.contains(['$', '`'])
}

/// Whether a directory can be written after `cd` as it is, and is neither the root nor a home.
fn is_plain_directory(directory: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || " /._-@+:~".contains(c);
    directory.chars().all(is_plain) && !matches!(directory.trim_end_matches('/'), "" | "~" | "-")
}

fn is_filter(command: &SimpleCommand) -> bool {
    let Some((program, arguments)) = command.words.split_first() else {
        return false;
    };
    let keeps_a_log = program == "tee" && arguments.iter().all(|file| is_scratch(file));
    (lexicon::FILTERS.has(program) || keeps_a_log) && is_literal(command)
}

fn is_harmless_variable(word: &str) -> bool {
    let Some((name, value)) = assignment(word) else {
        return false;
    };
    let without_number = value.trim_end_matches(|c: char| c.is_ascii_digit());
    lexicon::VARIABLES.has(name)
        || lexicon::MODE_VARIABLES.has(name) && lexicon::VARIABLE_VALUES.has(without_number)
}

/// The words from the first one that is no harmless variable or wrapper.
fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, rest @ ..] if is_harmless_variable(first) => rest,
            [first, duration, rest @ ..]
                if first == "timeout" && is_number(duration.trim_end_matches(['s', 'm'])) =>
            {
                rest
            }
            _ => match after_wrapper(words) {
                Some(rest) => rest,
                None => return words,
            },
        };
    }
}

fn after_wrapper(words: &[String]) -> Option<&[String]> {
    let (program, rest) = words.split_first()?;
    if assignment(program).is_some() {
        return None;
    }
    let program = program_name(program);
    let (_, verbs) = lexicon::WRAPPERS
        .iter()
        .find(|(wrappers, verbs)| wrappers.has(&program) && starts_with_words(rest, verbs))?;
    Some(&rest[verbs.len()..])
}

fn starts_with_words(words: &[impl AsRef<str>], start: &[&str]) -> bool {
    words.len() >= start.len()
        && words
            .iter()
            .zip(start)
            .all(|(word, wanted)| word.as_ref() == *wanted)
}

/// `bash test.sh` is `test.sh`.
fn without_interpreter(words: &[String]) -> &[String] {
    match words {
        [interpreter, script, ..]
            if assignment(interpreter).is_none()
                && shell::INTERPRETERS.has(&program_name(interpreter))
                && !script.starts_with('-')
                && (is_script(script) || script == "artisan") =>
        {
            &words[1..]
        }
        _ => words,
    }
}

fn is_script(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, extension)| lexicon::SCRIPT_EXTENSIONS.has(extension))
}

fn is_harmless_call(words: &[String]) -> bool {
    let Some((path, arguments)) = without_interpreter(words).split_first() else {
        return false;
    };
    if path.contains('=') {
        return false;
    }
    let program = program_name(path);
    if lexicon::READERS.has(&program) {
        return true;
    }
    let Some(operands) = operands(&program, arguments) else {
        return false;
    };
    let has_subcommand = lexicon::SUBCOMMANDS.iter().any(|(programs, subcommands)| {
        programs.has(&program)
            && subcommands
                .iter()
                .any(|subcommand| starts_with_words(&operands, subcommand))
    });
    let runs_node_tests =
        program == "node" && arguments.first().is_some_and(|flag| flag == "--test");
    has_subcommand
        || runs_node_tests
        || lexicon::TOOLS.has(&program)
        || runs_harmless_targets(&program, &operands)
        || is_harmless_script(path, &operands)
}

/// The plain arguments. None if a flag is not known to be harmless, or an argument is an address.
fn operands<'a>(program: &str, arguments: &'a [String]) -> Option<Vec<&'a str>> {
    if arguments
        .iter()
        .any(|word| lexicon::ADDRESSES.occur_in(word))
    {
        return None;
    }
    // Where every plain word is a target, a flag must not hide one as its value.
    let takes_value = |flag: &str| {
        if lexicon::TARGET_RUNNERS.has(program)
            || lexicon::JVM_RUNNERS.has(program)
            || is_script(program)
        {
            lexicon::RUNNER_VALUE_FLAGS.has(flag)
        } else {
            lexicon::VALUE_FLAGS.has(flag)
        }
    };
    let mut operands = Vec::new();
    let mut words = arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            let is_toolchain = program == "cargo" && word.starts_with('+');
            if matches!(word, "/" | "~" | "~/" | "$HOME") {
                return None;
            }
            if !is_toolchain && !is_number(word) {
                operands.push(word);
            }
        } else if word == "-o" && (program == "go" || shell::COMPILERS.has(program)) {
            if !is_build_product(words.next()?) {
                return None;
            }
        } else if !is_harmless_flag(program, word) {
            return None;
        } else if takes_value(word) {
            let value = words.next_if(|value| !value.starts_with('-'));
            // Such a value sets anything at all, and names no file.
            if word == "--config" && value.is_some_and(|value| value.contains('=')) {
                return None;
            }
        }
    }
    Some(operands)
}

fn is_harmless_flag(program: &str, flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or(flag);
    if name == "--config" && flag.matches('=').count() > 1 {
        return false;
    }
    let is_jobs = name.strip_prefix("-j").is_some_and(is_number);
    // Xcode puts a value after a colon.
    let before_colon = name.split(':').next().unwrap_or(name);
    let is_for_program = lexicon::PROGRAM_FLAGS
        .iter()
        .any(|(programs, flags)| programs.has(program) && flags.has(before_colon));
    let is_for_compiler = shell::COMPILERS.has(program) && lexicon::COMPILER_FLAGS.start(name);
    // Nothing is known of the flags of a project's own script.
    if is_script(program) && program != "manage.py" {
        return lexicon::ADDABLE_FLAGS.has(name) || name == "--check";
    }
    lexicon::FLAGS.has(name)
        || lexicon::VALUE_FLAGS.has(name)
        || is_jobs
        || is_for_program
        || is_for_compiler
}

/// Whether a compiler's output goes where it overwrites no source and nothing outside the project.
fn is_build_product(file: &str) -> bool {
    let is_inside = !file.starts_with(['/', '~']) && !file.contains([':', '$'])
        || file.starts_with("/tmp/")
        || file == "/dev/null";
    let is_binary = !file_name(file).contains('.') || Words(&[".o", ".out", ".exe"]).end(file);
    is_inside && is_binary && !file.contains("..")
}

/// Whether the program runs what the project defines, and all of that has a harmless name.
fn runs_harmless_targets(program: &str, operands: &[&str]) -> bool {
    if operands.is_empty() {
        return lexicon::BARE_PROGRAMS.has(program);
    }
    if lexicon::JVM_RUNNERS.has(program) {
        return operands.iter().all(|target| {
            // Gradle's `:app:test` starts with the path of a project.
            let name = if target.starts_with(':') {
                target.rsplit(':').next().unwrap_or(target)
            } else {
                target
            };
            name == "install" || is_harmless_name(name)
        });
    }
    let operands = match operands {
        ["run" | "run-script" | "task", rest @ ..] if lexicon::RUN_VERB_TAKERS.has(program) => rest,
        _ => operands,
    };
    let Some((script, arguments)) = operands.split_first() else {
        return false;
    };
    if lexicon::TARGET_RUNNERS.has(program) {
        return operands.iter().all(|target| is_harmless_name(target));
    }
    let runs_scripts =
        lexicon::PACKAGE_MANAGERS.has(program) || matches!(program, "deno" | "composer");
    let is_tool = lexicon::TOOLS.has(script);
    runs_scripts
        && (is_tool
            || is_harmless_name(script) && arguments.iter().all(|word| is_name_or_path(word)))
}

/// Whether a script of the project's own has a harmless name, and is asked for nothing else.
fn is_harmless_script(path: &str, operands: &[&str]) -> bool {
    let name = file_name(path);
    let stem = match name.rsplit_once('.') {
        Some((stem, _)) if is_script(name) => stem,
        None if path.contains('/') => name,
        _ => return false,
    };
    let is_in_project = !path.starts_with(['/', '~']) && !path.contains("..");
    is_in_project && is_harmless_name(stem) && operands.iter().all(|word| is_name_or_path(word))
}

fn is_name_or_path(word: &str) -> bool {
    let is_path =
        word.contains(['/', '.']) && !word.starts_with(['/', '~']) && !word.contains([' ', '=']);
    is_path || is_harmless_name(word)
}

/// Whether the name of a script or target says what harmless job it does, and nothing else.
fn is_harmless_name(name: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if c.is_uppercase() && follows_lower_case {
            spaced.push('-');
        }
        follows_lower_case = c.is_lowercase();
        spaced.push(c.to_ascii_lowercase());
    }
    let parts: Vec<_> = spaced.split(['-', '_', ':']).collect();
    let is_known = |part: &&str| lexicon::JOBS.has(part) || lexicon::JOB_QUALIFIERS.has(part);
    let installs_dependencies = matches!(parts[..], ["install", "deps" | "dependencies"]);
    installs_dependencies || lexicon::JOBS.has_any(&parts) && parts.iter().all(is_known)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}
