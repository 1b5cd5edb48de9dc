//! Splitting a command line into pipelines and words, as far as that can be done without running
//! it.

use crate::text;

/// How far into a `$(…)` the start of a here-document is looked for. It keeps the work linear.
const HEREDOC_OPENING_BYTES: usize = 200;

/// One program with its arguments.
#[derive(Debug, Default)]
pub struct SimpleCommand {
    /// Without their quotes.
    pub words: Vec<String>,
    /// The words as they were typed, without redirections.
    pub typed: String,
    /// The file that its output goes to.
    pub target: Option<String>,
    /// Every file that a redirection writes, that of its errors too.
    pub written: Vec<String>,
    /// It reads a file, a text or another program's output by redirection.
    pub has_input: bool,
    pub has_heredoc: bool,
}

#[derive(Debug, Default)]
pub struct Pipeline {
    pub commands: Vec<SimpleCommand>,
    /// `&&` follows, so its failure is the failure of the line.
    pub guards_next: bool,
}

pub fn pipelines(line: &str) -> Vec<Pipeline> {
    let mut lexer = Lexer {
        rest: line,
        ..Lexer::default()
    };
    while !lexer.rest.is_empty() {
        lexer.advance();
    }
    lexer.end_pipeline(false);
    lexer.pipelines
}

#[derive(Default)]
struct Lexer<'a> {
    rest: &'a str,
    pipelines: Vec<Pipeline>,
    commands: Vec<SimpleCommand>,
    command: SimpleCommand,
    /// The words that end the here-documents opened on this line.
    heredocs: Vec<String>,
}

impl<'a> Lexer<'a> {
    /// Reads one word or operator.
    fn advance(&mut self) {
        // Subshells are read as if their steps stood in the line itself.
        if self.eat(&[" ", "\t", "\r", "\\\n", "(", ")"]) {
            return;
        }
        if self.eat(&["\n"]) {
            self.end_line();
        } else if self.rest.starts_with('#') {
            self.rest = self.rest.find('\n').map_or("", |end| &self.rest[end..]);
        } else if self.eat(&["&&"]) {
            self.end_pipeline(true);
        } else if let Some((stream, operator)) = self.redirection() {
            self.redirect(stream, operator);
        } else if self.eat(&["||", ";", "&"]) {
            self.end_pipeline(false);
        } else if self.eat(&["|&", "|"]) {
            self.end_command();
        } else {
            let (word, typed) = self.word();
            if !self.command.typed.is_empty() {
                self.command.typed.push(' ');
            }
            self.command.typed.push_str(typed);
            self.command.words.push(word);
        }
    }

    /// Moves past the first of `marks` that comes next. False if none does.
    fn eat(&mut self, marks: &[&str]) -> bool {
        let Some(rest) = marks.iter().find_map(|mark| self.rest.strip_prefix(mark)) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// The stream, if it is named, and the operator of the redirection that comes next.
    fn redirection(&self) -> Option<(&'a str, &'static str)> {
        const OPERATORS: [&str; 8] = ["<<<", "<<-", "<<", ">>", ">&", ">|", ">", "<"];
        let names_stream = self.rest.starts_with(['0', '1', '2', '&']);
        let (stream, rest) = self.rest.split_at(usize::from(names_stream));
        let operator = OPERATORS
            .into_iter()
            .find(|operator| rest.starts_with(operator))?;
        Some((stream, operator))
    }

    fn redirect(&mut self, stream: &str, operator: &str) {
        self.rest = self.rest[stream.len() + operator.len()..].trim_start_matches(' ');
        let (operand, _) = self.word();
        match operator {
            "<<" | "<<-" => {
                self.command.has_heredoc = true;
                self.heredocs.push(operand);
            }
            "<" | "<<<" => self.command.has_input |= operand != "/dev/null",
            ">&" if matches!(operand.as_str(), "1" | "2" | "-") => {}
            _ => {
                if operator != ">&" && stream != "2" {
                    self.command.target = Some(operand.clone());
                }
                self.command.written.push(operand);
            }
        }
    }

    /// The next word without its quotes, and as typed.
    fn word(&mut self) -> (String, &'a str) {
        let start = self.rest;
        let mut word = String::new();
        let mut quote = None;
        while let Some(c) = self.rest.chars().next() {
            if quote.is_none() && " \t\r\n;&|<>()".contains(c) {
                break;
            }
            if quote != Some('\'') && self.rest.starts_with("$(") {
                let after = after_substitution(self.rest);
                word.push_str(&self.rest[..self.rest.len() - after.len()]);
                self.rest = after;
                continue;
            }
            self.rest = &self.rest[c.len_utf8()..];
            // Before a letter, a backslash is part of a Windows path more often than an escape.
            let is_escapable = |next: char| next.is_ascii() && !next.is_alphanumeric();
            match c {
                '\'' | '"' | '`' if quote.is_none() => quote = Some(c),
                _ if quote == Some(c) => quote = None,
                '\\' if quote != Some('\'') && self.rest.starts_with(is_escapable) => {
                    word.push_str(self.rest[..1].trim_matches('\n'));
                    self.rest = &self.rest[1..];
                }
                _ => word.push(c),
            }
        }
        (word, &start[..start.len() - self.rest.len()])
    }

    fn end_line(&mut self) {
        for end in std::mem::take(&mut self.heredocs) {
            self.rest = after_heredoc(self.rest, &end);
        }
        // A line that ends in `|` or `&&` goes on.
        if !self.command.words.is_empty() {
            self.end_pipeline(false);
        }
    }

    fn end_command(&mut self) {
        let command = std::mem::take(&mut self.command);
        if !command.words.is_empty() {
            self.commands.push(command);
        }
    }

    fn end_pipeline(&mut self, guards_next: bool) {
        self.end_command();
        if !self.commands.is_empty() {
            self.pipelines.push(Pipeline {
                commands: std::mem::take(&mut self.commands),
                guards_next,
            });
        }
    }
}

fn after_heredoc<'a>(text: &'a str, end: &str) -> &'a str {
    let mut taken = 0;
    for line in text.split_inclusive('\n') {
        taken += line.len();
        if line.trim() == end {
            break;
        }
    }
    &text[taken..]
}

/// What follows the `$(…)` that `text` starts with. Commit messages come as here-documents in one.
fn after_substitution(text: &str) -> &str {
    let mut rest = text;
    if let Some((first, _)) = text::head(text, HEREDOC_OPENING_BYTES).split_once('\n')
        && let Some((opening, end)) = first.split_once("<<")
        && !opening.contains(')')
    {
        let body = &text[first.len() + 1..];
        rest = after_heredoc(body, end.trim_matches(['-', ' ', '\'', '"']));
    }
    let mut depth = usize::from(rest.len() < text.len());
    for (at, mark) in rest.match_indices(['(', ')']) {
        depth = if mark == "(" {
            depth + 1
        } else {
            depth.saturating_sub(1)
        };
        if depth == 0 {
            return &rest[at + 1..];
        }
    }
    ""
}
