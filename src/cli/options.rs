//! Options that several commands share.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::app::App;
use crate::agents;
use crate::model::Time;
use crate::query::{Filter, ViewReader};

#[derive(clap::Args)]
pub struct Narrowing {
    /// Only the project of this directory
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only this agent
    #[arg(long, value_name = "ID", value_parser = agent)]
    agent: Option<String>,
    /// From this date or time, or this long ago (2026-03-14, 12h, 7d, 2w)
    #[arg(long, value_name = "T", value_parser = moment)]
    since: Option<Time>,
    /// Up to and including this date or time
    #[arg(long, value_name = "T", value_parser = moment_or_days_end)]
    until: Option<Time>,
}

impl Narrowing {
    pub fn filter(&self, app: &App, memory: &ViewReader) -> Result<Filter> {
        let project = self
            .project
            .as_deref()
            .map(|directory| app.project(memory, Some(directory)))
            .transpose()?;
        Ok(Filter {
            project,
            agent: self.agent.clone(),
            since: self.since,
            until: self.until,
        })
    }
}

pub fn agent(id: &str) -> Result<String, String> {
    if agents::agent(id).is_some() {
        return Ok(id.to_owned());
    }
    let nearest = agents::agents()
        .max_by(|a, b| strsim::jaro_winkler(a.id, id).total_cmp(&strsim::jaro_winkler(b.id, id)));
    Err(format!(
        "there is no such agent; the nearest is `{}`, and `deja sources --all` lists them",
        nearest.map_or("", |agent| agent.id)
    ))
}

/// A time in RFC 3339, a local date or time, or an age.
pub fn moment(text: &str) -> Result<Time, String> {
    const UNITS: [(char, i64); 4] = [
        ('m', Time::MINUTE),
        ('h', 60 * Time::MINUTE),
        ('d', Time::DAY),
        ('w', 7 * Time::DAY),
    ];
    let age = UNITS.iter().find_map(|(unit, length)| {
        i64::from(text.strip_suffix(*unit)?.parse::<u32>().ok()?).checked_mul(*length)
    });
    let local = || {
        crate::platform::zone::local()
            .to_timestamp(text.parse().ok()?)
            .ok()
    };
    let stated = || {
        text.parse::<jiff::Timestamp>()
            .ok()
            .or_else(local)
            .map(|stamp| Time(stamp.as_millisecond()))
    };
    age.map(|age| Time(Time::from(SystemTime::now()).0 - age))
        .or_else(stated)
        .ok_or_else(|| {
            "expected a date (2026-03-14), a time (2026-03-14T09:30:00Z) or an age (12h, 7d, 2w)"
                .to_owned()
        })
}

fn moment_or_days_end(text: &str) -> Result<Time, String> {
    let is_date = text.len() == "2026-03-14".len() && text.parse::<jiff::civil::Date>().is_ok();
    moment(text).map(|time| {
        if is_date {
            Time(time.0 + Time::DAY - 1)
        } else {
            time
        }
    })
}
