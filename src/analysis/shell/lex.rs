//! Splitting a command line into pipelines and words, as far as that can be done without running it.

/// One program with its arguments.
#[derive(Debug, Default)]
pub struct Simple {
    /// Without their quotes.
    pub words: Vec<String>,
    /// The words as they were typed, without redirections.
    pub typed: String,
    /// The file that its output goes to.
    pub target: Option<String>,
    pub has_heredoc: bool,
}

#[derive(Debug, Default)]
pub struct Pipeline {
    pub commands: Vec<Simple>,
    /// `&&` follows, so its failure is the failure of the line.
    pub guards_next: bool,
}

pub fn pipelines(line: &str) -> Vec<Pipeline> {
    let mut lexer = Lexer {
        rest: line,
        ..Lexer::default()
    };
    while lexer.advance() {}
    lexer.end_pipeline(false);
    lexer.pipelines
}

#[derive(Default)]
struct Lexer<'a> {
    rest: &'a str,
    pipelines: Vec<Pipeline>,
    commands: Vec<Simple>,
    command: Simple,
    /// The words that end the here-documents opened on this line.
    heredocs: Vec<String>,
}

impl<'a> Lexer<'a> {
    fn advance(&mut self) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        if self.rest.is_empty() {
            return false;
        }
        if self.eat("\\\n") {
        } else if self.eat("\n") {
            for end in std::mem::take(&mut self.heredocs) {
                self.rest = after_heredoc(self.rest, &end);
            }
            if !self.command.words.is_empty() {
                self.end_pipeline(false);
            }
        } else if self.rest.starts_with('#') {
            self.rest = self.rest.find('\n').map_or("", |end| &self.rest[end..]);
        } else if self.eat("&&") {
            self.end_pipeline(true);
        } else if self.redirection() || self.eat("(") || self.eat(")") {
        } else if self.eat("||") || self.eat(";") || self.eat("&") {
            self.end_pipeline(false);
        } else if self.eat("|&") || self.eat("|") {
            self.end_command();
        } else {
            let (word, typed) = self.word();
            if !self.command.typed.is_empty() {
                self.command.typed.push(' ');
            }
            self.command.typed.push_str(typed);
            self.command.words.push(word);
        }
        true
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest
            .strip_prefix(mark)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn redirection(&mut self) -> bool {
        let is_stderr = self.rest.starts_with('2');
        let rest = self
            .rest
            .strip_prefix(['0', '1', '2', '&'])
            .unwrap_or(self.rest);
        let marks = ["<<<", "<<-", "<<", ">>", ">&", ">", "<"];
        let Some(mark) = marks.into_iter().find(|mark| rest.starts_with(mark)) else {
            return false;
        };
        self.rest = rest[mark.len()..].trim_start_matches(' ');
        let (operand, _) = self.word();
        match mark {
            "<<" | "<<-" => {
                self.command.has_heredoc = true;
                self.heredocs.push(operand);
            }
            ">" | ">>" if !is_stderr => self.command.target = Some(operand),
            _ => {}
        }
        true
    }

    /// The next word without its quotes, and as typed.
    fn word(&mut self) -> (String, &'a str) {
        let (start, mut word, mut quote) = (self.rest, String::new(), None);
        while let Some(c) = self.rest.chars().next() {
            if quote.is_none()
                && matches!(
                    c,
                    ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')'
                )
            {
                break;
            }
            if quote != Some('\'') && self.rest.starts_with("$(") {
                let after = after_substitution(self.rest);
                word.push_str(&self.rest[..self.rest.len() - after.len()]);
                self.rest = after;
                continue;
            }
            self.rest = &self.rest[c.len_utf8()..];
            match c {
                '\'' | '"' | '`' if quote.is_none() => quote = Some(c),
                _ if quote == Some(c) => quote = None,
                // Before a letter it is a Windows path more often than an escape.
                '\\' if quote != Some('\'')
                    && self
                        .rest
                        .starts_with(|next: char| next.is_ascii() && !next.is_alphanumeric()) =>
                {
                    word.push_str(self.rest[..1].trim_matches('\n'));
                    self.rest = &self.rest[1..];
                }
                _ => word.push(c),
            }
        }
        (word, &start[..start.len() - self.rest.len()])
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
    if let Some((first, body)) = text.split_once('\n')
        && let Some((opening, end)) = first.split_once("<<")
        && !opening.contains(')')
    {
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
