//! Errors that take more than one line, or that are about a place in a file.

use super::Reader;
use crate::analysis::errors::phrases::{self, Phrase};
use crate::analysis::errors::shapes::{self, Located};
use crate::analysis::errors::symptom::Class;
use crate::analysis::errors::test_reports;
use crate::analysis::file_names::{file_name, is_file};

impl<'a> Reader<'a> {
    /// Reads a heading whose message is on the lines below it. False if the line is none, or
    /// needs reading all the same.
    pub(super) fn block(&mut self, raw: &str, line: &'a str, following: &[&'a str]) -> bool {
        let Some((next, later)) = following.split_first() else {
            return false;
        };
        let next = shapes::without_prefix(next);
        if let Some(title) = raw.strip_prefix("│ Error: ") {
            self.terraform_box(title, following);
        } else if let Some(message) = line.strip_prefix("× ")
            && next.starts_with(['╰', '├', '│', '╭'])
        {
            // pip and uv draw a tree under the mark with which test runners flag a test.
            self.add(Class::Message, message, None, message);
        } else if line == "* What went wrong:" {
            // Gradle lists the causes one under the other.
            self.cause(next);
            for cause in later
                .iter()
                .map_while(|line| line.trim_start().strip_prefix("> "))
            {
                self.cause(cause);
            }
        } else if !line.ends_with(':') {
            return false;
        } else if let Some(thread) = line.strip_prefix("thread '")
            && let Some((_, place)) = thread.split_once(" panicked at ")
        {
            if test_reports::failed_test(line).is_some() {
                self.failed_test(line);
                self.add(Class::Detail, next, None, next);
                return true;
            }
            let shown = format!("panicked at {place} {next}");
            self.add(Class::Exception, &shown, place.split(':').next(), next);
        } else if line == "Caused by:" || line.starts_with("CMake Error") {
            if !next.starts_with("process didn't exit") {
                self.cause(next);
            }
        } else if !line.contains(' ') && shapes::exception(line).is_some() {
            self.exception(&format!("{line} {next}"));
        } else {
            return false;
        }
        true
    }

    /// Terraform's title is the same for many errors. The text in the box says which one it is.
    fn terraform_box(&mut self, title: &str, following: &[&str]) {
        let boxed = || {
            following
                .iter()
                .map_while(|line| line.strip_prefix('│'))
                .map(str::trim)
        };
        let file = boxed().find_map(|line| line.strip_prefix("on ")?.split(' ').next());
        let detail = boxed().find(|line| line.starts_with(char::is_uppercase));
        let message = format!("{title} {}", detail.unwrap_or_default());
        self.add(Class::Message, &format!("Error: {message}"), file, &message);
    }

    /// Adds a line that a heading gave as the cause, unless it only says that something failed.
    fn cause(&mut self, line: &str) {
        if phrases::strongest(line) != Some(Phrase::Summary) {
            self.add(Class::Message, line, None, line);
        }
    }

    /// Reads a line that is about a place in a file. False if it is none.
    pub(super) fn diagnostic(
        &mut self,
        line: &'a str,
        is_indented: bool,
        following: &[&'a str],
    ) -> bool {
        let next = following
            .first()
            .map_or("", |next| shapes::without_prefix(next));
        if let Some(frame) = line.strip_prefix("File \"") {
            let file = frame.split('"').next().unwrap_or(frame);
            if !file.contains("/lib/python") && !file.contains("site-packages") {
                self.file = Some(file);
            }
        } else if let Some(place) = next.strip_prefix("--> ").and_then(shapes::located) {
            self.rustc_heading(line, place.file, &following[1..]);
        } else if let Some((heading, _)) = line.split_once(" ━━") {
            self.biome_heading(heading, next);
        } else if let Some(problem) = shapes::listed_problem(line) {
            let file = self.file.unwrap_or_default();
            self.add_located(&format!("{} {line}", file_name(file)), file, problem, true);
        } else if let Some(place) = shapes::located(line) {
            let is_firm = place.has_column && !is_indented;
            self.located_line(line, &place, is_firm, following);
        } else if is_file(line) && !line.contains(' ') {
            self.file = Some(line);
        } else {
            return self.was_read_with_heading(line);
        }
        true
    }

    /// rustc names the types only under the source that it quotes.
    fn rustc_heading(&mut self, heading: &str, file: &str, quotation: &[&str]) {
        let label = quotation
            .iter()
            .take_while(|line| line.contains('|'))
            .find_map(|line| line.split_once("^ expected"))
            .map_or("", |(_, label)| label);
        // Clippy names its rule only in the address of the rule's page.
        let rule = quotation
            .iter()
            .take_while(|line| !line.starts_with(char::is_alphabetic) || line.starts_with("help"))
            .find_map(|line| line.split_once("/index.html#"))
            .map_or(String::new(), |(_, rule)| format!(" ({})", rule.trim()));
        self.add_located(
            &format!("{file}: {heading}{rule}"),
            file,
            &format!("{heading} {label}"),
            true,
        );
    }

    /// Biome names the place and the rule in a heading, and gives the message under it.
    fn biome_heading(&mut self, heading: &str, next: &str) {
        let heading = heading.strip_prefix("at ").unwrap_or(heading);
        let Some((place, rule)) = heading.split_once(' ') else {
            return;
        };
        let rule = rule.split(' ').next().unwrap_or(rule);
        let next = if next.contains(" ━━") { "" } else { next };
        let message = format!(
            "{rule} {}",
            next.trim_start_matches(['×', '✖', '!', '⚠', ' '])
        );
        let file = place.split(':').next();
        self.add(
            Class::Diagnostic,
            &format!("{place} {message}"),
            file,
            &message,
        );
    }

    fn was_read_with_heading(&self, line: &str) -> bool {
        let Some(message) = line.strip_prefix(['×', '✖']) else {
            return false;
        };
        self.reading
            .symptoms
            .iter()
            .any(|known| known.class == Class::Diagnostic && known.line.ends_with(message))
    }

    fn located_line(&mut self, line: &str, place: &Located<'a>, is_firm: bool, following: &[&str]) {
        // javac names what it cannot find a few lines down, and Next.js gives the message on the
        // next.
        let symbol = following
            .iter()
            .take(3)
            .find_map(|line| line.split_once("symbol:"))
            .map_or("", |(_, symbol)| symbol);
        let next = following
            .first()
            .map_or("", |next| shapes::without_prefix(next));
        let (shown, message) = if place.message.is_empty() && next.starts_with("Type error: ") {
            (format!("{line} {next}"), next)
        } else {
            (line.to_owned(), place.message)
        };

        // The first place under a failed test is that of the test.
        if let Some(last) = self.reading.symptoms.last_mut()
            && last.class == Class::Test
            && last.row + 1 == self.row
        {
            last.test += &format!(" {}", place.file);
        }
        // Ruby's stack frames read `in 'method'`, and the first one ends with the error's class.
        let is_ruby_error = message.ends_with("Error)");
        if is_ruby_error || !message.starts_with("in ") {
            self.add_located(
                &shown,
                place.file,
                &format!("{message}{symbol}"),
                is_firm || is_ruby_error,
            );
        }
        if !place.file.contains("node_modules") && !place.file.contains("site-packages") {
            self.file = Some(place.file);
        }
    }

    /// `is_firm` says that the shape of the line alone shows it to be an error.
    fn add_located(&mut self, line: &str, file: &str, message: &str, is_firm: bool) {
        let first = message.split([' ', ':', '[']).next().unwrap_or_default();
        let (class, message) = match shapes::labelled(message) {
            Some(message) => (Class::Diagnostic, message),
            None if matches!(first, "note" | "help" | "info" | "#") => return,
            None if first == "warning" => (Class::Detail, &message[first.len()..]),
            None if is_firm => (Class::Diagnostic, message),
            None if phrases::strongest(message).is_some() => (Class::Detail, message),
            None if message.is_empty() => return,
            None => return self.explain(message),
        };
        let file = (!file.is_empty()).then_some(file);
        self.add(class, line, file, message);
    }
}
