//! The shapes in which compilers, linters, test runners and shells report trouble on one line.

use std::borrow::Cow;

use super::signature::is_file;
use crate::analysis::shell::among;

/// The name of the test that this line reports as failed.
pub fn failed_test(line: &str) -> Option<&str> {
    const BEFORE: [&str; 9] = [
        "--- FAIL: ",
        "(fail) ",
        "[  FAILED  ] ",
        "not ok ",
        "✕ ",
        "✖ ",
        "✗ ",
        "✘ ",
        "× ",
    ];
    if let Some(name) = BEFORE.iter().find_map(|mark| line.strip_prefix(mark)) {
        return (!name.starts_with("failing tests") && !name.contains(", listed below"))
            .then_some(name);
    }
    let between = |start: &str, end: &str| {
        line.strip_prefix(start)?
            .split_once(end)
            .map(|(name, _)| name)
    };
    let (first, rest) = line.split_once(' ')?;
    let rest = rest.trim_start();
    let name = match first {
        "FAILED" | "ERROR" if rest.contains("::") => rest.split(" - ").next(),
        "FAIL:" | "ERROR:" if rest.starts_with("test") => rest.split(' ').next(),
        "FAIL" if rest.starts_with('[') => rest.rsplit(' ').next(),
        "FAIL" => rest.split_once(" > ").map(|(_, name)| name),
        "●" => Some(rest).filter(|name| {
            !name.starts_with("Console")
                && !name.starts_with("Test suite failed")
                && !name.contains(".service")
        }),
        "Failed" if rest.ends_with("s]") => rest.split(" [").next(),
        "rspec" => rest.split_once(" # ").map(|(_, name)| name),
        "test" => between("test ", " ... FAILED"),
        "----" => between("---- ", " stdout ----"),
        "thread" => {
            between("thread '", "' ").filter(|name| *name != "main" && !name.contains(['-', '<']))
        }
        "Test" => between("Test Case '", "' failed"),
        _ if first.starts_with("___") => Some(
            rest.trim_start_matches("ERROR at setup of ")
                .trim_end_matches(['_', ' ']),
        )
        .filter(|name| !name.split('[').next().unwrap_or(name).contains(' ')),
        _ if first
            .strip_suffix(')')
            .is_some_and(|number| number.parse::<u16>().is_ok()) =>
        {
            Some(rest).filter(|name| {
                name.contains("::") || name.contains(" › ") || name.starts_with("test ")
            })
        }
        _ if first.contains("::") && rest.starts_with("FAILED") => Some(first),
        _ if first.contains("#test_") => Some(first),
        _ if line.ends_with("<<< FAILURE!") || line.ends_with("<<< ERROR!") => {
            // Surefire's summary leaves out the package.
            let package = first.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
            Some(&first[package..]).filter(|first| *first != "Tests")
        }
        _ if first.parse::<u16>().is_ok() && rest.starts_with("- ") => {
            [" (Failed)", " (SEGFAULT)", " (Timeout)"]
                .iter()
                .find_map(|end| rest[2..].strip_suffix(end))
        }
        _ if is_junit_place(first) || rest.starts_with("» ") && first.contains('.') => {
            first.split(':').next()
        }
        _ => line
            .strip_suffix(" FAILED")
            .filter(|name| name.contains(" > ")),
    }?;
    // pytest puts the file first, and spells the same test without it elsewhere.
    Some(name.split_once(".py::").map_or(name, |(_, name)| name))
}

/// `GaugeTest.readsFeet:41`
fn is_junit_place(word: &str) -> bool {
    let Some((class, rest)) = word.split_once('.') else {
        return false;
    };
    ["Test", "Tests", "IT"]
        .iter()
        .any(|end| class.ends_with(end))
        && rest.split_once(':').is_some_and(|(method, row)| {
            !among("java kt cs php scala groovy swift cpp js ts", method)
                && row.parse::<u32>().is_ok()
        })
}

/// A test's name with its numbers made words, since "retries on 429" is not "retries on 503".
pub fn with_numbers_kept(name: &str) -> String {
    let words: Vec<_> = name.split(' ').collect();
    let keep = |(at, word): (usize, &&str)| {
        let is_timing_or_count = words
            .get(at + 1)
            .is_some_and(|next| among("- ms ms) ms] s s) s] sec", next));
        if at > 0 && word.parse::<u16>().is_ok() && !is_timing_or_count {
            format!("n{word}")
        } else {
            (*word).to_owned()
        }
    };
    words
        .iter()
        .enumerate()
        .map(keep)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The file that the report of a failed test names.
pub fn test_file(line: &str) -> Option<&str> {
    let is_source = |word: &str| {
        word.contains('/')
            || word.ends_with(".py")
            || word.contains(".test.")
            || word.contains(".spec.")
    };
    line.split([' ', ':'])
        .find(|word| is_source(word) && is_file(word))
}

pub struct Located<'a> {
    pub file: &'a str,
    pub has_column: bool,
    pub message: &'a str,
}

