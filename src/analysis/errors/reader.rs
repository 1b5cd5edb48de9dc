//! One pass over the lines of an output, which collects its [`Findings`].

use super::phrases::{self, Phrase};
use super::{Class, Findings, Symptom, file_name, is_file, shapes};

/// Of each class. A compiler that reports more has one cause for most of them.
const SYMPTOMS: usize = 24;
/// Summaries are short; a longer line that counts failures is a log message.
const SUMMARY_BYTES: usize = 120;
const TEST_BYTES: usize = 1000;
/// What npm and Maven print under every error.
const BOILERPLATE: &str = "code |path |errno |syscall |command |workspace |location |To |Re-run |For more |-> [Help|[Help|at ";

/// The findings, and the first line in no known shape that speaks of an error.
pub fn read(lines: &[&str]) -> (Findings, Option<usize>) {
    let mut reader = Reader::default();
    for (at, line) in lines.iter().enumerate() {
        reader.row = at;
        reader.read(line, &lines[at + 1..]);
        reader.follows_explanation = line.starts_with("E  ");
    }
    let symptoms = &mut reader.findings.symptoms;
    let tests: Vec<_> = symptoms
        .iter()
        .filter(|symptom| symptom.class == Class::Test)
        .collect();
    // Some runners name a test only after what it printed.
    if let [only] = tests[..] {
        let test = only.test.clone();
        let others = symptoms
            .iter_mut()
            .filter(|symptom| symptom.class > Class::Test);
        others.for_each(|symptom| symptom.test += &test);
    }
    (reader.findings, reader.complaint)
}

#[derive(Default)]
struct Reader<'a> {
    findings: Findings,
    row: usize,
    complaint: Option<usize>,
    /// How many symptoms came before the last line that closed the report of a package.
    packaged: usize,
    /// The file that the last heading or stack frame named.
    file: Option<&'a str>,
    /// The file of the tests that are being reported.
    suite: Option<&'a str>,
    /// The line before is one of pytest's that say why a test failed.
    follows_explanation: bool,
    /// The line that last reported a failed test.
    test: &'a str,
}

