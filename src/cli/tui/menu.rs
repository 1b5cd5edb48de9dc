//! A short list to choose from, narrowed by typing.

use ratatui::widgets::ListState;

use super::input::Input;
use crate::model::ProjectId;

/// A span of time up to now: its name and its days.
pub type Period = (&'static str, i64);

/// None stands for no filter, or for no agent.
#[derive(Clone)]
pub enum Choice {
    Project(Option<ProjectId>),
    Agent(Option<String>),
    Period(Option<Period>),
    HandOff(Option<&'static str>),
}

pub struct MenuItem {
    pub label: String,
    pub detail: String,
    pub choice: Choice,
}

pub struct Menu {
    pub title: &'static str,
    pub input: Input,
    /// Its selection counts among the entries that are shown.
    pub list: ListState,
    entries: Vec<MenuItem>,
}

impl Menu {
    pub fn new(title: &'static str, entries: Vec<MenuItem>, selected: usize) -> Self {
        Self {
            title,
            input: Input::default(),
            list: ListState::default().with_selected(Some(selected)),
            entries,
        }
    }

    pub fn shown(&self) -> Vec<&MenuItem> {
        let typed = self.input.text().to_lowercase();
        let is_shown = |entry: &&MenuItem| {
            typed
                .split_whitespace()
                .all(|word| entry.label.to_lowercase().contains(word))
        };
        self.entries.iter().filter(is_shown).collect()
    }

    pub fn choice(&self) -> Option<Choice> {
        self.shown()
            .get(self.list.selected()?)
            .map(|entry| entry.choice.clone())
    }
}

/// Moves a selection among `length` rows, and stops at either end.
pub fn step(list: &mut ListState, length: usize, by: isize) {
    let moved = list.selected().unwrap_or(0).saturating_add_signed(by);
    let last = length.checked_sub(1);
    list.select(last.map(|last| moved.min(last)));
}
