//! Printing for people. A terminal gets rows that are broken at words, and a pipe whole lines.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anyhow::Result;
use itertools::Itertools;

use super::app::{App, Style};
use super::wrap::{self, Line};
use crate::platform::Environment;
use crate::text;

/// The rows of a screen that the command itself, a remark and the next prompt take.
const SHELL_ROWS: usize = 4;

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

impl Size {
    /// That of a pipe or a file.
    pub const ENDLESS: Self = Self {
        columns: usize::MAX,
        rows: usize::MAX,
    };

    pub fn of(stream: &impl IsTerminal) -> Self {
        if !stream.is_terminal() {
            return Self::ENDLESS;
        }
        match ratatui::crossterm::terminal::size() {
            Ok((columns, rows)) if columns > 0 && rows > 0 => Self {
                columns: columns.into(),
                rows: rows.into(),
            },
            _ => Self::ENDLESS,
        }
    }
}

pub fn wants_colour(env: &Environment) -> bool {
    std::io::stdout().is_terminal()
        && env.variable("NO_COLOR").is_none()
        && env.variable("TERM") != Some("dumb")
}

/// A line on stderr.
pub fn remark(text: impl Display) {
    let mut stderr = std::io::stderr();
    let rows = wrap::flow(
        &[(Style::Plain, &text.to_string())],
        Size::of(&stderr).columns,
    );
    let _ = writeln!(stderr, "{}", painted(&rows, false));
}

/// Prints clap's help on stdout, or its complaint on stderr.
pub fn report(message: &clap::Error) -> Result<()> {
    let mut stdout = std::io::stdout();
    let rendered = message.render();
    if message.use_stderr() {
        remark(rendered.to_string().trim_end());
        return Ok(());
    }
    // clap opens each emphasis with escape sequences, and closes it with `0m`.
    let ansi = rendered.ansi().to_string();
    let mut pieces = ansi.trim_end().split("\x1b[");
    let mut spans = vec![(Style::Plain, pieces.next().unwrap_or_default())];
    for (code, text) in pieces.filter_map(|piece| piece.split_once('m')) {
        let style = match code {
            "0" => Style::Plain,
            _ => Style::Heading,
        };
        spans.push((style, text));
    }
    let has_colour = Environment::of_this_process().is_ok_and(|env| wants_colour(&env));
    let rows = wrap::flow(&spans, Size::of(&stdout).columns);
    Ok(writeln!(stdout, "{}", painted(&rows, has_colour))?)
}

/// Rows made safe for a terminal, with a line end between them.
fn painted(rows: &[Line], has_colour: bool) -> String {
    let paint = |(style, span): &(Style, String)| {
        let span = text::printable(span);
        match style.code() {
            Some(code) if has_colour => format!("\x1b[{code}m{span}\x1b[0m"),
            _ => span.into_owned(),
        }
    };
    rows.iter()
        .map(|row| row.iter().map(paint).join(""))
        .join("\n")
}

impl App {
    /// Text and a line end on stdout.
    pub fn say(&self, text: impl Display) -> Result<()> {
        self.say_styled(&[(Style::Plain, &text.to_string())])
    }

    pub fn say_styled(&self, spans: &[(Style, &str)]) -> Result<()> {
        self.say_lines(&wrap::flow(spans, self.size.columns))
    }

    /// One row of a table, cut with `…` at the terminal's edge.
    pub fn say_row(&self, spans: &[(Style, &str)]) -> Result<()> {
        self.say_lines(&[wrap::cut(spans, self.size.columns)])
    }

    /// Text whose line ends matter, such as a file's content.
    pub fn say_exact(&self, text: impl Display) -> Result<()> {
        self.say_lines(&[vec![(Style::Plain, text.to_string())]])
    }

    /// A shell command, broken only in ways that leave it fit to be pasted.
    pub fn say_command(&self, command: &str) -> Result<()> {
        // PowerShell and cmd do not continue a line with a backslash.
        if cfg!(windows) {
            return self.say_exact(command);
        }
        self.say_exact(wrap::command(command, self.size.columns))
    }

    /// Rows that fit already.
    pub fn say_lines(&self, rows: &[Line]) -> Result<()> {
        Ok(writeln!(std::io::stdout(), "{}", self.styled(rows))?)
    }

    /// Prints as many of a list's entries as leave the first on the screen, and says how many.
    pub fn say_screenful(&self, entries: &[Vec<Line>]) -> Result<usize> {
        let mut room = self.size.rows.saturating_sub(SHELL_ROWS);
        for (printed, rows) in entries.iter().enumerate() {
            if printed > 0 && rows.len() > room {
                return Ok(printed);
            }
            room = room.saturating_sub(rows.len());
            self.say_lines(rows)?;
        }
        Ok(entries.len())
    }

    /// Rows made safe for a terminal, and coloured if stdout is one.
    pub fn styled(&self, rows: &[Line]) -> String {
        painted(rows, self.has_colour)
    }

    pub fn remark(&self, text: impl Display) {
        remark(text);
    }
}
