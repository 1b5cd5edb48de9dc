//! The deep check: every event is read, and every session folded again and compared with the views.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::Seq;
use crate::normalize::Detail;
use crate::pipeline::fold::Fold;
use crate::pipeline::writer::Writer;
use crate::query::ViewReader;
use crate::store::index;

#[derive(Debug, Serialize, Deserialize)]
pub struct Verified {
    pub events: u64,
    pub sessions: usize,
    pub are_views_intact: bool,
    /// Sessions that the views and the log tell differently.
    pub differing: usize,
}

impl Writer {
    pub fn verify(&mut self) -> Result<Verified> {
        self.commit()?;
        let events = self.log.verify()?;
        let sessions = self.log.sessions_after(Seq::default())?;
        let mut verified = Verified {
            events,
            sessions: sessions.len(),
            are_views_intact: index::are_intact(&self.data),
            differing: 0,
        };
        if !verified.are_views_intact {
            return Ok(verified);
        }
        let views = ViewReader::open(&self.data)?;
        let mut unmatched: HashSet<_> = views.all().map(|listed| listed.hash).collect();
        for session in sessions {
            let outline = self.log.outline(session)?;
            let mut fold = Fold::default();
            fold.restart(&mut self.log, &outline, Detail::Clipped, |_| Ok(true))?;
            let is_same = fold.session() == views.stored_session(session).ok()
                && (fold.origin().is_none()
                    || views.items(session, 0..u32::MAX)? == fold.transcript().items().1);
            unmatched.remove(&session);
            verified.differing += usize::from(!is_same);
        }
        verified.differing += unmatched.len();
        Ok(verified)
    }
}
