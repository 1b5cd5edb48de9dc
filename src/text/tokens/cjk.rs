//! Chinese, Japanese and Korean, whose words cannot be told apart without a dictionary. Every
//! character and every pair is a term, so a word of any length is found.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::lexicon::{CJK_COMMON, HAN_STOP, KOREAN_ENDINGS, KOREAN_STOP};
use super::{Form, Sense, Token};

/// The most characters in a word of any list.
const LONGEST_LISTED: usize = 3;
/// A listed word, filled up with spaces.
type Padded = [char; LONGEST_LISTED];

fn padded(characters: impl IntoIterator<Item = char>) -> Padded {
    let mut characters = characters.into_iter();
    std::array::from_fn(|_| characters.next().unwrap_or(' '))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    Stop,
    Common,
    KoreanStop,
    KoreanEnding,
}

static LISTED: LazyLock<FxHashMap<Padded, Vec<List>>> = LazyLock::new(|| {
    let lists = [
        (List::Stop, HAN_STOP),
        (List::Common, CJK_COMMON),
        (List::KoreanStop, KOREAN_STOP),
        (List::KoreanEnding, KOREAN_ENDINGS),
    ];
    let mut listed = FxHashMap::<_, Vec<_>>::default();
    for (list, words) in lists {
        for word in words {
            listed.entry(padded(word.chars())).or_default().push(list);
        }
    }
    listed
});

fn is_in(list: List, word: &[char]) -> bool {
    word.len() <= LONGEST_LISTED
        && LISTED
            .get(&padded(word.iter().copied()))
            .is_some_and(|lists| lists.contains(&list))
}

pub fn holds(c: char) -> bool {
    matches!(c,
        '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7a3}' // Hangul
        | '\u{3041}'..='\u{309f}' | '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // Kana
        | '々' | '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Emits the tokens of a run of such characters, and gives the number of positions that it takes.
pub fn tokenize(
    run: &str,
    offset: usize,
    first_position: usize,
    emit: &mut impl FnMut(Token<'_>),
) -> usize {
    let (characters, spans) = compose(run, offset);
    let is_stop = grammar(&characters);
    let mut term = String::new();
    for at in 0..characters.len() {
        for (form, end) in [(Form::Pair, at + 2), (Form::Character, at + 1)] {
            let Some(word) = characters.get(at..end) else {
                continue;
            };
            let sense = if is_stop[at..end].contains(&true) {
                Sense::Stop
            } else if is_in(List::Common, word) {
                Sense::Common
            } else {
                Sense::Content
            };
            term.clear();
            term.extend(word);
            emit(Token {
                term: &term,
                position: first_position + at,
                bytes: spans[at].start..spans[end - 1].end,
                form,
                sense,
            });
        }
    }
    characters.len()
}

/// The characters in their usual width and composed, with the bytes of each.
fn compose(run: &str, offset: usize) -> (Vec<char>, Vec<Range<usize>>) {
    let joins_last = |c| {
        matches!(
            c,
            '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}'
        )
    };
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, c) in run.char_indices() {
        let end = offset + at + c.len_utf8();
        match spans.last_mut() {
            Some(last) if joins_last(c) => last.end = end,
            _ => spans.push(offset + at..end),
        }
    }
    let composed = |span: &Range<usize>| {
        run[span.start - offset..span.end - offset]
            .nfkc()
            .next()
            .unwrap_or(' ')
    };
    (spans.iter().map(composed).collect(), spans)
}

/// Which characters are grammar: hiragana, listed words, and the endings of a Korean word.
fn grammar(run: &[char]) -> Vec<bool> {
    let mut is_stop: Vec<_> = run
        .iter()
        .map(|c| matches!(c, '\u{3041}'..='\u{309f}'))
        .collect();
    if matches!(run.last(), Some('\u{ac00}'..='\u{d7a3}')) {
        is_stop[korean_stem(run)..].fill(true);
        return is_stop;
    }
    for at in 0..run.len() {
        let mut ends = (at + 1..=run.len().min(at + LONGEST_LISTED)).rev();
        if let Some(end) = ends.find(|end| is_in(List::Stop, &run[at..*end])) {
            is_stop[at..end].fill(true);
        }
    }
    is_stop
}

/// The length of a word without its endings; 0 for a stop word or for endings alone, as after a Latin word.
fn korean_stem(mut word: &[char]) -> usize {
    // Many nouns of two syllables end like a particle, so those stay whole unless they are listed.
    const NOUN: usize = 2;
    let mut stem = word.len();
    while !is_in(List::KoreanStop, word) && !is_in(List::KoreanEnding, word) {
        let mut cuts = word.len().saturating_sub(LONGEST_LISTED).max(1)..word.len();
        let Some(cut) = cuts.find(|cut| is_in(List::KoreanEnding, &word[*cut..])) else {
            return stem;
        };
        if cut >= NOUN || word.len() > NOUN || matches!(word[cut], '은' | '는' | '을' | '를') {
            stem = cut;
        }
        word = &word[..cut];
    }
    if word.len() < stem && !is_in(List::KoreanStop, word) {
        stem
    } else {
        0
    }
}
