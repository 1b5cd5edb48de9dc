//! `deja search`.

use anyhow::Result;
use serde_json::json;

use crate::cli::app::{App, Style, local_time};
use crate::cli::options::Narrowing;
use crate::query::render::injection::short_id;
use crate::query::search::{Hit, highlights, search};

/// Of a pasted log, most words match nothing.
const NAMED_WORDS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// At most this many sessions
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Words, "a phrase" that must occur, and -words that must not (put `--` before a query with those)
    #[arg(required = true)]
    query: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<()> {
    let query = args.query.join(" ");
    let (results, is_empty) = app.query(|reader| {
        let filter = args.narrowing.filter(app, reader)?;
        let results = search(reader, &query, &filter, args.limit)?;
        Ok((results, reader.all().next().is_none()))
    })?;
    if is_empty {
        crate::cli::commands::sources::say_where_it_looked(app);
    }
    if app.wants_json {
        let hits: Vec<_> = results.hits.iter().map(describe).collect();
        return app.json(&json!({ "hits": hits, "unmatched": results.unmatched, "corrected": results.corrected }));
    }
    for hit in &results.hits {
        print(app, &query, hit)?;
    }
    if is_empty {
        return Ok(());
    }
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
    Ok(())
}

fn describe(hit: &Hit) -> serde_json::Value {
    let Hit {
        session,
        ordinal,
        time,
        snippet,
    } = hit;
    json!({ "session": session.id, "project": session.project, "time": time, "snippet": snippet, "title": session.title, "item": ordinal })
}

fn print(app: &App, query: &str, hit: &Hit) -> Result<()> {
    let project = hit
        .session
        .project
        .as_ref()
        .map_or(String::new(), |project| app.tilde(project.as_str()));
    app.say_styled(&[
        (Style::Faint, &local_time(hit.time)),
        (
            Style::Heading,
            &format!("  {}  ", short_id(&hit.session.id)),
        ),
        (Style::Faint, &project),
    ])?;
    let marked = if app.has_colour {
        highlights(query, &hit.snippet)
    } else {
        Vec::new()
    };
    let mut spans = vec![(Style::Plain, "  ")];
    let mut from = 0;
    for bytes in marked {
        spans.extend([
            (Style::Plain, &hit.snippet[from..bytes.start]),
            (Style::Match, &hit.snippet[bytes.clone()]),
        ]);
        from = bytes.end;
    }
    spans.push((Style::Plain, &hit.snippet[from..]));
    app.say_styled(&spans)
}
