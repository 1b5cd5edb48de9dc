//! The documents that a question may draw on, and their postings.
//!
//! Only live documents of shown sessions come out of here, and of an item's copies only the
//! original. So whatever is counted from them is the same however the index is laid out.

use std::collections::BTreeSet;

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, InvertedIndexReader, TERMINATED};

use super::documents::{Facts, project_tag};
use crate::query::{Filter, Listed, ViewReader};
use crate::store::index::{Address, Member, Members, Segment, TextField};

pub const FIELDS: [TextField; 2] = [TextField::Talk, TextField::Work];

/// A further test that a document has to pass.
pub type Test<'a> = Box<dyn Fn(&Posting<'_>) -> bool + 'a>;

/// A document that holds a term.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    pub address: Address,
    pub session: &'a Listed,
    pub count: u32,
    pub facts: Facts,
    pub identity: u64,
}

pub struct Scope<'a> {
    pub memory: &'a ViewReader,
    /// Of all the sessions in scope.
    pub talk_bytes: u64,
    pub sessions: usize,
    parts: Vec<Part<'a>>,
    admits: Box<dyn Fn(&Listed) -> bool>,
    test: Test<'a>,
}

struct Part<'a> {
    number: u32,
    segment: &'a Segment,
    fields: [Arc<InvertedIndexReader>; FIELDS.len()],
    /// The project's documents, if there is a project, so that the cost follows its size and not the history's.
    project: Option<Project<'a>>,
}

struct Project<'a> {
    members: Arc<Members>,
    /// For each of their sessions, the session if it is in scope.
    sessions: Vec<Option<&'a Listed>>,
}

impl Part<'_> {
    fn open(
        &self,
        field: TextField,
        term: &str,
        detail: IndexRecordOption,
    ) -> Result<Option<SegmentPostings>> {
        let index = &self.fields[field as usize];
        Ok(index
            .terms()
            .get(term)?
            .map(|info| index.read_postings_from_terminfo(&info, detail))
            .transpose()?)
    }
}

