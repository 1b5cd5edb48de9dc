//! The sentence in which the model said what caused an error.

use super::clues::Clues;
use super::solve::Case;
use crate::analysis::lexicon::remedies as lexicon;
use crate::analysis::statements::{Stance, statements};
use crate::model::{Body, Item, Role};

/// What the model says later than this is about something else.
const TURNS: usize = 4;
const CAUSE_BYTES: usize = 200;

/// `before` are the items that lead up to the passing command.
pub fn stated(before: &[Item], case: &Case<'_>) -> Option<String> {
    let is_failure = |item: &Item| {
        item.command()
            .is_some_and(|call| std::ptr::eq(call, case.call))
    };
    let since = &before[before.iter().rposition(is_failure)?..];
    let turns = since.iter().filter_map(|item| match &item.body {
        Body::Turn(turn) if !item.abandoned => Some(turn),
        _ => None,
    });
    let replies = turns.take_while(|turn| turn.role == Role::Assistant);

    let class = case.failure.symptom.class;
    let errors = case.failure.run.findings.leading();
    let is_only_error = errors.filter(|error| error.class == class).count() == 1;
    let clues = Clues::of(case);
    // A later diagnosis corrects an earlier one.
    replies
        .take(TURNS)
        .flat_map(statements)
        .filter(|statement| statement.stance == Stance::Finding)
        .map(|statement| statement.text)
        .filter(|text| text.len() <= CAUSE_BYTES && !may_advise(text))
        .filter(|text| is_only_error || clues.names_in(text) > 0)
        .last()
}

/// Whether a sentence may hold a command, which nothing would have shown to be harmless.
fn may_advise(sentence: &str) -> bool {
    let mut code = sentence.split('`').skip(1).step_by(2);
    let has_flag = sentence
        .split(' ')
        .any(|word| word.starts_with('-') && word.contains(char::is_alphabetic));
    has_flag
        || code.any(|span| span.contains(' '))
        || lexicon::ADVISING.occur_in(&sentence.to_lowercase())
}
