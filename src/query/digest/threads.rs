//! A project's conclusions by subject: which of them replaces which.

use std::cmp::Reverse;
use std::sync::LazyLock;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::conclusions::{StatementColumns, StoredStatement, Weight, project_tag};
use crate::analysis::lexicon::statements as lexicon;
use crate::analysis::statements;
use crate::model::{Role, SessionId, quick_digest};
use crate::query::evidence;
use crate::query::reader::ViewReader;
use crate::query::requester::Requester;
use crate::store::index::Row;
use crate::text::tokens::content_terms;

/// How many of the newest statements of each weight are compared for one digest.
const COMPARED: usize = 50;

static FRAMING: LazyLock<Vec<u64>> = LazyLock::new(|| terms(&lexicon::FRAMING.0.join(" ")));

pub struct Conclusion {
    pub row: Row<StatementColumns>,
    pub session: SessionId,
    pub role: Role,
    pub text: String,
    /// The hashes of its terms in order, without its reason and the words that frame it.
    subject: Vec<u64>,
    tells_of_change: bool,
}

/// The last word on a subject, and the one before it.
pub struct Thread {
    pub latest: Conclusion,
    pub earlier: Option<Conclusion>,
}

/// The project's subjects, the weightiest and newest first.
pub fn threads(reader: &ViewReader, requester: &Requester) -> Result<Vec<Thread>> {
    let mut threads: Vec<Thread> = Vec::new();
    for row in newest_statements(reader, requester)? {
        let older = Conclusion::load(reader, row)?;
        match threads.iter_mut().find(|thread| thread.takes(&older)) {
            Some(thread) => thread.add(older),
            None => threads.push(Thread {
                latest: older,
                earlier: None,
            }),
        }
    }

    threads.sort_by_key(|thread| {
        let is_by_user = thread.conclusions().any(|said| said.role == Role::User);
        Reverse((thread.weight(), is_by_user))
    });
    Ok(threads)
}

fn newest_statements(
    reader: &ViewReader,
    requester: &Requester,
) -> Result<Vec<Row<StatementColumns>>> {
    let tag = project_tag(requester.project.as_str());
    let mut rows = evidence::rows::<StatementColumns>(reader, tag, requester.session)?;
    // Notes have a section of their own.
    rows.retain(|row| {
        reader
            .listed(row.session)
            .is_some_and(|listed| !listed.is_note)
    });
    // The lighter kinds are many, and must not push the decisions out.
    let mut newest = Vec::new();
    for of_one_weight in evidence::grouped(rows, |row| row.columns.weight) {
        newest.extend(of_one_weight.into_iter().take(COMPARED));
    }
    newest.sort_by_key(|row| (evidence::recency(row), row.columns.position));
    Ok(newest)
}

fn terms(text: &str) -> Vec<u64> {
    content_terms(text)
        .iter()
        .map(|term| quick_digest(&[term.as_bytes()]))
        .collect()
}

impl Thread {
    /// Whether an older conclusion is on this thread's subject and weighty enough to join it.
    fn takes(&self, older: &Conclusion) -> bool {
        older.weight() != Weight::Revision
            && self.conclusions().any(|newer| newer.shares_subject(older))
    }

    fn add(&mut self, older: Conclusion) {
        if self.earlier.is_some() {
            return;
        }
        let latest = &self.latest;
        let is_same_session = older.row.session == latest.row.session;
        let is_revision = latest.weight() == Weight::Revision;
        // The model saying again what was said before is no new conclusion. Nor is its report of
        // the changes that it made as it was told.
        let is_report = is_revision && latest.row.columns.prompt == Some(older.row.ordinal);
        let confirms = is_same_session
            && older.role == Role::User
            && (is_report || latest.row.ordinal <= older.row.ordinal + 1);
        let is_echo = latest.role == Role::Assistant && (confirms || latest.repeats(&older));
        if is_echo {
            self.latest = older;
        } else if !latest.repeats(&older) {
            self.earlier = Some(older);
        }
    }

    /// Whether it matters beyond one task: it was meant to last, or a later session chose anew.
    pub fn has_lasted(&self) -> bool {
        let latest = &self.latest;
        let is_deliberate = latest.role == Role::User || latest.weight() > Weight::Revision;
        let was_chosen_anew = self.earlier.as_ref().is_some_and(|earlier| {
            earlier.role == Role::User && earlier.row.session != latest.row.session
        });
        self.weight() >= Weight::Decision || is_deliberate && was_chosen_anew
    }

    /// Whether the person has since said otherwise than this sentence.
    pub fn overrules(&self, sentence: &str) -> bool {
        let is_earlier = self
            .earlier
            .as_ref()
            .is_some_and(|earlier| earlier.text == sentence);
        is_earlier && self.latest.role == Role::User
    }

    /// The latest first.
    pub fn conclusions(&self) -> impl Iterator<Item = &Conclusion> {
        std::iter::once(&self.latest).chain(&self.earlier)
    }

    fn weight(&self) -> Weight {
        self.conclusions()
            .map(Conclusion::weight)
            .fold(Weight::OwnSession, Weight::max)
    }
}

impl Conclusion {
    fn load(reader: &ViewReader, row: Row<StatementColumns>) -> Result<Self> {
        let StoredStatement {
            session,
            role,
            text,
        } = reader.views().body(row.address)?;
        let reason = lexicon::BEFORE_REASON
            .iter()
            .filter_map(|mark| text.find(mark))
            .min();
        let mut subject = terms(&text[..reason.unwrap_or(text.len())]);
        subject.retain(|term| !FRAMING.contains(term));
        Ok(Self {
            row,
            session,
            role,
            tells_of_change: statements::tells_of_change(&text),
            text,
            subject,
        })
    }

    pub fn weight(&self) -> Weight {
        self.row.columns.weight
    }

    fn shares_subject(&self, older: &Self) -> bool {
        let is_same_turn =
            (self.row.session, self.row.ordinal) == (older.row.session, older.row.ordinal);
        // Only the person can take back a rule of theirs.
        let is_outranked = older.weight() == Weight::Rule && self.role == Role::Assistant;
        if is_same_turn || is_outranked {
            return false;
        }
        let shared: FxHashSet<_> = self
            .subject
            .iter()
            .filter(|term| older.subject.contains(term))
            .collect();
        let shorter = self.subject.len().min(older.subject.len());
        let longer = self.subject.len().max(older.subject.len());
        let needed = if self.weight() == Weight::Revision {
            shorter.div_ceil(2).max(2)
        } else if shorter <= 3 && self.row.columns.is_choice && older.row.columns.is_choice {
            // "Redis for the cache" and "the cache goes to Memcached" have one word to share.
            1
        } else {
            shorter.div_ceil(3).max(2)
        };
        // A long sentence shares two words with many others by chance.
        let by_chance = longer / if self.tells_of_change { 8 } else { 4 };
        shared.len() >= needed && shared.len() > by_chance
    }

    /// Whether it has only terms of `older`, in the same order, and no negation more or less.
    /// "A, not B" does not repeat "B, not A".
    fn repeats(&self, older: &Self) -> bool {
        let mut remaining = older.subject.iter();
        for term in &self.subject {
            if !remaining.any(|known| known == term) {
                return false;
            }
        }
        self.negations() == older.negations()
    }

    fn negations(&self) -> usize {
        let text = self.text.to_lowercase();
        lexicon::NEGATIONS
            .iter()
            .map(|word| text.matches(word).count())
            .sum()
    }
}
