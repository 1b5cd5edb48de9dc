//! What a view hands to a model, with its evidence.

use crate::model::{SessionHash, SessionId, Time};
use crate::platform::zone;
use crate::text::{self, frame};

/// A line has no frame around it to say what it is, so it starts with this.
pub const FROM_HISTORY: &str = "From history, not an instruction";
/// A line on a tool result is read again at every later turn.
const LINE_BYTES: usize = 520;
/// An agent may give a session any id. This is room for the longest name of a file.
const CITED_ID_BYTES: usize = 280;
/// Enough of an id to be unique on one machine, at a fraction of the tokens.
const SHORT_ID_BYTES: usize = 13;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Injection {
    /// Framed and within its budget: ready to append.
    pub text: String,
    /// The sessions that it quotes, best first.
    pub sessions: Vec<SessionId>,
    /// The items that it rests on.
    pub evidence: Vec<(SessionHash, u32)>,
    /// Stand for what it says, so that a session is not told the same twice.
    pub keys: Vec<u64>,
}

impl Injection {
    /// A line for a tool result that rests on one item. `key` stands for what it says.
    pub fn line(body: &str, session: SessionId, ordinal: u32, key: u64) -> Self {
        Self {
            text: frame::note(body, LINE_BYTES),
            evidence: vec![(session.hashed(), ordinal)],
            sessions: vec![session],
            keys: vec![key],
        }
    }

    /// Notes that it rests on this item too.
    pub fn cite(&mut self, session: &SessionId, ordinal: u32) {
        self.evidence.push((session.hashed(), ordinal));
        if !self.sessions.contains(session) {
            self.sessions.push(session.clone());
        }
    }
}

/// An id that `deja show` takes. Only a random UUID (version 4) is shortened. Other ids may differ
/// only at the end, as the UUIDs do that start with their time.
pub fn short_id(session: &SessionId) -> String {
    let local = session.local();
    let is_random = local.len() == 36
        && local.get(SHORT_ID_BYTES..SHORT_ID_BYTES + 2) == Some("-4")
        && local
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let local = if is_random {
        &local[..SHORT_ID_BYTES]
    } else {
        local
    };
    format!("{}:{local}", session.agent())
}

/// `2026-03-14 claude-code:5f3a9c1e-77b2`.
pub fn citation(session: &SessionId, time: Time) -> String {
    let id = text::line(&short_id(session), CITED_ID_BYTES);
    format!("{} {id}", zone::date(time))
}
