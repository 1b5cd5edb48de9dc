//! The one tokenizer, for documents and queries alike.
//!
//! Words are folded (case, width, accents) and stemmed. An identifier gives its parts and also its
//! whole, which is the same for `maxTideHeight` and `MAX_TIDE_HEIGHT`. Scripts that are written
//! without spaces give every character and every pair of characters.

mod cjk;
mod clusters;
mod latin;
mod lexicon;
mod stems;
#[cfg(test)]
mod tests;

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use self::latin::Language;
use self::stems::Stems;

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
    /// One character of a script without spaces. In Thai and its like, a consonant with its vowels.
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
    let may_start_token = |&byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    Stems::with(|stems| {
        let mut tokenizer = Tokenizer {
            stems,
            position: 0,
            parts: Vec::new(),
        };
        let mut at = 0;
        while let Some(skipped) = text.as_bytes()[at..].iter().position(may_start_token) {
            at += skipped;
            at += tokenizer.next_run(&text[at..], at, &mut emit);
        }
    });
}

/// As [`tokenize`], for text that is searched in. Where it is German or Turkish, each word is
/// followed at the same position by its stem in that language.
pub fn tokenize_document(text: &str, mut emit: impl FnMut(Token<'_>)) {
    let languages = Language::of(text);
    tokenize(text, |token| {
        let bytes = token.bytes.clone();
        emit(Token { bytes, ..token });
        let is_too_long = token.bytes.len() > MAX_TERM_BYTES;
        if languages.is_empty()
            || is_too_long
            || token.form != Form::Word
            || token.sense == Sense::Stop
        {
            return;
        }
        for language in &languages {
            if let Some(term) = language.term(&text[token.bytes.clone()]) {
                emit(Token {
                    term: &term,
                    bytes: token.bytes.clone(),
                    ..token
                });
            }
        }
    });
}

/// The further terms that [`tokenize_document`] may have given to another form of a query's word.
pub fn other_stems(word: &str) -> Vec<String> {
    let languages = Language::ALL.into_iter();
    languages
        .filter_map(|language| language.term(word))
        .collect()
}

/// Whether a text is German, in which a capital marks no name.
pub fn capitalizes_nouns(text: &str) -> bool {
    Language::of(text).contains(&Language::German)
}

/// Lets go of the stems that this thread has learnt.
pub fn release_stems() {
    Stems::with(|stems| *stems = Stems::default());
}

/// The terms of `text` without stop words, in order and with repeats.
pub fn content_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    let mut paired_until = 0;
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

/// One term for each word of `text` that is no stop word, in order: an identifier as a whole, and of
/// a script without spaces pairs that do not overlap and have no Japanese ending in them.
pub fn whole_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut taken = 0;
    tokenize(text, |token| {
        let is_ending = token.term.contains(|c| matches!(c, 'ぁ'..='ゖ'));
        let is_word = token.form != Form::Character && !is_ending;
        if is_word && token.sense != Sense::Stop && token.bytes.start >= taken {
            taken = token.bytes.end;
            words.push(token.term.to_owned());
        }
    });
    words
}

fn is_in_word(c: char) -> bool {
    if cjk::holds(c) || clusters::holds(c) {
        return false;
    }
    // Emoji are followed by a variation selector, which counts as a mark.
    let is_emoji_mark = matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}');
    c.is_alphanumeric() || matches!(c, '_' | '＿') || is_combining_mark(c) && !is_emoji_mark
}

/// A word without accents and in its plain width. Its case stays, since that marks the parts of an
/// identifier.
fn without_accents(word: &str) -> String {
    let mut plain = String::with_capacity(word.len());
    for c in word.nfkd() {
        // `й` is a letter of its own, which Russian endings depend on.
        let is_short_i = c == '\u{306}' && plain.ends_with(['и', 'И']);
        let is_accent = matches!(c, '\u{300}'..='\u{36f}');
        let is_arabic_vowel = matches!(c, '\u{64b}'..='\u{652}' | '\u{670}');
        if is_short_i || !is_accent && !is_arabic_vowel {
            plain.push(c);
        }
    }
    plain.nfc().collect()
}

fn run_length(text: &str, holds: impl Fn(char) -> bool) -> usize {
    text.find(|c| !holds(c)).unwrap_or(text.len())
}

struct Tokenizer<'a> {
    stems: &'a mut Stems,
    position: usize,
    /// The parts of the word at hand. It is kept for its allocation.
    parts: Vec<Range<usize>>,
}

impl Tokenizer<'_> {
    /// Emits the word or the unspaced run that opens `rest`, which stands at `start` of its text.
    /// Gives the number of bytes taken, at least one character's.
    fn next_run(&mut self, rest: &str, start: usize, emit: &mut impl FnMut(Token<'_>)) -> usize {
        let ascii = rest
            .bytes()
            .position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_')
            .unwrap_or(rest.len());
        let length = match rest.as_bytes().get(ascii) {
            Some(0x80..) => ascii + run_length(&rest[ascii..], is_in_word),
            _ => ascii,
        };
        if length > ascii {
            let word = without_accents(&rest[..length]);
            self.word(&word, |_| start..start + length, emit);
        } else if length > 0 {
            let source = |part: Range<usize>| start + part.start..start + part.end;
            self.word(&rest[..length], source, emit);
        } else {
            return self.unspaced_run(rest, start, emit);
        }
        length
    }

    fn unspaced_run(
        &mut self,
        rest: &str,
        start: usize,
        emit: &mut impl FnMut(Token<'_>),
    ) -> usize {
        if rest.starts_with(cjk::holds) {
            let run = &rest[..run_length(rest, cjk::holds)];
            self.position += cjk::tokenize(run, start, self.position, emit);
            run.len()
        } else if rest.starts_with(clusters::holds) {
            let run = &rest[..run_length(rest, clusters::holds)];
            self.position += clusters::tokenize(run, start, self.position, emit);
            run.len()
        } else {
            rest.chars().next().map_or(1, char::len_utf8)
        }
    }

    /// `source` gives the bytes of the text that some bytes of `word` came from.
    fn word(
        &mut self,
        word: &str,
        source: impl Fn(Range<usize>) -> Range<usize>,
        emit: &mut impl FnMut(Token<'_>),
    ) {
        split(word, &mut self.parts);
        let mut emit_part = |part: Range<usize>, form, position| {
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
        let has_tiny_parts = word.len() < self.parts.len() * MIN_MEAN_PART_BYTES;
        if word.len() >= RANDOM_STRING_BYTES && has_tiny_parts {
            self.parts.clear();
            self.parts.push(0..word.len());
        } else if let [first, .., last] = &self.parts[..] {
            emit_part(first.start..last.end, Form::Compound, self.position);
        }
        for part in self.parts.drain(..) {
            emit_part(part, Form::Word, self.position);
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
            if start < at {
                parts.push(start..at);
            }
            start = at + 1;
        } else if byte.is_ascii_uppercase() && start < at {
            let starts_word = is_lower(at + 1) && (bytes[at + 1] != b's' || is_lower(at + 2));
            if is_lower(at - 1) || starts_word {
                parts.push(start..at);
                start = at;
            }
        }
    }
    if start < bytes.len() {
        parts.push(start..bytes.len());
    }
}
