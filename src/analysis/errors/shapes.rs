//! The shapes in which compilers, linters and shells report trouble on one line.

use std::borrow::Cow;

use super::test_reports::is_junit_place;
use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::{Words, errors as lexicon};
use crate::model::path;

/// A message about a place in a file.
pub struct Located<'a> {
    pub file: &'a str,
    pub has_column: bool,
    pub message: &'a str,
}

/// `file:1:2: message`, `file(1,2): message`, `file:[1,2] message` and their kin.
pub fn located(line: &str) -> Option<Located<'_>> {
    let line = without_marks(line, &["at ", "vet: ", "e: ", "Error: ", "file://"]);
    let has_drive = matches!(line.get(1..3), Some(":\\" | ":/"));
    let drive = if has_drive { 2 } else { 0 };
    let (file, rest) = line.split_at(drive + line[drive..].find([':', '('])?);
    if !is_file(file)
        || file.contains(' ') && !path::is_absolute(file)
        || line.split(' ').next().is_some_and(is_junit_place)
    {
        return None;
    }
    let message = rest.trim_start_matches(|c: char| {
        c.is_ascii_digit() || matches!(c, ':' | '(' | ')' | ',' | '[' | ']')
    });
    let numbers = rest[..rest.len() - message.len()]
        .split(|c: char| !c.is_ascii_digit())
        .filter(|number| !number.is_empty())
        .count();
    // Ruby goes on with `in` and the method's name.
    let is_set_apart = message.is_empty() || message.starts_with([' ', 'i']);
    if numbers == 0 || !is_set_apart {
        return None;
    }
    Some(Located {
        file,
        has_column: numbers > 1,
        message: message.trim_start_matches([' ', '-', ':']),
    })
}

/// `12:5  error  message  rule`, under a line that names the file.
pub fn listed_problem(line: &str) -> Option<&str> {
    let (position, rest) = line.split_once(' ')?;
    let (row, column) = position.split_once(':')?;
    let rest = rest.trim_start();
    let is_position = row.parse::<u32>().is_ok() && column.parse::<u32>().is_ok();
    let is_problem = rest.starts_with("error") || rest.starts_with("warning");
    (is_position && is_problem).then_some(rest)
}

/// `line` without those of `marks` that it starts with, which are tried in order.
/// Whether it is a numbered line of code under a diagnostic, which may hold any words.
pub fn quotes_source(line: &str) -> bool {
    let line = line.trim_start();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < line.len() && rest.starts_with(" | ")
}

fn without_marks<'a>(mut line: &'a str, marks: &[&str]) -> &'a str {
    for mark in marks {
        line = line.strip_prefix(mark).unwrap_or(line);
    }
    line
}

/// The type of `ValueError: …` or `java.io.IOException: …`, and the line from there on.
pub fn exception(line: &str) -> Option<(&str, &str)> {
    let line = line
        .strip_prefix("Exception in thread ")
        .and_then(|rest| rest.split_once("\" "))
        .map_or(line, |(_, rest)| rest);
    let marks = [
        "Caused by: ",
        "PHP ",
        "Fatal error:  ",
        "Fatal error: ",
        "Uncaught ",
        "Unhandled exception. ",
    ];
    let line = without_marks(line, &marks);
    let (name, rest) = line.split_at(line.find([':', ' ']).unwrap_or(line.len()));
    let is_name = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'));
    let is_typed = name != "Error"
        && (name.ends_with("Error")
            || name.ends_with("Exception")
            || name.contains(".errors.")
            || name.contains(".exceptions."));
    let has_message = rest.starts_with(':') || rest.starts_with(" [");
    (is_name && (is_typed || name == "panic") && has_message).then_some((name, line))
}

/// What follows `error:`, `fatal:`, `error TS2304:` and the like, with the code if there is one.
pub fn labelled(line: &str) -> Option<&str> {
    let end = line
        .find(|c: char| !c.is_alphabetic())
        .unwrap_or(line.len());
    let (label, rest) = line.split_at(end);
    let is_coded = || {
        rest.split(':').next().is_some_and(|code| {
            code.trim().split(' ').count() == 1
                && code.contains(|c: char| c.is_ascii_digit() || c == '[')
        })
    };
    let is_labelled = match label {
        "ERROR" | "FATAL" | "CONFLICT" | "ERR" => !rest.is_empty(),
        "E" => rest.starts_with(": "),
        "PHP" if rest.starts_with(" Fatal ") => return labelled(&rest[1..]),
        "fatal" | "Fatal" if rest.starts_with(" error") => return labelled(&rest[1..]),
        _ => lexicon::ERROR_LABELS.has(label) && (rest.starts_with([':', '：']) || is_coded()),
    };
    is_labelled.then(|| rest.trim_start_matches([':', '：', ' ']))
}

/// Whether zsh only says that no file fits a wildcard. Brackets in a name, or a wildcard in a flag,
/// were not meant for the shell, and are a fault of the command.
pub fn is_search_in_vain(line: &str) -> bool {
    line.split_once("no matches found: ")
        .is_some_and(|(_, pattern)| {
            pattern.contains('*') && pattern.contains('/') && !pattern.starts_with('-')
        })
}

