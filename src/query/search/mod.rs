//! Search: the sessions that best answer a query.
//!
//! A query is read ([`syntax`], [`dates`]) into [`terms`], which are looked up within a [`scope`]
//! and weighed ([`matches`]). Sessions are then ordered ([`rank`]) by their counts and their best
//! [`passage`]. Recall is built from the same parts. `docs/search.md` gives the reasons.

pub(super) mod dates;
pub(super) mod documents;
pub(super) mod excerpt;
mod highlights;
pub(super) mod marks;
pub(super) mod matches;
pub(super) mod passage;
pub(super) mod rank;
pub(super) mod scope;
mod spelling;
pub(super) mod syntax;
pub(super) mod terms;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::dates::NamedDate;
pub(super) use self::documents::Search;
pub use self::highlights::highlights;
use self::matches::Matches;
use self::rank::{Ranked, Ranker};
use self::scope::Scope;
use self::syntax::Query;
use super::reader::ViewReader;
use super::sessions::Filter;
use crate::model::{Item, Session, SessionHash, Time, TurnKind};
use crate::store::index::{Address, Row, SESSION_ORDINAL};
use crate::text::{self, tokens::content_terms};

/// Sessions whose passages are compared, however few are asked for.
const CANDIDATES: usize = 24;
/// Two lines of a terminal.
const SNIPPET_BYTES: usize = 200;
/// How the snippet of a refused plan starts.
pub const REFUSED: &str = "(refused";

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

pub fn search(reader: &ViewReader, query: &str, filter: &Filter, limit: usize) -> Result<Results> {
    let scope = Scope::new(reader, filter, Box::new(|_| true))?;
    let query = Query::parse(query);
    let narrowed = Narrowed::by(&scope, &query)?;
    let date = NamedDate::find(&query.words);
    let is_grammar = |text: &str| content_terms(text).is_empty();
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
    let mut results = Results {
        excluded: query
            .excluded
            .into_iter()
            .map(|phrase| phrase.written)
            .collect(),
        ..Results::default()
    };
    for ranked in ranked.iter().take(limit) {
        results.hits.extend(hit(reader, &matches, ranked)?);
    }
    results.unmatched = narrowed.unmatched;
    for found in matches.terms.iter().filter(|found| !found.term.is_part) {
        if found.is_empty() {
            results.unmatched.push(found.term.written.clone());
        }
        if found.is_corrected {
            results.corrected.push(found.term.written.clone());
        }
    }
    Ok(results)
}

fn hit(reader: &ViewReader, matches: &Matches<'_>, ranked: &Ranked<'_>) -> Result<Option<Hit>> {
    // Of equals the last wins, and a turn is easier to read than output.
    let passages = [ranked.in_work, ranked.in_talk].into_iter().flatten();
    let Some(passage) =
        passages.max_by(|a, b| matches.share(a.held).total_cmp(&matches.share(b.held)))
    else {
        return Ok(None);
    };
    let mut session = reader.stored_session(ranked.session.hash)?;
    let row: Row = reader.views().row(passage.address);
    let (ordinal, snippet) = if row.ordinal == SESSION_ORDINAL {
        (0, excerpt::excerpt(matches, &session.title, SNIPPET_BYTES))
    } else {
        (row.ordinal, snippet(reader, matches, &row)?)
    };
    session.project = reader.project_of_item(&session, ordinal)?;
    Ok(Some(Hit {
        session,
        ordinal,
        time: row.time,
        snippet,
    }))
}

/// One line of an item. A plan that was refused is quoted only with the refusal.
fn snippet(reader: &ViewReader, matches: &Matches<'_>, row: &Row) -> Result<String> {
    let item: Item = reader.views().body(row.address)?;
    let mut mark = String::new();
    if item.is_refused_plan() {
        let next = reader.item(row.session, row.ordinal + 1)?;
        mark = match next.as_ref().and_then(Item::turn) {
            Some(reason) if reason.kind == TurnKind::Answer => format!(
                "{REFUSED}: \"{}\") ",
                text::line(&reason.text, SNIPPET_BYTES / 3)
            ),
            _ => format!("{REFUSED}) "),
        };
    }
    let words = excerpt::excerpt(
        matches,
        &documents::text_of(&item),
        SNIPPET_BYTES - mark.len(),
    );
    Ok(mark + &words)
}
