//! Prompts that were typed while the model was busy.
//!
//! One that waits for the end of the turn is then written as a user record. One that is slipped in
//! between two calls is *removed* from the queue, and older versions write it nowhere else.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::normalize::prompt::Prompt;

/// More prompts than anyone queues. It bounds the state that is saved.
const MAX_WAITING: usize = 32;
/// How the entry starts that the host queues for itself when a task goes into the background.
const TASK_ENTRY: &str = "{\"task_id\":";

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// A task's entry, and a prompt that a record has already given, keep their place, empty.
    waiting: VecDeque<String>,
    /// Those that were written since the model's last reply, and may come once more.
    delivered: Vec<String>,
}

impl Queue {
    /// Follows a `queue-operation`. Gives the prompt that it handed to the model, if it did.
    pub fn apply(&mut self, operation: &str, content: &str) -> Option<String> {
        match operation {
            "enqueue" => {
                if self.waiting.len() >= MAX_WAITING {
                    self.waiting.pop_front();
                }
                let is_task = content.starts_with(TASK_ENTRY);
                let prompt = if is_task { "" } else { content };
                self.waiting.push_back(prompt.to_owned());
            }
            "dequeue" => {
                self.waiting.pop_front();
            }
            "remove" if content.is_empty() => return self.take_next(),
            // The versions that name the prompt here also write it as an attachment.
            "remove" => self.waiting.retain(|waiting| waiting != content),
            _ => self.waiting.clear(),
        }
        None
    }

    /// What the person typed goes ahead of the notifications that wait.
    fn take_next(&mut self) -> Option<String> {
        let is_typed = |text: &String| !text.is_empty() && Prompt::read(text) != Prompt::FromHost;
        let next = self.waiting.iter().position(is_typed);
        self.waiting.remove(next.unwrap_or(0))
    }

    /// Notes a prompt that was slipped in, and is written now.
    pub fn deliver(&mut self, prompt: &str) {
        if self.delivered.len() < MAX_WAITING {
            self.delivered.push(prompt.to_owned());
        }
    }

    /// Whether a record only repeats a prompt that was delivered.
    pub fn is_repeat(&mut self, prompt: &str) -> bool {
        if let Some(at) = self
            .delivered
            .iter()
            .position(|delivered| delivered == prompt)
        {
            self.delivered.remove(at);
            return true;
        }
        if let Some(waiting) = self
            .waiting
            .iter_mut()
            .find(|waiting| waiting.trim() == prompt)
        {
            waiting.clear();
        }
        false
    }

    pub fn model_replied(&mut self) {
        self.delivered.clear();
    }
}
