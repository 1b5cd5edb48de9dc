//! Reading errors out of a command's output, whatever its exit code.
//!
//! [`Findings`] holds each [`Symptom`] with a signature that survives other paths, line numbers
//! and timings, and notes the lines in which a tool sums up how it went.

mod phrases;
mod shapes;
mod signature;
#[cfg(test)]
mod tests;

use phrases::Phrase;
use serde::{Deserialize, Serialize};
pub use signature::{file_name, is_file, is_telling, words};

use crate::model::digest;
use crate::text;

/// Of each class. A compiler that reports more has one cause for most of them.
const SYMPTOMS: usize = 24;
const LINE_BYTES: usize = 400;
/// An error in no known shape is the first line of output this short, and the last of any other.
const SHORT_OUTPUT_LINES: usize = 12;
/// Summaries are short; a longer line that counts failures is a log message.
const SUMMARY_BYTES: usize = 120;

/// What npm and Maven print under every error.
const BOILERPLATE: &str =
    "code |path |errno |syscall |command |workspace |location |To |Re-run |For more |-> [Help|[Help|at ";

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
    pub words: Vec<String>,
    /// Equal for the same error. If its words say too little, the file's name is part of it.
    pub signature: u64,
}

impl Symptom {
    fn new(class: Class, line: &str, file: Option<&str>, message: &str) -> Option<Self> {
        let spelled = signature::spelled(message);
        let words: Vec<_> = spelled.iter().map(|word| word.to_ascii_lowercase()).collect();
        let is_vague = !words.iter().any(|word| is_telling(word));
        let place = if is_vague { file_name(file?) } else { "" };
        let signature = digest(&[spelled.join(" ").as_bytes(), place.as_bytes()]);
        (!words.is_empty()).then(|| Self {
            class,
            line: text::line(line, LINE_BYTES),
            file: file.map(str::to_owned),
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
        let is_biome = self.words.first().is_some_and(|first| matches!(first.as_str(), "lint" | "format" | "assist"));
        self.class == Class::Diagnostic && (is_coded || is_biome || names_rule && last != "(typecheck)")
    }

    /// A line in no known shape, taken as an error.
    pub fn plain(line: &str) -> Option<Self> {
        Self::new(Class::Message, line, None, shapes::without_shell(line.trim()))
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
        let lines: Vec<_> =
            output.lines().map(|line| text::head(line, LINE_BYTES)).filter(|line| !line.trim().is_empty()).collect();
        let mut reader =
            Reader { findings: Self { lines: output.lines().count(), ..Self::default() }, file: None, suite: None };
        for (at, line) in lines.iter().enumerate() {
            reader.read(line, &lines[at + 1..]);
        }
        let mut findings = reader.findings;
        findings.symptoms.sort_by_key(|symptom| symptom.class);
        if findings.surest().is_none_or(|class| class == Class::Detail)
            && !findings.says_passed
            && !findings.says_failed
        {
            let is_message = |line: &&&str| {
                line.starts_with(char::is_alphabetic)
                    && !["Exit code", "hint"].iter().any(|start| line.starts_with(start))
            };
            let mut messages = lines.iter().filter(is_message);
            let message = if lines.len() <= SHORT_OUTPUT_LINES { messages.next() } else { messages.next_back() };
            findings.fallback = message.and_then(|line| Symptom::plain(line)).filter(|symptom| symptom.words.len() > 2);
        }
        findings
    }

    pub fn surest(&self) -> Option<Class> {
        self.symptoms.first().map(|symptom| symptom.class)
    }

    /// The errors of a run that failed. Beside failed tests and diagnostics, plain messages are
    /// mostly what the program logs on any run.
    pub fn errors(&self) -> impl Iterator<Item = &Symptom> {
        let has_firm = self.surest().is_some_and(|class| class <= Class::Test);
        let is_noise = move |symptom: &&Symptom| has_firm && matches!(symptom.class, Class::Usage | Class::Message);
        self.fallback.iter().chain(self.symptoms.iter().filter(move |symptom| !is_noise(symptom)))
    }

    /// The errors by which a failure is looked up: details only if there is nothing else.
    pub fn leading(&self) -> impl Iterator<Item = &Symptom> {
        let has_better = self.surest().is_some_and(|class| class < Class::Detail);
        self.errors().filter(move |symptom| !has_better || symptom.class < Class::Detail)
    }

    pub fn lists_as_passed(&self, symptom: &Symptom) -> bool {
        let Some(name) = symptom.words.last().filter(|_| symptom.class == Class::Test) else { return false };
        let mut lines = self.passed_tests.lines().filter(|line| line.contains(name.as_str()));
        lines.any(|line| words(line).windows(symptom.words.len()).any(|run| run == symptom.words))
    }

    pub fn shows(&self, signature: u64) -> bool {
        self.symptoms.iter().chain(&self.fallback).any(|symptom| symptom.signature == signature)
    }
}

struct Reader<'a> {
    findings: Findings,
    /// The file that the last heading or stack frame named.
    file: Option<&'a str>,
    /// The file of the tests that are being reported.
    suite: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, raw: &'a str, following: &[&'a str]) {
        let line = shapes::without_prefix(raw);
        let marks = ["[ERROR] ", "✘ [ERROR] ", "npm ERR! ", "npm error ", "E  "];
        let marked = marks.iter().find_map(|mark| line.strip_prefix(mark)).map(str::trim_start);
        let line = marked.unwrap_or(line);
        if self.diagnostic(line, raw.starts_with([' ', '\t']), following) {
            return;
        }
        let phrase = phrases::strongest(line);
        let tallies = |nouns| {
            phrase.is_some() && line.len() <= SUMMARY_BYTES && !line.starts_with('[') && shapes::counts(line, nouns)
        };
        if shapes::is_passed_test(line) {
            self.findings.passed_tests += &line.to_ascii_lowercase();
            self.findings.passed_tests.push('\n');
        } else if line.starts_with("=== ") && !line.ends_with('=') {
        } else if let Some(complaint) = shapes::unformatted(line) {
            self.add(
                Class::Diagnostic,
                line,
                line.split([' ', ':']).find(|word| is_file(word)),
                &format!("format {complaint}"),
            );
        } else if tallies("failed fail failing failure failures error errors issue issues offenses")
            && shapes::labelled(line).is_none()
            && !line.starts_with("not ok")
        {
            self.findings.says_failed = true;
        } else if let Some(name) =
            shapes::failed_test(line).filter(|name| !name.contains(" problem") && !name.contains(" were emitted"))
        {
            let file = line.split([' ', ':']).find(|word| word.contains('/') && is_file(word));
            self.add(Class::Test, line, file.or(self.suite), name);
            if let Some((_, cause)) = line.split_once(" - ") {
                self.exception(cause);
            }
        } else if self.exception(line) {
        } else if phrase == Some(Phrase::Summary)
            || line == "FAIL"
            || line.starts_with("FAIL\t")
            || line.starts_with("FAIL ")
            || line.starts_with("FAILED")
        {
            self.findings.says_failed = true;
            self.suite = line.strip_prefix("FAIL ").and_then(|rest| rest.split(' ').find(|word| is_file(word)));
        } else if let Some(program) = shapes::missing_program(line).filter(|_| phrase == Some(Phrase::Usage)) {
            self.add(Class::Usage, line, None, &format!("{} command not found", file_name(program)));
        } else {
            self.message(line, phrase, marked.is_some() && !raw.starts_with("E  "));
            self.findings.says_passed |= phrase == Some(Phrase::Success)
                || tallies("passed pass passing")
                || matches!(line, "PASS" | "OK")
                || line.starts_with("ok  ");
        }
    }

    fn message(&mut self, line: &str, phrase: Option<Phrase>, is_marked: bool) {
        let labelled = shapes::labelled(line);
        let message = labelled.unwrap_or_else(|| shapes::without_shell(line));
        let is_boilerplate = || BOILERPLATE.split('|').any(|start| line.starts_with(start));
        self.findings.says_failed |= is_marked;
        let class = match phrase {
            _ if is_marked && is_boilerplate() || message.starts_with("expect(") => return,
            _ if message.starts_with("assert") => Class::Detail,
            Some(Phrase::Usage) if !line.ends_with(": not found") => Class::Usage,
            Some(Phrase::Trouble) => Class::Message,
            _ if labelled.is_some() || is_marked => Class::Message,
            Some(Phrase::Hint)
                if !line.starts_with('[')
                    && !line.starts_with("hint")
                    && !line.contains(['│', '|'])
                    && !line.ends_with([';', '{']) =>
            {
                Class::Detail
            }
            _ => return,
        };
        self.add(class, line, None, message);
    }

    fn exception(&mut self, line: &str) -> bool {
        let Some((name, message)) = shapes::exception(line) else { return false };
        self.add(if name.contains("Assertion") { Class::Detail } else { Class::Exception }, line, self.file, message);
        true
    }

    /// Reads a line that is about a place in a file.
    fn diagnostic(&mut self, line: &'a str, is_indented: bool, following: &[&'a str]) -> bool {
        let next = following.first().map_or("", |next| shapes::without_prefix(next));
        if let Some(frame) = line.strip_prefix("File \"").and_then(|rest| rest.split('"').next()) {
            self.file = Some(frame)
                .filter(|frame| !frame.contains("/lib/python") && !frame.contains("site-packages"))
                .or(self.file);
        } else if let Some(place) = next.strip_prefix("--> ").and_then(shapes::located) {
            // rustc names the types only under the quoted source.
            let quoted = following.iter().skip(1).take_while(|line| line.contains('|'));
            let label = quoted.filter_map(|line| line.split_once("^ expected")).next().map_or("", |(_, label)| label);
            let message = format!("{line} {label}");
            self.add_located(&format!("{}: {line}", place.file), place.file, &message, true);
        } else if let Some((heading, _)) = line.split_once(" ━━") {
            let heading = heading.strip_prefix("at ").unwrap_or(heading);
            let Some((place, rule)) = heading.split_once(' ') else { return true };
            let rule = rule.split(' ').next().unwrap_or(rule);
            let next = if next.contains(" ━━") { "" } else { next };
            let message = format!("{rule} {}", next.trim_start_matches(['×', '✖', '!', '⚠', ' ']));
            self.add(Class::Diagnostic, &format!("{place} {message}"), place.split(':').next(), &message);
        } else if let Some(problem) = shapes::listed_problem(line) {
            self.add_located(
                &format!("{} {line}", self.file.map_or("", file_name)),
                self.file.unwrap_or_default(),
                problem,
                true,
            );
        } else if let Some(place) = shapes::located(line) {
            let symbol =
                following.iter().take(3).find_map(|line| line.split_once("symbol:")).map_or("", |(_, symbol)| symbol);
            let message =
                if place.message.is_empty() && next.starts_with("Type error: ") { next } else { place.message };
            let is_firm = place.has_column && !is_indented;
            if !message.starts_with("in ") || message.ends_with("Error)") {
                self.add_located(
                    line,
                    place.file,
                    &format!("{message}{symbol}"),
                    is_firm || message.ends_with("Error)"),
                );
            }
            self.file = Some(place.file)
                .filter(|file| !file.contains("node_modules") && !file.contains("site-packages"))
                .or(self.file);
        } else if is_file(line) && !line.contains(' ') {
            self.file = Some(line);
        } else {
            // The message of a heading that was read with it.
            return line.strip_prefix(['×', '✖']).is_some_and(|rest| {
                self.findings
                    .symptoms
                    .iter()
                    .any(|known| known.class == Class::Diagnostic && known.line.ends_with(rest))
            });
        }
        true
    }

    fn add_located(&mut self, line: &str, file: &str, message: &str, is_firm: bool) {
        let first = message.split([' ', ':', '[']).next().unwrap_or_default();
        let (class, message) = match shapes::labelled(message) {
            Some(message) => (Class::Diagnostic, message),
            None if matches!(first, "note" | "help" | "info" | "#") => return,
            None if first == "warning" => (Class::Detail, &message[first.len()..]),
            None if is_firm => (Class::Diagnostic, message),
            None if phrases::strongest(message).is_some() => (Class::Detail, message),
            None => return,
        };
        self.add(class, line, Some(file).filter(|file| !file.is_empty()), message);
    }

    fn add(&mut self, class: Class, line: &str, file: Option<&str>, message: &str) {
        let known = &mut self.findings.symptoms;
        if known.iter().filter(|symptom| symptom.class == class).count() >= SYMPTOMS {
            return;
        }
        match Symptom::new(class, line, file, message) {
            Some(new) if known.iter().all(|symptom| symptom.signature != new.signature) => known.push(new),
            Some(_) => {}
            None => self.findings.says_failed |= class <= Class::Exception && !message.trim().is_empty(),
        }
    }
}

/// An error's line without the place that it starts with.
pub fn gist(line: &str) -> &str {
    shapes::located(line).map(|place| place.message).filter(|message| !message.is_empty()).unwrap_or(line)
}
