//! The tools `search` and `sessions`, which find sessions by their words or by when and where they ran.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;

use super::question::Question;
use super::{authors, later, position, reading};
use crate::model::Session;
use crate::query::moment::Moment;
use crate::query::recap::{self, Summary};
use crate::query::search::{self, Hit};
use crate::query::{Filter, authorship, names};
use crate::text;

/// Past these a better query helps more than a further page.
const SEARCH_HITS: usize = 50;
const HITS_IN_PAGE: usize = 5;
const SESSIONS_IN_PAGE: usize = 8;
/// For the list of a query's words that match nothing.
const UNMATCHED_BYTES: usize = 200;
const QUOTE_BYTES: usize = 200;
const OPEN_LINES: usize = 2;

pub fn search(question: &Question<'_>, query: &str) -> Result<Option<String>> {
    ensure!(!query.is_empty(), "Give some words to look for.");
    let filter = Filter {
        project: question.scope().cloned(),
        ..Filter::default()
    };
    let mut results = search::search(question.views, query, &filter, SEARCH_HITS)?;
    results
        .hits
        .retain(|hit| question.may_quote(&hit.session.id) && !is_in_askers_context(question, hit));
    let mut opening = commits(question, &filter, query)?;
    if results.hits.is_empty() {
        return question.list(&opening);
    }
    if opening.is_empty() && !results.unmatched.is_empty() {
        let unmatched = format!("Nothing matches: {}", results.unmatched.join(", "));
        opening.push(text::line(&unmatched, UNMATCHED_BYTES));
    }
    // Many sessions print the same file or log, and it says nothing new the second time.
    let hits = results
        .hits
        .iter()
        .unique_by(|hit| (&hit.snippet, &hit.session.project));
    question.few(
        &hits.enumerate().collect_vec(),
        HITS_IN_PAGE,
        |(rank, hit)| {
            opening.push(describe_hit(question, query, hit, *rank == 0)?);
            Ok(opening.drain(..).join("\n\n"))
        },
    )
}

/// The authors of the commit whose hash is in the query, if one is.
fn commits(question: &Question<'_>, filter: &Filter, query: &str) -> Result<Vec<String>> {
    let env = &question.context.env;
    let directory = Path::new(&question.directory);
    let is_hex = |word: &&str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut words = query.split(|c: char| !c.is_alphanumeric()).filter(is_hex);
    let hash = words
        .find(|word| word.len() >= authors::SHORT_HASH_DIGITS)
        .unwrap_or(query);
    let mut entries = Vec::new();
    for commit in authorship::of_hash(question.views, env, filter, directory, hash)? {
        let authors = authors::described(question, &commit.sessions);
        if !authors.is_empty() {
            entries.push(authors::commit_line(&commit));
            entries.extend(authors);
        }
    }
    entries.truncate(HITS_IN_PAGE);
    Ok(entries)
}

fn describe_hit(question: &Question<'_>, query: &str, hit: &Hit, is_first: bool) -> Result<String> {
    let Hit {
        session, ordinal, ..
    } = hit;
    let mut entry = format!(
        "{}{}: {}\n{}",
        position::cited(&session.id, hit.time, *ordinal),
        question.if_elsewhere(session),
        question.title(session)?,
        hit.snippet
    );
    let mut later = later::reversal(question, query, hit)?;
    // It takes reading the rest of a session, which is worth it for the hit that will be believed.
    if later.is_none() && is_first {
        later = later::last_mention(question, query, hit)?;
    }
    if let Some(later) = later {
        let source = position::cited(&later.session, later.time, later.ordinal);
        entry += &format!(
            "\nLater, {source}: {}",
            text::line(&later.text, QUOTE_BYTES)
        );
    }
    Ok(entry)
}

/// The asker has its own turns, unless a compaction took them.
fn is_in_askers_context(question: &Question<'_>, hit: &Hit) -> bool {
    let session = hit.session.id.hashed();
    question.asker == Some(session)
        && !reading::is_compacted_after(question.views, session, hit.ordinal)
}

pub fn sessions(question: &Question<'_>, _: &str) -> Result<Option<String>> {
    let now = question.context.env.now();
    let mut filter = Filter {
        project: question.scope().cloned(),
        since: moment(question, "since")?.map(|since| since.start(now)),
        until: moment(question, "until")?.map(|until| until.end(now)),
        ..Filter::default()
    };
    if let Some(name) = question.text("branch")? {
        filter.branch = Some(question.views.branch(name)?);
    }
    let mut sessions = Vec::new();
    for session in recap::sessions(question.views, &filter, now) {
        let session = session?;
        let began_in_time = filter.until.is_none_or(|until| session.started <= until);
        if began_in_time && question.may_quote_session(&session) {
            sessions.push(session);
        }
    }
    question.few(&sessions, SESSIONS_IN_PAGE, |session| {
        describe_session(question, session)
    })
}

fn moment(question: &Question<'_>, name: &str) -> Result<Option<Moment>> {
    let moment = question.text(name)?.map(str::parse).transpose();
    moment.map_err(|why: String| anyhow!("`{name}`: {why}."))
}

fn describe_session(question: &Question<'_>, session: &Session) -> Result<String> {
    let summary = Summary::of(question.views, session.clone(), question.scope())?;
    let mut entry = position::cited(&session.id, summary.time, summary.at);
    let branches = names::branches(session).join(", ");
    if !branches.is_empty() {
        entry += &format!(" ({})", text::line(&branches, QUOTE_BYTES));
    }
    entry += &question.if_elsewhere(session);
    if question.asker == Some(session.id.hashed()) {
        return Ok(entry + ": this session");
    }
    entry += &format!(": {}", summary.purpose);
    if let Some(ending) = &summary.ending {
        entry += &format!("\nEnded: {}", text::line(ending, QUOTE_BYTES * 3 / 4));
    }
    if let Some(commit) = summary.commits.first() {
        entry += &format!("\nLast commit: {commit}");
    }
    for open in summary.open.iter().take(OPEN_LINES) {
        entry += &format!("\nLeft open: {}", text::line(open, QUOTE_BYTES * 3 / 4));
    }
    if summary.open.len() > OPEN_LINES {
        entry += &format!(" (and {} more)", summary.open.len() - OPEN_LINES);
    }
    Ok(entry)
}
