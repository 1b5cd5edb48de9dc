//! What each key does.

use anyhow::Result;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::menu::{self, Choice, Menu};
use super::state::{Dialog, Screen};
use crate::cli::app::{Style, count};
use crate::cli::commands::handoff::Handoff;
use crate::cli::commands::resume;
use crate::model::{Session, SessionId};
use crate::platform::launch::Launch;
use crate::{pipeline, text};

/// Rows of the list or a menu that Page Up and Page Down pass.
const LIST_PAGE: isize = 8;
const ASKED_TITLE_BYTES: usize = 60;

/// What only the owner of the terminal can carry out.
pub enum Effect {
    Quit,
    Copy(String),
    Forget(SessionId),
    Resume(Launch),
    HandOff(Box<Handoff>, Option<&'static str>),
}

/// The letter that is pressed with Ctrl.
fn control(key: KeyEvent) -> Option<char> {
    if key.modifiers == KeyModifiers::CONTROL {
        key.code.as_char()
    } else {
        None
    }
}

/// How far a key moves, where a page is `page`.
fn movement(key: KeyEvent, page: isize) -> Option<isize> {
    match (key.code, control(key)) {
        (KeyCode::Up, _) | (_, Some('p')) => Some(-1),
        (KeyCode::Down, _) | (_, Some('n')) => Some(1),
        (KeyCode::PageUp, _) => Some(-page),
        (KeyCode::PageDown, _) => Some(page),
        _ => None,
    }
}

impl Screen<'_> {
    pub fn handle(&mut self, event: Event) -> Option<Effect> {
        match (event, &mut self.dialog) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => {
                self.notice = None;
                match self.press(key) {
                    Ok(effect) => return effect,
                    Err(error) => self.complain(&error),
                }
            }
            (Event::Paste(pasted), Some(Dialog::Menu(menu))) => {
                menu.input.paste(&pasted);
                menu.list.select_first();
            }
            (Event::Paste(pasted), None) if !self.is_reading => self.input.paste(&pasted),
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent) -> Result<Option<Effect>> {
        match self.dialog.take() {
            _ if control(key) == Some('c') => Ok(Some(Effect::Quit)),
            Some(Dialog::Menu(menu)) => self.press_in_menu(menu, key),
            Some(Dialog::Forget(session, _))
                if matches!(key.code, KeyCode::Char('y' | 'Y')) && control(key).is_none() =>
            {
                self.notice = Some((Style::Faint, "Forgetting…".to_owned()));
                Ok(Some(Effect::Forget(session)))
            }
            Some(Dialog::Forget(..)) => Ok(None),
            None => match control(key) {
                Some(letter @ ('r' | 'o' | 'y' | 'x')) => {
                    self.search();
                    match self.selected().cloned() {
                        Some(session) => self.act(letter, &session),
                        None => Ok(None),
                    }
                }
                _ if self.is_reading => {
                    self.press_in_reader(key);
                    Ok(None)
                }
                _ => self.press_in_list(key),
            },
        }
    }

    fn act(&mut self, letter: char, session: &Session) -> Result<Option<Effect>> {
        match letter {
            'r' => return Ok(Some(Effect::Resume(resume::runnable(self.app, session)?))),
            'y' => {
                let said = format!(
                    "Sent to the clipboard, if the terminal allows OSC 52: {}",
                    session.id
                );
                self.notice = Some((Style::Good, said));
                return Ok(Some(Effect::Copy(
                    text::printable(session.id.as_str()).into_owned(),
                )));
            }
            'o' => self.dialog = Some(Dialog::Menu(self.takers())),
            _ => self.ask_to_forget(session),
        }
        Ok(None)
    }

    fn ask_to_forget(&mut self, session: &Session) {
        let others = match pipeline::covered(&self.views, &[session.id.hashed()]).len() {
            0 | 1 => String::new(),
            all => format!(
                " and {} (sub-agents and copies)",
                count(all - 1, "more session")
            ),
        };
        let title = text::line(&session.title, ASKED_TITLE_BYTES);
        let question =
            format!("Erase “{title}”{others} from deja for good? The agent's own files stay.");
        self.dialog = Some(Dialog::Forget(session.id.clone(), question));
    }

