//! Picks the credential out of a reply that is known to hold one.

use std::collections::BTreeMap;

use crate::redact::SECRET_MASK;
use crate::redact::judge::{Form, is_credential, is_hash, is_worded};
use crate::redact::lines::{after_line_number, is_assignment};
use crate::redact::names::Hint;
use crate::redact::requests::Asked;
use crate::redact::span::Mask;
use crate::redact::syntax::{after_any, contains_any, count_digits, is_any};

/// Longer output is a listing or a file of code, whatever the command's name for it.
const MAX_OUTPUT_LINES: usize = 24;
/// A longer answer is a message of its own, in which only a random word is the credential.
const MAX_SHORT_ANSWER_WORDS: usize = 16;
const MAX_ANSWER_BYTES: usize = 4096;
const MAX_VALUE_BYTES: usize = 8192;
/// Bounds the automaton that finds the values again.
const MAX_SPELLINGS: usize = 256;
/// Shorter words are replies, counts and versions.
const MIN_VALUE_BYTES: usize = 6;
const MIN_PIN_DIGITS: usize = 4;
/// What agents put before a command's output on the same line.
const OUTPUT_LABELS: &[&str] = &["output:", "stdout:", "result:", "command output:"];
/// How the lines start that agents put round output.
#[rustfmt::skip]
const REPORT_LABELS: &[&str] = &[
    "command", "directory:", "stderr:", "error:", "exit code", "signal:", "wall time", "chunk id",
    "process ", "background pid", "original token", "total output", "(", "[", "```", "warning:",
];
/// Single words that answer a question or report an outcome, and are no password.
#[rustfmt::skip]
const PLAIN_REPLIES: &[&str] = &[
    "continue", "proceed", "cancel", "ignore", "thanks", "please", "nevermind", "later",
    "whatever", "unknown", "unsure", "forgot", "generate", "random", "anything", "default",
    "success", "succeeded", "completed", "finished", "failure", "running", "pending", "present",
    "exists", "configured", "available", "approved", "rejected", "denied", "aborted",
    "interrupted", "weiter", "danke", "abbrechen", "keine", "gracias", "continuar", "continuer",
    "annuler", "obrigado", "tamam", "devam", "bilmiyorum", "спасибо", "продолжай", "продолжить",
    "дальше", "пропусти", "отмена", "забыл", "хорошо", "ладно",
];

/// The credentials in what a command printed.
pub fn in_output(output: &str, asked: Asked) -> Vec<&str> {
    let lines: Vec<_> = output
        .lines()
        .filter_map(printed_line)
        .take(MAX_OUTPUT_LINES + 1)
        .collect();
    if lines.len() > MAX_OUTPUT_LINES {
        return Vec::new();
    }
    let mut values = Vec::new();
    for line in &lines {
        let is_sole = asked.is_direct && lines.len() == 1;
        let value = unquoted(line);
        if is_whole_value(value, asked.hint, is_sole) || is_sole && is_passphrase(value, asked.hint)
        {
            values.push(value);
        } else if !line.contains(['{', '(', '=']) {
            let is_random = |word: &&str| is_word_value(word, asked.hint.weakened());
            values.extend(line.split_whitespace().map(unquoted).filter(is_random));
        }
    }
    values
}

/// A line without what agents put round it. None if nothing is left.
fn printed_line(line: &str) -> Option<&str> {
    let mut line = line.trim();
    if line.starts_with('<')
        && let Some((_, rest)) = line.split_once('>')
    {
        line = rest;
    }
    line = line.split("</").next().unwrap_or(line);
    let bytes = line.as_bytes();
    if after_any(bytes, 0, OUTPUT_LABELS).is_none() && is_report(line) {
        return None;
    }
    let start = after_any(bytes, 0, OUTPUT_LABELS).or(after_line_number(bytes, 0));
    let line = line.get(start.unwrap_or(0)..)?.trim();
    (!line.is_empty()).then_some(line)
}

fn is_report(line: &str) -> bool {
    after_any(line.as_bytes(), 0, REPORT_LABELS).is_some() && line.contains([' ', '`'])
}

/// The credentials in a person's answer.
pub fn in_answer(answer: &str, asked: Asked) -> Vec<&str> {
    if answer.len() > MAX_ANSWER_BYTES {
        return Vec::new();
    }
    let words = words_in_answer(answer, asked.hint);
    let lines: Vec<_> = answer.lines().filter_map(printed_line).collect();
    let [line] = lines[..] else {
        return words;
    };
    let is_sentence = !words.is_empty() && line.contains(is_unspaced);
    if !is_sentence && is_whole_value(unquoted(line), asked.hint, asked.is_direct) {
        return vec![unquoted(line)];
    }
    words
}

