//! For whom a view is asked.

use crate::model::{ProjectId, SessionHash, Time};

/// Who asks, where and when. Nothing from another project is told to it.
#[derive(Clone, Copy)]
pub struct Requester<'a> {
    pub project: &'a ProjectId,
    /// None for a person at the command line. A session is never its own evidence, nor "another
    /// session".
    pub session: Option<SessionHash>,
    pub now: Time,
    /// Where it works, if that is known.
    pub directory: Option<&'a str>,
    /// The git branch that is checked out there.
    pub branch: Option<&'a str>,
}
