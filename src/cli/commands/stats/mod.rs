//! `deja stats`.

mod chart;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use self::chart::Activity;
use crate::cli::app::{App, Style, count};
use crate::cli::options::Narrowing;
use crate::cli::wrap;
use crate::hooks::{self, Tally};
use crate::model::{ProjectId, Session};
use crate::query::digest::recurring;
use crate::query::digest::recurring::RecurringError;
use crate::query::{Filter, ViewReader};

/// Rows of each list, so that all of it is about one screen. JSON has every agent and project.
const LISTED: usize = 5;
const NAME_COLUMNS: usize = 36;
const BAR_COLUMNS: usize = 20;
const ERROR_COLUMNS: usize = 68;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    narrowing: Narrowing,
}

/// The part that one agent or project has.
#[derive(Serialize)]
pub struct Share {
    pub name: String,
    pub sessions: usize,
    turns: usize,
}

/// Largest first.
pub fn shares(sessions: &[Session], name: fn(&Session) -> Option<&str>) -> Vec<Share> {
    let mut shares = BTreeMap::new();
    for session in sessions {
        let Some(name) = name(session) else { continue };
        let share = shares.entry(name).or_insert_with(|| Share {
            name: name.to_owned(),
            sessions: 0,
            turns: 0,
        });
        share.sessions += 1;
        share.turns += session.counts.turns as usize;
    }
    let mut shares = Vec::from_iter(shares.into_values());
    shares.sort_by_key(|share| Reverse(share.sessions));
    shares
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let (sessions, errors, blame) = app.query(|views| {
        let filter = args.narrowing.filter(app, views)?;
        let sessions = counted(views, &filter)?;
        let mut blame = None;
        if sessions.is_empty() {
            blame = Narrowing::blame(app, &filter, |wider| Ok(!counted(views, wider)?.is_empty()))?;
        }
        let errors = recurring::recurring_errors(views, filter.project.as_ref(), LISTED)?;
        Ok((sessions, errors, blame))
    })?;
    if let Some(blame) = blame {
        app.remark(blame);
    }
    let zone = crate::platform::zone::local();
    let start_date = |session: &Session| zone.to_datetime(session.started.timestamp()).date();
    let activity = Activity::of(sessions.iter().map(start_date).collect());
    let agents = shares(&sessions, |session| Some(session.id.agent()));
    let projects = shares(&sessions, |session| {
        session.project.as_ref().map(ProjectId::as_str)
    });
    let turns: usize = agents.iter().map(|share| share.turns).sum();
    let recall = hooks::tally(&app.context.data);
    if app.wants_json {
        return app.json(&json!({
            "sessions": sessions.len(),
            "turns": turns,
            "activity": activity,
            "agents": agents,
            "projects": projects,
            "errors": errors,
            "recall": recall,
        }));
    }
    let total = format!(
        "{}, {}",
        count(sessions.len(), "session"),
        count(turns, "turn")
    );
    if sessions.is_empty() {
        return app.say(total);
    }
    let caption = format!(" · sessions started each {}", activity.period);
    app.say_styled(&[(Style::Heading, &total), (Style::Faint, &caption)])?;
    for (scale, bars) in activity.rows() {
        app.say_row(&[(Style::Faint, &scale), (Style::Good, &bars)])?;
    }
    say_shares(app, "Agents", &agents)?;
    say_shares(app, "Projects", &projects)?;
    say_errors(app, &errors)?;
    say_recall(app, recall)
}

/// The sessions that count as activity.
pub fn counted(views: &ViewReader, filter: &Filter) -> Result<Vec<Session>> {
    let listed = views.list(filter).into_iter();
    let own = listed.filter(|listed| !listed.is_subagent && !listed.is_note);
    let own: HashSet<_> = own.map(|listed| listed.hash).collect();
    let mut sessions = views.load_all()?;
    sessions.retain(|session| {
        own.contains(&session.id.hashed())
            && filter.until.is_none_or(|until| session.started <= until)
    });
    Ok(sessions)
}

fn say_recall(app: &App, Tally { prompts, recalled }: Tally) -> Result<()> {
    let said = match recalled.saturating_mul(100).checked_div(prompts) {
        Some(percent) => format!(
            " spoke on {recalled} of {} ({percent}%).",
            count(prompts as usize, "prompt")
        ),
        None => " has seen no prompts. `deja install --auto` turns it on.".to_owned(),
    };
    app.say_styled(&[(Style::Heading, "\nRecall"), (Style::Plain, &said)])
}

fn say_shares(app: &App, heading: &str, shares: &[Share]) -> Result<()> {
    let Some(largest) = shares.first() else {
        return Ok(());
    };
    app.say_styled(&[(Style::Heading, &format!("\n{heading}"))])?;
    for share in shares.iter().take(LISTED) {
        let bar = "■".repeat((share.sessions * BAR_COLUMNS).div_ceil(largest.sessions));
        let name = wrap::fit_end(&app.tilde(&share.name), NAME_COLUMNS);
        app.say_row(&[
            (Style::Plain, &format!("{:6}  {name}", share.sessions)),
            (Style::Good, &format!(" {bar:BAR_COLUMNS$} ")),
            (Style::Faint, &count(share.turns, "turn")),
        ])?;
    }
    let Some(rest) = shares.get(LISTED..).filter(|rest| !rest.is_empty()) else {
        return Ok(());
    };
    let sessions: usize = rest.iter().map(|share| share.sessions).sum();
    app.say_styled(&[(
        Style::Faint,
        &format!("{sessions:6}  in {}", count(rest.len(), "other")),
    )])
}

fn say_errors(app: &App, errors: &[RecurringError]) -> Result<()> {
    if !errors.is_empty() {
        app.say_styled(&[
            (Style::Heading, "\nErrors that recur"),
            (Style::Faint, " · ✓ where `deja fix` knows a remedy"),
        ])?;
    }
    for error in errors {
        let line = wrap::fit(&error.error, ERROR_COLUMNS);
        app.say_styled(&[
            (Style::Plain, &format!("{:6}  ", error.sessions)),
            (Style::Good, if error.fix.is_some() { "✓ " } else { "  " }),
            (Style::Plain, line.trim_end()),
        ])?;
    }
    Ok(())
}
