//! Keeping advice that a host would drop, and saying it at a later event.

use super::{Advice, HookEvent, Injector, Listener};
use crate::config::context::Context;
use crate::hooks::traces::{self, Held, InjectionKind};

impl Advice {
    /// In place of [`Self::deliver`], where the answer would not reach the model.
    pub fn hold(mut self, context: &Context, listener: &Listener) {
        if std::mem::take(&mut self.is_for_prompt) {
            let was_recalled = self.of_kind(InjectionKind::Recall).is_some();
            traces::count_prompt(&context.data, was_recalled);
        }
        let injections = std::mem::take(&mut self.injections);
        let released = std::mem::take(&mut self.released);
        let is_kept = |text: &String| injections.iter().any(|(_, it)| it.text == *text);
        if !injections.is_empty() || !released.is_empty() {
            Held::update(&context.data, listener.state_key(), |held| {
                // What was held before and is still to be said keeps its place.
                held.retain(|it| is_kept(&it.text) || !released.contains(&it.text));
                for (kind, injection) in &injections {
                    if held.iter().all(|it| it.text != injection.text) {
                        held.push(Held::new(*kind, injection.clone(), self.command));
                    }
                }
            });
        }
        self.leave_untold();
        self.deliver(context, listener);
    }

    /// Takes out of the held lines those that this advice has said, or found outdated.
    pub(super) fn release(&self, context: &Context, listener: &Listener) {
        if !self.released.is_empty() {
            Held::update(&context.data, listener.state_key(), |held| {
                held.retain(|it| !self.released.contains(&it.text));
            });
        }
    }
}

impl Injector<'_> {
    /// Says what was held, by the rules of today: it may have been told, switched off or excluded since.
    pub(super) fn say_held(&mut self, held: Vec<Held>, event: &HookEvent) {
        for held in held {
            self.advice.released.push(held.text.clone());
            let is_outdated = match event {
                HookEvent::Prompt(_) => held.kind == InjectionKind::Recall,
                HookEvent::AfterTool(tool) => {
                    held.command.is_some()
                        && held.command == tool.command()
                        && !tool.may_get_a_line()
                }
                _ => false,
            };
            if !is_outdated {
                self.say(held.kind, |_| Ok(Some(held.into_injection())));
            }
        }
    }
}
