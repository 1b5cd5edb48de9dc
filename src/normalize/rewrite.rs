//! Telling a rewrite that lost turns from one that only said them again.
//!
//! A compaction withdraws records for good, and their items stay. A migration, or the next save of
//! a reply that is still streaming, withdraws records and adds others with the same items.

use std::collections::HashMap;

use crate::model::{Body, Item, Lifetime, Outcome, Role, Seq, Turn, digest};

/// Leaves out results, which a later version of a record may have gained.
fn subject(item: &Item) -> u64 {
    match &item.body {
        Body::Command(call) => digest(&[call.command.as_bytes()]),
        Body::Turn(turn) => digest(&[&[turn.role as u8], turn.text.as_bytes()]),
        _ => item.content(),
    }
}

/// Whether `later` can be the same run as `earlier`, and not the same command run again.
fn may_restate(later: &Item, earlier: &Item) -> bool {
    let Some((later, earlier)) = later.command().zip(earlier.command()) else {
        return true;
    };
    // A copy may have had its output cleared or cut.
    let is_alike =
        later.output.starts_with(&earlier.output) || earlier.output.starts_with(&later.output);
    earlier.outcome == Outcome::Pending
        || is_alike && earlier.ok().is_none_or(|ok| later.ok() == Some(ok))
}

/// Gives a call the result of its `earlier` copy, since a store may write its history again without results.
pub fn keep_result(call: &mut Body, earlier: &Body) {
    let is_unanswered_copy = match (&*call, earlier) {
        (Body::Command(call), Body::Command(earlier)) => call.command == earlier.command,
        (Body::Edit(call), Body::Edit(earlier)) => {
            call.outcome == Outcome::Pending
                && (&call.path, &call.old, &call.new) == (&earlier.path, &earlier.old, &earlier.new)
        }
        (Body::Tool(call), Body::Tool(earlier)) => {
            (&call.name, &call.input) == (&earlier.name, &earlier.input)
        }
        _ => false,
    };
    if is_unanswered_copy {
        call.clone_from(earlier);
    }
}

fn answer(item: &Item) -> Option<&str> {
    if let Body::Turn(Turn {
        role: Role::Assistant,
        text,
        ..
    }) = &item.body
    {
        Some(text)
    } else {
        None
    }
}

/// For each item, whether the event that withdrew it added one that takes its place.
pub fn restated(items: &[Item], lifetimes: &[Lifetime]) -> Vec<bool> {
    let mut restated = vec![false; items.len()];
    if lifetimes
        .iter()
        .all(|lifetime| lifetime.withdrawn.is_none())
    {
        return restated;
    }
    let mut by_subject: HashMap<(Seq, u64), Vec<&Item>> = HashMap::new();
    let mut answers: HashMap<Seq, Vec<&str>> = HashMap::new();
    for (item, lifetime) in items.iter().zip(lifetimes) {
        by_subject
            .entry((lifetime.added, subject(item)))
            .or_default()
            .push(item);
        answers
            .entry(lifetime.added)
            .or_default()
            .extend(answer(item));
    }
    // From the end, because a compaction that keeps some turns keeps the latest.
    for (at, (item, lifetime)) in items.iter().zip(lifetimes).enumerate().rev() {
        let Some(event) = lifetime.withdrawn else {
            continue;
        };
        let copy = by_subject
            .get_mut(&(event, subject(item)))
            .and_then(|added| {
                let at = added.iter().rposition(|later| may_restate(later, item))?;
                Some(added.remove(at))
            });
        restated[at] = copy.is_some()
            || answer(item)
                .zip(answers.get(&event))
                .is_some_and(|(partial, later)| {
                    later
                        .iter()
                        .any(|text| text.len() > partial.len() && text.starts_with(partial))
                });
    }
    restated
}