/// `file:1:2: message`, `file(1,2): message`, `file:[1,2] message` and their kin.
pub fn located(line: &str) -> Option<Located<'_>> {
    let line = ["at ", "vet: ", "e: ", "Error: ", "file://"]
        .iter()
        .fold(line, |line, mark| line.strip_prefix(mark).unwrap_or(line));
    let drive = if line
        .get(1..3)
        .is_some_and(|after| after == ":\\" || after == ":/")
    {
        2
    } else {
        0
    };
    let (file, rest) = line.split_at(drive + line[drive..].find([':', '('])?);
    if !is_file(file)
        || file.contains(' ') && !crate::model::path::is_absolute(file)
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
    (numbers > 0 && (message.is_empty() || message.starts_with([' ', 'i']))).then(|| Located {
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
    (row.parse::<u32>().is_ok()
        && column.parse::<u32>().is_ok()
        && (rest.starts_with("error") || rest.starts_with("warning")))
    .then_some(rest)
}

/// The type of `ValueError: …` or `java.io.IOException: …`, and the line from there on.
pub fn exception(line: &str) -> Option<(&str, &str)> {
    let line = line
        .strip_prefix("Exception in thread ")
        .and_then(|rest| rest.split_once("\" "))
        .map_or(line, |(_, rest)| rest);
    let line = [
        "Caused by: ",
        "PHP ",
        "Fatal error:  ",
        "Fatal error: ",
        "Uncaught ",
        "Unhandled exception. ",
    ]
    .iter()
    .fold(line, |line, mark| line.strip_prefix(mark).unwrap_or(line));
    let (name, rest) = line.split_at(line.find([':', ' ']).unwrap_or(line.len()));
    let is_name = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'));
    let is_typed = name != "Error"
        && (name.ends_with("Error")
            || name.ends_with("Exception")
            || name.contains(".errors.")
            || name.contains(".exceptions."));
    (is_name && (is_typed || name == "panic") && (rest.starts_with(':') || rest.starts_with(" [")))
        .then_some((name, line))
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
        _ => {
            among("error Error fatal Fatal 错误 致命错误 エラー", label)
                && (rest.starts_with([':', '：']) || is_coded())
        }
    };
    is_labelled.then(|| rest.trim_start_matches([':', '：', ' ']))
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
    let after = line
        .split_once("command not found: ")
        .map(|(_, program)| program);
    let of_dash = line.ends_with(": not found") && line.contains("sh: ");
    let marks = [
        ": command not found",
        "' is not recognized as",
        ": 未找到命令",
        "：未找到命令",
        "' 不是内部或外部命令",
    ];
    let program = after
        .or_else(|| marks.into_iter().find_map(before))
        .or_else(|| before(": not found").filter(|_| of_dash));
    program
        .map(|program| program.trim_matches(['\'', ' ']))
        .filter(|program| !program.is_empty())
}

/// The line without what the shell or a task runner put before it.
pub fn without_prefix(line: &str) -> &str {
    let mut line = line.trim();
    // BuildKit's `#8 1.52 `, and the time stamps of CI logs.
    while let Some((first, rest)) = line.split_once(' ')
        && (first.len() > 1 && first.starts_with('#')
            || first.contains('.')
            || first.ends_with('Z'))
        && first.bytes().any(|byte| byte.is_ascii_digit())
        && first
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"#.:-TZ".contains(&byte))
    {
        line = rest.trim_start();
    }
    // Turborepo's `web:build: ` and pnpm's `packages/web build: `.
    if let Some((first, rest)) = line.split_once(": ")
        && first
            .rsplit_once([':', ' '])
            .is_some_and(|(package, task)| {
                among("build test lint typecheck check", task) && !package.contains(' ')
            })
        && !first.starts_with(['-', 'E', 'F'])
    {
        line = rest.trim_start();
    }
    line
}

/// The message after `bash: line 3: `, `./run.sh: line 8: ` or `(eval):1: `.
pub fn without_shell(line: &str) -> &str {
    let is_shell = |first: &str| {
        among(
            "bash -bash zsh sh (eval) /bin/sh /bin/bash /usr/bin/bash",
            first,
        ) || first.ends_with(".sh")
    };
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
    words.any(|word| among("error ERROR", word) || word.ends_with("Error"))
        && !line.ends_with([':', ';', '{', ','])
        && !line.contains(['|', '│'])
}

/// Whether the line counts more than zero of one of `nouns`, as `3 failed` and `Failures: 3` do.
pub fn counts(line: &str, nouns: &str) -> bool {
    let words: Vec<_> = line
        .split([' ', ',', ';', '(', ')', '.', '|', '\t'])
        .filter(|word| !word.is_empty())
        .collect();
    let is_some = |word: &str| word.parse::<u32>().is_ok_and(|number| number > 0);
    let is_noun = |word: &str| among(nouns, &word.trim_end_matches(':').to_ascii_lowercase());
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

pub fn is_passed_test(line: &str) -> bool {
    [
        "--- PASS",
        "(pass)",
        "✓",
        "✔",
        "√",
        "PASSED ",
        "[       OK ]",
    ]
    .iter()
    .any(|mark| line.starts_with(mark))
        || line.strip_prefix("ok ").is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains("# SKIP")
        })
        || line.ends_with("... ok")
        || line.contains("::") && line.contains(" PASSED")
}

/// The words in which a formatter complains, which are the same for every file.
pub fn unformatted(line: &str) -> Option<&'static str> {
    [
        "Diff in /",
        "would reformat ",
        "Would reformat: ",
        "[warn] Code style issues",
    ]
    .into_iter()
    .find(|start| line.starts_with(start))
}
