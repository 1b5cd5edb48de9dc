//! One pass over the lines of an output, which collects its symptoms and summaries.

mod blocks;
mod reasons;

use self::reasons::Stretch;
use super::phrases::{self, Phrase};
use super::symptom::{Class, Symptom};
use super::{shapes, test_reports};
use crate::analysis::file_names::{file_name, is_file};
use crate::analysis::lexicon::{Words, errors as lexicon};

/// How many symptoms of each class are kept. A compiler that reports more has one cause for most.
const SYMPTOMS: usize = 24;
/// Summaries are short; a longer line that counts failures is a log message.
const SUMMARY_BYTES: usize = 120;
const TEST_BYTES: usize = 1000;
/// How many lines under a heading may belong to it. It keeps the work linear in the output.
const BLOCK_LINES: usize = 64;
/// What build tools put before each line of an error.
const ERROR_MARKS: [&str; 4] = ["[ERROR] ", "✘ [ERROR] ", "npm ERR! ", "npm error "];
/// What pytest puts before the lines that say why a test failed.
const EXPLANATION_MARK: &str = "E  ";

#[derive(Default)]
pub struct Reading {
    /// In the order of the output.
    pub symptoms: Vec<Symptom>,
    pub passed_tests: String,
    pub says_failed: bool,
    pub says_passed: bool,
    pub says_all_passed: bool,
    /// The first line in no known shape that speaks of an error.
    pub complaint: Option<usize>,
}

pub fn read(lines: &[&str]) -> Reading {
    let mut reader = Reader::default();
    // Output that was cut may start in the middle of a test.
    reader.test_started();
    for (row, line) in lines.iter().enumerate() {
        let end = lines.len().min(row + 1 + BLOCK_LINES);
        reader.row = row;
        reader.read(line, &lines[row + 1..end]);
        reader.follows_explanation = line.starts_with(EXPLANATION_MARK);
    }
    reader.credit_only_test();
    reader.reading
}

#[derive(Default)]
struct Reader<'a> {
    reading: Reading,
    row: usize,
    /// How many symptoms came before the last line that closed the report of a Go package.
    packaged: usize,
    /// The file that the last heading or stack frame named.
    file: Option<&'a str>,
    /// The file of the tests that are being reported.
    suite: Option<&'a str>,
    /// The line before is one of pytest's that say why a test failed.
    follows_explanation: bool,
    /// The line that last reported a failed test.
    test: &'a str,
    stretch: Stretch,
}

