//! What the person and the model said.

use super::{Namespace, Transcript};
use crate::model::{Body, Outcome, Role, Turn, TurnKind};
use crate::normalize::prompt::Prompt;
use crate::normalize::{clean, shell_escape, tools};

/// The name of the item that holds what another agent wrote to this one.
const AGENT_MESSAGE: &str = "message from another agent";
/// The directory in which a memory plugin runs its observers.
const OBSERVERS: &str = ".claude-mem";

impl Transcript {
    /// A message in the person's name, without what only this host adds to it.
    pub fn user(&mut self, text: &str) {
        self.turn("", Role::User, text);
    }

    pub fn assistant(&mut self, text: &str) {
        self.turn("", Role::Assistant, text);
    }

    /// Text that is the person's word for word, whatever it looks like.
    pub fn verbatim(&mut self, text: &str) {
        self.say("", Role::User, TurnKind::Plain, text);
    }

    /// A turn that replaces the earlier one with this id. Empty text adds nothing.
    pub fn turn(&mut self, id: &str, role: Role, text: &str) {
        match role {
            Role::User => self.prompt(id, text),
            Role::Assistant => self.say(id, role, TurnKind::Plain, text),
        }
    }

    fn prompt(&mut self, id: &str, message: &str) {
        if shell_escape::read(message, self) {
            return;
        }
        let is_first = self.summary.counts.turns == 0;
        match Prompt::read(message) {
            Prompt::Retelling if is_first => self.retells(),
            Prompt::Typed(_) if is_first && self.runs_among_observers() => self.retells(),
            Prompt::WarmUp if is_first => {
                self.summary.is_retelling = true;
                return self.say(id, Role::Assistant, TurnKind::Plain, message);
            }
            Prompt::Typed(text) => return self.say(id, Role::User, TurnKind::Plain, &text),
            Prompt::ApprovedPlan(plan) => {
                return self.say(id, Role::Assistant, TurnKind::ApprovedPlan, plan);
            }
            Prompt::BareCommand(name) => return self.bare_command(name),
            Prompt::FromAgent(text) if !self.is_subagent() => return self.agent_message(text),
            Prompt::FromHost => return,
            Prompt::FromAgent(_) | Prompt::Retelling | Prompt::WarmUp => {}
        }
        self.say(id, Role::User, TurnKind::Plain, message);
    }

    fn runs_among_observers(&self) -> bool {
        let directory = self.setting.cwd.as_deref().unwrap_or("");
        directory.ends_with("observer-sessions") && directory.contains(OBSERVERS)
    }

    /// Says that a host or plugin runs this session for itself, so none of its turns is the person's.
    pub fn retells(&mut self) {
        self.summary.is_retelling = true;
        self.retells_throughout = true;
    }

    /// A skill that was called without a word. It names the session until there is a prompt.
    fn bare_command(&mut self, name: &str) {
        let name = clean::text(&format!("/{name}"));
        self.summary.hear(self.len(), Role::Assistant, &name);
        self.push(tools::other(&name, ""));
        self.answer_last(Outcome::Ran, "");
    }

    /// What another agent wrote to this one. It can be searched, but is nobody's turn.
    pub fn agent_message(&mut self, text: &str) {
        self.push(tools::other(AGENT_MESSAGE, ""));
        self.answer_last(Outcome::Ran, text);
    }

    /// A plan that the model puts to the person outside any tool call.
    pub fn plan(&mut self, text: &str) {
        self.say("", Role::Assistant, TurnKind::Plan, text);
    }

    /// Takes the latest turn for a plan that the person approved. False if it is not the model's.
    pub fn approve_latest_reply(&mut self) -> bool {
        let Some(index) = self.items.iter().rposition(|item| item.turn().is_some()) else {
            return false;
        };
        let is_reply = self.items[index]
            .turn()
            .is_some_and(|turn| turn.role == Role::Assistant);
        if is_reply {
            self.set_kind(self.settled + index as u32, TurnKind::ApprovedPlan);
        }
        is_reply
    }

    pub(super) fn set_kind(&mut self, ordinal: u32, kind: TurnKind) {
        if let Some(item) = self.item_to_change(ordinal)
            && let Body::Turn(turn) = &mut item.body
        {
            turn.kind = kind;
            item.abandoned |= kind == TurnKind::RefusedPlan;
        }
    }

    pub(super) fn say(&mut self, id: &str, mut role: Role, kind: TurnKind, text: &str) {
        let text = clean::text(text);
        if text.is_empty() {
            return;
        }
        self.refuse_declined_plan();
        if let Some(earlier) = self.said(id).map(str::to_owned) {
            self.summary.hear_again(&earlier, &text);
        }
        let sets_task =
            (role, kind) == (Role::User, TurnKind::Plain) || kind == TurnKind::ApprovedPlan;
        let heard_as = if sets_task {
            Role::User
        } else {
            Role::Assistant
        };
        self.summary.hear(self.len(), heard_as, &text);
        if self.setting.is_subagent || self.retells_throughout {
            role = Role::Assistant;
        } else if sets_task && self.summary.is_retelling {
            // The person went on in a session that began as a warm-up.
            self.summary.is_retelling = false;
        }
        let turn = Body::Turn(Turn { role, text, kind });
        if let Some(span) = self.span(Namespace::Turn, id)
            && self.revises_in_place(span)
        {
            self.replace(span.first, turn);
        } else {
            self.push_named(Namespace::Turn, id, vec![turn]);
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
