//! The documents of one segment that have a tag, with what a query asks of each side by side.
//!
//! In the columns a project's values lie scattered among all others, and each costs a wait for
//! memory.

use rustc_hash::FxHashMap;
use tantivy::DocId;

use super::Segment;
use crate::model::SessionHash;

#[derive(Clone, Copy)]
pub struct Member {
    /// An index into [`Members::sessions`].
    pub session: usize,
    pub first_column: u64,
    pub identity: u64,
}

pub struct Members {
    /// Live and in order, each with its member at the same index.
    pub docs: Vec<DocId>,
    pub members: Vec<Member>,
    pub sessions: Vec<SessionHash>,
}

impl Members {
    pub(super) fn of(segment: &Segment, docs: Vec<DocId>) -> Self {
        let mut members = Vec::with_capacity(docs.len());
        let mut sessions = Vec::new();
        let mut indexes = FxHashMap::default();
        for &doc in &docs {
            let hash = segment.session(doc);
            let session = *indexes.entry(hash).or_insert(sessions.len());
            if session == sessions.len() {
                sessions.push(hash);
            }
            members.push(Member {
                session,
                first_column: segment.first_column(doc),
                identity: segment.identity(doc),
            });
        }
        Self {
            docs,
            members,
            sessions,
        }
    }

    pub fn of_session(&self, session: SessionHash) -> impl Iterator<Item = (DocId, &Member)> {
        let index = self.sessions.iter().position(|known| *known == session);
        let docs = index.map_or(&[][..], |_| &self.docs).iter().copied();
        docs.zip(&self.members)
            .filter(move |(_, member)| Some(member.session) == index)
    }

    /// The index of the first document from `doc` on. It is at `from` or after, and mostly near.
    pub fn seek(&self, from: usize, doc: DocId) -> usize {
        let rest = &self.docs[from..];
        let mut reach = 1;
        while rest.get(reach).is_some_and(|far| *far < doc) {
            reach *= 2;
        }
        from + rest[..reach.min(rest.len())].partition_point(|near| *near < doc)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeking_finds_what_a_plain_search_does() {
        let members = Members {
            docs: (0..40).map(|doc| doc * 3).collect(),
            members: Vec::new(),
            sessions: Vec::new(),
        };
        for doc in 0..130 {
            let first = members.docs.partition_point(|near| *near < doc);
            assert!(
                (0..=first).all(|from| members.seek(from, doc) == first),
                "{doc}"
            );
        }
    }
}
