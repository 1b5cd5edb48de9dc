//! What the screen shows, and how it asks the views for it.

use anyhow::Result;
use ratatui::widgets::ListState;

use super::input::Input;
use super::menu::{self, Choice, Entry, Menu, Period};
use super::reader::Reader;
use crate::cli::app::{App, Style};
use crate::cli::commands::{handoff, stats};
use crate::model::{ProjectId, Session, SessionId, Time};
use crate::pipeline::{Request, client};
use crate::query::render::injection::short_id;
use crate::query::search::{self, Hit, Results};
use crate::query::{Filter, ViewReader};

/// Each hit costs a snippet at every keystroke. Past this many, another word is quicker than scrolling.
pub const HITS: usize = 50;
/// Recent sessions are cheaper, and a filter reaches the rest.
pub const RECENT: usize = 500;
const PERIODS: [Period; 5] = [
    ("past day", 1),
    ("past week", 7),
    ("past month", 31),
    ("past 3 months", 92),
    ("past year", 366),
];

/// What lies over the list or the reader, and takes the keys.
pub enum Dialog {
    Menu(Menu),
    /// The question whether to forget a session.
    Forget(SessionId, String),
}

pub struct Screen<'a> {
    pub app: &'a App,
    pub memory: ViewReader,
    pub input: Input,
    pub filter: Filter,
    pub period: Option<Period>,
    pub results: Results,
    pub list: ListState,
    /// On the selected session.
    pub reader: Option<Reader>,
    /// The reader has the whole screen.
    pub is_reading: bool,
    pub dialog: Option<Dialog>,
    /// It replaces the keys' legend until the next key.
    pub notice: Option<(Style, String)>,
    pub is_indexing: bool,
    /// The query that `results` answer, unless a filter has changed since.
    pub searched: Option<String>,
}

impl<'a> Screen<'a> {
    pub fn new(app: &'a App, memory: ViewReader) -> Self {
        Self {
            app,
            memory,
            input: Input::default(),
            filter: Filter::default(),
            period: None,
            results: Results::default(),
            list: ListState::default(),
            reader: None,
            is_reading: false,
            dialog: None,
            notice: None,
            is_indexing: false,
            searched: None,
        }
    }

    pub fn query(&self) -> &str {
        self.searched.as_deref().unwrap_or("").trim()
    }

    /// Makes the results answer the query and the filters, if they do not already.
    pub fn search(&mut self) {
        if self.searched.replace(self.input.text()) == self.searched {
            return;
        }
        self.results = self.find().unwrap_or_else(|error| {
            self.complain(&error.context("The search failed, and `deja doctor` may say why"));
            Results::default()
        });
        (self.list, self.reader) = (ListState::default(), None);
        self.select(0);
    }

    fn find(&mut self) -> Result<Results> {
        self.memory.refresh(&self.app.context.data)?;
        self.is_indexing = client::progress(&self.app.context.data).is_some();
        if !self.query().is_empty() {
            return search::search(&self.memory, self.query(), &self.filter, HITS);
        }
        let recent = self
            .memory
            .list(&self.filter)
            .into_iter()
            .filter(|listed| !listed.is_subagent)
            .take(RECENT);
        let hits = recent.map(|listed| {
            let session = self.memory.session(listed.hash)?;
            Ok(Hit {
                ordinal: 0,
                time: session.updated,
                snippet: String::new(),
                session,
            })
        });
        Ok(Results {
            hits: hits.collect::<Result<_>>()?,
            ..Results::default()
        })
    }

    /// Moves the selection.
    pub fn select(&mut self, by: isize) {
        menu::step(&mut self.list, self.results.hits.len(), by);
        let hit = self
            .list
            .selected()
            .and_then(|selected| self.results.hits.get(selected));
        self.reader = hit.map(|hit| {
            Reader::new(
                self.memory.clone(),
                hit.session.clone(),
                self.query(),
                hit.ordinal,
            )
        });
    }

