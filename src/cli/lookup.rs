//! What a person's query finds: the sessions that it names, and then those that its words match.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::app::App;
use crate::model::Session;
use crate::query::search::{self, Hit, Results};
use crate::query::{Filter, ViewReader, authorship};
use crate::text;

/// A start that more ids share, such as a year, names none of them.
const MAX_NAMESAKES: usize = 5;
/// Among other words, fewer hexadecimal digits are more likely a number or a word than a hash.
const HASH_DIGITS: usize = 7;
/// Each hash costs a call of git, and a pasted log may hold hundreds.
const MAX_HASHES: usize = 3;

pub fn find(
    app: &App,
    reader: &ViewReader,
    query: &str,
    filter: &Filter,
    limit: usize,
) -> Result<Results> {
    let results = search::search(reader, query, filter, limit)?;
    let query = query.trim();
    let mut named = by_hash(app, reader, query, filter)?;
    // An id can be any word, which then leaves the lead to the sessions that say it.
    if is_id_like(query) || results.hits.is_empty() || !results.corrected.is_empty() {
        named.extend(by_id(reader, query, filter)?);
    }
    Ok(led_by(named, results, limit))
}

/// The sessions that wrote the commits whose hashes the query gives.
fn by_hash(app: &App, reader: &ViewReader, query: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let env = &app.context.env;
    let project = filter.project.as_ref();
    let directory = project.map_or(env.cwd.as_path(), |project| Path::new(project.as_str()));
    // `git blame` puts a caret before the hash of a boundary commit.
    let words = query.split_whitespace();
    let words: Vec<_> = words
        .map(|word| word.trim_matches(|c| "^(),.:?".contains(c)))
        .collect();
    let hashes = words.iter().filter(|word| {
        word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (words.len() == 1 || word.len() >= HASH_DIGITS)
    });
    let mut hits = Vec::new();
    for hash in hashes.take(MAX_HASHES) {
        for commit in authorship::of_hash(reader, env, filter, directory, hash)? {
            let short = text::head(&commit.commit, HASH_DIGITS);
            for author in &commit.sessions {
                // The item of a sub-agent is no position in the session that it worked for.
                let is_own = author.read_session == author.session;
                hits.push(Hit {
                    session: reader.session(author.session.hashed())?,
                    ordinal: if is_own { author.item } else { 0 },
                    time: author.time,
                    snippet: format!("commit {short} {}", commit.subject),
                });
            }
        }
    }
    Ok(hits)
}

/// Neither a word nor a small number.
pub fn is_id_like(text: &str) -> bool {
    !text.chars().all(char::is_alphabetic) && text.parse::<u16>().is_err()
}

/// `results` behind the hits that the query names. Its words then need no remarks.
pub fn led_by(named: Vec<Hit>, results: Results, limit: usize) -> Results {
    if named.is_empty() {
        return results;
    }
    let hits = named.into_iter().chain(results.hits);
    let hits = hits.unique_by(|hit| hit.session.id.hashed()).take(limit);
    Results {
        hits: hits.collect(),
        ..Results::default()
    }
}

/// The sessions whose ids start with `start`.
pub fn by_id(reader: &ViewReader, start: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let mut sessions = reader.with_id(start)?;
    if sessions.is_empty() {
        return Ok(Vec::new());
    }
    let admitted: HashSet<_> = reader.list(filter).iter().map(|it| it.hash).collect();
    sessions.retain(|session| {
        admitted.contains(&session.id.hashed())
            && filter.until.is_none_or(|until| session.started <= until)
    });
    if sessions.len() > MAX_NAMESAKES {
        sessions.retain(|session| [session.id.as_str(), session.id.local()].contains(&start));
    }
    Ok(sessions.into_iter().map(whole).collect())
}

/// A hit on a session as a whole.
pub fn whole(session: Session) -> Hit {
    Hit {
        ordinal: 0,
        time: session.updated,
        snippet: String::new(),
        session,
    }
}
