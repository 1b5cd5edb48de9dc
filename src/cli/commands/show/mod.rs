//! `deja show`: a session as text in a pager, as Markdown or as JSON.

pub mod layout;
mod markdown;
mod pager;
pub mod wrap;

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::layout::Layout;
use crate::cli::app::{App, Style, count};
use crate::model::{Item, Outcome, Session};
use crate::pipeline::{Request, client};
use crate::query::{Filter, ViewReader, search};

/// Among the sessions of one project, agent and time, the one that is asked for ranks within this many.
const RIVALS: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// A session, or a unique start of its id
    session: String,
    /// Open at the best match for these words, or at the item with this number
    #[arg(long, value_name = "WORDS")]
    at: Option<String>,
    /// All of each command's output and of each edit, read from the log
    #[arg(long)]
    full: bool,
    /// Write Markdown to share
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print straight to the terminal
    #[arg(long)]
    no_pager: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let number = args
        .at
        .as_deref()
        .and_then(|at| at.trim_start_matches('#').parse::<usize>().ok());
    let words = args
        .at
        .as_deref()
        .filter(|_| number.is_none())
        .unwrap_or("");
    let (session, mut items, hit) = app.query(|memory| {
        let session = memory.find(&args.session)?;
        let items = memory.items(session.id.hashed(), 0..session.counts.items)?;
        let hit = if words.is_empty() {
            None
        } else {
            best_match(memory, &session, &items, words)?
        };
        Ok((session, items, hit))
    })?;
    ensure!(
        number.is_none_or(|number| number < items.len()),
        "The session has {}, numbered from 0. To look for a number, quote it: --at '\"404\"'.",
        count(items.len(), "item")
    );
    if !words.is_empty() && hit.is_none() {
        app.remark(format_args!("Nothing in the session matches \"{words}\"."));
    }
    if args.full {
        items = client::ask(&app.context, Request::Unclipped(session.id.hashed()))?;
    }
    let at = number.or(hit);
    if app.wants_json {
        return app.json(&describe(&session, &items, at));
    }
    let at = at.unwrap_or(0);
    if args.markdown {
        return app
            .say(markdown::document(&session, items.get(at..).unwrap_or_default()).trim_end());
    }
    let size = std::io::stdout()
        .is_terminal()
        .then(ratatui::crossterm::terminal::size)
        .and_then(Result::ok);
    let size = size
        .filter(|(columns, _)| *columns > 0)
        .map(|(columns, rows)| (columns.into(), rows.into()));
    let (width, height) = size.unwrap_or((usize::MAX, usize::MAX));
    let layout = Layout {
        session: &session,
        query: words,
        width,
        is_full: args.full,
    };
    let printed = |line: &wrap::Line| {
        app.styled(
            &line
                .iter()
                .map(|(style, text)| (*style, &**text))
                .collect::<Vec<_>>(),
        )
    };
    let mut lines: Vec<_> = layout.heading(app).iter().map(printed).collect();
    let (heading, mut start, mut focus) = (lines.len(), lines.len(), 0);
    for (ordinal, item) in items.iter().enumerate() {
        let own = layout.item(ordinal, item);
        if ordinal == at && (at > 0 || hit.is_some()) {
            (start, focus) = (lines.len(), lines.len() + layout::focus(&own, height));
        }
        lines.extend(own.iter().map(printed));
    }
    if lines.len() >= height && !args.no_pager && pager::page(app, &lines, focus)? {
        return Ok(());
    }
    if at > 0 {
        lines.splice(
            heading..start,
            [app.styled(&[(Style::Faint, &format!("… {}", count(at, "earlier item")))])],
        );
    }
    Ok(pager::write(std::io::stdout().lock(), &lines)?)
}

/// The item that a search would quote. Search leaves out copies, so for those it is the first that matches.
fn best_match(
    memory: &ViewReader,
    session: &Session,
    items: &[Item],
    words: &str,
) -> Result<Option<usize>> {
    let filter = Filter {
        project: session.project.clone(),
        agent: Some(session.id.agent().to_owned()),
        since: Some(session.started),
        until: Some(session.updated),
    };
    let hit = search::search(memory, words, &filter, RIVALS)?
        .hits
        .into_iter()
        .find(|hit| hit.session.id == session.id);
    let quoted = hit
        .map(|hit| hit.ordinal as usize)
        .filter(|ordinal| *ordinal < items.len());
    Ok(quoted.or_else(|| items.iter().position(|item| layout::matches(words, item))))
}

fn describe(session: &Session, items: &[Item], at: Option<usize>) -> Value {
    let list = |describe: fn(&Item) -> Option<Value>| {
        let numbered = |(ordinal, item): (usize, &Item)| {
            let mut described = describe(item)?;
            (described["item"], described["abandoned"]) = (ordinal.into(), item.abandoned.into());
            Some(described)
        };
        items
            .iter()
            .enumerate()
            .filter_map(numbered)
            .collect::<Value>()
    };
    let mut described = crate::cli::commands::sessions::describe(session);
    if let Some(at) = at {
        described["at"] = at.into();
    }
    described["turns"] = list(|item| {
        item.turn()
            .map(|turn| json!({ "role": turn.role, "text": turn.text, "time": item.time }))
    });
    described["commands"] = list(|item| {
        let call = item.command()?;
        let exit_code = call.outcome.exit_code();
        // The views take a refusal for no outcome, since it says nothing of the command. A script needs to see it.
        let ok = if call.outcome == Outcome::Refused {
            Some(false)
        } else {
            call.ok()
        };
        Some(
            json!({ "command": call.command, "ok": ok, "exit_code": exit_code, "output": call.output }),
        )
    });
    described["edits"] = list(|item| {
        item.edit().map(
            |edit| json!({ "path": edit.path, "ok": edit.ok(), "old": edit.old, "new": edit.new }),
        )
    });
    described
}