/// The program that a shell could not find, in the words of any shell.
pub fn missing_program(line: &str) -> Option<&str> {
    if !["not found", "not recognized", "命令"]
        .iter()
        .any(|words| line.contains(words))
    {
        return None;
    }
    let before = |mark: &str| {
        line.split_once(mark)
            .and_then(|(before, _)| before.rsplit(' ').next())
    };
    let is_from_dash = line.ends_with(": not found") && line.contains("sh: ");
    let marks = [
        ": command not found",
        "' is not recognized as",
        ": 未找到命令",
        "：未找到命令",
        "' 不是内部或外部命令",
    ];
    let program = if let Some((_, program)) = line.split_once("command not found: ") {
        program
    } else if let Some(program) = marks.into_iter().find_map(before) {
        program
    } else if is_from_dash {
        before(": not found")?
    } else {
        return None;
    };
    let program = program.trim_matches(['\'', ' ']);
    (!program.is_empty()).then_some(program)
}

/// The line without what the shell or a task runner put before it.
pub fn without_prefix(line: &str) -> &str {
    let mut line = line.trim();
    while let Some((first, rest)) = line.split_once(' ')
        && (is_stamp(first) || is_task_tag(first))
    {
        line = rest.trim_start();
    }
    match line.split_once(": ") {
        Some((first, rest)) if is_task_label(first) => rest.trim_start(),
        _ => line,
    }
}

/// Whether a word is a part of BuildKit's `#8 1.52`, or the time stamp of a CI log.
fn is_stamp(word: &str) -> bool {
    let is_step = word.len() > 1 && word.starts_with('#');
    let is_time = word.contains('.') || word.ends_with('Z');
    (is_step || is_time)
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"#.:-TZ".contains(&byte))
}

/// Whether a word is the `[lint]` or `[test:unit]` of a runner of several tasks at once.
fn is_task_tag(word: &str) -> bool {
    word.strip_prefix('[')
        .and_then(|tag| tag.strip_suffix(']'))
        .is_some_and(|task| lexicon::PREFIXED_TASKS.has_any(task.split(':')))
}

/// Whether this is Turborepo's `web:build` or pnpm's `packages/web build`.
fn is_task_label(label: &str) -> bool {
    let Some((package, task)) = label.rsplit_once([':', ' ']) else {
        return false;
    };
    lexicon::PREFIXED_TASKS.has(task)
        && !package.contains(' ')
        && !label.starts_with(['-', 'E', 'F'])
}

/// The message after `bash: line 3: `, `./run.sh: line 8: ` or `(eval):1: `.
pub fn without_shell(line: &str) -> &str {
    let is_shell = |first: &str| lexicon::SHELL_NAMES.has(first) || first.ends_with(".sh");
    let Some((_, rest)) = line.split_once(':').filter(|(first, _)| is_shell(first)) else {
        return line;
    };
    let rest = rest.trim_start();
    rest.strip_prefix("line ")
        .unwrap_or(rest)
        .trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | ' '))
}

/// zsh puts the file after the complaint, and other shells before it.
pub fn in_bash_order(message: &str) -> Cow<'_, str> {
    match message.split_once(": ") {
        Some(("permission denied", file)) => format!("{file}: Permission denied").into(),
        Some(("no such file or directory", file)) => {
            format!("{file}: No such file or directory").into()
        }
        _ => message.into(),
    }
}

/// Whether one of the first words of a line that is no code calls it an error.
pub fn complains(line: &str) -> bool {
    const FIRST_WORDS: usize = 3;
    let mut words = line
        .split_whitespace()
        .take(FIRST_WORDS)
        .map(|word| word.trim_matches(['(', ')', '[', ']', ':', '*']));
    words.any(|word| matches!(word, "error" | "ERROR") || word.ends_with("Error"))
        && !line.ends_with([':', ';', '{', ','])
        && !line.contains(['|', '│'])
}

/// Whether the line counts more than zero of one of `nouns`, as `3 failed` and `Failures: 3` do.
pub fn counts(line: &str, nouns: Words) -> bool {
    let words: Vec<_> = line
        .split([' ', ',', ';', '(', ')', '.', '|', '\t'])
        .filter(|word| !word.is_empty())
        .collect();
    let is_some = |word: &str| word.parse::<u32>().is_ok_and(|number| number > 0);
    let is_noun = |word: &str| nouns.has(&word.trim_end_matches(':').to_ascii_lowercase());
    let is_label_first = words
        .iter()
        .any(|word| word.ends_with(':') && is_noun(word))
        && !line.ends_with(':');
    words.windows(2).any(|pair| {
        if is_label_first {
            pair[0].ends_with(':') && is_noun(pair[0]) && is_some(pair[1])
        } else {
            is_some(pair[0]) && is_noun(pair[1])
        }
    })
}

/// The words in which a formatter complains, which are the same for every file.
pub fn unformatted(line: &str) -> Option<&'static str> {
    [
        "Diff in /",
        "would reformat ",
        "Would reformat: ",
        "[warn] Code style issues found",
    ]
    .into_iter()
    .find(|start| line.starts_with(start))
}
