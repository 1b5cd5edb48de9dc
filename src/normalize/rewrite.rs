//! Telling a rewrite that lost turns from one that only said them again.
//!
//! A compaction withdraws records for good, and their items stay. A migration, or the next save of
//! a reply that is still streaming, withdraws records and adds others with the same items.

use std::collections::HashMap;

use crate::model::{Body, Item, Lifetime, Outcome, Role, Seq, digest};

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

fn reply(item: &Item) -> Option<&str> {
    let turn = item.turn()?;
    (turn.role == Role::Assistant).then_some(&turn.text)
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
    let mut additions: HashMap<Seq, Additions<'_>> = HashMap::new();
    for (item, lifetime) in items.iter().zip(lifetimes) {
        additions.entry(lifetime.added).or_default().add(item);
    }
    // From the end, because a compaction that keeps some turns keeps the latest.
    for (at, (item, lifetime)) in items.iter().zip(lifetimes).enumerate().rev() {
        if let Some(event) = lifetime.withdrawn
            && let Some(added) = additions.get_mut(&event)
        {
            restated[at] = added.take_copy_of(item) || added.continues(item);
        }
    }
    restated
}

/// The items that one event added.
#[derive(Default)]
struct Additions<'a> {
    by_subject: HashMap<u64, Vec<&'a Item>>,
    replies: Vec<&'a str>,
}

impl<'a> Additions<'a> {
    fn add(&mut self, item: &'a Item) {
        self.by_subject.entry(subject(item)).or_default().push(item);
        self.replies.extend(reply(item));
    }

    /// Each added item stands for at most one that was withdrawn.
    fn take_copy_of(&mut self, earlier: &Item) -> bool {
        let Some(alike) = self.by_subject.get_mut(&subject(earlier)) else {
            return false;
        };
        let Some(at) = alike.iter().rposition(|later| may_restate(later, earlier)) else {
            return false;
        };
        alike.remove(at);
        true
    }

    /// Whether `earlier` is the start of a reply that was still streaming.
    fn continues(&self, earlier: &Item) -> bool {
        let Some(start) = reply(earlier) else {
            return false;
        };
        self.replies
            .iter()
            .any(|whole| whole.len() > start.len() && whole.starts_with(start))
    }
}
