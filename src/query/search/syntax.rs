//! Reading a query: quoted phrases, exclusions, and the part of a long paste that matters.
//! Nothing is an error; what is no operator is words.

use std::borrow::Cow;

use crate::analysis::errors::{clip_output, is_error_line};
use crate::text;
use crate::text::tokens::{Form, Sense, tokenize};

/// Longer than this, or of several lines, a query was pasted, and its quotes and dashes are not
/// operators.
const TYPED_BYTES: usize = 400;
/// `-rf` and `-la` are a command's flags far more often than they are words to leave out.
const MIN_EXCLUDED_BYTES: usize = 3;
/// The first errors of a log are the cause, and later ones its effects.
const TROUBLE_LINES: usize = 3;

/// Terms in a row.
pub struct Phrase {
    pub written: String,
    /// Each with its distance from the first.
    pub terms: Vec<(String, u32)>,
}

impl Phrase {
    fn new(written: &str) -> Option<Self> {
        let mut terms = Vec::new();
        tokenize(written, |token| {
            if matches!(token.form, Form::Word | Form::Character) {
                terms.push((token.term.to_owned(), token.position as u32));
            }
        });
        (!terms.is_empty()).then(|| Self {
            written: written.to_owned(),
            terms,
        })
    }
}

#[derive(Default)]
pub struct Query {
    /// What is ranked by: everything but the exclusions.
    pub words: String,
    pub required: Vec<Phrase>,
    pub excluded: Vec<Phrase>,
    /// Whether anything stands outside quotes.
    pub has_loose_words: bool,
}

impl Query {
    pub fn parse(query: &str) -> Self {
        if query.len() > TYPED_BYTES || query.trim().contains('\n') {
            return Self::of_words(gist(query).into_owned());
        }
        let mut parsed = Self::default();
        let mut rest = query;
        while !rest.is_empty() {
            let unsigned = rest.strip_prefix('-');
            let end = if let Some((inside, after)) = quoted(unsigned.unwrap_or(rest)) {
                if unsigned.is_some() {
                    parsed.excluded.extend(Phrase::new(inside));
                } else {
                    parsed.required.extend(Phrase::new(inside));
                    parsed.words += &format!("\"{inside}\"");
                }
                rest.len() - after.len()
            } else {
                let word = rest
                    .split_inclusive(char::is_whitespace)
                    .next()
                    .unwrap_or(rest);
                let is_word = |word: &&str| {
                    word.trim().len() >= MIN_EXCLUDED_BYTES && word.starts_with(char::is_alphabetic)
                };
                match word.strip_prefix('-').filter(is_word) {
                    Some(word) => parsed.excluded.extend(Phrase::new(word.trim())),
                    None => {
                        parsed.has_loose_words |= word.contains(char::is_alphanumeric);
                        parsed.words += word;
                    }
                }
                word.len()
            };
            rest = &rest[end..];
        }
        // Exclusions alone select nothing, so they were flags to look for.
        if !parsed.words.contains(char::is_alphanumeric) {
            return Self::of_words(query.to_owned());
        }
        parsed
    }

    fn of_words(words: String) -> Self {
        Self {
            words,
            has_loose_words: true,
            ..Self::default()
        }
    }
}

/// What stands in the quotes that `text` opens with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix(['"', '“', '「'])?
        .split_once(['"', '”', '」'])
}

/// A log cut down to its first errors, and its first and last line if those may be a question.
/// Other text stays as it is, within a bound.
pub fn gist(query: &str) -> Cow<'_, str> {
    const LINE_BYTES: usize = 300;
    const LOG_LINES: usize = 6;
    if query.len() <= TYPED_BYTES {
        return query.into();
    }
    let clipped = clip_output(query);
    let lines: Vec<_> = clipped
        .lines()
        .filter(|line| line.contains(char::is_alphabetic))
        .collect();
    let mut chosen: Vec<&str> = Vec::new();
    for line in lines.iter().filter(|line| is_error_line(line)) {
        if chosen.len() < TROUBLE_LINES
            && !chosen.iter().any(|other| letters(other).eq(letters(line)))
        {
            chosen.push(line);
        }
    }
    if lines.len() < LOG_LINES || chosen.is_empty() {
        return clipped.into();
    }
    chosen.extend(
        lines
            .first()
            .into_iter()
            .chain(lines.last())
            .filter(|line| is_prose(line)),
    );
    chosen
        .iter()
        .map(|line| text::head(line, LINE_BYTES))
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

/// The first line that reports an error, if the text has other lines too.
pub fn first_error(text: &str) -> Option<&str> {
    text.lines()
        .find(|line| is_error_line(line))
        .filter(|line| line.trim() != text.trim())
}

fn is_prose(line: &str) -> bool {
    let mut has_grammar = false;
    tokenize(line, |token| has_grammar |= token.sense == Sense::Stop);
    has_grammar
}

fn letters(line: &str) -> impl Iterator<Item = char> {
    line.chars().filter(|c| c.is_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(phrases: &[Phrase]) -> Vec<&str> {
        phrases
            .iter()
            .map(|phrase| phrase.written.as_str())
            .collect()
    }

    #[test]
    fn quotes_require_and_dashes_exclude() {
        let query = Query::parse("\"spring tide\" gauge -buoy -“neap tide” ");
        assert_eq!(
            (written(&query.required), written(&query.excluded)),
            (vec!["spring tide"], vec!["buoy", "neap tide"])
        );
        assert_eq!(query.words.trim(), "\"spring tide\" gauge");
    }

    #[test]
    fn flags_stray_quotes_and_pastes_are_words() {
        for text in [
            "rm -rf --force tide-log",
            "a \"stray quote",
            "-verbose",
            "say \"this\"\n-that",
            "- \"\" -",
        ] {
            let query = Query::parse(text);
            assert!(
                query.required.is_empty() && query.excluded.is_empty() && query.words == text,
                "{text}"
            );
        }
    }

    #[test]
    fn a_log_comes_down_to_its_error_and_the_question() {
        let noise = "compiling sounder v1\n".repeat(3000);
        let log = format!(
            "what is this?\n{noise}error: keel 1 aground\nerror: keel 2 aground\n{noise}bye"
        );
        assert_eq!(gist(&log), "error: keel 1 aground\nwhat is this?");
    }
}
