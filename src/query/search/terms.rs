//! The words of a question as terms to look up, each with how much of a word it is.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::Result;

use super::dates::NamedDate;
use super::scope::{FIELDS, Scope};
use crate::analysis::lexicon::statements::SMALL_TALK;
use crate::store::index::TextField;
use crate::text::tokens::{Form, Sense, capitalizes_nouns, other_stems, tokenize};

/// Bounds the work for a long question. No passage holds more than this anyway.
pub const MAX_TERMS: usize = 32;
/// The share of what is less than a word of its own: a common word, a part of an identifier, one
/// character.
const HALF: f32 = 0.5;
/// The share of words in a script that the history is not written in, whose absence means little.
const FOREIGN: f32 = 0.15;

#[derive(Clone, Debug)]
pub struct Term {
    /// As it stands in the question.
    pub written: String,
    /// The terms of the index that count as this one.
    pub spellings: Vec<String>,
    pub share: f32,
    pub sense: Sense,
    /// Whether it is a part of the identifier before it.
    pub is_part: bool,
    /// Whether it is an identifier, or has a capital in the middle of a sentence.
    pub is_name: bool,
    /// Whether the question ends with it, so that it may be unfinished.
    pub is_last: bool,
}

struct Word {
    term: String,
    position: usize,
    bytes: Range<usize>,
    form: Form,
    sense: Sense,
}

/// The terms of `text` in order, each once. Stop words are left out unless `keeps_stop_words`.
pub fn of(
    scope: &Scope<'_>,
    text: &str,
    date: Option<&NamedDate>,
    keeps_stop_words: bool,
) -> Result<Vec<Term>> {
    let mut words = Vec::new();
    tokenize(text, |token| {
        // Line numbers, counts and the date are not what a question is about.
        let is_incidental = token.term.len() <= 2
            && token.term.bytes().all(|byte| byte.is_ascii_digit())
            || date.is_some_and(|date| date.bytes.contains(&token.bytes.start));
        let sense = if is_incidental {
            token.sense.min(Sense::Common)
        } else {
            token.sense
        };
        if sense != Sense::Stop || keeps_stop_words {
            words.push(Word {
                term: token.term.to_owned(),
                position: token.position,
                bytes: token.bytes,
                form: token.form,
                sense,
            });
        }
    });
    let is_unspaced = |word: &&Word| matches!(word.form, Form::Character | Form::Pair);
    // Each such word takes about four tokens.
    let unspaced: Vec<_> = words
        .iter()
        .filter(is_unspaced)
        .take(4 * MAX_TERMS)
        .collect();
    let chosen = segment(scope, &unspaced)?;
    let script_share = script_share(scope, &unspaced)?;
    let has_capitals_for_names = !capitalizes_nouns(text);

    let mut terms: Vec<Term> = Vec::new();
    let mut compound_end = 0;
    for word in &words {
        let is_part = word.form == Form::Word && word.bytes.end <= compound_end;
        let share = match word.form {
            Form::Compound => {
                compound_end = word.bytes.end;
                1.0
            }
            Form::Word if is_part => HALF,
            Form::Word => 1.0,
            _ if !chosen.contains(&(word.position, word.form)) => continue,
            // Katakana spells sounds, so a word takes twice as many characters.
            Form::Pair if !word.term.starts_with(|c| matches!(c, 'ァ'..='ヿ')) => script_share,
            Form::Pair | Form::Character => script_share * HALF,
        };
        if terms.iter().all(|term| term.spellings[0] != word.term) {
            let written = &text[word.bytes.clone()];
            let mut spellings = vec![word.term.clone()];
            if word.form == Form::Word {
                spellings.extend(other_stems(written));
            }
            terms.push(Term {
                written: written.to_owned(),
                spellings,
                share: if word.sense == Sense::Content {
                    share
                } else {
                    share * HALF
                },
                sense: word.sense,
                is_part,
                is_name: word.form == Form::Compound
                    || !is_part && has_capitals_for_names && is_capitalized(text, &word.bytes),
                is_last: word.bytes.end == text.trim_end().len(),
            });
        }
        if terms.len() == MAX_TERMS {
            break;
        }
    }
    Ok(terms)
}

fn is_capitalized(text: &str, word: &Range<usize>) -> bool {
    let before = text[..word.start].trim_end_matches(' ');
    // Whoever is greeted is no part of the subject.
    let opens_sentence =
        before.is_empty() || before.ends_with(['.', '?', '!', ':', '\n']) || is_greeting(before);
    text[word.clone()]
        .chars()
        .skip(usize::from(opens_sentence))
        .any(char::is_uppercase)
}

fn is_greeting(opening: &str) -> bool {
    let mut greetings = SMALL_TALK.iter();
    greetings.any(|greeting| opening.eq_ignore_ascii_case(greeting))
}

/// Cuts text without spaces into words, with the history as the dictionary: first the pairs that
/// it uses most, then what is left, in pairs where it can be.
fn segment(scope: &Scope<'_>, words: &[&Word]) -> Result<Vec<(usize, Form)>> {
    let mut order = Vec::new();
    for word in words {
        let mut uses = 0;
        if word.form == Form::Pair {
            for field in FIELDS {
                uses += scope.postings(field, &[&word.term])?.len();
            }
        }
        order.push((
            word.form != Form::Pair,
            Reverse(uses),
            word.sense,
            word.position,
            word.form,
        ));
    }
    order.sort_by_key(|&(is_single, uses, sense, position, _)| (is_single, uses, sense, position));
    let mut chosen = Vec::new();
    let mut taken = Vec::new();
    for (is_single, .., position, form) in order {
        let span = position..position + if is_single { 1 } else { 2 };
        if !span.clone().any(|at| taken.contains(&at)) {
            taken.extend(span);
            chosen.push((position, form));
        }
    }
    Ok(chosen)
}

/// A history that knows under a third of a question's characters is in another language.
fn script_share(scope: &Scope<'_>, words: &[&Word]) -> Result<f32> {
    let characters: Vec<_> = words
        .iter()
        .filter(|word| word.form == Form::Character)
        .collect();
    let mut known = 0;
    for character in &characters {
        known += usize::from(
            !scope
                .postings(TextField::Talk, &[&character.term])?
                .is_empty(),
        );
        if 3 * known >= characters.len() {
            return Ok(1.0);
        }
    }
    Ok(FOREIGN)
}
