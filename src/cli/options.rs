//! Options that several commands share.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::app::{App, local_time};
use super::narrowed::{Blame, Bound};
use crate::agents;
use crate::model::Time;
use crate::query::moment::Moment;
use crate::query::{Filter, ViewReader};

#[derive(clap::Args, Default)]
pub struct Narrowing {
    /// Only the project of this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only sessions that were on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only this agent
    #[arg(long, value_name = "ID", value_parser = agent)]
    agent: Option<String>,
    /// From this date or time, or this long ago (2026-03-14, 30min, 12h, 7d, 2w, 6mo, 1y)
    #[arg(long, value_name = "T")]
    since: Option<Moment>,
    /// Up to and including this date or time
    #[arg(long, value_name = "T")]
    until: Option<Moment>,
}

impl Narrowing {
    pub fn filter(&self, app: &App, reader: &ViewReader) -> Result<Filter> {
        let project = match &self.project {
            Some(directory) => Some(app.project(reader, Some(directory))?),
            None => None,
        };
        let branch = match &self.branch {
            Some(name) => Some(reader.branch(name)?),
            None => None,
        };
        let now = app.now();
        Ok(Filter {
            project,
            branch,
            agent: self.agent.clone(),
            since: self.since.map(|since| since.start(now)),
            until: self.until.map(|until| until.end(now)),
        })
    }

    /// For a filter with which nothing is found, a sentence that names the flags to blame.
    pub fn blame(
        app: &App,
        filter: &Filter,
        finds: impl Fn(&Filter) -> Result<bool>,
    ) -> Result<Option<String>> {
        let flag = |bound| {
            let (flag, value) = match bound {
                Bound::Project => {
                    let project = filter.project.as_ref();
                    ("project", project.map(|it| app.tilde(it.as_str())))
                }
                Bound::Branch => ("branch", filter.branch.as_ref().map(|it| it.name.clone())),
                Bound::Agent => ("agent", filter.agent.clone()),
                Bound::Since => ("since", filter.since.map(local_time)),
                Bound::Until => ("until", filter.until.map(local_time)),
            };
            format!("`--{flag} {}`", value.unwrap_or_default())
        };
        Ok(Blame::find(filter, finds)?
            .map(|blame| format!("No session matches. Some do without {}.", blame.named(flag))))
    }
}

/// Parses an agent's id.
pub fn agent(id: &str) -> Result<String, String> {
    if agents::agent(id).is_some() {
        return Ok(id.to_owned());
    }
    let likeness = |known: &str| strsim::jaro_winkler(known, id);
    let nearest = agents::agents()
        .map(|agent| agent.id)
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default();
    Err(format!(
        "there is no such agent; the nearest is `{nearest}`, and `deja sources --all` lists them"
    ))
}

/// Parses a [`Moment`] for a command that erases. An age counts back from the system's clock,
/// since a stray `DEJA_NOW` must not decide what is lost.
pub fn moment(text: &str) -> Result<Time, String> {
    let moment: Moment = text.parse()?;
    Ok(moment.start(SystemTime::now().into()))
}
