//! The calls in an `exec` script. It is JavaScript, which is not run: only calls whose arguments
//! are literals, or constants that hold literals, can be read.

use std::collections::HashMap;
use std::iter::Peekable;
use std::str::Chars;

use serde::{Deserialize, Serialize};

/// How many tokens of a call's arguments are searched for the one that is wanted.
const ARGUMENT_TOKENS: usize = 64;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Command(String),
    Patch(String),
    /// It asks for more output of the process with this id.
    Poll(String),
    /// A command or patch that the script computes.
    Unreadable,
    /// A call of any other tool.
    Other(String),
}

#[derive(Debug, PartialEq, Eq)]
enum Token {
    Word(String),
    Text(String),
    Sign(char),
}

/// Each `tools.<name>(…)` in the script, in the order written.
pub fn steps(script: &str) -> Vec<Step> {
    let tokens = tokens(script);
    let mut constants = HashMap::new();
    let mut steps = Vec::new();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Token::Word(name), Token::Sign('='), rest @ ..] => match literal(rest) {
                Some(text) => constants.insert(name.as_str(), text),
                None => constants.remove(name.as_str()),
            },
            [
                Token::Word(object),
                Token::Sign('.'),
                Token::Word(tool),
                Token::Sign('('),
                arguments @ ..,
            ] if object == "tools" => {
                steps.push(step(tool, arguments, &mut constants));
                continue;
            }
            _ => continue,
        };
    }
    steps
}

fn step(tool: &str, arguments: &[Token], constants: &mut HashMap<&str, &str>) -> Step {
    // A constant serves once, so that a script cannot be many times its own size.
    let mut text = |value: &[Token]| match value {
        [Token::Word(name), Token::Sign(',' | '}' | ')'), ..] => {
            constants.remove(name.as_str()).map(str::to_owned)
        }
        _ => literal(value).map(str::to_owned),
    };
    match tool {
        "exec_command" | "shell_command" | "shell" => {
            let command = text(field(arguments, &["cmd", "command"]));
            command.map_or(Step::Unreadable, Step::Command)
        }
        "apply_patch" => text(arguments).map_or(Step::Unreadable, Step::Patch),
        "write_stdin" => match field(arguments, &["session_id"]) {
            [Token::Word(process) | Token::Text(process), ..] => Step::Poll(process.clone()),
            _ => Step::Other(tool.to_owned()),
        },
        _ => Step::Other(tool.to_owned()),
    }
}

/// The string that `value` starts with, unless it is only a part of a longer expression.
fn literal(value: &[Token]) -> Option<&str> {
    match value {
        [
            Token::Word(object),
            Token::Sign('.'),
            Token::Word(tag),
            Token::Text(text),
            ..,
        ] if object == "String" && tag == "raw" => Some(text),
        [Token::Text(_), Token::Sign('+' | '.'), ..] => None,
        [Token::Text(text), ..] => Some(text),
        _ => None,
    }
}

/// The tokens from the value of a field on, in the object that `arguments` starts with.
fn field<'a>(arguments: &'a [Token], names: &[&str]) -> &'a [Token] {
    for at in 0..arguments.len().min(ARGUMENT_TOKENS) {
        match &arguments[at..] {
            [
                Token::Sign('{' | ','),
                Token::Word(name) | Token::Text(name),
                next,
                ..,
            ] if names.contains(&name.as_str()) => {
                // In `{cmd}` the name is also the value.
                let start = if *next == Token::Sign(':') {
                    at + 3
                } else {
                    at + 1
                };
                return &arguments[start..];
            }
            [Token::Sign(';'), ..] => break,
            _ => {}
        }
    }
    &[]
}

fn tokens(script: &str) -> Vec<Token> {
    let is_in_word = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let mut tokens = Vec::new();
    let mut rest = script.chars().peekable();
    while let Some(first) = rest.next() {
        match first {
            '"' | '\'' | '`' => {
                let is_raw = matches!(tokens.last(), Some(Token::Word(tag)) if tag == "raw");
                tokens.push(Token::Text(string(first, is_raw, &mut rest)));
            }
            '/' if rest.peek() == Some(&'/') => while rest.next_if(|c| *c != '\n').is_some() {},
            '/' if rest.next_if_eq(&'*').is_some() => skip_block_comment(&mut rest),
            _ if is_in_word(&first) => {
                let mut word = String::from(first);
                word.extend(std::iter::from_fn(|| rest.next_if(is_in_word)));
                tokens.push(Token::Word(word));
            }
            _ if first.is_whitespace() => {}
            _ => tokens.push(Token::Sign(first)),
        }
    }
    tokens
}

fn skip_block_comment(rest: &mut Peekable<Chars<'_>>) {
    while let Some(c) = rest.next() {
        if c == '*' && rest.next_if_eq(&'/').is_some() {
            return;
        }
    }
}

/// Reads up to the closing `quote`. A template's `${…}` stays as it is written. Other strings end
/// with their line, so that a quote in a regular expression costs no more than that line.
fn string(quote: char, is_raw: bool, rest: &mut Peekable<Chars<'_>>) -> String {
    let mut text = String::new();
    while let Some(c) = rest.next() {
        match c {
            _ if c == quote => break,
            '\n' if quote != '`' => break,
            '\\' if is_raw => text.extend([c].into_iter().chain(rest.next())),
            '\\' => text.extend(escaped(rest)),
            _ => text.push(c),
        }
    }
    text
}

/// The character that the escape after a backslash stands for.
fn escaped(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    match rest.next()? {
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '\n' => None,
        'x' => char::from_u32(hexadecimal(rest, 2)?),
        'u' if rest.next_if_eq(&'{').is_some() => {
            let code = hexadecimal(rest, 6)?;
            rest.next_if_eq(&'}');
            char::from_u32(code)
        }
        'u' => {
            let first = hexadecimal(rest, 4)?;
            if let Some(c) = char::from_u32(first) {
                return Some(c);
            }
            rest.next_if_eq(&'\\')?;
            rest.next_if_eq(&'u')?;
            let pair = [first as u16, hexadecimal(rest, 4)? as u16];
            char::decode_utf16(pair).next()?.ok()
        }
        other => Some(other),
    }
}

fn hexadecimal(rest: &mut Peekable<Chars<'_>>, most_digits: usize) -> Option<u32> {
    let digits = std::iter::from_fn(|| rest.next_if(char::is_ascii_hexdigit));
    u32::from_str_radix(&digits.take(most_digits).collect::<String>(), 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_write_a_literal_is_read() {
        for script in [
            r#"await tools.exec_command({cmd: "grep \"é\" a"})"#,
            r#"await tools.exec_command({"workdir": "/srv", "cmd": 'grep "\u00e9" a'})"#,
            "const cmd = `grep \"é\" a`;\ntext(await tools.exec_command({ cmd, tty: false }));",
            "// tools.exec_command({cmd: 'ls'})\ntools.shell_command({command: String.raw`grep \"é\" a`})",
        ] {
            assert_eq!(
                steps(script),
                [Step::Command("grep \"é\" a".into())],
                "{script}"
            );
        }
    }

    #[test]
    fn a_computed_command_is_not_guessed() {
        for script in [
            "for (const cmd of all) await tools.exec_command({cmd});",
            "await tools.exec_command({cmd: 'rm -r ' + folder});",
        ] {
            assert_eq!(steps(script), [Step::Unreadable], "{script}");
        }
        assert_eq!(steps("text('tools.exec_command({cmd: `ls`})')"), []);
    }
}