fn words_in_answer(answer: &str, hint: Hint) -> Vec<&str> {
    let is_gap = |c: char| c.is_whitespace() || is_unspaced(c);
    let words = answer.split(is_gap).filter(|word| !word.is_empty());
    let is_short = words.clone().count() <= MAX_SHORT_ANSWER_WORDS;
    let hint = if is_short { hint } else { hint.weakened() };
    words
        .map(|word| {
            word.trim_start_matches('(')
                .trim_end_matches(['.', ',', ';', '?', ')'])
        })
        .map(unquoted)
        .filter(|word| is_word_value(word, hint))
        .collect()
}

/// Thai, Chinese and the scripts after them run up to a value on both sides.
fn is_unspaced(c: char) -> bool {
    c >= '\u{e00}'
}

fn unquoted(text: &str) -> &str {
    for mark in ["```", "**", "`", "\"", "'"] {
        if let Some(inside) = text
            .strip_prefix(mark)
            .and_then(|rest| rest.strip_suffix(mark))
        {
            return inside;
        }
    }
    text
}

/// Whether a line is the value and nothing else. If no other is expected, a plain word will do.
fn is_whole_value(line: &str, hint: Hint, is_expected: bool) -> bool {
    let bytes = line.as_bytes();
    if line.contains(char::is_whitespace) || bytes.len() > MAX_VALUE_BYTES || is_markup(line) {
        return false;
    }
    if count_digits(bytes) == bytes.len() {
        return is_expected && hint == Hint::Password && bytes.len() >= MIN_PIN_DIGITS;
    }
    if line.chars().count() < MIN_VALUE_BYTES
        || line.starts_with(['/', '!']) && !is_credential(hint.weakened(), bytes, Form::Loose)
    {
        return false;
    }
    if is_credential(hint, bytes, Form::Loose) || is_expected && is_hash(bytes) {
        return true;
    }
    // A sentence in a script without spaces is no word.
    let is_word = line.chars().all(|c| c < '\u{600}') && !line.ends_with(['.', '?', '!', ':']);
    let is_reply = is_any(line.to_lowercase().as_bytes(), PLAIN_REPLIES);
    let is_chosen = !line.is_ascii() || is_credential(Hint::Password, bytes, Form::Literal);
    is_expected && !matches!(hint, Hint::Vague(_)) && is_word && !is_reply && is_chosen
}

/// Whether a word among others is the value, which its digits or symbols must show.
fn is_word_value(word: &str, hint: Hint) -> bool {
    let bytes = word.as_bytes();
    let is_place =
        contains_any(bytes, &["://", "/", ":"]) || word.starts_with(['-', '#', '@', '$']);
    let is_address = word.contains('@') && word.contains('.');
    let needs_proof =
        is_place || is_address || is_worded(bytes) || !word.contains(char::is_alphabetic);
    let hint = if needs_proof { hint.weakened() } else { hint };
    (MIN_VALUE_BYTES..=MAX_VALUE_BYTES).contains(&bytes.len())
        && !is_markup(word)
        && is_credential(hint, bytes, Form::Loose)
}

/// A mask, an address, or a line of JSON or of an `.env` file, which other rules have judged.
fn is_markup(text: &str) -> bool {
    text.contains(SECRET_MASK)
        || text.contains("://")
        || text.starts_with(['{', '[', '"'])
        || is_assignment(text.as_bytes())
}

/// Three plain words or more, where nothing but the passphrase was to be printed.
fn is_passphrase(line: &str, hint: Hint) -> bool {
    let is_plain = line
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b' ');
    let is_message = contains_any(line.as_bytes(), &["not ", "no ", "is "]);
    hint == Hint::Password
        && is_plain
        && line.split(' ').count() >= 3
        && line.len() < 128
        && !is_message
}

/// Adds a value as it is written in a record, and in JSON that is nested in one.
pub fn add_spellings(value: &str, mask: Mask, spellings: &mut BTreeMap<Vec<u8>, Mask>) {
    if spellings.len() >= MAX_SPELLINGS {
        return;
    }
    let mut spelling = value.to_owned();
    for _ in 0..3 {
        spelling = spelling.replace('\\', "\\\\").replace('"', "\\\"");
        spellings.insert(spelling.clone().into_bytes(), mask);
    }
}
