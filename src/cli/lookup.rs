//! What a person's query finds: the sessions that it names, and then those that its words match.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use crate::model::Session;
use crate::query::search::{self, Hit, Results};
use crate::query::{Filter, ViewReader};

/// A start that more ids share, such as a year, names none of them.
const MAX_NAMESAKES: usize = 5;

pub fn find(reader: &ViewReader, query: &str, filter: &Filter, limit: usize) -> Result<Results> {
    let results = search::search(reader, query, filter, limit)?;
    let word = query.trim();
    // An id can be any word, which then leaves the lead to the sessions that say it.
    if !is_id_like(word) && !results.hits.is_empty() && results.corrected.is_empty() {
        return Ok(results);
    }
    Ok(led_by(by_id(reader, word, filter)?, results, limit))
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
