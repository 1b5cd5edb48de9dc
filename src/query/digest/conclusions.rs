//! The statements of a project's sessions that outlast them, and which of them replaces which.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::analysis::statements::{self, Stance};
use crate::model::{Item, Role, SessionHash, SessionId, Turn};
use crate::query::ViewReader;
use crate::query::evidence::{self, Requester, hash};
use crate::query::materialize::Place;
use crate::store::encode;
use crate::store::index::{Document, Kind, Row};
use crate::text::tokens::content_terms;

/// Its values are the weight, the position in its turn, whether it chooses between ways, and the
/// number of the prompt that it answers.
const STATEMENT: Kind = Kind("statement");
/// Shown only as the later word on something weightier.
const REVISION: u64 = 1;
const FINDING: u64 = 2;
const DECISION: u64 = 3;
const BY_USER: u64 = 4;
/// A cause matters less with every fix since, so only the newest are told.
const FINDINGS: usize = 2;
const OF_A_TURN: usize = 6;
/// How many of the newest statements of each weight are compared for one digest.
const COMPARED: usize = 50;
/// Terms that say that something was settled, and not what.
const FRAMING: &str = "decided decision conclusion agreed settled go going went use used using chose stick switch switched back \
    longer change plan keep instead always never root cause caused problem issue bug fix turns reason let actually now test file code \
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
    /// The hashes of its terms in order, without the words that frame it.
    subject: Vec<u64>,
    tells_of_change: bool,
}

/// The last word on a subject, and the one before it.
pub struct Thread {
    pub latest: Conclusion,
    pub earlier: Option<Conclusion>,
}

pub fn of_turn(place: &Place<'_>, turn: &Turn, documents: &mut Vec<Document>) -> Result<()> {
    // What the model says between two tool calls is a thought, and may be dropped at the next.
    let is_answer = turn.role == Role::Assistant && place.next.is_none_or(Item::is_prompt);
    let mut statements = statements::statements(turn);
    statements.sort_by_key(|statement| statement.stance);
    for (position, statement) in (0..).zip(statements.into_iter().take(OF_A_TURN)) {
        let weight = match (statement.stance, turn.role) {
            // A sub-agent's prompt is its parent's words, and its answer is not yet accepted.
            _ if place.origin.is_subagent => 0,
            (Stance::Decision | Stance::Rule, Role::User) if statements::is_typed(turn) => BY_USER,
            // The rules of a plan are for its task, but a rule beside a pasted log is the person's own.
            (Stance::Rule, Role::User) if !turn.text.contains("\n#") => DECISION,
            (Stance::Decision, _) if is_answer || !statement.text.contains("I'll") => DECISION,
            (Stance::Finding, _) if !statement.explains() => 0,
            (Stance::Constraint, _) if !statement.rejects() => 0,
            (Stance::Finding, _)
                if is_answer || statement.text.to_lowercase().contains("root cause") =>
            {
                FINDING
            }
            (Stance::Revision | Stance::Constraint | Stance::DeadEnd, _)
                if is_answer || statements::is_typed(turn) =>
            {
                REVISION
            }
            _ => 0,
        };
        if weight == 0 && turn.role == Role::Assistant && statement.stance == Stance::Revision {
            continue;
        }
        let quotation = (weight > 0).then(|| statement.standalone(turn)).flatten();
        let prompt = place
            .before
            .iter()
            .rev()
            .position(Item::is_prompt)
            .and_then(|back| u64::from(place.ordinal).checked_sub(back as u64 + 1));
        let mut document = place.document(STATEMENT);
        document.identity ^= hash(&statement.text);
        document.values = [
            weight,
            position,
            (statement.stance == Stance::Decision).into(),
            prompt.unwrap_or(u64::MAX),
        ];
        document
            .tags
            .push(session_tag(place.origin.session.hashed()));
        if let Some(text) = quotation {
            document.tags.push(STATEMENT.tag(&[place.project()]));
            document.body = encode(&Stored {
                session: place.origin.session.clone(),
                role: turn.role,
                text,
            })?;
        }
        documents.push(document);
    }
    Ok(())
}

fn session_tag(session: SessionHash) -> crate::store::index::Tag {
    STATEMENT.tag(&["session", &session.0.to_string()])
}

/// The numbers of a session's turns that state something, in order.
pub fn stating_turns(memory: &ViewReader, session: SessionHash) -> Result<Vec<u32>> {
    let mut ordinals: Vec<_> = memory
        .views()
        .rows(session_tag(session))?
        .iter()
        .map(|row| row.ordinal)
        .collect();
    ordinals.sort_unstable();
    ordinals.dedup();
    Ok(ordinals)
}

