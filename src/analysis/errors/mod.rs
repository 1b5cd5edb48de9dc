//! Reading errors out of a command's output, whatever its exit code.
//!
//! [`Findings`] holds each [`Symptom`] with a signature that survives other paths, line numbers
//! and timings, and notes the lines in which a tool sums up how it went.

mod phrases;
mod reader;
mod shapes;
mod signature;
#[cfg(test)]
mod tests;

pub use self::signature::{file_name, is_file, is_telling, words};
use crate::model::digest;
use crate::text;
use serde::{Deserialize, Serialize};

const LINE_BYTES: usize = 400;
/// An error in no known shape is the first line of output this short, and the last of any other.
const SHORT_OUTPUT_LINES: usize = 12;

/// In order of how surely it names what went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Class {
    /// A compiler or linter objects to a place in a file.
    Diagnostic,
    Test,
    Exception,
    /// The program, flag or task does not exist.
    Usage,
    Message,
    /// An assertion, warning or log line. It shows no failure by itself.
    Detail,
}

impl Class {
    /// Whether it is the code's fault, and not the command's or the machine's.
    pub fn blames_code(self) -> bool {
        matches!(self, Self::Diagnostic | Self::Test | Self::Detail)
    }
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub class: Class,
    /// For people to read.
    pub line: String,
    pub file: Option<String>,
    /// The lines that name the failed test which this is, or under which it was reported.
    pub test: String,
    /// Its position among the lines that are not blank.
    row: usize,
    pub words: Vec<String>,
    /// Equal for the same error. If its words say too little, the file's name is part of it.
    pub signature: u64,
}

impl Symptom {
    fn new(class: Class, line: &str, file: Option<&str>, message: &str) -> Option<Self> {
        let spelled = signature::spelled(message);
        let words: Vec<_> = spelled
            .iter()
            .map(|word| word.to_ascii_lowercase())
            .collect();
        let is_vague = !words.iter().any(|word| is_telling(word));
        let place = if is_vague { file_name(file?) } else { "" };
        let signature = digest(&[spelled.join(" ").as_bytes(), place.as_bytes()]);
        (!words.is_empty()).then(|| Self {
            class,
            line: text::line(line, LINE_BYTES),
            file: file.map(str::to_owned),
            test: String::new(),
            row: 0,
            words,
            signature,
        })
    }

    /// Whether a linter or formatter reported it. They name the rule that they apply.
    pub fn is_lint(&self) -> bool {
        let last = self.line.rsplit(' ').next().unwrap_or_default();
        let is_coded = self.words.first().is_some_and(|code| {
            let number = code.trim_start_matches(char::is_alphabetic);
            number.len() == 3 && number.len() < code.len() && number.parse::<u16>().is_ok()
        });
        let names_rule = last.starts_with('(') && last.ends_with(')')
            || self.line.contains(" error ") && last.contains('-') && !last.ends_with('.');
        let is_biome = self
            .words
            .first()
            .is_some_and(|first| matches!(first.as_str(), "lint" | "format" | "assist"));
        self.class == Class::Diagnostic
            && (is_coded || is_biome || names_rule && last != "(typecheck)")
    }

    /// Whether any code could have raised it in the same words.
    pub fn is_nameless(&self) -> bool {
        !self.words.iter().any(|word| signature::is_name(word))
    }

    /// Whether it says that a service did not answer, or wants a login.
    pub fn is_unreachable(&self) -> bool {
        self.words.iter().any(|word| {
            matches!(
                word.as_str(),
                "connect"
                    | "connection"
                    | "econnrefused"
                    | "expired"
                    | "credentials"
                    | "unauthorized"
            )
        })
    }

    /// A line in no known shape, taken as an error.
    pub fn plain(line: &str) -> Option<Self> {
        let message = shapes::without_shell(line.trim());
        Self::new(
            Class::Message,
            line,
            None,
            &shapes::in_bash_order(message.strip_prefix("warning: ").unwrap_or(message)),
        )
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    /// The surest first.
    symptoms: Vec<Symptom>,
    /// Stands for the error when a command failed and nothing was recognised.
    fallback: Option<Symptom>,
    /// The lines that report a single test as passed.
    passed_tests: String,
    pub says_failed: bool,
    pub says_passed: bool,
    pub lines: usize,
}

impl Findings {
    /// `output` is free of escape sequences.
    pub fn read(output: &str) -> Self {
        let lines: Vec<_> = filled(output).collect();
        let (mut findings, complaint) = reader::read(&lines);
        findings.lines = output.lines().count();
        findings.symptoms.sort_by_key(|symptom| symptom.class);
        let is_summed_up = findings.says_passed || findings.says_failed;
        let row = match findings.surest() {
            None if findings.says_failed => complaint,
            None | Some(Class::Detail) if !is_summed_up => complaint.or_else(|| likeliest(&lines)),
            _ => None,
        };
        let fallback = row.and_then(|row| {
            Some(Symptom {
                row,
                ..Symptom::plain(lines.get(row)?)?
            })
        });
        findings.fallback = fallback.filter(|symptom| symptom.words.len() > 2);
        findings
    }

    /// The lines of `output` that belong to `symptom`: from its own up to the next error, and for a
    /// run's only error those before it too.
    pub fn passage<'a>(&self, symptom: &Symptom, output: &'a str) -> impl Iterator<Item = &'a str> {
        const BEFORE: usize = 6;
        const AFTER: usize = 12;
        let others = || {
            let rivals = self
                .symptoms
                .iter()
                .filter(|other| other.class <= symptom.class.max(Class::Test));
            rivals
                .filter(|other| other.signature != symptom.signature)
                .map(|other| other.row)
        };
        let start = if others().next().is_none() {
            symptom.row.saturating_sub(BEFORE)
        } else {
            symptom.row
        };
        let end = others()
            .filter(|row| *row > symptom.row)
            .fold(symptom.row + AFTER, usize::min);
        filled(output).take(end).skip(start)
    }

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

    pub fn lists_as_passed(&self, symptom: &Symptom) -> bool {
        let Some(name) = symptom
            .words
            .last()
            .filter(|_| symptom.class == Class::Test)
        else {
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
            && !["Exit code", "hint"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    if lines.len() <= SHORT_OUTPUT_LINES {
        lines.iter().position(is_message)
    } else {
        lines.iter().rposition(is_message)
    }
}

fn filled(output: &str) -> impl Iterator<Item = &str> {
    output
        .lines()
        .map(|line| text::head(line, LINE_BYTES))
        .filter(|line| !line.trim().is_empty())
}

/// An error's line without the place that it starts with.
pub fn gist(line: &str) -> &str {
    shapes::located(line)
        .map(|place| place.message)
        .filter(|message| !message.is_empty())
        .unwrap_or(line)
}
