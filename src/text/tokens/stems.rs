//! A word's term: its stem in the language that its script tells, and how much it says.

use std::cell::Cell;
use std::sync::LazyLock;

use caseless::Caseless;
use frostem::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sense;
use super::lexicon::{
    ARABIC_STOP, ENGLISH_COMMON, ENGLISH_IRREGULAR, ENGLISH_STOP, GERMAN_STOP, RUSSIAN_STOP,
    TURKISH_STOP,
};

/// Holds nearly every word of running text in under a megabyte. When it is full it starts afresh.
const CACHED_WORDS: usize = 28_000;

struct Lists {
    stop: FxHashSet<&'static str>,
    common_stems: FxHashSet<String>,
    bases: FxHashMap<&'static str, &'static str>,
}

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    let stop = [
        ENGLISH_STOP,
        RUSSIAN_STOP,
        ARABIC_STOP,
        GERMAN_STOP,
        TURKISH_STOP,
    ];
    let common = ENGLISH_COMMON.iter();
    Lists {
        stop: stop.into_iter().flatten().copied().collect(),
        common_stems: common.map(|word| stem(Algorithm::English, word)).collect(),
        bases: ENGLISH_IRREGULAR.iter().copied().collect(),
    }
});

/// The stem of a word in small letters. It is never empty.
pub fn stem(language: Algorithm, word: &str) -> String {
    let mut stem = Stemmer::new(language).stem(word).into_owned();
    if matches!(
        language,
        Algorithm::Arabic | Algorithm::Russian | Algorithm::Turkish
    ) {
        // These take off what only looks like an affix, but not from behind a real one. A second
        // round brings both forms to one stem.
        stem = Stemmer::new(language).stem(&stem).into_owned();
    }
    if stem.is_empty() {
        word.to_owned()
    } else {
        stem
    }
}

/// Unicode's case folding, by which `ß` is `ss`. The dotless `ı` joins `i`, whose capital it shares.
pub fn fold_case(word: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    word.default_case_fold()
        .map(|c| if c == 'ı' { 'i' } else { c })
}

/// None for numbers, hashes, and scripts that deja has no stemmer for.
fn language(word: &str) -> Option<Algorithm> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Some(Algorithm::English)
    } else if word.chars().all(|c| matches!(c, '\u{400}'..='\u{4ff}')) {
        Some(Algorithm::Russian)
    } else if word.chars().all(|c| matches!(c, '\u{620}'..='\u{65f}')) {
        Some(Algorithm::Arabic)
    } else {
        None
    }
}

/// The terms of the words that a thread has met, since stemming costs far more than a look-up.
#[derive(Default)]
pub struct Stems {
    /// By a hash of the word. A look-up is mostly a wait for memory, so entries are small.
    known: FxHashMap<u64, Known>,
    /// The known terms, end to end.
    terms: String,
    /// The word at hand, in small letters and without underscores.
    plain: String,
}

#[derive(Clone, Copy)]
struct Known {
    start: u32,
    length: u16,
    sense: Sense,
}

impl Stems {
    pub fn with(work: impl FnOnce(&mut Self)) {
        thread_local!(static KEPT: Cell<Stems> = Cell::default());
        // Taken rather than borrowed, so that `work` may tokenize too.
        let mut stems = KEPT.take();
        work(&mut stems);
        KEPT.set(stems);
    }

    /// The term for a word or an identifier as it is written.
    pub fn of(&mut self, word: &str) -> (&str, Sense) {
        let hash = xxhash_rust::xxh3::xxh3_64(word.as_bytes());
        if let Some(&known) = self.known.get(&hash) {
            return self.term(known);
        }
        self.make_plain(word);
        match language(&self.plain) {
            Some(language) => {
                let known = self.learn(hash, language);
                self.term(known)
            }
            // What has no stem is not kept, since numbers and hashes would crowd the words out.
            None if self.plain.len() == 1 => (&self.plain, Sense::Common),
            None => (&self.plain, Sense::Content),
        }
    }

    fn term(&self, known: Known) -> (&str, Sense) {
        let start = known.start as usize;
        let end = start + usize::from(known.length);
        (&self.terms[start..end], known.sense)
    }

    fn make_plain(&mut self, word: &str) {
        self.plain.clear();
        if word.is_ascii() {
            self.plain.extend(word.split('_'));
            self.plain.make_ascii_lowercase();
        } else {
            self.plain
                .extend(fold_case(word.chars().filter(|c| *c != '_')));
        }
    }

    fn learn(&mut self, hash: u64, language: Algorithm) -> Known {
        if self.known.len() == CACHED_WORDS {
            self.known.clear();
            self.terms.clear();
        }
        let plain = self.plain.as_str();
        let term = stem(language, LISTS.bases.get(plain).unwrap_or(&plain));
        let sense = if LISTS.stop.contains(plain) {
            Sense::Stop
        } else if LISTS.common_stems.contains(&term) || term.len() == 1 {
            Sense::Common
        } else {
            Sense::Content
        };
        let known = Known {
            start: self.terms.len() as u32,
            length: term.len() as u16,
            sense,
        };
        self.known.insert(hash, known);
        self.terms.push_str(&term);
        known
    }
}
