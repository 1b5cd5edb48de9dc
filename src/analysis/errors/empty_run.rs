//! A test run that ran no test. Most runners call that a success.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::clip::GAP;
use super::{shapes, test_reports};
use crate::analysis::lexicon::errors as lexicon;
use crate::text;

static NO_TESTS: LazyLock<AhoCorasick> =
    LazyLock::new(|| text::phrase_finder(lexicon::NO_TESTS.iter()));

/// The position of the line which says that no test ran. None if one may have run in another suite.
pub fn row(lines: &[&str]) -> Option<usize> {
    let row = lines.iter().position(|line| NO_TESTS.is_match(line))?;
    let shows_tests = |line: &str| {
        let is_package = line.starts_with("ok  ") && !NO_TESTS.is_match(line);
        is_package
            || line == GAP.trim_end()
            || test_reports::is_passed_test(line)
            || shapes::counts(line, lexicon::PASS_NOUNS)
            || shapes::counts(line, lexicon::TEST_NOUNS)
    };
    let has_tests = lines.iter().any(|line| shows_tests(line.trim()));
    (!has_tests).then_some(row)
}