impl<'a> Reader<'a> {
    fn read(&mut self, raw: &'a str, following: &[&'a str]) {
        if shapes::quotes_source(raw) {
            return;
        }
        let line = shapes::without_prefix(raw);
        let mut marks = ERROR_MARKS.iter().chain([&EXPLANATION_MARK]);
        let marked = marks.find_map(|mark| line.strip_prefix(mark));
        let line = marked.map_or(line, str::trim_start);
        if self.block(raw, line, following)
            || self.diagnostic(line, raw.starts_with([' ', '\t']), following)
        {
            return;
        }
        let phrase = phrases::strongest(line);
        if self.check_report(line, phrase)
            || self.exception(line)
            || self.failure_summary(line, phrase)
        {
            return;
        }
        if phrase == Some(Phrase::Usage)
            && let Some(program) = shapes::missing_program(line)
        {
            let message = format!("{} command not found", file_name(program));
            self.add(Class::Usage, line, None, &message);
            return;
        }

        let is_from_pytest = raw.starts_with(EXPLANATION_MARK);
        // After pytest's first line of explanation comes a diff.
        let is_explanation =
            is_from_pytest && line.starts_with(char::is_alphabetic) && !self.follows_explanation;
        self.message(
            line,
            phrase,
            marked.is_some() && !is_from_pytest,
            is_explanation,
        );
        self.reading.says_all_passed |= phrase == Some(Phrase::Success)
            || tallies(line, phrase, lexicon::PASS_NOUNS)
            || line == "OK";
        self.reading.says_passed |=
            self.reading.says_all_passed || line == "PASS" || line.starts_with("ok  ");
    }

    /// Reads a line in which a test runner or formatter reports. False if it is none.
    fn check_report(&mut self, line: &'a str, phrase: Option<Phrase>) -> bool {
        if test_reports::is_passed_test(line) {
            self.reading.passed_tests +=
                &test_reports::with_numbers_kept(line).to_ascii_lowercase();
            self.reading.passed_tests.push('\n');
            self.test_passed();
            return true;
        }
        // Go announces each test, whatever words its name has.
        if line.starts_with("=== ") && !line.ends_with('=') {
            self.test_started();
            return true;
        }
        if let Some(complaint) = shapes::unformatted(line) {
            let file = line.split([' ', ':']).find(|word| is_file(word));
            self.add(
                Class::Diagnostic,
                line,
                file,
                &format!("format {complaint}"),
            );
            return true;
        }
        if tallies(line, phrase, lexicon::FAILURE_NOUNS)
            && shapes::labelled(line).is_none()
            && !line.starts_with("not ok")
            && !line.ends_with("... FAILED")
        {
            self.reading.says_failed = true;
            return true;
        }
        self.failed_test(line)
    }

    fn failed_test(&mut self, line: &'a str) -> bool {
        let Some(name) = test_reports::failed_test(line) else {
            return false;
        };
        // Linters sum up under the mark with which test runners flag a test.
        if name.contains(" problem") || name.contains(" were emitted") {
            return false;
        }
        self.test = line;
        let file = test_reports::test_file(line).or(self.suite);
        let name = test_reports::with_numbers_kept(name);
        let position = self.record(Class::Test, line, file, &name);
        self.test_failed(position, line.starts_with("(fail)"));
        if let Some((_, cause)) = line.split_once(" - ").or_else(|| line.split_once(" » "))
            && !self.exception(cause)
            && line.starts_with("FAILED ")
        {
            self.explain(cause);
        }
        true
    }

    /// Reads a line that says that a run, package or file of tests failed. False if it is none.
    fn failure_summary(&mut self, line: &'a str, phrase: Option<Phrase>) -> bool {
        let is_flagged = line == "FAIL" || Words(&["FAIL\t", "FAIL ", "FAILED"]).start(line);
        if phrase != Some(Phrase::Summary) && !is_flagged {
            return false;
        }
        self.reading.says_failed = true;
        self.stretch = Stretch::default();
        // Go names the package after its tests.
        if line.starts_with("FAIL\t") {
            for symptom in &mut self.reading.symptoms[self.packaged..] {
                if symptom.class != Class::Diagnostic {
                    symptom.test += line;
                }
            }
            self.packaged = self.reading.symptoms.len();
        }
        self.suite = line
            .strip_prefix("FAIL ")
            .and_then(|rest| rest.split(' ').find(|word| is_file(word)));
        true
    }

    /// Reads a line in no particular shape. `is_marked` says that a build tool marked it as an
    /// error.
    fn message(
        &mut self,
        line: &str,
        phrase: Option<Phrase>,
        is_marked: bool,
        is_explanation: bool,
    ) {
        let labelled = shapes::labelled(line);
        let message = labelled.unwrap_or_else(|| shapes::without_shell(line));
        self.reading.says_failed |= is_marked;
        if is_marked && lexicon::BOILERPLATE.start(line) || message.starts_with("expect(") {
            return;
        }
        let class = match phrase {
            _ if message.starts_with("assert") => Class::Detail,
            None | Some(Phrase::Tally) if is_explanation => Class::Detail,
            Some(Phrase::Usage) if shapes::is_search_in_vain(line) => Class::Message,
            Some(Phrase::Usage) if !line.ends_with(": not found") => Class::Usage,
            Some(Phrase::Trouble) => Class::Message,
            _ if labelled.is_some() || is_marked => Class::Message,
            Some(Phrase::Hint) if is_own_message(line) => Class::Detail,
            Some(Phrase::Hint | Phrase::Tally) if shapes::complains(line) => {
                self.reading.complaint.get_or_insert(self.row);
                return;
            }
            _ => return,
        };
        self.add(class, line, None, &shapes::in_bash_order(message));
    }

    fn exception(&mut self, line: &str) -> bool {
        let Some((name, message)) = shapes::exception(line) else {
            return false;
        };
        let is_python = self.file.is_some_and(|file| file.ends_with(".py"));
        let class = match name {
            "SyntaxError" | "IndentationError" if is_python => Class::Diagnostic,
            _ if name.contains("Assertion") => Class::Detail,
            _ => Class::Exception,
        };
        self.add(class, line, self.file, message);
        true
    }

    fn add(&mut self, class: Class, line: &str, file: Option<&str>, message: &str) {
        if class > Class::Test {
            self.explain(message);
        }
        self.record(class, line, file, message);
    }

    /// Returns the position of the symptom, if it is kept.
    fn record(
        &mut self,
        class: Class,
        line: &str,
        file: Option<&str>,
        message: &str,
    ) -> Option<usize> {
        let known = &mut self.reading.symptoms;
        if known
            .iter()
            .filter(|symptom| symptom.class == class)
            .count()
            >= SYMPTOMS
        {
            return None;
        }
        let Some(mut new) = Symptom::new(class, line, file, message) else {
            self.reading.says_failed |= class <= Class::Exception && !message.trim().is_empty();
            return None;
        };
        new.row = self.row;
        if class != Class::Diagnostic && !self.test.is_empty() {
            new.test = format!("{} {}", self.suite.unwrap_or_default(), self.test);
        }
        let is_same = |symptom: &Symptom| symptom.signature == new.signature;
        let Some(position) = known.iter().position(is_same) else {
            known.push(new);
            return Some(known.len() - 1);
        };
        // A runner names a test several times, and its file only in some of them.
        let old = &mut known[position];
        if old.test.len() < TEST_BYTES {
            old.test += &new.test;
            old.file = old.file.take().or(new.file);
        }
        Some(position)
    }

    /// Lays all lesser symptoms at the door of the failed test, if there is only one. Some runners
    /// name a test only after what it printed.
    fn credit_only_test(&mut self) {
        let symptoms = &mut self.reading.symptoms;
        let mut tests = symptoms
            .iter()
            .filter(|symptom| symptom.class == Class::Test);
        let (Some(only), None) = (tests.next(), tests.next()) else {
            return;
        };
        let test = only.test.clone();
        for symptom in symptoms {
            if symptom.class > Class::Test {
                symptom.test += &test;
            }
        }
    }
}

/// Whether the line is a summary that counts more than zero of one of `nouns`.
fn tallies(line: &str, phrase: Option<Phrase>, nouns: Words) -> bool {
    phrase.is_some()
        && line.len() <= SUMMARY_BYTES
        && !line.starts_with('[')
        && shapes::counts(line, nouns)
}

/// Whether a line is a tool's own message, and no log entry, advice or quoted source.
fn is_own_message(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or(line);
    let is_logged = first.starts_with('[') && !first.ends_with("]:");
    let is_source = line.contains(['│', '|']) || line.ends_with([';', '{']);
    !is_logged && !is_source && !line.starts_with("hint")
}