impl<'a> Scope<'a> {
    pub fn new(memory: &'a ViewReader, filter: &Filter, test: Test<'a>) -> Result<Self> {
        let (admits, since, until) = (filter.admits(), filter.since, filter.until);
        let mut parts = Vec::new();
        for (number, segment) in memory.views().segments() {
            let members = filter
                .project
                .as_ref()
                .map(|project| segment.members(project_tag(project.as_str())));
            let project = members.transpose()?.map(|members| {
                let sessions = members
                    .sessions
                    .iter()
                    .map(|hash| memory.listed(*hash).filter(|listed| admits(listed)));
                Project {
                    sessions: sessions.collect(),
                    members,
                }
            });
            if project
                .as_ref()
                .is_none_or(|project| !project.sessions.is_empty())
            {
                let [talk, work] = FIELDS.map(|field| segment.reader.inverted_index(field.field()));
                parts.push(Part {
                    number,
                    segment,
                    fields: [talk?, work?],
                    project,
                });
            }
        }
        let count = |(count, bytes), listed: &Listed| (count + 1, bytes + listed.talk_bytes);
        let (sessions, talk_bytes) = if filter.project.is_some() {
            // Every session has a document in its project: its title.
            let (listed, mut seen) = (
                parts.iter().flat_map(|part| &part.project),
                FxHashSet::default(),
            );
            let listed = listed.flat_map(|project| project.sessions.iter().copied().flatten());
            listed
                .filter(|listed| seen.insert(listed.hash))
                .fold((0, 0), count)
        } else {
            memory
                .all()
                .filter(|listed| admits(listed))
                .fold((0, 0), count)
        };
        let test: Test<'a> = Box::new(move |posting| {
            let time = || {
                memory
                    .views()
                    .segment(posting.address)
                    .time(posting.address.doc)
            };
            since.is_none_or(|since| time() >= since)
                && until.is_none_or(|until| time() <= until)
                && test(posting)
        });
        Ok(Self {
            memory,
            talk_bytes,
            sessions,
            parts,
            admits: Box::new(admits),
            test,
        })
    }

    pub fn segment(&self, address: Address) -> &'a Segment {
        self.memory.views().segment(address)
    }

    pub fn facts(&self, address: Address) -> Facts {
        Facts(self.segment(address).value(address.doc))
    }

    pub fn ordinal(&self, address: Address) -> u32 {
        self.segment(address).ordinal(address.doc)
    }

    /// About how many words a turn has.
    pub fn length(&self, address: Address) -> Result<u32> {
        Ok(self
            .segment(address)
            .reader
            .get_fieldnorms_reader(TextField::Talk.field())?
            .fieldnorm(address.doc))
    }

    /// The documents that hold any of `spellings`, each once, in no particular order.
    pub fn postings(
        &self,
        field: TextField,
        spellings: &[impl AsRef<str>],
    ) -> Result<Vec<Posting<'a>>> {
        let mut found = Vec::new();
        for part in &self.parts {
            for spelling in spellings {
                if let Some(mut postings) =
                    part.open(field, spelling.as_ref(), IndexRecordOption::WithFreqs)?
                {
                    // Growing step by step would touch twice the memory.
                    found.reserve(if part.project.is_none() {
                        postings.doc_freq() as usize
                    } else {
                        0
                    });
                    self.walk(part, &mut postings, |_, posting| found.push(posting));
                }
            }
        }
        Ok(self.originals(found))
    }

    /// The documents, copies too, in which the terms stand at these distances from the first.
    pub fn phrase(&self, terms: &[(String, u32)]) -> Result<Vec<Posting<'a>>> {
        let (mut found, mut starts, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (part, field) in self
            .parts
            .iter()
            .flat_map(|part| FIELDS.map(|field| (part, field)))
        {
            let open = |(term, offset): &(String, u32)| {
                Ok(part
                    .open(field, term, IndexRecordOption::WithFreqsAndPositions)?
                    .map(|postings| (postings, *offset)))
            };
            let Some(mut lists) = terms.iter().map(open).collect::<Result<Option<Vec<_>>>>()?
            else {
                continue;
            };
            lists.sort_by_key(|(postings, _)| postings.doc_freq());
            let Some(((rarest, offset), others)) = lists.split_first_mut() else {
                continue;
            };
            self.walk(part, rarest, |rarest, posting| {
                let doc = rarest.doc();
                if !others.iter_mut().all(|(other, _)| reaches(other, doc)) {
                    return;
                }
                rarest.positions(&mut starts);
                for (other, other_offset) in others.iter_mut() {
                    other.positions(&mut positions);
                    starts.retain(|at| {
                        (at + *other_offset)
                            .checked_sub(*offset)
                            .is_some_and(|at| positions.binary_search(&at).is_ok())
                    });
                }
                if !starts.is_empty() {
                    found.push(Posting {
                        count: 1,
                        ..posting
                    });
                }
            });
        }
        Ok(found)
    }

    /// Calls `visit` with the index of each of `addresses` that holds `term`, and its positions there.
    /// `addresses` are sorted by segment and document.
    pub fn positions(
        &self,
        field: TextField,
        term: &str,
        addresses: &[Address],
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        let (mut first, mut positions) = (0, Vec::new());
        for run in addresses.chunk_by(|a, b| a.segment == b.segment) {
            if let Ok(part) = self
                .parts
                .binary_search_by_key(&run[0].segment, |part| part.number)
                && let Some(mut postings) =
                    self.parts[part].open(field, term, IndexRecordOption::WithFreqsAndPositions)?
            {
                for (index, address) in (first..).zip(run) {
                    if reaches(&mut postings, address.doc) {
                        postings.positions(&mut positions);
                        visit(index, &positions);
                    }
                }
            }
            first += run.len();
        }
        Ok(())
    }

    /// The first `limit` terms that start with `prefix`. Some may be of no document in scope.
    pub fn completions(&self, prefix: &str, limit: usize) -> Result<Vec<String>> {
        let mut terms = BTreeSet::new();
        for index in self.parts.iter().flat_map(|part| &part.fields) {
            let mut stream = index.terms().range().ge(prefix).into_stream()?;
            for _ in 0..limit {
                let Some((term, _)) = stream
                    .next()
                    .filter(|(term, _)| term.starts_with(prefix.as_bytes()))
                else {
                    break;
                };
                terms.insert(String::from_utf8_lossy(term).into_owned());
            }
        }
        Ok(terms.into_iter().take(limit).collect())
    }

    /// Calls `visit` at each document of `postings` that is in scope.
    fn walk(
        &self,
        part: &Part<'a>,
        postings: &mut SegmentPostings,
        mut visit: impl FnMut(&mut SegmentPostings, Posting<'a>),
    ) {
        let (segment, mut at, mut latest) = (part.segment, 0, None);
        while postings.doc() != TERMINATED {
            let doc = postings.doc();
            let found = match &part.project {
                Some(Project { members, sessions }) => {
                    at = members.seek(at, doc);
                    let Some(&next) = members.docs.get(at) else {
                        return;
                    };
                    if next > doc {
                        postings.seek(next);
                        continue;
                    }
                    let Member {
                        session,
                        value,
                        identity,
                    } = members.members[at];
                    sessions[session].map(|session| (session, value, identity))
                }
                None => {
                    // A session's documents mostly follow each other.
                    let hash = segment.session(doc);
                    latest.take_if(|(known, _)| *known != hash);
                    let admitted = || {
                        (
                            hash,
                            self.memory
                                .listed(hash)
                                .filter(|listed| (self.admits)(listed)),
                        )
                    };
                    let session = latest
                        .get_or_insert_with(admitted)
                        .1
                        .filter(|_| !segment.reader.is_deleted(doc));
                    session.map(|session| (session, segment.value(doc), segment.identity(doc)))
                }
            };
            if let Some((session, value, identity)) = found {
                let (address, count) = (
                    Address {
                        segment: part.number,
                        doc,
                    },
                    postings.term_freq(),
                );
                let posting = Posting {
                    address,
                    session,
                    count,
                    facts: Facts(value),
                    identity,
                };
                if (self.test)(&posting) {
                    visit(postings, posting);
                }
            }
            postings.advance();
        }
    }

    /// Of the copies of an item, keeps the one that is most likely the first.
    fn originals(&self, mut postings: Vec<Posting<'a>>) -> Vec<Posting<'a>> {
        let age = |Posting {
                       address,
                       session,
                       count,
                       facts,
                       ..
                   }: &Posting<'_>| {
            let (time, ordinal) = (
                self.segment(*address).time(address.doc),
                self.ordinal(*address),
            );
            (
                facts.is_abandoned(),
                time,
                session.link.is_some(),
                session.updated,
                session.hash,
                ordinal,
                *count,
            )
        };
        let mut places = FxHashMap::with_capacity_and_hasher(postings.len(), Default::default());
        for at in 0..postings.len() {
            let (posting, kept) = (postings[at], places.len());
            let place = *places
                .entry(posting.facts.twin(posting.identity))
                .or_insert(kept);
            if place == kept || age(&posting) < age(&postings[place]) {
                postings[place] = posting;
            }
        }
        postings.truncate(places.len());
        postings
    }
}

fn reaches(postings: &mut SegmentPostings, doc: DocId) -> bool {
    postings.doc() == doc || postings.doc() < doc && postings.seek(doc) == doc
}