    pub fn selected(&self) -> Option<&Session> {
        self.reader.as_ref().map(|reader| &reader.session)
    }

    pub fn complain(&mut self, error: &anyhow::Error) {
        self.notice = Some((Style::Bad, format!("{error:#}")));
    }

    pub fn forget(&mut self, session: &SessionId) {
        // Open segments would keep the erased files alive, and on Windows would stop their removal.
        (self.reader, self.memory) = (None, ViewReader::default());
        match client::ask::<()>(&self.app.context, Request::Forget(vec![session.hashed()])) {
            Ok(()) => self.notice = Some((Style::Good, format!("Forgot {}.", short_id(session)))),
            Err(error) => self.complain(&error),
        }
        let selected = self.list.selected().unwrap_or(0);
        (self.searched, self.is_reading) = (None, false);
        self.search();
        self.select(selected as isize);
    }

    /// Names and counts among the sessions that `filter` admits.
    fn shares(
        &self,
        filter: &Filter,
        name: fn(&Session) -> Option<&str>,
    ) -> Result<Vec<stats::Share>> {
        let (mut sessions, admits) = (self.memory.load_all()?, filter.admits());
        sessions.retain(|session| {
            session.parent.is_none() && self.memory.listed(session.id.hashed()).is_some_and(&admits)
        });
        Ok(stats::shares(&sessions, name))
    }

    /// It opens on the current directory's project, or on all if one is chosen: Tab and Enter switch between the two.
    pub fn projects(&self) -> Result<Menu> {
        let here = self.app.project(&self.memory, None)?;
        let filter = Filter {
            project: None,
            ..self.filter.clone()
        };
        let mut shares = self.shares(&filter, |session| {
            session.project.as_ref().map(ProjectId::as_str)
        })?;
        shares.sort_by_key(|share| share.name != here.as_str());
        let projects = shares.iter().map(|share| Entry {
            label: self.app.tilde(&share.name),
            note: format!(
                "{}{}",
                if share.name == here.as_str() {
                    "here  "
                } else {
                    ""
                },
                share.sessions
            ),
            choice: Choice::Project(Some(ProjectId::new(&share.name))),
        });
        let entries = [entry("all projects", Choice::Project(None))]
            .into_iter()
            .chain(projects);
        Ok(Menu::new(
            "Project",
            entries.collect(),
            usize::from(self.filter.project.is_none() && !shares.is_empty()),
        ))
    }

    pub fn agents(&self) -> Result<Menu> {
        let shares = self.shares(
            &Filter {
                agent: None,
                ..self.filter.clone()
            },
            |session| Some(session.id.agent()),
        )?;
        let agents = shares.iter().map(|share| Entry {
            note: share.sessions.to_string(),
            ..entry(&share.name, Choice::Agent(Some(share.name.clone())))
        });
        Ok(Menu::new(
            "Agent",
            [entry("all agents", Choice::Agent(None))]
                .into_iter()
                .chain(agents)
                .collect(),
            0,
        ))
    }

    pub fn periods() -> Menu {
        let periods = PERIODS.map(|period| entry(period.0, Choice::Period(Some(period))));
        Menu::new(
            "Time",
            [entry("any time", Choice::Period(None))]
                .into_iter()
                .chain(periods)
                .collect(),
            0,
        )
    }

    pub fn takers(&self) -> Menu {
        let takers = handoff::takers(&self.app.context.env)
            .map(|agent| entry(agent, Choice::HandOff(Some(agent))));
        Menu::new(
            "Hand off to",
            takers
                .chain([entry("print the prompt", Choice::HandOff(None))])
                .collect(),
            0,
        )
    }

    pub fn set_period(&mut self, period: Option<Period>) {
        self.period = period;
        self.filter.since = period.map(|(_, days)| Time(self.app.now().0 - days * Time::DAY));
    }
}

fn entry(label: &str, choice: Choice) -> Entry {
    Entry {
        label: label.to_owned(),
        note: String::new(),
        choice,
    }
}
