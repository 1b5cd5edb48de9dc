//! All that one output says about how its command went.

use super::signature::words;
use super::symptom::{Class, LINE_BYTES, Symptom};
use super::{empty_run, reader};
use crate::text;

/// An error in no known shape is the first line of output this short, and the last of any other.
const SHORT_OUTPUT_LINES: usize = 12;

#[derive(Debug, Default)]
pub struct Findings {
    /// The surest first.
    symptoms: Vec<Symptom>,
    /// Stands for the error when a command failed and nothing was recognised.
    fallback: Option<Symptom>,
    /// The lines that report a single test as passed.
    passed_tests: String,
    /// A tool summed up its run as failed.
    pub says_failed: bool,
    /// A tool summed up its run as passed. Several tools may have run, so both can hold.
    pub says_passed: bool,
    /// That summary is about a tool's whole run, and not about one package of several.
    pub says_all_passed: bool,
    /// A runner found no test to run, and nothing else went wrong.
    pub ran_no_tests: bool,
    pub lines: usize,
}

impl Findings {
    /// `output` is free of escape sequences.
    pub fn read(output: &str) -> Self {
        let lines: Vec<_> = filled(output).collect();
        let reading = reader::read(&lines);
        let mut findings = Self {
            symptoms: reading.symptoms,
            fallback: None,
            passed_tests: reading.passed_tests,
            says_failed: reading.says_failed,
            says_passed: reading.says_passed,
            says_all_passed: reading.says_all_passed,
            ran_no_tests: false,
            lines: output.lines().count(),
        };
        findings.symptoms.sort_by_key(|symptom| symptom.class);

        if findings.surest().is_none_or(|class| class == Class::Detail)
            && !findings.says_failed
            && let Some(row) = empty_run::row(&lines)
        {
            let symptom = Symptom::new(Class::Usage, lines[row], None, "no tests ran");
            findings.fallback = symptom.map(|symptom| Symptom { row, ..symptom });
            findings.ran_no_tests = true;
            return findings;
        }

        let is_summed_up = findings.says_passed || findings.says_failed;
        let fallback_row = match findings.surest() {
            None if findings.says_failed => reading.complaint,
            None | Some(Class::Detail) if !is_summed_up => {
                reading.complaint.or_else(|| likeliest(&lines))
            }
            _ => None,
        };
        if let Some(row) = fallback_row
            && let Some(symptom) = Symptom::plain(lines[row])
            && symptom.words.len() > 2
        {
            findings.fallback = Some(Symptom { row, ..symptom });
        }
        findings
    }

    /// The lines of `output` that belong to `symptom`: from its own up to the next error, and for a
    /// run's only error those before it too.
    pub fn passage<'a>(&self, symptom: &Symptom, output: &'a str) -> impl Iterator<Item = &'a str> {
        const BEFORE: usize = 6;
        const AFTER: usize = 12;
        let mut start = symptom.row.saturating_sub(BEFORE);
        let mut end = symptom.row + AFTER;
        for other in &self.symptoms {
            let is_rival = other.class <= symptom.class.max(Class::Test)
                && other.signature != symptom.signature;
            if !is_rival {
                continue;
            }
            start = symptom.row;
            if other.row > symptom.row {
                end = end.min(other.row);
            }
        }
        filled(output).take(end).skip(start)
    }

    /// The class of the symptom that most surely names what went wrong.
    pub fn surest(&self) -> Option<Class> {
        self.symptoms.first().map(|symptom| symptom.class)
    }

    /// The errors of a run that failed. Beside failed tests and diagnostics, plain messages are
    /// mostly what the program logs on any run.
    pub fn errors(&self) -> impl Iterator<Item = &Symptom> {
        let has_firm = self.surest().is_some_and(|class| class <= Class::Test);
        let is_noise = move |symptom: &&Symptom| {
            has_firm && matches!(symptom.class, Class::Usage | Class::Message)
        };
        self.fallback.iter().chain(
            self.symptoms
                .iter()
                .filter(move |symptom| !is_noise(symptom)),
        )
    }

    /// The errors by which a failure is looked up: details only if there is nothing else.
    pub fn leading(&self) -> impl Iterator<Item = &Symptom> {
        let has_better = self.surest().is_some_and(|class| class < Class::Detail);
        self.errors()
            .filter(move |symptom| !has_better || symptom.class < Class::Detail)
    }

    /// Whether this output reports the test that failed with `symptom` as passed.
    pub fn lists_as_passed(&self, symptom: &Symptom) -> bool {
        let (Class::Test, Some(name)) = (symptom.class, symptom.words.last()) else {
            return false;
        };
        let mut lines = self
            .passed_tests
            .lines()
            .filter(|line| line.contains(name.as_str()));
        lines.any(|line| {
            words(line)
                .windows(symptom.words.len())
                .any(|run| run == symptom.words)
        })
    }

    /// Whether the error with this signature is in the output.
    pub fn shows(&self, signature: u64) -> bool {
        self.symptoms
            .iter()
            .chain(&self.fallback)
            .any(|symptom| symptom.signature == signature)
    }
}

/// The line that stands for an error in no known shape or words.
fn likeliest(lines: &[&str]) -> Option<usize> {
    let is_message = |line: &&str| {
        line.starts_with(char::is_alphabetic)
            && !line.starts_with("Exit code")
            && !line.starts_with("hint")
    };
    if lines.len() <= SHORT_OUTPUT_LINES {
        lines.iter().position(is_message)
    } else {
        lines.iter().rposition(is_message)
    }
}

/// The lines that are not blank, each cut to a bound.
fn filled(output: &str) -> impl Iterator<Item = &str> {
    output
        .lines()
        .map(|line| text::head(line, LINE_BYTES))
        .filter(|line| !line.trim().is_empty())
}