/// The project's subjects, the weightiest and newest first.
pub fn threads(memory: &ViewReader, at: &Requester) -> Result<Vec<Thread>> {
    let mut rows = evidence::rows(memory, STATEMENT.tag(&[at.project.as_str()]), at.session)?;
    rows.retain(|row| {
        memory
            .listed(row.session)
            .is_some_and(|listed| !listed.is_note)
    });
    // The lighter kinds are many, and must not push the decisions out.
    let kinds = evidence::grouped(rows, |row| row.values[0].min(DECISION));
    let mut rows: Vec<_> = kinds
        .into_iter()
        .flat_map(|rows| rows.into_iter().take(COMPARED))
        .collect();
    rows.sort_by_key(|row| (evidence::recency(row), row.values[1]));
    let terms = |text: &str| {
        content_terms(text)
            .into_iter()
            .map(|term| FxBuildHasher.hash_one(term))
    };
    let framing: Vec<_> = terms(FRAMING).collect();
    let mut threads: Vec<Thread> = Vec::new();
    for row in rows {
        let Stored {
            session,
            role,
            text,
        } = memory.views().body(row.address)?;
        let claim = [" because ", " since ", " so that ", "因为"]
            .iter()
            .fold(text.as_str(), |claim, reason| {
                claim.split(reason).next().unwrap_or(claim)
            });
        let subject = terms(claim)
            .filter(|term| !framing.contains(term))
            .collect();
        let older = Conclusion {
            row,
            session,
            role,
            tells_of_change: statements::tells_of_change(&text),
            text,
            subject,
        };
        let is_light = older.row.values[0] == REVISION;
        match threads.iter_mut().filter(|_| !is_light).find(|thread| {
            thread.latest.shares_subject(&older)
                || thread
                    .earlier
                    .as_ref()
                    .is_some_and(|earlier| earlier.shares_subject(&older))
        }) {
            Some(thread) => thread.add(older),
            None => threads.push(Thread {
                latest: older,
                earlier: None,
            }),
        }
    }
    let mut findings = 0;
    threads.retain(|thread| {
        findings += usize::from(thread.weight() == FINDING);
        thread.weight() > FINDING || thread.weight() == FINDING && findings <= FINDINGS
    });
    // One talkative session must not fill the list.
    let mut told = FxHashMap::<SessionHash, usize>::default();
    threads.sort_by_cached_key(|thread| {
        let count = told.entry(thread.latest.row.session).or_default();
        *count += 1;
        (
            thread.weight() < BY_USER && *count > 1,
            Reverse(thread.weight()),
        )
    });
    Ok(threads)
}

impl Thread {
    fn add(&mut self, older: Conclusion) {
        let is_same_session = older.row.session == self.latest.row.session;
        // The model saying again what was said before is no new conclusion.
        // Nor is its report of the changes that it made as it was told.
        let is_report = self.latest.row.values[0] == REVISION
            && self.latest.row.values[3] == u64::from(older.row.ordinal);
        let is_confirmation = is_same_session
            && older.role == Role::User
            && (is_report || self.latest.row.ordinal <= older.row.ordinal + 1);
        let is_light = self.latest.row.values[0] == REVISION
            && is_same_session
            && older.row.values[0] == FINDING;
        let is_echo =
            self.latest.role == Role::Assistant && (self.latest.repeats(&older) || is_confirmation);
        if self.earlier.is_none() && (is_echo || is_light) {
            self.latest = older;
        } else if self.earlier.is_none()
            && !self.latest.repeats(&older)
            && !(is_same_session && older.row.values[0] == FINDING)
        {
            self.earlier = Some(older);
        }
    }

    pub fn weight(&self) -> u64 {
        self.earlier
            .iter()
            .chain([&self.latest])
            .map(|conclusion| conclusion.row.values[0])
            .max()
            .unwrap_or(0)
    }
}

impl Conclusion {
    fn shares_subject(&self, other: &Self) -> bool {
        let mut shared: Vec<_> = self
            .subject
            .iter()
            .filter(|term| other.subject.contains(term))
            .collect();
        shared.sort_unstable();
        shared.dedup();
        let is_same_turn =
            (self.row.session, self.row.ordinal) == (other.row.session, other.row.ordinal);
        let shorter = self.subject.len().min(other.subject.len());
        let needed = match self.row.values[0] {
            REVISION => shorter.div_ceil(2).max(2),
            // "Redis for the cache" and "the cache goes to Memcached" have one word to share.
            _ if shorter <= 3 && self.row.values[2] & other.row.values[2] == 1 => 1,
            _ => shorter.div_ceil(3).max(2),
        };
        // A long sentence shares two words with many others by chance.
        let longer = self.subject.len().max(other.subject.len());
        let by_chance = if self.tells_of_change {
            longer / 8
        } else {
            longer / 4
        };
        // A cause that was found does not overrule a choice.
        let is_outranked = self.row.values[0] == FINDING && other.row.values[0] > FINDING;
        !is_same_turn && !is_outranked && shared.len() >= needed && shared.len() > by_chance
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
        self.subject
            .iter()
            .all(|term| terms.any(|known| known == term))
            && negations(&self.text) == negations(&other.text)
    }
}
