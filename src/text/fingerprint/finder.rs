//! Finding the stretches that two lists of tokens share, in time in proportion to their length.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::telling_words;
use crate::model::Token;

/// The fewest tokens that are looked for together.
const PHRASE: usize = 3;
/// How many places of one phrase are tried. A stretch that starts with a commoner phrase is found
/// from a later one.
const PLACES: usize = 16;
/// How far a stretch is then followed back.
const BACK: usize = 64;

fn phrases(tokens: &[Token]) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
    tokens.windows(PHRASE).map(phrase_key)
}

fn phrase_key(phrase: &[Token]) -> u64 {
    let values = phrase.iter().map(|token| u64::from(token.value()));
    values.fold(0, |key, value| key << 16 | value)
}

/// A line of a [`Finder`]'s text that another text has too.
#[derive(Debug)]
pub struct LineMatch {
    /// Its number among the [lines](super::lines), from 0.
    pub line: usize,
    /// Where these are false, the other text starts or ends within the line, as a small edit does.
    pub has_start: bool,
    pub has_end: bool,
    /// Whether the other text has it on a marked line.
    pub is_marked_there: bool,
    /// The telling words of the whole shared stretch, as far as [`LineMatch::MOST_WORDS`].
    pub words: usize,
    /// The shared stretch is all of the other text.
    pub is_all_of_other: bool,
}

impl LineMatch {
    pub const MOST_WORDS: usize = 12;
}

/// One text, ready to be compared with many.
pub struct Finder<'a> {
    tokens: &'a [Token],
    /// Where each line starts, and then the end.
    bounds: Vec<usize>,
    first_place: FxHashMap<u64, usize>,
    /// For each place, the next one of the same phrase.
    next_place: Vec<Option<usize>>,
}

/// Tokens that are equal in both texts.
struct Stretch {
    own: Range<usize>,
    other: Range<usize>,
}

impl<'a> Finder<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        let starts = (0..tokens.len()).filter(|at| tokens[*at].starts_line());
        let mut first_place = FxHashMap::default();
        let mut next_place = vec![None; tokens.len()];
        for (at, phrase) in phrases(tokens).enumerate().rev() {
            next_place[at] = first_place.insert(phrase, at);
        }
        Self {
            tokens,
            bounds: starts.chain([tokens.len()]).collect(),
            first_place,
            next_place,
        }
    }

    pub fn line(&self, number: usize) -> &'a [Token] {
        &self.tokens[self.bounds[number]..self.bounds[number + 1]]
    }

    /// The lines that `other` has too. Each part of `other` counts only where it fits best, so a
    /// common line is not found all over the text.
    pub fn matches(&self, other: &[Token]) -> Vec<LineMatch> {
        let mut matches = Vec::new();
        let mut at = 0;
        while at + PHRASE <= other.len() {
            let stretches = self.stretches_through(other, at);
            let longest = stretches.iter().map(|it| it.own.len()).max();
            at += 1;
            for stretch in stretches.iter().filter(|it| Some(it.own.len()) == longest) {
                self.add_lines(stretch, other, &mut matches);
                at = at.max(stretch.other.end + 1 - PHRASE);
            }
        }
        matches
    }

    /// The stretches that hold the phrase at `at` in `other`.
    fn stretches_through(&self, other: &[Token], at: usize) -> Vec<Stretch> {
        let first = self.first_place.get(&phrase_key(&other[at..at + PHRASE]));
        let places = std::iter::successors(first.copied(), |place| self.next_place[*place]);
        let is_equal = |(own, other): &(&Token, &Token)| own.value() == other.value();
        let stretch = |place| {
            let (own_before, own_after) = self.tokens.split_at(place);
            let (before, after) = other.split_at(at);
            let backwards = own_before.iter().rev().zip(before.iter().rev());
            let back = backwards.take(BACK).take_while(is_equal).count();
            let forth = own_after.iter().zip(after).take_while(is_equal).count();
            Stretch {
                own: place - back..place + forth,
                other: at - back..at + forth,
            }
        };
        places.take(PLACES).map(stretch).collect()
    }

    fn add_lines(&self, stretch: &Stretch, other: &[Token], matches: &mut Vec<LineMatch>) {
        let Stretch { own, other: there } = stretch;
        let shared = &other[there.clone()];
        let words = telling_words(shared, LineMatch::MOST_WORDS);
        // Where the texts part in the middle of a line, that line is not the same.
        let starts_line = shared[0].starts_line();
        let ends_line = other.get(there.end).is_none_or(|next| next.starts_line());
        let first = self.bounds.partition_point(|start| *start <= own.start) - 1;
        for line in (first..).take_while(|line| self.bounds[*line] < own.end) {
            let start = self.bounds[line];
            let end = self.bounds[line + 1];
            let has_start = start > own.start || start == own.start && starts_line;
            let has_end = end < own.end || end == own.end && ends_line;
            if (has_start || there.start == 0) && (has_end || there.end == other.len()) {
                let part = start.max(own.start) - own.start..end.min(own.end) - own.start;
                matches.push(LineMatch {
                    line,
                    has_start,
                    has_end,
                    is_marked_there: shared[part].iter().any(|token| token.is_marked()),
                    words,
                    is_all_of_other: shared.len() == other.len(),
                });
            }
        }
    }
}

/// The phrases of some texts, for asking whether a line stands anywhere in them.
#[derive(Default)]
pub struct Phrases(FxHashSet<u64>);

impl Phrases {
    pub fn of(tokens: &[Token]) -> Self {
        Self(phrases(tokens).collect())
    }

    pub fn add(&mut self, tokens: &[Token]) {
        self.0.extend(phrases(tokens));
    }

    /// Whether a line is long enough to be looked for.
    pub fn can_tell(line: &[Token]) -> bool {
        line.len() >= PHRASE
    }

    pub fn hold(&self, line: &[Token]) -> bool {
        phrases(line).all(|phrase| self.0.contains(&phrase))
    }

    pub fn hold_part_of(&self, line: &[Token]) -> bool {
        phrases(line).any(|phrase| self.0.contains(&phrase))
    }
}
