//! Telling a rewrite that lost turns from one that only said them again.
//!
//! A compaction withdraws records for good, and their items stay. A migration, or the next save of
//! a reply that is still streaming, withdraws records and adds others with the same items.

use std::collections::HashMap;

use crate::model::{Body, Item, Lifetime, Role, Seq, Turn, digest};

/// Leaves out results, which a later version of a record may have gained.
fn subject(item: &Item) -> u64 {
    match &item.body {
        Body::Command(call) => digest(&[call.command.as_bytes()]),
        _ => item.content(),
    }
}

fn answer(item: &Item) -> Option<&str> {
    if let Body::Turn(Turn { role: Role::Assistant, text }) = &item.body { Some(text) } else { None }
}

/// For each item, whether the event that withdrew it added one that takes its place.
pub fn restated(items: &[Item], lifetimes: &[Lifetime]) -> Vec<bool> {
    let mut restated = vec![false; items.len()];
    if lifetimes.iter().all(|lifetime| lifetime.withdrawn.is_none()) {
        return restated;
    }
    let mut by_subject: HashMap<(Seq, u64), usize> = HashMap::new();
    let mut answers: HashMap<Seq, Vec<&str>> = HashMap::new();
    for (item, lifetime) in items.iter().zip(lifetimes) {
        *by_subject.entry((lifetime.added, subject(item))).or_default() += 1;
        answers.entry(lifetime.added).or_default().extend(answer(item));
    }
    // From the end, because a compaction that keeps some turns keeps the latest.
    for (at, (item, lifetime)) in items.iter().zip(lifetimes).enumerate().rev() {
        let Some(event) = lifetime.withdrawn else { continue };
        restated[at] = match by_subject.get_mut(&(event, subject(item))) {
            Some(left @ 1..) => {
                *left -= 1;
                true
            }
            _ => answer(item).zip(answers.get(&event)).is_some_and(|(partial, later)| {
                later.iter().any(|text| text.len() > partial.len() && text.starts_with(partial))
            }),
        };
    }
    restated
}
