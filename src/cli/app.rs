//! What every command works with, and the one place where output leaves.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::context::Context;
use crate::model::{ProjectId, Time};
use crate::panics::contain;
use crate::pipeline::{CaughtUp, Client, Request, client};
use crate::platform::Environment;
use crate::query::ViewReader;
use crate::store::damage::Incident;
use crate::text;

/// Less than this is read before a bar could be.
const PROGRESS_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Heading,
    Faint,
    Match,
    Good,
    Bad,
}

pub struct App {
    pub context: Context,
    pub wants_json: bool,
    pub has_colour: bool,
}

/// A line on stderr.
pub fn remark(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", text::printable(&text.to_string()));
}

impl App {
    pub fn new(env: Environment, wants_json: bool) -> Result<Self> {
        let has_colour = std::io::stdout().is_terminal()
            && env.variable("NO_COLOR").is_none()
            && env.variable("TERM") != Some("dumb");
        Ok(Self {
            context: Context::load(env)?,
            wants_json,
            has_colour,
        })
    }

    pub fn now(&self) -> Time {
        self.context.env.now()
    }

    /// The views, caught up first if nobody else is keeping them so.
    pub fn memory(&self) -> Result<ViewReader> {
        self.query_current(ViewReader::clone)
            .map_or_else(|| self.caught_up(), Ok)
    }

    /// None if the views have to be caught up or mended first. That is found out while `ask` runs.
    fn query_current<T>(&self, ask: impl FnOnce(&ViewReader) -> T) -> Option<T> {
        let (context, data) = (&self.context, &self.context.data);
        let answered = || {
            let memory = ViewReader::open(data).ok()?;
            Some((memory.views().position()?.applied, ask(&memory)))
        };
        if client::is_running(data) {
            let (_, answer) = answered()?;
            if client::progress(data).is_some() {
                self.remark("deja is still indexing, so this may be incomplete.");
            }
            return Some(answer);
        }
        let (answered, settled) = client::with_settled_position(context, answered);
        answered
            .filter(|(applied, _)| Some(*applied) == settled)
            .map(|(_, answer)| answer)
    }

    fn caught_up(&self) -> Result<ViewReader> {
        let data = &self.context.data;
        match (self.index(), ViewReader::open(data)) {
            (Ok(_), memory) => memory,
            (Err(error), Ok(memory)) if memory.views().position().is_some() => {
                self.remark(format_args!("This may be stale. {error:#}"));
                Ok(memory)
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Asks the views. If they turn out to be behind or damaged, that is put right and they are asked again.
    pub fn query<T>(&self, ask: impl Fn(&ViewReader) -> Result<T>) -> Result<T> {
        let attempt = |memory: &ViewReader| {
            contain(|| ask(memory)).unwrap_or_else(|| Err(anyhow::anyhow!("the query crashed")))
        };
        let answer = match self.query_current(attempt) {
            Some(answer) => answer,
            None => attempt(&self.caught_up()?),
        };
        if answer.is_ok() || crate::store::index::are_intact(&self.context.data) {
            return answer;
        }
        self.remark("The views are damaged. Rebuilding them from the log.");
        self.client().replay()?;
        ask(&ViewReader::open(&self.context.data)?)
    }

    /// Catches up, with a progress bar on a terminal.
    pub fn index(&self) -> Result<CaughtUp> {
        let style = ProgressStyle::with_template("Indexing {wide_bar} {bytes}/{total_bytes}")?;
        let mut bar = None;
        let show = move |progress: crate::pipeline::state::Progress| {
            if progress.total >= PROGRESS_BYTES {
                let new = || {
                    ProgressBar::new(progress.total)
                        .with_style(style.clone())
                        .with_finish(ProgressFinish::AndClear)
                };
                bar.get_or_insert_with(new).set_position(progress.done);
            }
        };
        self.telling_of_damage(|| client::index(&self.context, Box::new(show)))
    }

    /// The way to the writer, for a command that may print remarks while it waits.
    pub fn client(&self) -> Client<'_> {
        Client::new(&self.context)
    }

    /// Has the writer carry out a request.
    pub fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.telling_of_damage(|| client::ask(&self.context, request))
    }

    fn telling_of_damage<T>(&self, work: impl FnOnce() -> T) -> T {
        let known = Incident::all(&self.context.data).len();
        let done = work();
        for incident in Incident::all(&self.context.data).iter().skip(known) {
            let (loss, kept) = (
                crate::cli::commands::doctor::describe_loss(incident.loss()),
                self.tilde(incident.0.path()),
            );
            self.remark(format_args!(
                "{loss} The damaged files are kept in {kept}. `deja doctor` tells more."
            ));
        }
        done
    }

    /// The project of `directory`, or else of the current one.
    pub fn project(&self, memory: &ViewReader, directory: Option<&Path>) -> Result<ProjectId> {
        memory.project(
            &self.context.env,
            directory.unwrap_or(&self.context.env.cwd),
        )
    }

    /// One JSON object on stdout. What JSON would let through to a terminal is escaped.
    pub fn json(&self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_string(value)?;
        if text::printable(&line) != line {
            let escaped = |c: char| {
                if text::printable(&c.to_string()).is_empty() {
                    format!("\\u{:04x}", u32::from(c))
                } else {
                    c.to_string()
                }
            };
            line = line.chars().map(escaped).collect();
        }
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }

    /// Text and a line end on stdout.
    pub fn say(&self, text: impl Display) -> Result<()> {
        self.say_styled(&[(Style::Plain, &text.to_string())])
    }

    pub fn say_styled(&self, spans: &[(Style, &str)]) -> Result<()> {
        Ok(writeln!(std::io::stdout(), "{}", self.styled(spans))?)
    }

    /// Spans made safe for a terminal, and coloured if stdout is one.
    pub fn styled(&self, spans: &[(Style, &str)]) -> String {
        let span = |(style, span): &(Style, &str)| {
            let code = match style {
                Style::Plain => None,
                Style::Heading => Some("1"),
                Style::Faint => Some("2"),
                Style::Match => Some("1;33"),
                Style::Good => Some("32"),
                Style::Bad => Some("31"),
            };
            let span = text::printable(span);
            code.filter(|_| self.has_colour).map_or_else(
                || span.to_string(),
                |code| format!("\x1b[{code}m{span}\x1b[0m"),
            )
        };
        spans.iter().map(span).collect()
    }

    pub fn remark(&self, text: impl Display) {
        remark(text);
    }

    /// A path with the home directory as `~`.
    pub fn tilde(&self, path: impl AsRef<Path>) -> String {
        match path.as_ref().strip_prefix(&self.context.env.home) {
            Ok(below) => Path::new("~")
                .join(below)
                .display()
                .to_string()
                .trim_end_matches(['/', '\\'])
                .to_owned(),
            Err(_) => path.as_ref().display().to_string(),
        }
    }
}

/// `1 session`, `2 sessions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2026-03-14 09:30`, in the local time zone.
pub fn local_time(time: Time) -> String {
    time.timestamp()
        .to_zoned_datetime(crate::platform::zone::local())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}
