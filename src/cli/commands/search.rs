//! `deja search`.

use anyhow::Result;
use serde_json::json;

use super::sources;
use crate::cli::app::{App, Style};
use crate::cli::listing::{self, Heading};
use crate::cli::lookup;
use crate::cli::options::Narrowing;
use crate::cli::wrap::{self, Line};
use crate::query::names;
use crate::query::search::{Hit, Results};

const HITS: usize = 10;
/// Of a pasted log, most words match nothing.
const NAMED_WORDS: usize = 8;
const SNIPPET_ROWS: usize = 2;
const SNIPPET_INDENT: &str = "  ";

#[derive(clap::Args)]
pub struct Args {
    /// At most this many sessions [default: 10, or those that fit the screen]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Words, "a phrase" that must occur, and -words that must not (put `--` before a query with those)
    #[arg(required = true)]
    query: Vec<String>,
}

struct Answer {
    results: Results,
    /// For each hit, the id to print.
    ids: Vec<String>,
    /// Which filters left no hit.
    blame: Option<String>,
    has_history: bool,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    search(app, &args.query.join(" "), &args.narrowing, args.limit)
}

pub fn search(app: &App, query: &str, narrowing: &Narrowing, limit: Option<usize>) -> Result<()> {
    let answer = app.query(|reader| {
        let filter = narrowing.filter(app, reader)?;
        let results = lookup::find(app, reader, query, &filter, limit.unwrap_or(HITS))?;
        let mut blame = None;
        if results.hits.is_empty() && limit != Some(0) {
            blame = Narrowing::blame(app, &filter, |wider| {
                Ok(!lookup::find(app, reader, query, wider, 1)?.hits.is_empty())
            })?;
        }
        let ids = results.hits.iter();
        let ids = ids.map(|hit| reader.short_id(&hit.session.id));
        Ok(Answer {
            ids: ids.collect::<Result<_>>()?,
            results,
            blame,
            has_history: reader.all().next().is_some(),
        })
    })?;
    let results = &answer.results;
    if !answer.has_history {
        sources::say_where_it_looked(app);
    }
    if let Some(blame) = &answer.blame {
        app.remark(blame);
    }
    if app.wants_json {
        let hits: Vec<_> = results.hits.iter().map(describe).collect();
        return app.json(&json!({ "hits": hits, "unmatched": results.unmatched, "corrected": results.corrected }));
    }
    let hits = results.hits.iter().zip(&answer.ids);
    let entries: Vec<_> = hits.map(|(hit, id)| rows(app, query, hit, id)).collect();
    listing::print(app, &entries, limit.is_some())?;
    if answer.has_history && answer.blame.is_none() {
        remark_on_words(app, results);
    }
    Ok(())
}

fn remark_on_words(app: &App, results: &Results) {
    let remarks = [
        ("Nothing matches", &results.unmatched),
        ("Only a near spelling matches", &results.corrected),
        ("Left out sessions with", &results.excluded),
    ];
    for (remark, words) in remarks {
        if words.is_empty() {
            continue;
        }
        let more = if words.len() > NAMED_WORDS {
            ", …"
        } else {
            ""
        };
        app.remark(format_args!(
            "{remark}: {}{more}",
            words[..words.len().min(NAMED_WORDS)].join(", ")
        ));
    }
    if results.hits.is_empty() && results.unmatched.is_empty() {
        app.remark("No session matches.");
    }
}

fn describe(hit: &Hit) -> serde_json::Value {
    let session = &hit.session;
    json!({
        "session": session.id,
        "project": session.project,
        "machine": session.machine,
        "time": hit.time,
        "snippet": hit.snippet,
        "title": session.title,
        "item": hit.ordinal,
        "branch": names::branch_at(session, hit.ordinal),
        "branches": names::branches(session),
    })
}

fn rows(app: &App, query: &str, hit: &Hit, id: &str) -> Vec<Line> {
    let heading = Heading {
        session: &hit.session,
        position: &format!("{id} --at {}", hit.ordinal),
        time: hit.time,
        branch: names::branch_at(&hit.session, hit.ordinal),
    };
    let mut rows = heading.rows(app);
    let width = app.size.columns.saturating_sub(SNIPPET_INDENT.len());
    for row in wrap::snippet(&hit.snippet, Style::Plain, query, width, SNIPPET_ROWS) {
        rows.push([vec![(Style::Plain, SNIPPET_INDENT.to_owned())], row].concat());
    }
    rows
}
