//! Taking the terminal, and giving it back however the process ends.

use std::io::{self, Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::crossterm::{cursor, execute};

use crate::platform::launch;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Fullscreen {
    pub terminal: DefaultTerminal,
}

impl Fullscreen {
    pub fn enter() -> io::Result<Self> {
        launch::on_termination(|status| {
            // Held to the end, so that nothing more is drawn.
            let _stdout = stdout().lock();
            restore();
            std::process::exit(status)
        })?;
        let report = std::panic::take_hook();
        let screen = std::thread::current().id();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == screen {
                restore();
            }
            report(panic);
        }));
        let fullscreen = Self {
            terminal: DefaultTerminal::new(CrosstermBackend::new(stdout()))?,
        };
        let mut stdout = stdout().lock();
        IS_TAKEN.store(true, Ordering::SeqCst);
        enable_raw_mode()?;
        execute!(stdout, EnterAlternateScreen)?;
        // It keeps a pasted line end from acting as Enter. Old Windows consoles lack it.
        let _ = execute!(stdout, EnableBracketedPaste);
        Ok(fullscreen)
    }

    /// Asks the terminal to set the clipboard (OSC 52), which works over SSH and needs no other program.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        let backend = self.terminal.backend_mut();
        write!(backend, "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))?;
        backend.flush()
    }
}

impl Drop for Fullscreen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    let mut stdout = stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = disable_raw_mode();
        let _ = execute!(stdout, DisableBracketedPaste);
        let _ = execute!(stdout, LeaveAlternateScreen, cursor::Show);
    }
}
