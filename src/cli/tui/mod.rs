//! The search screen.
//!
//! A [`Screen`] holds what is on show, `keys` changes it, and `draw` paints it. Only this file and
//! `terminal` touch the real terminal.

mod draw;
mod input;
mod keys;
mod menu;
mod reader;
mod state;
mod terminal;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::Result;
use ratatui::crossterm::event;

use self::keys::Effect;
use self::state::Screen;
use self::terminal::Fullscreen;
use super::app::App;
use crate::error::UserError;

pub fn run(app: &App) -> Result<()> {
    if app.context.env.variable("TERM") == Some("dumb") {
        return Err(UserError::usage(
            "This terminal cannot draw the search screen.",
            "`deja WORDS` searches.",
        )
        .into());
    }
    let views = app.memory()?;
    if views.all().next().is_none() && !crate::pipeline::client::is_running(&app.context.data) {
        crate::cli::commands::sources::say_where_it_looked(app);
        return Ok(());
    }
    let mut screen = Screen::new(app, views);
    let mut fullscreen = Fullscreen::enter()?;
    loop {
        // Keys that are already waiting come first, so fast typing searches once.
        if !event::poll(Duration::ZERO)? {
            screen.search();
            fullscreen
                .terminal
                .draw(|frame| draw::screen(frame, &mut screen))?;
        }
        match screen.handle(event::read()?) {
            None => {}
            Some(Effect::Copy(text)) => fullscreen.copy(&text)?,
            Some(Effect::Forget(session)) => {
                fullscreen
                    .terminal
                    .draw(|frame| draw::screen(frame, &mut screen))?;
                screen.forget(&session);
            }
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Resume(launch)) => {
                drop(fullscreen);
                return launch.take_over(&app.context.env);
            }
            Some(Effect::HandOff(handoff, agent)) => {
                drop(fullscreen);
                return handoff.give(app, agent);
            }
        }
    }
}
