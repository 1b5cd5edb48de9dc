//! The statements of a project's sessions that outlast them, and which of them replaces which.

use std::cmp::Reverse;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::lookup::{self, Situation, hash};
use super::talk::{self, Stance};
use crate::model::{Role, SessionHash, SessionId, Turn};
use crate::query::Memory;
use crate::query::materialize::Place;
use crate::store::encode;
use crate::store::views::{Document, Kind, Row};
use crate::text::tokens::content_terms;

/// Its values are the weight, and the position in its turn.
const STATEMENT: Kind = Kind("statement");
const OF_A_TURN: usize = 6;
/// A longer prompt is a plan or a paste, whose "always" and "never" describe the one task.
const TYPED_BYTES: usize = 1200;
/// How many of the newest statements are compared for one digest.
const COMPARED: usize = 80;
/// Terms that say that something was settled, and not what.
const FRAMING: &str = "decided decision conclusion agreed settled go going went use used using chose stick switch switched back \
    longer change plan keep instead always never root cause caused problem issue bug fix turns reason let actually now \
    决定 改用 采用 选用 结论 换成 改回 不再 使用 改为 改成 以后 今后 统一 一律 原因 问题";

#[derive(Serialize, Deserialize)]
struct Stored {
    session: SessionId,
    role: Role,
    text: String,
}

#[derive(Clone)]
pub struct Conclusion {
    pub row: Row,
    pub session: SessionId,
    pub role: Role,
    pub text: String,
    /// In order, without the words that frame it.
    subject: Vec<String>,
}

/// The last word on a subject, and the one before it.
pub struct Thread {
    pub latest: Conclusion,
    pub earlier: Option<Conclusion>,
}

pub fn of_turn(place: &Place<'_>, turn: &Turn, documents: &mut Vec<Document>) -> Result<()> {
    let is_typed = turn.text.len() <= TYPED_BYTES;
    for (position, statement) in (0..).zip(talk::statements(turn).into_iter().take(OF_A_TURN)) {
        let weight = match (statement.stance, turn.role) {
            // A sub-agent's prompt is its parent's words, and its answer is not yet accepted.
            _ if place.origin.is_subagent => 0,
            (Stance::Decision | Stance::Rule, Role::User) if is_typed => 3,
            (Stance::Decision, _) => 2,
            (Stance::Finding, _) => 1,
            _ => 0,
        };
        let mut document = place.document(STATEMENT);
        document.identity ^= hash(&statement.text);
        document.values = [weight, position, 0, 0];
        document.tags.push(session_tag(place.origin.session.hashed()));
        if weight > 0 {
            document.tags.push(STATEMENT.tag(&[place.project()]));
            document.body =
                encode(&Stored { session: place.origin.session.clone(), role: turn.role, text: statement.text })?;
        }
        documents.push(document);
    }
    Ok(())
}

fn session_tag(session: SessionHash) -> crate::store::views::Tag {
    STATEMENT.tag(&["session", &session.0.to_string()])
}

/// The numbers of a session's turns that state something, in order.
pub fn stating_turns(memory: &Memory, session: SessionHash) -> Result<Vec<u32>> {
    let mut ordinals: Vec<_> = memory.views().rows(session_tag(session))?.iter().map(|row| row.ordinal).collect();
    ordinals.sort_unstable();
    ordinals.dedup();
    Ok(ordinals)
}

/// The project's subjects, the weightiest and newest first.
pub fn threads(memory: &Memory, at: &Situation) -> Result<Vec<Thread>> {
    let mut rows = lookup::rows(memory, STATEMENT.tag(&[at.project.as_str()]), at.session)?;
    rows.retain(|row| memory.listed(row.session).is_some_and(|listed| !listed.is_note));
    // Findings are many, and must not push the decisions out.
    rows.sort_by_key(|row| Reverse(row.values[0].min(2)));
    let decisions = rows.iter().take_while(|row| row.values[0] > 1).count();
    let mut rows: Vec<_> =
        rows[..decisions].iter().take(COMPARED).chain(rows[decisions..].iter().take(COMPARED / 4)).copied().collect();
    rows.sort_by_key(|row| (lookup::recency(row), row.values[1]));
    let framing = content_terms(FRAMING);
    let mut threads: Vec<Thread> = Vec::new();
    for row in rows {
        let Stored { session, role, text } = memory.views().body(row.address)?;
        let subject = content_terms(&text).into_iter().filter(|term| !framing.contains(term)).collect();
        let older = Conclusion { row, session, role, text, subject };
        match threads.iter_mut().find(|thread| {
            thread.latest.shares_subject(&older)
                || thread.earlier.as_ref().is_some_and(|earlier| earlier.shares_subject(&older))
        }) {
            Some(thread) => thread.add(older),
            None => threads.push(Thread { latest: older, earlier: None }),
        }
    }
    threads.sort_by_key(|thread| Reverse(thread.weight()));
    Ok(threads)
}

impl Thread {
    fn add(&mut self, older: Conclusion) {
        let is_same_session = older.row.session == self.latest.row.session;
        // The model saying again what was said before is no new conclusion.
        let is_confirmation =
            is_same_session && older.role == Role::User && self.latest.row.ordinal <= older.row.ordinal + 1;
        if self.latest.role == Role::Assistant
            && self.earlier.is_none()
            && (self.latest.repeats(&older) || is_confirmation)
        {
            self.latest = older;
        } else if self.earlier.is_none()
            && !self.latest.repeats(&older)
            && !(is_same_session && older.row.values[0] == 1)
        {
            self.earlier = Some(older);
        }
    }

    pub fn weight(&self) -> u64 {
        self.earlier.iter().chain([&self.latest]).map(|conclusion| conclusion.row.values[0]).max().unwrap_or(0)
    }
}

impl Conclusion {
    fn shares_subject(&self, other: &Self) -> bool {
        let mut shared: Vec<_> = self.subject.iter().filter(|term| other.subject.contains(term)).collect();
        shared.sort_unstable();
        shared.dedup();
        let is_same_turn = (self.row.session, self.row.ordinal) == (other.row.session, other.row.ordinal);
        let shorter = self.subject.len().min(other.subject.len());
        !is_same_turn && shared.len() >= 2.min(shorter).max(1) && 3 * shared.len() >= shorter
    }

    /// The same terms in the same order, and no negation more or less. "A, not B" does not repeat "B, not A".
    fn repeats(&self, other: &Self) -> bool {
        let negations = |text: &str| {
            ["not ", "n't", "never", "no ", "不"]
                .iter()
                .map(|word| text.to_lowercase().matches(word).count())
                .sum::<usize>()
        };
        let mut terms = other.subject.iter();
        self.subject.iter().all(|term| terms.any(|known| known == term))
            && negations(&self.text) == negations(&other.text)
    }
}
