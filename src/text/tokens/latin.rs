//! German and Turkish, which share their letters with English.
//!
//! One word does not tell its language, and German text is full of English identifiers. So every
//! word keeps its English term. A document that reads as German or Turkish also gets those stems,
//! behind a prefix that no other term has, and a query asks for them too.

use std::sync::LazyLock;

use frostem::Algorithm;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::lexicon::{
    GERMAN_ENDINGS, GERMAN_HINTS, GERMAN_STOP, TURKISH_ENDINGS, TURKISH_HINTS, TURKISH_STOP,
};
use super::stems::{fold_case, stem};
use super::without_accents;

/// How much of a text is searched for a language's words.
const SAMPLE_BYTES: usize = 320;
/// A language's own letters are at least this frequent in it. A name in English text is rarer.
const BYTES_PER_LETTER: usize = 400;
/// The weight of evidence that settles a language. A hint weighs one.
const SURE: u8 = 2;
/// Shorter words have a language's endings by chance.
const MIN_WITH_ENDING: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    German,
    Turkish,
}

/// The weight of each telling word, by its letters as a number.
static CUES: LazyLock<FxHashMap<u64, (Language, u8)>> = LazyLock::new(|| {
    let lists = [
        (GERMAN_STOP, Language::German, SURE),
        (GERMAN_HINTS, Language::German, 1),
        (TURKISH_STOP, Language::Turkish, SURE),
        (TURKISH_HINTS, Language::Turkish, 1),
    ];
    let mut cues = FxHashMap::default();
    for (words, language, weight) in lists {
        for word in words {
            cues.insert(packed(word.as_bytes()), (language, weight));
        }
    }
    cues
});

/// The last eight letters of an ASCII word, in small letters.
fn packed(word: &[u8]) -> u64 {
    word.iter()
        .fold(0, |packed, letter| packed << 8 | u64::from(letter | 0x20))
}

impl Language {
    pub const ALL: [Self; 2] = [Self::German, Self::Turkish];

    /// The languages that `text` seems to be written in. Most text is in neither.
    pub fn of(text: &str) -> Vec<Self> {
        let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
        let mut weights = [0_usize; 2];
        for word in sample.split(|byte| matches!(byte, b' ' | b'\n')) {
            if let Some((language, weight)) = cue(word) {
                weights[language as usize] += usize::from(weight);
            }
        }
        let is_written_in = |language: &Self| {
            weights[*language as usize] >= usize::from(SURE) || language.has_letters_in(text)
        };
        Self::ALL.into_iter().filter(is_written_in).collect()
    }

    fn has_letters_in(self, text: &str) -> bool {
        // The first byte of each of these letters.
        if memchr::memchr3(0xc3, 0xc4, 0xc5, text.as_bytes()).is_none() {
            return false;
        }
        let letters: &[char] = match self {
            Self::German => &['ä', 'ö', 'ü', 'ß', 'Ä', 'Ö', 'Ü'],
            Self::Turkish => &['ç', 'ğ', 'ı', 'ö', 'ş', 'ü', 'Ç', 'Ğ', 'İ', 'Ö', 'Ş', 'Ü'],
        };
        text.matches(letters).count() * BYTES_PER_LETTER >= text.len()
    }

    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::German => GERMAN_ENDINGS,
            Self::Turkish => TURKISH_ENDINGS,
        }
    }

    /// The term for a word as it is written. None unless it is a word in Latin letters.
    pub fn term(self, word: &str) -> Option<String> {
        let word: String = word.nfc().collect();
        let is_latin = |c: char| c.is_alphabetic() && c < '\u{180}';
        if word.len() < 2 || !word.chars().all(is_latin) {
            return None;
        }
        let (prefix, stem) = match self {
            Self::German => ("~de~", stem(Algorithm::German, &word.to_lowercase())),
            Self::Turkish => {
                let small = word.replace('I', "ı").replace('İ', "i").to_lowercase();
                ("~tr~", stem(Algorithm::Turkish, &small))
            }
        };
        let plain = without_accents(&stem);
        Some(prefix.chars().chain(fold_case(plain.chars())).collect())
    }
}

fn cue(word: &[u8]) -> Option<(Language, u8)> {
    let word = match word {
        [letters @ .., b'.' | b',' | b'?' | b'!'] => letters,
        _ => word,
    };
    if !word.iter().all(u8::is_ascii_alphabetic) {
        return None;
    }
    // Abbreviations are no evidence.
    if word.last().is_some_and(u8::is_ascii_uppercase) {
        return None;
    }
    if word.len() < MIN_WITH_ENDING {
        return CUES.get(&packed(word)).copied();
    }
    let ends_word = |ending: &&str| word.ends_with(ending.as_bytes());
    let language = Language::ALL
        .into_iter()
        .find(|language| language.endings().iter().any(ends_word))?;
    Some((language, SURE))
}
