//! The lines in which test runners say that a single test failed or passed.

use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::{Words, errors as lexicon};

const FAILED_MARKS: Words = Words(&[
    "--- FAIL: ",
    "(fail) ",
    "[  FAILED  ] ",
    "not ok ",
    "✕ ",
    "✖ ",
    "✗ ",
    "✘ ",
    "× ",
]);
const PASSED_MARKS: Words = Words(&[
    "--- PASS",
    "(pass)",
    "✓",
    "✔",
    "√",
    "PASSED ",
    "[       OK ]",
]);

/// The name of the test that this line reports as failed.
pub fn failed_test(line: &str) -> Option<&str> {
    if let Some(name) = FAILED_MARKS.iter().find_map(|mark| line.strip_prefix(mark)) {
        let is_summary = name.starts_with("failing tests") || name.contains(", listed below");
        return (!is_summary).then_some(name);
    }
    let name = named_by_runner(line)?;
    // pytest puts the file first, and spells the same test without it elsewhere.
    Some(name.split_once(".py::").map_or(name, |(_, name)| name))
}

/// The same for the runners that have no mark of their own, told apart by the first word.
fn named_by_runner(line: &str) -> Option<&str> {
    let between = |start: &str, end: &str| {
        let (name, _) = line.strip_prefix(start)?.split_once(end)?;
        Some(name)
    };
    let (first, rest) = line.split_once(' ')?;
    let rest = rest.trim_start();
    let is_list_number = first
        .strip_suffix(')')
        .is_some_and(|number| number.parse::<u16>().is_ok());
    match first {
        // pytest and unittest.
        "FAILED" | "ERROR" if rest.contains("::") => rest.split(" - ").next(),
        "FAIL:" | "ERROR:" if rest.starts_with("test") => rest.split(' ').next(),
        // nextest, Vitest and Jest.
        "FAIL" if rest.starts_with('[') => rest.rsplit(' ').next(),
        "FAIL" => rest.split_once(" > ").map(|(_, name)| name),
        "●" => {
            let is_other = rest.starts_with("Console")
                || rest.starts_with("Test suite failed")
                || rest.contains(".service");
            (!is_other).then_some(rest)
        }
        // dotnet and RSpec.
        "Failed" if rest.ends_with("s]") => rest.split(" [").next(),
        "rspec" => rest.split_once(" # ").map(|(_, name)| name),
        // Rust's own runner.
        "test" => between("test ", " ... FAILED"),
        "----" => between("---- ", " stdout ----"),
        "thread" => {
            between("thread '", "' ").filter(|name| *name != "main" && !name.contains(['-', '<']))
        }
        // XCTest.
        "Test" => between("Test Case '", "' failed"),
        _ if first.starts_with("___") => in_pytest_heading(rest),
        // PHPUnit, Playwright and ExUnit.
        _ if is_list_number => {
            let is_test = rest.contains("::") || rest.contains(" › ") || rest.starts_with("test ");
            is_test.then_some(rest)
        }
        _ if first.contains("::") && rest.starts_with("FAILED") => Some(first),
        // Minitest.
        _ if first.contains("#test_") => Some(first),
        _ if line.ends_with("<<< FAILURE!") || line.ends_with("<<< ERROR!") => {
            // Surefire's summary leaves out the package.
            let package = first.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
            Some(&first[package..]).filter(|name| *name != "Tests")
        }
        // CTest.
        _ if first.parse::<u16>().is_ok() && rest.starts_with("- ") => {
            [" (Failed)", " (SEGFAULT)", " (Timeout)"]
                .iter()
                .find_map(|end| rest[2..].strip_suffix(end))
        }
        _ if is_junit_place(first) || rest.starts_with("» ") && first.contains('.') => {
            first.split(':').next()
        }
        // Gradle.
        _ => line
            .strip_suffix(" FAILED")
            .filter(|name| name.contains(" > ")),
    }
}

/// The name in `____ test_ebb ____`, given all but the first rule.
fn in_pytest_heading(heading: &str) -> Option<&str> {
    let name = heading
        .trim_start_matches("ERROR at setup of ")
        .trim_end_matches(['_', ' ']);
    let without_parameters = name.split('[').next().unwrap_or(name);
    (!without_parameters.contains(' ')).then_some(name)
}

/// Whether a word has the form `GaugeTest.readsFeet:41`.
pub fn is_junit_place(word: &str) -> bool {
    let Some((class, rest)) = word.split_once('.') else {
        return false;
    };
    let Some((method, row)) = rest.split_once(':') else {
        return false;
    };
    Words(&["Test", "Tests", "IT"]).end(class)
        && !lexicon::SOURCE_EXTENSIONS.has(method)
        && row.parse::<u32>().is_ok()
}

/// A test's name with its numbers made words, since "retries on 429" is not "retries on 503".
pub fn with_numbers_kept(name: &str) -> String {
    let mut kept = String::new();
    let mut words = name.split(' ').peekable();
    kept.extend(words.next());
    while let Some(word) = words.next() {
        let is_timing_or_count = words
            .peek()
            .is_some_and(|next| lexicon::AFTER_TIMING.has(next));
        kept.push(' ');
        if word.parse::<u16>().is_ok() && !is_timing_or_count {
            kept.push('n');
        }
        kept.push_str(word);
    }
    kept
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

pub fn is_passed_test(line: &str) -> bool {
    let is_tap = line.strip_prefix("ok ").is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains("# SKIP")
    });
    let is_pytest = line.contains("::") && line.contains(" PASSED");
    PASSED_MARKS.start(line) || is_tap || is_pytest || line.ends_with("... ok")
}
