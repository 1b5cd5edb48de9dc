//! Going back in a conversation. What was left behind stays among the items, marked abandoned.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Namespace, Span, Transcript};
use crate::model::{Item, Role};

/// The start of any branch of the conversation but the first.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Fork {
    pub first_item: u32,
    /// The mark that the branch grew from.
    pub origin: Span,
}

impl Transcript {
    /// Names the point after the latest item, for [`Self::rewind_to`] and [`Self::return_to`].
    pub fn mark(&mut self, id: &str) {
        self.push_named(Namespace::Mark, id, Vec::new());
    }

    pub fn has_mark(&self, id: &str) -> bool {
        self.span(Namespace::Mark, id).is_some()
    }

    /// Whether both marks exist, and no item before the first comes after the second.
    pub fn marks_are_in_order(&self, first: &str, second: &str) -> bool {
        match (
            self.span(Namespace::Mark, first),
            self.span(Namespace::Mark, second),
        ) {
            (Some(first), Some(second)) => first.first <= second.first,
            _ => false,
        }
    }

    /// Abandons everything since a mark.
    pub fn rewind_to(&mut self, id: &str) {
        if let Some(mark) = self.span(Namespace::Mark, id) {
            self.abandon_from(mark.first);
        }
    }

    /// Goes on from a mark in a tree. If that lies on a branch which was left, the branch counts again.
    pub fn return_to(&mut self, id: &str) {
        let Some(mark) = self.span(Namespace::Mark, id) else {
            return;
        };
        self.abandon_from(mark.first);
        if mark.branch as usize != self.forks.len() {
            self.revive_path_to(mark);
        }
        self.forks.push(Fork {
            first_item: self.len(),
            origin: mark,
        });
    }

    /// Walks from `mark` back to the trunk. What lies on the way counts, and what it skips does not.
    fn revive_path_to(&mut self, mut mark: Span) {
        while let Some(fork) = self.fork_before(mark) {
            self.set_abandoned(fork.first_item..mark.first, false);
            self.set_abandoned(fork.origin.first..fork.first_item, true);
            mark = fork.origin;
        }
        let first_fork = self.forks.iter().map(|fork| fork.origin.first).min();
        self.set_abandoned(first_fork.unwrap_or(0)..mark.first, false);
    }

    fn fork_before(&self, mark: Span) -> Option<Fork> {
        let index = mark.branch.checked_sub(1)?;
        self.forks.get(index as usize).copied()
    }

    /// Abandons the last `count` prompts and what followed them.
    pub fn rewind_prompts(&mut self, count: usize) {
        let Some(back) = count.checked_sub(1) else {
            return;
        };
        let earliest = (self.settled..self.len())
            .zip(&self.items)
            .rev()
            .filter(|(_, item)| !item.abandoned && is_typed_prompt(item))
            .nth(back);
        self.abandon_from(earliest.map_or(0, |(ordinal, _)| ordinal));
    }

    fn abandon_from(&mut self, first: u32) {
        self.summary.abandon_from(first);
        self.set_abandoned(first..self.len(), true);
    }

    fn set_abandoned(&mut self, ordinals: Range<u32>, abandoned: bool) {
        for ordinal in ordinals {
            if let Some(item) = self.item_to_change(ordinal) {
                item.abandoned = abandoned || item.is_refused_plan();
            }
        }
    }
}

/// Hosts count the prompts that were typed, and not the plans that were approved.
fn is_typed_prompt(item: &Item) -> bool {
    item.is_prompt() && item.turn().is_some_and(|turn| turn.role == Role::User)
}
