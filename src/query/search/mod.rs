//! Search: the sessions that best answer a query.
//!
//! A query is read ([`syntax`], [`dates`]) into [`terms`], which are looked up within a [`scope`]
//! and weighed ([`matches`]). Sessions are then ordered ([`rank`]) by their counts and their best
//! [`passage`]. Recall is built from the same parts. `docs/search.md` gives the reasons.

pub(super) mod dates;
pub(super) mod documents;
pub(super) mod excerpt;
pub(super) mod matches;
pub(super) mod passage;
pub(super) mod rank;
pub(super) mod reversal;
pub(super) mod scope;
mod spelling;
pub(super) mod syntax;
pub(super) mod terms;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::dates::Named;
pub(super) use self::documents::{of_item, of_session};
pub use self::excerpt::highlights;
use self::matches::{Match, Matches};
use self::rank::{Ranked, Ranker};
use self::scope::Scope;
use self::syntax::Query;
use super::{Filter, ViewReader};
use crate::model::{Session, SessionHash, Time};
use crate::store::index::{Address, SESSION_ORDINAL};

/// Sessions whose passages are compared, however few are asked for.
const CANDIDATES: usize = 24;
/// Two lines of a terminal.
const SNIPPET_BYTES: usize = 200;

pub struct Hit {
    pub session: Session,
    /// The item that matched best.
    pub ordinal: u32,
    pub time: Time,
    /// One line of that item.
    pub snippet: String,
}

#[derive(Default)]
pub struct Results {
    /// Best first, one for each session.
    pub hits: Vec<Hit>,
    /// The query's words that match nothing.
    pub unmatched: Vec<String>,
    /// The query's words that match only in a near spelling.
    pub corrected: Vec<String>,
    /// What the query excludes, which may have been meant as a command's flag.
    pub excluded: Vec<String>,
}

/// What phrases and exclusions leave.
#[derive(Default)]
struct Narrowed {
    /// The sessions with every phrase that occurs at all, and the items that hold them.
    only: Option<FxHashSet<SessionHash>>,
    pinned: FxHashSet<Address>,
    without: FxHashSet<SessionHash>,
    unmatched: Vec<String>,
}

impl Narrowed {
    fn by(scope: &Scope<'_>, query: &Query) -> Result<Self> {
        let mut narrowed = Self::default();
        for phrase in &query.excluded {
            narrowed.without.extend(
                scope
                    .phrase(&phrase.terms)?
                    .iter()
                    .map(|posting| posting.session.hash),
            );
        }
        for phrase in &query.required {
            let postings = scope.phrase(&phrase.terms)?;
            if postings.is_empty() {
                narrowed.unmatched.push(format!("\"{}\"", phrase.written));
                // In a sentence, quotes are often just punctuation.
                if query.has_loose_words {
                    continue;
                }
            }
            let sessions = postings.iter().map(|posting| posting.session.hash);
            narrowed.only = Some(
                sessions
                    .filter(|session| narrowed.admits(*session))
                    .collect(),
            );
            narrowed
                .pinned
                .extend(postings.iter().map(|posting| posting.address));
        }
        Ok(narrowed)
    }

    fn admits(&self, session: SessionHash) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.contains(&session))
            && !self.without.contains(&session)
    }
}

pub fn search(memory: &ViewReader, query: &str, filter: &Filter, limit: usize) -> Result<Results> {
    let scope = Scope::new(memory, filter, Box::new(|_| true))?;
    let query = Query::parse(query);
    let (narrowed, date) = (Narrowed::by(&scope, &query)?, Named::find(&query.words));
    let is_grammar = |text: &str| crate::text::tokens::content_terms(text).is_empty();
    let keeps_stop_words = is_grammar(&query.words)
        || query
            .required
            .iter()
            .any(|phrase| is_grammar(&phrase.written));
    let terms = terms::of(&scope, &query.words, date.as_ref(), keeps_stop_words)?;
    let mut matches = Matches::in_talk(&scope, terms)?.and_work(&scope, narrowed.only.is_some())?;
    if query.has_loose_words {
        matches.guess(&scope)?;
    }
    let ranker = Ranker {
        scope: &scope,
        matches: &matches,
        date: date.as_ref(),
        pinned: &narrowed.pinned,
    };
    let ranked = ranker.best(limit.max(CANDIDATES), |session| narrowed.admits(session))?;
    let hits = ranked
        .iter()
        .take(limit)
        .filter_map(|ranked| hit(memory, &matches, ranked).transpose())
        .collect::<Result<_>>()?;
    let words = |is_listed: fn(&Match<'_>) -> bool| {
        matches
            .terms
            .iter()
            .filter(move |found| !found.term.is_part && is_listed(found))
            .map(|found| found.term.written.clone())
    };
    Ok(Results {
        hits,
        unmatched: narrowed
            .unmatched
            .into_iter()
            .chain(words(|found| found.is_empty()))
            .collect(),
        corrected: words(|found| found.is_corrected).collect(),
        excluded: query
            .excluded
            .into_iter()
            .map(|phrase| phrase.written)
            .collect(),
    })
}

fn hit(memory: &ViewReader, matches: &Matches<'_>, ranked: &Ranked<'_>) -> Result<Option<Hit>> {
    // Of equals the last wins, and talk is easier to read than output.
    let passages = [ranked.in_work, ranked.in_talk].into_iter().flatten();
    let Some(passage) =
        passages.max_by(|a, b| matches.share(a.held).total_cmp(&matches.share(b.held)))
    else {
        return Ok(None);
    };
    let (session, row) = (
        memory.session(ranked.session.hash)?,
        memory.views().row(passage.address),
    );
    let (ordinal, text) = match row.ordinal {
        SESSION_ORDINAL => (0, session.title.clone()),
        ordinal => (
            ordinal,
            documents::text_of(&memory.views().body(passage.address)?).into_owned(),
        ),
    };
    Ok(Some(Hit {
        session,
        ordinal,
        time: row.time,
        snippet: excerpt::excerpt(matches, &text, SNIPPET_BYTES),
    }))
}
