//! What was decided for one event, and noting that it was told.

use itertools::Itertools;

use super::Listener;
use crate::config::context::Context;
use crate::hooks::traces::{self, InjectionKind, InjectionState, JournalEntry};
use crate::model::SessionId;
use crate::query::render::injection::Injection;

/// The injections for one event, and what they change in the listener's [`InjectionState`].
#[derive(Clone, Default)]
pub struct Advice {
    pub(super) injections: Vec<(InjectionKind, Injection)>,
    /// Stand for what joins the listener's context.
    pub(super) keys: Vec<u64>,
    /// The texts of the held lines that this event has dealt with.
    pub(super) released: Vec<String>,
    /// A hash of the command that the event is about.
    pub(super) command: Option<u64>,
    pub(super) is_for_prompt: bool,
    /// The moment for the digest passes with this event.
    pub(super) greets: bool,
    pub(super) empties_context: bool,
    pub(super) hands_over_record: bool,
    /// How many sessions were recalled, if the person should hear of it.
    pub notice: Option<usize>,
}

impl Advice {
    /// What to append, if anything.
    pub fn text(&self) -> Option<String> {
        if self.injections.is_empty() {
            return None;
        }
        let mut texts = self.injections.iter().map(|(_, injection)| &injection.text);
        Some(texts.join("\n"))
    }

    pub fn of_kind(&self, wanted: InjectionKind) -> Option<&Injection> {
        let (_, injection) = self.injections.iter().find(|(kind, _)| *kind == wanted)?;
        Some(injection)
    }

    /// For lines that the host may cut off: they can be said again.
    pub fn leave_untold(&mut self) {
        self.keys.clear();
    }

    /// Notes that `listener` gets this. False if a process beside this one has just told it the same.
    pub fn deliver(&self, context: &Context, listener: &Listener) -> bool {
        let mut is_news = true;
        if self.changes_state() {
            InjectionState::update(&context.data, listener.state_key(), |state| {
                is_news = self.apply_to(state);
            });
        }
        self.release(context, listener);
        if self.is_for_prompt {
            let was_recalled = self.of_kind(InjectionKind::Recall).is_some();
            traces::count_prompt(&context.data, was_recalled);
        }
        if is_news {
            self.add_to_journal(context, &listener.session);
        } else {
            tracing::debug!("silent: told before, by a hook that ran beside this one");
        }
        is_news
    }

    fn changes_state(&self) -> bool {
        self.greets || self.empties_context || self.hands_over_record || !self.keys.is_empty()
    }

    /// False if `state` already has all that this says.
    fn apply_to(&self, state: &mut InjectionState) -> bool {
        if self.empties_context {
            state.keys.clear();
            state.is_record_due = true;
        }
        if self.hands_over_record {
            state.is_record_due = false;
        }
        state.is_greeted |= self.greets;
        state.is_notified |= self.notice.is_some();

        let has_new_key = self.keys.iter().any(|key| !state.keys.contains(key));
        state.keys.extend(&self.keys);
        // Hosts run the hooks of tool calls side by side, but never those of prompts.
        self.is_for_prompt || self.keys.is_empty() || has_new_key
    }

    fn add_to_journal(&self, context: &Context, into: &SessionId) {
        for (kind, injection) in &self.injections {
            let entry = JournalEntry {
                time: context.env.now(),
                into: into.clone(),
                kind: *kind,
                bytes: injection.text.len(),
                sessions: injection.sessions.iter().map(SessionId::hashed).collect(),
                evidence: injection.evidence.clone(),
            };
            traces::add_to_journal(&context.data, &entry);
        }
    }
}
