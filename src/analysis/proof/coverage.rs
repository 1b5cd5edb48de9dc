//! Whether one check includes what another ran.

use std::cell::LazyCell;

use crate::analysis::errors::{Symptom, words};
use crate::analysis::file_names::{file_name, is_file};
use crate::analysis::lexicon::remedies as lexicon;
use crate::analysis::shell::Step;

/// Whether two steps have the same flags, apart from those that say how much to print.
pub fn has_same_flags(new: &Step, old: &Step) -> bool {
    let matters = |flag: &&str| !lexicon::VERBOSITY_FLAGS.has(flag);
    new.flags().filter(matters).eq(old.flags().filter(matters))
}

/// What sets a suite apart from the plain one: `test:integration`, `-tags=e2e`, a script's name.
pub fn suite(step: &Step) -> Vec<&str> {
    let name = match step.task.split_once(' ') {
        Some((_, name)) => name,
        None if step.task.contains('.') => &step.task,
        None => "",
    };
    let tags = step
        .arguments
        .iter()
        .filter_map(|argument| argument.strip_prefix("-tags="));
    name.split([':', '-', '_', '.'])
        .chain(tags)
        .filter(|part| !part.is_empty() && !lexicon::PLAIN_SUITE.has(part))
        .collect()
}

/// Whether `passed` ran at least the part of `failed` that went wrong.
pub fn covers(passed: &Step, failed: &Step, symptom: &Symptom) -> bool {
    let skips = |step: &Step| {
        step.arguments
            .iter()
            .any(|argument| lexicon::SKIPPING_ARGUMENTS.start(argument))
    };
    if skips(passed) && !skips(failed) {
        return false;
    }
    let reports = LazyCell::new(|| {
        [
            symptom.words.join(" "),
            symptom.line.to_lowercase(),
            symptom.test.to_lowercase(),
        ]
    });
    let is_reported = |selector: &str| {
        let name = file_name(selected(selector));
        let name = words(name.split('.').next().unwrap_or(name)).join(" ");
        !name.is_empty() && reports.iter().any(|report| report.contains(&name))
    };
    let failed_scope = failed.scope();
    passed.scope().iter().all(|part| {
        let stem = part
            .trim_end_matches("...")
            .trim_start_matches("./")
            .trim_end_matches('/');
        let holds_failed_part = failed_scope
            .iter()
            .any(|failed| failed.trim_start_matches("./").starts_with(stem));
        let holds_file = symptom
            .file
            .as_ref()
            .is_some_and(|file| file.contains(stem));
        holds_failed_part || holds_file || stem.split(['|', ',']).any(is_reported)
    })
}

/// The narrowest name in `a.py::T::test_b`, `a.T.test_b`, `T#b`, `a_spec.rb:14` or `Name~T`.
fn selected(selector: &str) -> &str {
    let selector = selector
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(':')
        .unwrap_or(selector);
    let name = selector
        .rsplit([':', '#', '~', '='])
        .next()
        .unwrap_or(selector);
    if is_file(name) {
        name
    } else {
        name.rsplit('.').next().unwrap_or(name)
    }
}
