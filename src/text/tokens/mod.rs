//! The one tokenizer, for documents and queries alike.
//!
//! Words are folded (case, width, accents) and stemmed. An identifier gives its parts and also its
//! whole, which is the same for `maxTideHeight` and `MAX_TIDE_HEIGHT`. Scripts that are written
//! without spaces give every character and every pair of characters.

mod english;
#[cfg(test)]
mod tests;
mod unspaced;

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use self::english::Stems;

/// A SHA-256 in hex. Anything longer is data, which nobody types.
const MAX_TERM_BYTES: usize = 64;
/// An identifier this long whose parts average under [`MIN_MEAN_PART_BYTES`] is a random string.
const RANDOM_STRING_BYTES: usize = 20;
const MIN_MEAN_PART_BYTES: usize = 3;

/// A term, where it stands among the words of its text, and the bytes that it came from.
pub struct Token<'a> {
    pub term: &'a str,
    pub position: usize,
    pub bytes: Range<usize>,
    pub form: Form,
    pub sense: Sense,
}

/// Each position has one `Word` or `Character`. The other forms come just before the first one that they span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A word, or a part of an identifier.
    Word,
    /// The whole of an identifier that has several parts.
    Compound,
    /// One character of a script without spaces.
    Character,
    /// Two such characters in a row.
    Pair,
}

/// How much a word says about the subject of a text, whatever the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sense {
    /// Nothing: it is grammar or politeness.
    Stop,
    /// Little: it is said about any piece of work.
    Common,
    Content,
}

/// Calls `emit` for each token of `text`, in order of position.
pub fn tokenize(text: &str, mut emit: impl FnMut(Token<'_>)) {
    Stems::with(|stems| {
        let mut words = Words {
            stems,
            position: 0,
            parts: Vec::new(),
        };
        let mut at = 0;
        while let Some(skipped) = text.as_bytes()[at..]
            .iter()
            .position(|&byte| byte.is_ascii_alphanumeric() || byte >= 0x80)
        {
            let start = at + skipped;
            let rest = &text[start..];
            let ascii = rest
                .bytes()
                .position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_')
                .unwrap_or(rest.len());
            let length = match rest.as_bytes().get(ascii) {
                Some(0x80..) => {
                    ascii
                        + rest[ascii..]
                            .find(|c| !is_in_word(c))
                            .unwrap_or(rest.len() - ascii)
                }
                _ => ascii,
            };
            at = start + length;
            if length > ascii {
                words.emit(&fold(&rest[..length]), |_| start..at, &mut emit);
            } else if length > 0 {
                words.emit(
                    &rest[..length],
                    |part| start + part.start..start + part.end,
                    &mut emit,
                );
            } else {
                let run = rest.find(|c| !unspaced::holds(c)).unwrap_or(rest.len());
                words.position +=
                    unspaced::tokenize(&rest[..run], start, words.position, &mut emit);
                at += run.max(rest.chars().next().map_or(1, char::len_utf8));
            }
        }
    });
}

/// Lets go of the stems that this thread has learnt.
pub fn release_stems() {
    Stems::with(|stems| *stems = Stems::default());
}

/// The terms of `text` without stop words, in order and with repeats.
pub fn content_terms(text: &str) -> Vec<String> {
    let (mut terms, mut paired_until) = (Vec::new(), 0);
    tokenize(text, |token| {
        if token.sense == Sense::Stop
            || token.form == Form::Character && token.position < paired_until
        {
            return;
        }
        if token.form == Form::Pair {
            paired_until = token.position + 2;
        }
        terms.push(token.term.to_owned());
    });
    terms
}

fn is_in_word(c: char) -> bool {
    // Emoji are followed by a variation selector, which counts as a mark.
    let is_mark = || is_combining_mark(c) && !matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}');
    !unspaced::holds(c) && (c.is_alphanumeric() || matches!(c, '_' | '＿') || is_mark())
}

/// A word without accents and in its plain width. Its case stays, since that marks an identifier's parts.
fn fold(word: &str) -> String {
    word.nfkd()
        .filter(|c| !matches!(c, '\u{300}'..='\u{36f}'))
        .nfc()
        .collect()
}

struct Words<'a> {
    stems: &'a mut Stems,
    position: usize,
    parts: Vec<Range<usize>>,
}

impl Words<'_> {
    /// `source` gives the bytes of the text that some bytes of `word` came from.
    fn emit(
        &mut self,
        word: &str,
        source: impl Fn(Range<usize>) -> Range<usize>,
        emit: &mut impl FnMut(Token<'_>),
    ) {
        split(word, &mut self.parts);
        let mut one = |part: Range<usize>, form, position| {
            if part.len() <= MAX_TERM_BYTES {
                let (term, sense) = self.stems.of(&word[part.clone()]);
                emit(Token {
                    term,
                    position,
                    bytes: source(part),
                    form,
                    sense,
                });
            }
        };
        if word.len() >= RANDOM_STRING_BYTES && word.len() < self.parts.len() * MIN_MEAN_PART_BYTES
        {
            self.parts.clear();
            self.parts.push(0..word.len());
        } else if let [first, .., last] = &self.parts[..] {
            one(first.start..last.end, Form::Compound, self.position);
        }
        for part in self.parts.drain(..) {
            one(part, Form::Word, self.position);
            self.position += 1;
        }
    }
}

/// Cuts at underscores and where the case changes: `parse_HTTPHeader` has three parts, and `URLs` one.
fn split(word: &str, parts: &mut Vec<Range<usize>>) {
    let bytes = word.as_bytes();
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mut start = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'_' {
            parts.extend((start < at).then_some(start..at));
            start = at + 1;
        } else if byte.is_ascii_uppercase() && start < at {
            let starts_word = is_lower(at + 1) && (bytes[at + 1] != b's' || is_lower(at + 2));
            if is_lower(at - 1) || starts_word {
                parts.push(start..at);
                start = at;
            }
        }
    }
    parts.extend((start < bytes.len()).then_some(start..bytes.len()));
}
