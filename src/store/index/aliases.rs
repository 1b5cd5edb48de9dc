//! Looking up the tags of several subjects under one name.
//!
//! A tag's first part is its subject. Documents are written one session at a time, under the subject
//! that their session knows. Which subjects are really one is found out when they are asked for.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::DocId;

use super::{Segment, Subject, Tag};
use crate::model::SessionHash;
use crate::panics::lock;

/// The subjects that a name stands for, each with the sessions whose documents count under it.
#[derive(Default)]
pub struct Alias {
    sessions: FxHashMap<Subject, FxHashSet<SessionHash>>,
    /// Differs between aliases that give different documents.
    fingerprint: u64,
}

impl Alias {
    pub fn add(&mut self, subject: Subject, sessions: &[SessionHash]) {
        let known = self.sessions.entry(subject).or_default();
        for session in sessions {
            if known.insert(*session) {
                self.fingerprint = self.fingerprint.wrapping_add(session.0 ^ subject.0);
            }
        }
    }
}

/// A tag, with what its subject stands for.
pub struct Lookup {
    tag: Tag,
    alias: Option<Arc<Alias>>,
}

impl Lookup {
    /// The live documents, in order.
    pub fn in_segment(&self, segment: &Segment) -> Result<Vec<DocId>> {
        let Some(alias) = &self.alias else {
            return segment.tagged(self.tag);
        };
        let mut docs = Vec::new();
        for (subject, sessions) in &alias.sessions {
            let tagged = segment.tagged(self.tag.about(*subject))?.into_iter();
            docs.extend(tagged.filter(|doc| sessions.contains(&segment.session(*doc))));
        }
        if alias.sessions.len() > 1 {
            docs.sort_unstable();
        }
        Ok(docs)
    }

    /// Equal for lookups that give the same documents.
    pub(super) fn key(&self) -> Tag {
        match &self.alias {
            Some(alias) => self.tag.about(Subject(alias.fingerprint)),
            None => self.tag,
        }
    }
}

#[derive(Clone, Default)]
pub struct Aliases(Arc<Mutex<FxHashMap<Subject, Arc<Alias>>>>);

impl Aliases {
    pub fn set(&self, name: Subject, alias: Arc<Alias>) {
        lock(&self.0).insert(name, alias);
    }

    pub fn lookup(&self, tag: Tag) -> Lookup {
        let alias = lock(&self.0).get(&tag.subject()).cloned();
        Lookup { tag, alias }
    }
}