impl<'a> Reader<'a> {
    fn read(&mut self, raw: &'a str, following: &[&'a str]) {
        let line = shapes::without_prefix(raw);
        let marks = ["[ERROR] ", "✘ [ERROR] ", "npm ERR! ", "npm error ", "E  "];
        let marked = marks
            .iter()
            .find_map(|mark| line.strip_prefix(mark))
            .map(str::trim_start);
        let line = marked.unwrap_or(line);
        if self.continued(raw, line, following)
            || self.diagnostic(line, raw.starts_with([' ', '\t']), following)
        {
            return;
        }
        let phrase = phrases::strongest(line);
        let tallies = |nouns| {
            phrase.is_some()
                && line.len() <= SUMMARY_BYTES
                && !line.starts_with('[')
                && shapes::counts(line, nouns)
        };
        if shapes::is_passed_test(line) {
            self.findings.passed_tests += &shapes::with_numbers_kept(line).to_ascii_lowercase();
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
            && !line.ends_with("... FAILED")
        {
            self.findings.says_failed = true;
        } else if let Some(name) = shapes::failed_test(line)
            .filter(|name| !name.contains(" problem") && !name.contains(" were emitted"))
        {
            let file = shapes::test_file(line);
            self.test = line;
            self.add(
                Class::Test,
                line,
                file.or(self.suite),
                &shapes::with_numbers_kept(name),
            );
            if let Some((_, cause)) = line.split_once(" - ").or_else(|| line.split_once(" » ")) {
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
            if line.starts_with("FAIL\t") {
                let known = &mut self.findings.symptoms;
                let unplaced = known
                    .iter_mut()
                    .skip(self.packaged)
                    .filter(|symptom| symptom.class != Class::Diagnostic);
                unplaced.for_each(|symptom| symptom.test += line);
                self.packaged = known.len();
            }
            self.suite = line
                .strip_prefix("FAIL ")
                .and_then(|rest| rest.split(' ').find(|word| is_file(word)));
        } else if let Some(program) =
            shapes::missing_program(line).filter(|_| phrase == Some(Phrase::Usage))
        {
            self.add(
                Class::Usage,
                line,
                None,
                &format!("{} command not found", file_name(program)),
            );
        } else {
            // After the first such line comes a diff.
            let is_explanation = raw.starts_with("E  ")
                && line.starts_with(char::is_alphabetic)
                && !self.follows_explanation;
            self.message(
                line,
                phrase,
                marked.is_some() && !raw.starts_with("E  "),
                is_explanation,
            );
            self.findings.says_passed |= phrase == Some(Phrase::Success)
                || tallies("passed pass passing")
                || matches!(line, "PASS" | "OK")
                || line.starts_with("ok  ");
        }
    }

    fn message(
        &mut self,
        line: &str,
        phrase: Option<Phrase>,
        is_marked: bool,
        is_explanation: bool,
    ) {
        let labelled = shapes::labelled(line);
        let message = labelled.unwrap_or_else(|| shapes::without_shell(line));
        let is_boilerplate = || BOILERPLATE.split('|').any(|start| line.starts_with(start));
        self.findings.says_failed |= is_marked;
        let class = match phrase {
            _ if is_marked && is_boilerplate() || message.starts_with("expect(") => return,
            _ if message.starts_with("assert") => Class::Detail,
            None | Some(Phrase::Tally) if is_explanation => Class::Detail,
            Some(Phrase::Usage) if !line.ends_with(": not found") => Class::Usage,
            Some(Phrase::Trouble) => Class::Message,
            _ if labelled.is_some() || is_marked => Class::Message,
            Some(Phrase::Hint)
                if (!line.starts_with('[')
                    || line
                        .split(' ')
                        .next()
                        .is_some_and(|tool| tool.ends_with("]:")))
                    && !line.starts_with("hint")
                    && !line.contains(['│', '|'])
                    && !line.ends_with([';', '{']) =>
            {
                Class::Detail
            }
            Some(Phrase::Hint | Phrase::Tally)
                if self.complaint.is_none() && shapes::complains(line) =>
            {
                self.complaint = Some(self.row);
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

    /// Reads a heading whose message is on the lines below it. False if the line needs reading all the same.
    fn continued(&mut self, raw: &str, line: &'a str, following: &[&'a str]) -> bool {
        let Some(next) = following.first().map(|next| shapes::without_prefix(next)) else {
            return false;
        };
        if raw.starts_with("│ Error: ") {
            // Terraform's title is the same for many errors. The box ends with the one that it is.
            let boxed = || {
                following
                    .iter()
                    .map_while(|line| line.strip_prefix('│'))
                    .map(str::trim)
            };
            let file = boxed().find_map(|line| line.strip_prefix("on ")?.split(' ').next());
            let detail = boxed()
                .find(|line| line.starts_with(char::is_uppercase))
                .unwrap_or_default();
            let line = format!("{} {detail}", &raw["│ ".len()..]);
            self.add(Class::Message, &line, file, &line["Error: ".len()..]);
        } else if let Some(message) = line
            .strip_prefix("× ")
            .filter(|_| next.starts_with(['╰', '├', '│', '╭']))
        {
            // pip and uv draw a tree under the mark with which test runners flag a test.
            self.add(Class::Message, message, None, message);
        } else if line == "* What went wrong:" {
            let causes = following[1..]
                .iter()
                .map_while(|line| line.trim_start().strip_prefix("> "));
            for cause in [next].into_iter().chain(causes) {
                if phrases::strongest(cause) != Some(Phrase::Summary) {
                    self.add(Class::Message, cause, None, cause);
                }
            }
        } else if !line.ends_with(':') {
            return false;
        } else if let Some((_, place)) = line
            .strip_prefix("thread '")
            .and_then(|rest| rest.split_once(" panicked at "))
        {
            if shapes::failed_test(line).is_some() {
                self.test = line;
                self.add(Class::Detail, next, None, next);
                return false;
            }
            let file = place.split(':').next();
            self.add(
                Class::Exception,
                &format!("panicked at {place} {next}"),
                file,
                next,
            );
        } else if line == "Caused by:" || line.starts_with("CMake Error") {
            if phrases::strongest(next) != Some(Phrase::Summary)
                && !next.starts_with("process didn't exit")
            {
                self.add(Class::Message, next, None, next);
            }
        } else if !line.contains(' ') && shapes::exception(line).is_some() {
            self.exception(&format!("{line} {next}"));
        } else {
            return false;
        }
        true
    }

    /// Reads a line that is about a place in a file.
    fn diagnostic(&mut self, line: &'a str, is_indented: bool, following: &[&'a str]) -> bool {
        let next = following
            .first()
            .map_or("", |next| shapes::without_prefix(next));
        if let Some(frame) = line
            .strip_prefix("File \"")
            .and_then(|rest| rest.split('"').next())
        {
            self.file = Some(frame)
                .filter(|frame| !frame.contains("/lib/python") && !frame.contains("site-packages"))
                .or(self.file);
        } else if let Some(place) = next.strip_prefix("--> ").and_then(shapes::located) {
            // rustc names the types only under the quoted source.
            let quoted = following
                .iter()
                .skip(1)
                .take_while(|line| line.contains('|'));
            let label = quoted
                .filter_map(|line| line.split_once("^ expected"))
                .next()
                .map_or("", |(_, label)| label);
            let message = format!("{line} {label}");
            self.add_located(
                &format!("{}: {line}", place.file),
                place.file,
                &message,
                true,
            );
        } else if let Some((heading, _)) = line.split_once(" ━━") {
            let heading = heading.strip_prefix("at ").unwrap_or(heading);
            let Some((place, rule)) = heading.split_once(' ') else {
                return true;
            };
            let rule = rule.split(' ').next().unwrap_or(rule);
            let next = if next.contains(" ━━") { "" } else { next };
            let message = format!(
                "{rule} {}",
                next.trim_start_matches(['×', '✖', '!', '⚠', ' '])
            );
            self.add(
                Class::Diagnostic,
                &format!("{place} {message}"),
                place.split(':').next(),
                &message,
            );
        } else if let Some(problem) = shapes::listed_problem(line) {
            self.add_located(
                &format!("{} {line}", self.file.map_or("", file_name)),
                self.file.unwrap_or_default(),
                problem,
                true,
            );
        } else if let Some(place) = shapes::located(line) {
            let symbol = following
                .iter()
                .take(3)
                .find_map(|line| line.split_once("symbol:"))
                .map_or("", |(_, symbol)| symbol);
            let message = if place.message.is_empty() && next.starts_with("Type error: ") {
                next
            } else {
                place.message
            };
            let is_firm = place.has_column && !is_indented;
            let whole = if place.message.is_empty() && !message.is_empty() {
                &format!("{line} {next}")
            } else {
                line
            };
            // The first place under a failed test is that of the test.
            if let Some(test) = self
                .findings
                .symptoms
                .last_mut()
                .filter(|last| last.class == Class::Test && last.row + 1 == self.row)
            {
                test.test += &format!(" {}", place.file);
            }
            if !message.starts_with("in ") || message.ends_with("Error)") {
                self.add_located(
                    whole,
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
        self.add(
            class,
            line,
            Some(file).filter(|file| !file.is_empty()),
            message,
        );
    }

    fn add(&mut self, class: Class, line: &str, file: Option<&str>, message: &str) {
        let known = &mut self.findings.symptoms;
        if known
            .iter()
            .filter(|symptom| symptom.class == class)
            .count()
            >= SYMPTOMS
        {
            return;
        }
        let Some(mut new) = Symptom::new(class, line, file, message) else {
            self.findings.says_failed |= class <= Class::Exception && !message.trim().is_empty();
            return;
        };
        new.row = self.row;
        if class != Class::Diagnostic && !self.test.is_empty() {
            new.test = format!("{} {}", self.suite.unwrap_or_default(), self.test);
        }
        match known
            .iter_mut()
            .find(|symptom| symptom.signature == new.signature)
        {
            None => known.push(new),
            // A runner names a test several times, and its file only in some of them.
            Some(old) if old.test.len() < TEST_BYTES => {
                old.test += &new.test;
                old.file = old.file.take().or(new.file);
            }
            Some(_) => {}
        }
    }
}
