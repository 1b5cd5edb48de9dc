//! What a view hands to a model, with its evidence.

use crate::model::{SessionHash, SessionId, Time};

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

/// An id that `deja show` takes. Only a UUID is shortened, since other ids may differ only at the end.
pub fn short_id(session: &SessionId) -> String {
    let local = session.local();
    let is_random = local.len() >= 24
        && local
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    format!(
        "{}:{}",
        session.agent(),
        if is_random {
            &local[..SHORT_ID_BYTES]
        } else {
            local
        }
    )
}

/// `2026-03-14 claude-code:5f3a9c1e-77b2`.
pub fn citation(session: &SessionId, time: Time) -> String {
    format!(
        "{} {}",
        time.date(),
        crate::text::line(&short_id(session), 80)
    )
}
