//! What every command works with.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::news::NewsPrinter;
pub use super::output::remark;
use super::output::{self, Size};
use crate::config::context::Context;
use crate::error::UserError;
use crate::model::{ProjectId, Time};
use crate::panics::contain;
use crate::pipeline::{CaughtUp, Client, client};
use crate::platform::{Environment, git, zone};
use crate::query::{Requester, ViewReader};
use crate::store::index;
use crate::text;

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Heading,
    Faint,
    Match,
    Good,
    Bad,
}

impl Style {
    /// Its parameters in a terminal's escape sequence.
    pub(super) fn code(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Heading => Some("1"),
            Self::Faint => Some("2"),
            Self::Match => Some("1;33"),
            Self::Good => Some("32"),
            Self::Bad => Some("31"),
        }
    }
}

pub struct App {
    pub context: Context,
    pub wants_json: bool,
    pub has_colour: bool,
    /// Of stdout.
    pub size: Size,
}

impl App {
    pub fn new(env: Environment, wants_json: bool) -> Result<Self> {
        Ok(Self {
            has_colour: output::wants_colour(&env),
            size: Size::of(&std::io::stdout()),
            context: Context::load(env)?,
            wants_json,
        })
    }

    pub fn now(&self) -> Time {
        self.context.env.now()
    }

    /// The views, caught up first if nobody else is keeping them so.
    pub fn memory(&self) -> Result<ViewReader> {
        match self.query_current(ViewReader::clone) {
            Some(reader) => Ok(reader),
            None => self.caught_up(),
        }
    }

    /// None if the views have to be caught up or mended first. That is found out while `ask` runs.
    fn query_current<T>(&self, ask: impl FnOnce(&ViewReader) -> T) -> Option<T> {
        let data = &self.context.data;
        let answer_with_position = || {
            let reader = ViewReader::open(data).ok()?;
            let applied = reader.views().position()?.applied;
            Some((ask(&reader), applied))
        };
        if client::is_running(data) {
            let (answer, _) = answer_with_position()?;
            if client::is_suspended(data) {
                remark("The indexer is suspended, so this may be stale. `deja stop` ends it.");
            } else if client::progress(data).is_some() {
                remark("deja is still indexing, so this may be incomplete.");
            }
            return Some(answer);
        }
        let (answered, settled) =
            client::with_settled_position(&self.context, answer_with_position);
        let (answer, applied) = answered?;
        (applied == settled?).then_some(answer)
    }

    fn caught_up(&self) -> Result<ViewReader> {
        tracing::debug!("the views are not known to be current, so deja catches up");
        match (self.index(), ViewReader::open(&self.context.data)) {
            (Ok(_), reader) => reader,
            (Err(error), Ok(reader)) if reader.views().position().is_some() => {
                remark(format_args!("This may be stale. {error:#}"));
                Ok(reader)
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Asks the views. If they turn out to be behind or damaged, that is put right and they are asked again.
    pub fn query<T>(&self, ask: impl Fn(&ViewReader) -> Result<T>) -> Result<T> {
        let attempt = |reader: &ViewReader| {
            contain(|| ask(reader)).unwrap_or_else(|| Err(anyhow!("the query crashed")))
        };
        let answer = match self.query_current(attempt) {
            Some(answer) => answer,
            None => attempt(&self.caught_up()?),
        };
        let may_be_damage = answer.as_ref().is_err_and(|it| !it.is::<UserError>());
        if !may_be_damage || index::are_intact(&self.context.data) {
            return answer;
        }
        // A writer that removes files during the check looks like damage, so the writer decides.
        if self.client().mend_views()? {
            remark("The views were damaged, and have been rebuilt from the log.");
        }
        attempt(&ViewReader::open(&self.context.data)?)
    }

    /// Catches up, with a progress bar on a terminal.
    pub fn index(&self) -> Result<CaughtUp> {
        self.client().index()
    }

    /// [`Self::query`], as a new session in `directory` would ask, or else one in the current one.
    pub fn query_from<T>(
        &self,
        directory: Option<&Path>,
        ask: impl Fn(&ViewReader, &Requester<'_>) -> Result<T>,
    ) -> Result<T> {
        let absolute = self.directory(directory);
        let branch = git::branch_in(&absolute, &self.context.env.home);
        self.query(|reader| {
            let project = self.project(reader, directory)?;
            let requester = Requester {
                project: &project,
                session: None,
                now: self.now(),
                directory: absolute.to_str(),
                branch: branch.as_deref(),
            };
            ask(reader, &requester)
        })
    }

    /// The way to the writer. It says on stderr what it waits for, and what damage was found.
    pub fn client(&self) -> Client<'_> {
        let printer = NewsPrinter::new(self);
        Client::telling(&self.context, move |news| printer.print(news))
    }

    /// `directory` as an absolute path, or else the current one.
    pub fn directory(&self, directory: Option<&Path>) -> PathBuf {
        let env = &self.context.env;
        env.path(&directory.unwrap_or(&env.cwd).to_string_lossy())
    }

    /// The project of `directory`, or else of the current one.
    pub fn project(&self, reader: &ViewReader, directory: Option<&Path>) -> Result<ProjectId> {
        let env = &self.context.env;
        reader.project(env, directory.unwrap_or(&env.cwd))
    }

    /// One JSON object on stdout.
    pub fn json(&self, value: &impl Serialize) -> Result<()> {
        let line = escape_unprintable(serde_json::to_string(value)?);
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }

    /// A path with the home directory as `~`.
    pub fn tilde(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        match path.strip_prefix(&self.context.env.home) {
            Ok(below) if below.as_os_str().is_empty() => "~".to_owned(),
            Ok(below) => Path::new("~").join(below).display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }
}

/// Escapes the characters that JSON would let through to a terminal.
fn escape_unprintable(json: String) -> String {
    if text::printable(&json) == json {
        return json;
    }
    let mut escaped = String::new();
    for c in json.chars() {
        if text::printable(c.encode_utf8(&mut [0; 4])).is_empty() {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// `1 session`, `2 sessions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2026-03-14 09:30`, in the local time zone.
pub fn local_time(time: Time) -> String {
    time.timestamp()
        .to_zoned_datetime(zone::local())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}
