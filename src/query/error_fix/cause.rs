//! The sentence in which the model said what caused an error.

use super::clues::Clues;
use super::remedy::{Remedy, Workaround};
use super::solve::{Case, is_other_trouble};
use crate::analysis::run::Run;
use crate::analysis::statements::lessons::{diagnosis, may_advise};
use crate::analysis::statements::{Stance, statements};
use crate::model::{Item, Role, Turn};
use crate::query::view::ItemContext;

/// What the model says later than this is about something else.
const TURNS: usize = 4;
const CAUSE_BYTES: usize = 200;

/// `context` is that of the passing command.
pub fn stated(context: &ItemContext<'_>, case: &Case<'_>, remedy: &Remedy) -> Option<String> {
    let is_failure = |item: &Item| {
        item.command()
            .is_some_and(|call| std::ptr::eq(call, case.call))
    };
    let since = &context.before[context.before.iter().rposition(is_failure)?..];
    // What is said after another failure is about that one.
    let is_other_failure = |item: &Item| {
        let run = item.command().map(Run::of);
        !is_failure(item) && run.is_some_and(|run| is_other_trouble(&run))
    };
    let turns = since
        .iter()
        .filter(|item| !item.abandoned)
        .take_while(|item| !is_other_failure(item))
        .filter_map(Item::turn);
    let replies: Vec<_> = turns
        .take_while(|turn| turn.role == Role::Assistant)
        .take(TURNS)
        .collect();
    // So little happens around a workaround that what is said there needs no telling words.
    let remark = match remedy.workaround {
        None => None,
        // Only the rerun shows that the code was not at fault.
        Some(Workaround::Rerun) => context.next.and_then(Item::turn),
        Some(_) => replies.last().copied(),
    };
    finding(&replies, case).or_else(|| diagnosis(remark?))
}

/// The last sentence that is worded as a finding, since a later one corrects an earlier one.
fn finding(replies: &[&Turn], case: &Case<'_>) -> Option<String> {
    let class = case.failure.symptom.class;
    let errors = case.failure.run.findings.leading();
    let is_only_error = errors.filter(|error| error.class == class).count() == 1;
    let clues = Clues::of(case);
    replies
        .iter()
        .flat_map(|reply| statements(reply))
        .filter(|statement| statement.stance == Stance::Finding)
        .map(|statement| statement.text)
        .filter(|text| text.len() <= CAUSE_BYTES && !may_advise(text))
        .rfind(|text| is_only_error || clues.names_in(text) > 0)
}