    fn press_in_list(&mut self, key: KeyEvent) -> Result<Option<Effect>> {
        if let Some(by) = movement(key, LIST_PAGE) {
            self.search();
            match &mut self.reader {
                Some(preview) if key.modifiers == KeyModifiers::SHIFT => preview.scroll(by),
                _ => self.select(by),
            }
            return Ok(None);
        }
        match (key.code, control(key)) {
            (KeyCode::Esc, _) => return Ok(Some(Effect::Quit)),
            (_, Some('d')) if self.input.text().is_empty() => return Ok(Some(Effect::Quit)),
            (KeyCode::Enter, _) => {
                self.search();
                self.is_reading = self.reader.is_some();
            }
            (KeyCode::Tab, _) => self.dialog = Some(Dialog::Menu(self.projects()?)),
            (_, Some('g')) => self.dialog = Some(Dialog::Menu(self.agents()?)),
            (_, Some('t')) => self.dialog = Some(Dialog::Menu(Self::periods())),
            _ => self.input.press(key),
        }
        Ok(None)
    }

    fn press_in_reader(&mut self, key: KeyEvent) {
        let sought = if self.query().is_empty() {
            "prompt"
        } else {
            "match"
        };
        let Some(reader) = &mut self.reader else {
            return;
        };
        if let Some(by) = movement(key, reader.page()) {
            return reader.scroll(by);
        }
        match key.code {
            KeyCode::Esc | KeyCode::Char('q') => self.is_reading = false,
            KeyCode::Char('j') | KeyCode::Enter => reader.scroll(1),
            KeyCode::Char('k') => reader.scroll(-1),
            KeyCode::Char(' ' | 'f') => reader.scroll(reader.page()),
            KeyCode::Char('b') => reader.scroll(-reader.page()),
            KeyCode::Char('g') | KeyCode::Home => reader.go_to_start(),
            KeyCode::Char('G') | KeyCode::End => reader.go_to_end(),
            KeyCode::Char('o') => reader.toggle_output(),
            KeyCode::Char(letter @ ('n' | 'N')) => {
                let side = if letter == 'n' { "later" } else { "earlier" };
                if !reader.go_to_match(letter == 'n') {
                    self.notice = Some((Style::Faint, format!("There is no {side} {sought}.")));
                }
            }
            _ => {}
        }
    }

    fn press_in_menu(&mut self, mut menu: Menu, key: KeyEvent) -> Result<Option<Effect>> {
        let length = menu.shown().len();
        match (key.code, movement(key, LIST_PAGE)) {
            (KeyCode::Esc, _) => return Ok(None),
            (KeyCode::Enter, _) => {
                return menu.choice().map_or(Ok(None), |choice| self.choose(choice));
            }
            (KeyCode::Tab, _) => menu::step(&mut menu.list, length, 1),
            (KeyCode::BackTab, _) => menu::step(&mut menu.list, length, -1),
            (_, Some(by)) => menu::step(&mut menu.list, length, by),
            _ => {
                menu.input.press(key);
                menu.list.select_first();
            }
        }
        self.dialog = Some(Dialog::Menu(menu));
        Ok(None)
    }

    fn choose(&mut self, choice: Choice) -> Result<Option<Effect>> {
        match choice {
            Choice::Project(project) => self.filter.project = project,
            Choice::Agent(agent) => self.filter.agent = agent,
            Choice::Period(period) => self.set_period(period),
            Choice::HandOff(agent) => {
                let Some(session) = self.selected() else {
                    return Ok(None);
                };
                let handoff = Handoff::of(&self.views, session.clone())?;
                return Ok(Some(Effect::HandOff(Box::new(handoff), agent)));
            }
        }
        self.searched = None;
        Ok(None)
    }
}
