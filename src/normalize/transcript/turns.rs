//! What the person and the model said.

use super::{Namespace, Transcript};
use crate::model::{Body, Role, Turn};
use crate::normalize::clean;

impl Transcript {
    /// What the person typed.
    pub fn user(&mut self, text: &str) {
        self.turn("", Role::User, text);
    }

    pub fn assistant(&mut self, text: &str) {
        self.turn("", Role::Assistant, text);
    }

    /// A turn that replaces the earlier one with this id. Empty text adds nothing.
    pub fn turn(&mut self, id: &str, role: Role, text: &str) {
        let text = clean::text(text);
        if text.is_empty() {
            return;
        }
        if let Some(earlier) = self.said(id).map(str::to_owned) {
            self.summary.hear_again(&earlier, &text);
        }
        let mut turn = Turn::new(role, text);
        self.summary.hear(role, &turn.text);
        if self.setting.is_subagent {
            turn.role = Role::Assistant;
        }
        if let Some(span) = self.span(Namespace::Turn, id)
            && self.revises_in_place(span)
        {
            self.replace(span.first, Body::Turn(turn));
        } else {
            self.push_named(Namespace::Turn, id, vec![Body::Turn(turn)]);
        }
    }

    /// The text of the turn with this id.
    pub fn said(&mut self, id: &str) -> Option<&str> {
        let first = self.span(Namespace::Turn, id)?.first;
        Some(&self.item(first)?.turn()?.text)
    }

    /// Frees an id, so that the next turn with it is a new one.
    pub fn forget_turn(&mut self, id: &str) {
        self.spans.remove(&Namespace::Turn.key(id));
    }

    pub fn compaction(&mut self, summary: &str) {
        self.push(Body::Compaction(clean::text(summary)));
    }
}
