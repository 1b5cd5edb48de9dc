//! `deja show`: a session as text in a pager, as Markdown or as JSON.

mod json;
pub mod layout;
mod markdown;
pub mod pager;

use anyhow::{Result, bail};

use self::layout::Layout;
use crate::cli::app::{App, Style, count};
use crate::cli::wrap::Line;
use crate::error::UserError;
use crate::model::{Item, Session};
use crate::query::authorship::Fates;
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
    let asked = args.at.as_deref().unwrap_or("");
    let number = asked.trim_start_matches('#').parse::<usize>().ok();
    let words = if number.is_some() { "" } else { asked };
    let (session, mut items, hit, fate) = app.query(|views| {
        let session = views.find(&args.session)?;
        let items = views.items(session.id.hashed(), 0..session.counts.items)?;
        let hit = if words.is_empty() {
            None
        } else {
            best_match(views, &session, &items, words)?
        };
        let fate = Fates::new(views, &app.context.env).of_session(&session.id)?;
        Ok((session, items, hit, fate))
    })?;
    if number.is_some_and(|number| number >= items.len()) {
        bail!(UserError::new(
            format!(
                "The session has {}, numbered from 0.",
                count(items.len(), "item")
            ),
            "To look for a number, quote it: --at '\"404\"'."
        ));
    }
    if !words.is_empty() && hit.is_none() {
        app.remark(format_args!("Nothing in the session matches \"{words}\"."));
    }
    if args.full {
        items = app.client().unclipped(session.id.hashed())?;
    }
    let at = number.or(hit);
    if app.wants_json {
        let mut described = json::describe(&session, &items, at);
        described["fate"] = serde_json::to_value(fate)?;
        return app.json(&described);
    }
    if args.markdown {
        let shown = items.get(at.unwrap_or(0)..).unwrap_or_default();
        return app.say_exact(markdown::document(&session, shown).trim_end());
    }
    let layout = Layout {
        session: &session,
        query: words,
        width: app.size.columns,
        is_full: args.full,
    };
    // Item 0 by number is the session's start, with its heading.
    let opening = at.filter(|at| *at > 0 || hit.is_some());
    let heading = layout.heading(app, fate.as_ref());
    print(app, &heading, &layout, &items, opening, !args.no_pager)
}

/// A pager gets all of the session and opens at the item `opening`. Without one, earlier items are left out.
fn print(
    app: &App,
    heading: &[Line],
    layout: &Layout<'_>,
    items: &[Item],
    opening: Option<usize>,
    may_page: bool,
) -> Result<()> {
    let height = app.size.rows;
    let styled = |line: &Line| app.styled(std::slice::from_ref(line));
    let mut lines: Vec<_> = heading.iter().map(styled).collect();
    let mut earlier = lines.len()..lines.len();
    let mut focus = 0;
    for (ordinal, item) in items.iter().enumerate() {
        let own = layout.item(ordinal, item);
        if opening == Some(ordinal) {
            earlier.end = lines.len();
            focus = lines.len() + layout::focus(&own, height);
        }
        lines.extend(own.iter().map(styled));
    }
    if may_page && lines.len() >= height && pager::page(app, &lines, focus)? {
        return Ok(());
    }
    if let Some(skipped @ 1..) = opening {
        let gap = format!("… {}", count(skipped, "earlier item"));
        lines.splice(earlier, [styled(&vec![(Style::Faint, gap)])]);
    }
    Ok(pager::write(std::io::stdout().lock(), &lines)?)
}

/// The item that a search would quote. Search leaves out copies, so for those it is the first that matches.
fn best_match(
    views: &ViewReader,
    session: &Session,
    items: &[Item],
    words: &str,
) -> Result<Option<usize>> {
    let filter = Filter {
        project: session.project.clone(),
        agent: Some(session.id.agent().to_owned()),
        since: Some(session.started),
        until: Some(session.updated),
        ..Filter::default()
    };
    let hit = search::search(views, words, &filter, RIVALS)?
        .hits
        .into_iter()
        .find(|hit| hit.session.id == session.id);
    let quoted = hit
        .map(|hit| hit.ordinal as usize)
        .filter(|ordinal| *ordinal < items.len());
    Ok(quoted.or_else(|| items.iter().position(|item| layout::matches(words, item))))
}
