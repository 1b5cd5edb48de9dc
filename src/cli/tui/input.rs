//! A line of typed text, edited with a shell's keys.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::cli::wrap;
use crate::text;

/// More than this is no query but a slip of the clipboard.
const PASTED_BYTES: usize = 1024;

/// The text on each side of the cursor.
#[derive(Default)]
pub struct Input {
    before: String,
    after: String,
}

impl Input {
    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn paste(&mut self, pasted: &str) {
        self.before +=
            &text::printable(text::head(pasted, PASTED_BYTES)).replace(['\n', '\t'], " ");
    }

    pub fn press(&mut self, key: KeyEvent) {
        let Self { before, after } = self;
        match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Char('w'), KeyModifiers::CONTROL)
            | (KeyCode::Backspace, KeyModifiers::ALT) => {
                let kept = before
                    .trim_end()
                    .trim_end_matches(|c: char| !c.is_whitespace());
                before.truncate(kept.len());
            }
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => before.clear(),
            (KeyCode::Char('k'), KeyModifiers::CONTROL) => after.clear(),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), KeyModifiers::CONTROL) => {
                before.pop();
            }
            (KeyCode::Delete, _) if !after.is_empty() => {
                after.remove(0);
            }
            (KeyCode::Left, _) | (KeyCode::Char('b'), KeyModifiers::CONTROL) => {
                if let Some(passed) = before.pop() {
                    after.insert(0, passed);
                }
            }
            (KeyCode::Right, _) | (KeyCode::Char('f'), KeyModifiers::CONTROL)
                if !after.is_empty() =>
            {
                before.push(after.remove(0));
            }
            (KeyCode::Home, _) | (KeyCode::Char('a'), KeyModifiers::CONTROL) => {
                after.insert_str(0, &std::mem::take(before));
            }
            (KeyCode::End, _) | (KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                *before += &std::mem::take(after)
            }
            // Windows reports AltGr as Ctrl and Alt together.
            (KeyCode::Char(c), held)
                if held.contains(KeyModifiers::CONTROL) == held.contains(KeyModifiers::ALT) =>
            {
                self.paste(&c.to_string());
            }
            _ => {}
        }
    }

    /// The text from where it has to start for the cursor to be within `width`, and the cursor's column.
    pub fn window(&self, width: usize) -> (String, usize) {
        let mut shown = self.before.chars();
        let mut cursor = wrap::columns(&self.before);
        while cursor >= width
            && let Some(hidden) = shown.next()
        {
            cursor -= wrap::columns(hidden.encode_utf8(&mut [0; 4]));
        }
        (format!("{}{}", shown.as_str(), self.after), cursor)
    }
}
