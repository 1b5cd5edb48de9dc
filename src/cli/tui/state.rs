//! What the screen shows, and how it asks the views for it.

use anyhow::Result;
use ratatui::widgets::ListState;

use super::input::Input;
use super::menu::{self, Choice, Menu, MenuItem, Period};
use super::reader::Reader;
use crate::cli::app::{App, Style};
use crate::cli::commands::{handoff, stats};
use crate::cli::lookup;
use crate::cli::narrowed::Blame;
use crate::model::{ProjectId, Session, SessionId, Time};
use crate::pipeline::{Client, client};
use crate::query::render::injection::short_id;
use crate::query::search::Results;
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
    pub views: ViewReader,
    pub input: Input,
    pub filter: Filter,
    pub period: Option<Period>,
    pub results: Results,
    /// The filters that left no result.
    pub blame: Option<Blame>,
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
    /// It opens on the current directory's project, if that has any sessions.
    pub fn new(app: &'a App, views: ViewReader) -> Self {
        let here = app.project(&views, None).ok();
        let filter = here
            .map(|project| Filter::project(&project))
            .filter(|filter| views.list(filter).iter().any(|listed| !listed.is_subagent));
        Self {
            app,
            views,
            input: Input::default(),
            filter: filter.unwrap_or_default(),
            period: None,
            results: Results::default(),
            blame: None,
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
        let typed = Some(self.input.text());
        if self.searched == typed {
            return;
        }
        self.searched = typed;
        match self.find() {
            Ok(results) => self.results = results,
            Err(error) => {
                self.results = Results::default();
                self.complain(&error.context("The search failed, and `deja doctor` may say why"));
            }
        }
        self.list = ListState::default();
        self.reader = None;
        self.select(0);
    }

    fn find(&mut self) -> Result<Results> {
        self.views.refresh(&self.app.context.data)?;
        self.is_indexing = client::progress(&self.app.context.data).is_some();
        self.blame = None;
        let mut results = self.find_within(&self.filter)?;
        if results.hits.is_empty() {
            self.blame = Blame::find(&self.filter, |wider| {
                Ok(!self.find_within(wider)?.hits.is_empty())
            })?;
        }
        // Whoever types an id wants that session, whatever the filters say.
        if lookup::is_id_like(self.query()) {
            let named = lookup::by_id(&self.views, self.query(), &Filter::default())?;
            results = lookup::led_by(named, results, HITS);
        }
        Ok(results)
    }

    fn find_within(&self, filter: &Filter) -> Result<Results> {
        if !self.query().is_empty() {
            return lookup::find(self.app, &self.views, self.query(), filter, HITS);
        }
        let mut results = Results::default();
        let listed = self.views.list(filter).into_iter();
        for listed in listed.filter(|listed| !listed.is_subagent).take(RECENT) {
            let session = self.views.session(listed.hash)?;
            results.hits.push(lookup::whole(session));
        }
        Ok(results)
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
                self.views.clone(),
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
        self.reader = None;
        self.views = ViewReader::default();
        match Client::new(&self.app.context).forget(vec![session.hashed()]) {
            Ok(()) => self.notice = Some((Style::Good, format!("Forgot {}.", short_id(session)))),
            Err(error) => self.complain(&error),
        }
        let selected = self.list.selected().unwrap_or(0);
        self.searched = None;
        self.is_reading = false;
        self.search();
        self.select(selected as isize);
    }

    /// Names and counts among the sessions that `filter` admits.
    fn shares(
        &self,
        filter: &Filter,
        name: fn(&Session) -> Option<&str>,
    ) -> Result<Vec<stats::Share>> {
        Ok(stats::shares(&stats::counted(&self.views, filter)?, name))
    }

    /// It opens on the current directory's project, or on all if one is chosen: Tab and Enter switch between the two.
    pub fn projects(&self) -> Result<Menu> {
        let here = self.app.project(&self.views, None)?;
        let filter = Filter {
            project: None,
            ..self.filter.clone()
        };
        let mut shares = self.shares(&filter, |session| {
            session.project.as_ref().map(ProjectId::as_str)
        })?;
        shares.sort_by_key(|share| share.name != here.as_str());
        let mut items = vec![item("all projects", Choice::Project(None))];
        for share in &shares {
            let mark = if share.name == here.as_str() {
                "here  "
            } else {
                ""
            };
            items.push(MenuItem {
                label: self.app.tilde(&share.name),
                detail: format!("{mark}{}", share.sessions),
                choice: Choice::Project(Some(ProjectId::new(&share.name))),
            });
        }
        let opens_on_project = self.filter.project.is_none() && !shares.is_empty();
        Ok(Menu::new("Project", items, usize::from(opens_on_project)))
    }

    pub fn agents(&self) -> Result<Menu> {
        let filter = Filter {
            agent: None,
            ..self.filter.clone()
        };
        let mut items = vec![item("all agents", Choice::Agent(None))];
        for share in self.shares(&filter, |session| Some(session.id.agent()))? {
            items.push(MenuItem {
                label: share.name.clone(),
                detail: share.sessions.to_string(),
                choice: Choice::Agent(Some(share.name)),
            });
        }
        Ok(Menu::new("Agent", items, 0))
    }

    pub fn periods() -> Menu {
        let mut items = vec![item("any time", Choice::Period(None))];
        for period @ (name, _) in PERIODS {
            items.push(item(name, Choice::Period(Some(period))));
        }
        Menu::new("Time", items, 0)
    }

    pub fn takers(&self) -> Menu {
        let mut items = Vec::new();
        for agent in handoff::takers(&self.app.context.env) {
            items.push(item(agent, Choice::HandOff(Some(agent))));
        }
        items.push(item("print the prompt", Choice::HandOff(None)));
        Menu::new("Hand off to", items, 0)
    }

    pub fn set_period(&mut self, period: Option<Period>) {
        self.period = period;
        self.filter.since = period.map(|(_, days)| Time(self.app.now().0 - days * Time::DAY));
    }
}

fn item(label: &str, choice: Choice) -> MenuItem {
    MenuItem {
        label: label.to_owned(),
        detail: String::new(),
        choice,
    }
}
