//! What a model makes of a failure: its cause, or that it is none.

use std::sync::LazyLock;

use itertools::Itertools;

use super::{CHORES, Lesson, LessonKind, SENTENCE_BYTES, Terms, VAGUE, subject};
use crate::analysis::lexicon::remedies::ADVISING;
use crate::analysis::lexicon::{PhraseFinder, lessons as lexicon};
use crate::analysis::statements::context::points_back;
use crate::analysis::statements::prose::{self, plain};
use crate::model::{Role, Turn, TurnKind};
use crate::text::{self, tokens::whole_words};

/// An explanation opens its turn. What follows is the plan.
const EXPLAINING_SENTENCES: usize = 2;
const EXPLANATION_TERMS: usize = 2;
/// A false alarm is waved aside before the report begins.
const ALARM_BYTES: usize = 600;

static OF_ANY_FAILURE: LazyLock<Terms> = LazyLock::new(|| lexicon::OF_ANY_FAILURE.terms());
static DISMISSING: LazyLock<PhraseFinder<Dismissal>> = LazyLock::new(|| {
    PhraseFinder::new(&[
        (Dismissal::False, lexicon::FALSE_ALARM),
        (Dismissal::Foreign, lexicon::NOT_OURS),
    ])
});
static OF_DISMISSAL: LazyLock<Terms> =
    LazyLock::new(|| &lexicon::FALSE_ALARM.terms::<Terms>() | &lexicon::NOT_OURS.terms());

#[derive(Clone, Copy, PartialEq)]
enum Dismissal {
    /// Nothing is wrong.
    False,
    /// Something is, but not in this work.
    Foreign,
}

/// The whole sentences at the start of an answer that do not just announce a step.
fn opening(answer: &Turn) -> impl Iterator<Item = String> {
    let opening = text::head(&answer.text, EXPLAINING_SENTENCES * SENTENCE_BYTES * 2);
    let sentences = prose::all_sentences(opening);
    sentences
        .take(EXPLAINING_SENTENCES)
        .map(plain)
        .filter(|it| tells(it))
}

fn tells(sentence: &str) -> bool {
    sentence.len() <= SENTENCE_BYTES
        && !sentence.ends_with([':', '：'])
        && !lexicon::NARRATING.start(&sentence.to_lowercase())
}

fn is_specific(term: &str) -> bool {
    !OF_ANY_FAILURE.contains(term) && term.parse::<u64>().is_err()
}

/// The words of a sentence that could tell one failure from another.
fn telling_words(sentence: &str) -> Vec<String> {
    // A name such as `tide-core` is one word, and two sentences that share it share no more.
    let pieces = sentence.split('`').zip([false, true].into_iter().cycle());
    let joined = pieces
        .map(|(piece, is_code)| piece.replace('-', if is_code { "_" } else { "-" }))
        .join("`");
    let words = whole_words(&joined).into_iter().unique();
    let is_listed = |word: &String| {
        [&VAGUE, &CHORES, &OF_DISMISSAL]
            .iter()
            .any(|it| it.contains(word))
    };
    words
        .filter(|word| is_specific(word) && !is_listed(word))
        .collect()
}

/// Whether a sentence waves a report of a fault aside. That a file is stale is a cause.
fn dismisses(sentence: &str) -> bool {
    DISMISSING.is_match(sentence) && lexicon::FAULTS.occur_in(&sentence.to_lowercase())
}

/// What the model says of the command that has just failed, where that names a cause.
pub fn explanations(answer: &Turn) -> Vec<Lesson> {
    let lesson = |text: String| {
        let terms = telling_words(&text);
        // That somebody else broke it is true of that day only.
        let explains = !dismisses(&text) && !lexicon::ANNOUNCING.end(&text);
        (explains && terms.len() >= EXPLANATION_TERMS).then_some(Lesson {
            kind: LessonKind::Explanation,
            text,
            terms,
        })
    };
    opening(answer).filter_map(lesson).collect()
}

/// The sentences in which the model finds that a report of a fault needs no work: one that is
/// false, or comes from a folder that is no part of the work.
pub fn false_alarms(answer: &Turn) -> Vec<Lesson> {
    let opening = text::head(&answer.text, ALARM_BYTES);
    if !DISMISSING.is_match(opening) {
        return Vec::new();
    }
    let mut lessons = Vec::new();
    let mut all: Vec<_> = prose::all_sentences(opening).collect();
    all.pop_if(|_| opening.len() < answer.text.len());
    for text in all.into_iter().map(plain) {
        let lower = text.to_lowercase();
        if !dismisses(&text) || !tells(&text) || points_back(&lower) || may_advise(&text) {
            continue;
        }
        let mut terms: Vec<_> = folders(&text).map(str::to_owned).collect();
        if DISMISSING
            .find(&text)
            .any(|(_, how)| how == Dismissal::False)
        {
            terms.extend(telling_words(&text));
        }
        if !terms.is_empty() {
            let kind = LessonKind::FalseAlarm;
            lessons.push(Lesson { kind, text, terms });
        }
    }
    lessons
}

/// The first part of each relative folder in backticks.
fn folders(sentence: &str) -> impl Iterator<Item = &str> {
    let code = prose::code_spans(sentence);
    code.filter(|span| span.ends_with('/'))
        .filter_map(|span| span.split_inclusive('/').next())
        .filter(|first| first.len() > 1)
}

/// The first sentence on the cause that can be passed on unasked.
pub fn diagnosis(answer: &Turn) -> Option<String> {
    if answer.role != Role::Assistant || answer.kind != TurnKind::Plain {
        return None;
    }
    opening(answer).find(|sentence| {
        let terms = subject(sentence)
            .into_iter()
            .filter(|term| is_specific(term));
        terms.count() >= EXPLANATION_TERMS && !may_advise(sentence)
    })
}

/// Whether a sentence may hold a command, which nothing would have shown to be harmless.
pub fn may_advise(sentence: &str) -> bool {
    let mut code = prose::code_spans(sentence);
    let has_flag = sentence
        .split(' ')
        .any(|word| word.starts_with('-') && word.contains(char::is_alphabetic));
    // "When run alone" describes.
    let lower = sentence.to_lowercase().replace("when run ", "");
    has_flag || code.any(|span| span.contains(' ')) || ADVISING.occur_in(&lower)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str) -> Turn {
        Turn::new(Role::Assistant, text)
    }

    #[test]
    fn one_word_explains_nothing_however_it_is_written() {
        for text in [
            "CoffeeScript errors again.",
            "Only `tide-core` fails.",
            "段落を短縮します。",
            "A pre-existing error in the almanac server.",
        ] {
            assert_eq!(explanations(&answer(text)), [], "{text}");
        }
    }

    #[test]
    fn a_stale_file_is_a_cause() {
        let said = answer("The generated almanac bindings are stale.");
        assert_eq!(
            (explanations(&said).len(), false_alarms(&said).len()),
            (1, 0)
        );
    }

    #[test]
    fn a_false_alarm_names_what_gives_it() {
        let terms = |text| false_alarms(&answer(text)).pop().map(|lesson| lesson.terms);
        let stale = terms("The editor's warning is stale.");
        assert_eq!(stale.unwrap(), ["editor"]);
        let foreign = terms("The errors in `vendor/charts/` are unrelated.");
        assert_eq!(foreign.unwrap(), ["vendor/"]);
        assert_eq!(terms("The error in `gauge.ts` is unrelated."), None);
        assert_eq!(terms("Stale readings are dropped at midnight."), None);
    }
}
