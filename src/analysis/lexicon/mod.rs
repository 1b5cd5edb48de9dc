//! The word lists by which text is read, as data. The code that gives them meaning is elsewhere.
//!
//! Most lists decide what the views hold, so a change here calls for a new version of the views.

#[rustfmt::skip]
pub mod errors;
#[rustfmt::skip]
pub mod harmless;
#[rustfmt::skip]
pub mod lessons;
#[rustfmt::skip]
pub mod prompts;
#[rustfmt::skip]
pub mod remedies;
#[rustfmt::skip]
pub mod shell;
#[rustfmt::skip]
pub mod statements;

use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::text;

/// A list of words or phrases. They are compared exactly as they are written.
#[derive(Clone, Copy, Debug)]
pub struct Words(pub &'static [&'static str]);

impl Words {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }

    /// Their terms, to compare with those of a text.
    pub fn terms<C: FromIterator<String>>(self) -> C {
        self.iter().flat_map(text::tokens::content_terms).collect()
    }

    /// Whether `word` is one of them.
    pub fn has(self, word: &str) -> bool {
        self.iter().any(|listed| listed == word)
    }

    /// Whether any of `words` is one of them.
    pub fn has_any(self, words: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        words.into_iter().any(|word| self.has(word.as_ref()))
    }

    /// Whether one of them stands anywhere in `text`.
    pub fn occur_in(self, text: &str) -> bool {
        self.iter().any(|listed| text.contains(listed))
    }

    /// Whether `text` starts with one of them.
    pub fn start(self, text: &str) -> bool {
        self.iter().any(|listed| text.starts_with(listed))
    }

    /// Whether `text` ends with one of them.
    pub fn end(self, text: &str) -> bool {
        self.iter().any(|listed| text.ends_with(listed))
    }
}

/// Looks for the phrases of several lists at once, in either ASCII case. Each list has a meaning.
pub struct PhraseFinder<T> {
    automaton: AhoCorasick,
    /// One for each pattern of the automaton.
    meanings: Vec<T>,
}

impl<T: Copy> PhraseFinder<T> {
    pub fn new(lists: &[(T, Words)]) -> Self {
        let mut meanings = Vec::new();
        let mut phrases = Vec::new();
        for (meaning, list) in lists {
            for phrase in list.iter() {
                meanings.push(*meaning);
                phrases.push(phrase);
            }
        }
        let automaton = text::phrase_finder(phrases);
        Self {
            automaton,
            meanings,
        }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.automaton.is_match(text)
    }

    /// Every occurrence, overlapping ones too, with its bytes and its meaning.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, T)> + 'a {
        self.automaton
            .find_overlapping_iter(text)
            .map(|found| (found.range(), self.meanings[found.pattern().as_usize()]))
    }
}
