//! The documents that a question may draw on, and their postings.
//!
//! Only live documents of shown sessions come out of here, and of an item's copies only the
//! original. So whatever is counted from them is the same however the index is laid out.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, InvertedIndexReader, TERMINATED};

use super::documents::project_tag;
use crate::model::{ProjectId, SessionHash};
use crate::query::evidence::CopyOrder;
use crate::query::facts::Facts;
use crate::query::reader::ViewReader;
use crate::query::sessions::{Filter, Listed};
use crate::store::index::{Address, Member, Members, Row, Segment, Tag, TextField};

pub const FIELDS: [TextField; 2] = [TextField::Talk, TextField::Work];

/// A further test that a document has to pass.
pub type PostingFilter<'a> = Box<dyn Fn(&Posting<'_>) -> bool + 'a>;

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
    pub reader: &'a ViewReader,
    /// In no particular order.
    pub sessions: Vec<&'a Listed>,
    /// Of all those sessions.
    pub talk_bytes: u64,
    parts: Vec<ScopedSegment<'a>>,
    admits: Box<dyn Fn(&Listed) -> bool>,
    test: PostingFilter<'a>,
}

struct ScopedSegment<'a> {
    number: u32,
    segment: &'a Segment,
    fields: [Arc<InvertedIndexReader>; FIELDS.len()],
    /// The project's documents, if there is a project, so that the cost follows its size and not
    /// the history's.
    project: Option<ProjectMembers<'a>>,
}

struct ProjectMembers<'a> {
    members: Arc<Members>,
    /// For each of their sessions, the session if it is in scope.
    sessions: Vec<Option<&'a Listed>>,
}

impl ScopedSegment<'_> {
    fn open(
        &self,
        field: TextField,
        term: &str,
        detail: IndexRecordOption,
    ) -> Result<Option<SegmentPostings>> {
        let index = &self.fields[field as usize];
        let Some(info) = index.terms().get(term)? else {
            return Ok(None);
        };
        Ok(Some(index.read_postings_from_terminfo(&info, detail)?))
    }
}

impl<'a> Scope<'a> {
    pub fn new(reader: &'a ViewReader, filter: &Filter, test: PostingFilter<'a>) -> Result<Self> {
        let admits = filter.admits(reader);
        let lookup = |id: &ProjectId| reader.views().aliases().lookup(project_tag(id.as_str()));
        let lookup = filter.project.as_ref().map(lookup);
        let mut parts = Vec::new();
        for (number, segment) in reader.views().segments() {
            let mut project = None;
            if let Some(lookup) = &lookup {
                let members = segment.members(lookup)?;
                if members.sessions.is_empty() {
                    continue;
                }
                let in_scope =
                    |hash: &SessionHash| reader.listed(*hash).filter(|listed| admits(listed));
                let sessions = members.sessions.iter().map(in_scope).collect();
                project = Some(ProjectMembers { members, sessions });
            }
            let [talk, work] = FIELDS.map(|field| segment.reader.inverted_index(field.field()));
            parts.push(ScopedSegment {
                number,
                segment,
                fields: [talk?, work?],
                project,
            });
        }

        let sessions: Vec<&Listed> = if filter.project.is_some() {
            // Every session has a document in its project: its title.
            let projects = parts.iter().flat_map(|part| &part.project);
            let listed = projects.flat_map(|project| project.sessions.iter().copied().flatten());
            listed.unique_by(|listed| listed.hash).collect()
        } else {
            reader.all().filter(|listed| admits(listed)).collect()
        };
        let Filter { since, until, .. } = *filter;
        let test: PostingFilter<'a> = Box::new(move |posting| {
            let time = || {
                reader
                    .views()
                    .segment(posting.address)
                    .time(posting.address.doc)
            };
            since.is_none_or(|since| time() >= since)
                && until.is_none_or(|until| time() <= until)
                && test(posting)
        });
        Ok(Self {
            reader,
            talk_bytes: sessions.iter().map(|listed| listed.talk_bytes).sum(),
            sessions,
            parts,
            admits: Box::new(admits),
            test,
        })
    }

    pub fn segment(&self, address: Address) -> &'a Segment {
        self.reader.views().segment(address)
    }

    pub fn facts(&self, address: Address) -> Facts {
        Facts::from_first_column(self.segment(address).first_column(address.doc))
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
                    if part.project.is_none() {
                        found.reserve(postings.doc_freq() as usize);
                    }
                    self.walk(part, &mut postings, |_, posting| found.push(posting));
                }
            }
        }
        Ok(self.originals(found))
    }

    /// Search's documents with a tag in the scope's sessions, copies too, whatever the further test.
    pub fn tagged(&self, tag: Tag) -> Result<Vec<Posting<'a>>> {
        let lookup = self.reader.views().aliases().lookup(tag);
        let mut found = Vec::new();
        for part in &self.parts {
            for doc in lookup.in_segment(part.segment)? {
                if let Some(session) = self.reader.listed(part.segment.session(doc))
                    && (self.admits)(session)
                {
                    let address = Address {
                        segment: part.number,
                        doc,
                    };
                    found.push(Posting {
                        address,
                        session,
                        count: 1,
                        facts: self.facts(address),
                        identity: part.segment.identity(doc),
                    });
                }
            }
        }
        Ok(found)
    }

    /// A session's turns in the scope's project, in order, whatever the further test.
    pub fn turns(&self, session: SessionHash) -> Vec<Row<Facts>> {
        let mut turns: Vec<Row<Facts>> = Vec::new();
        for part in &self.parts {
            let docs = part
                .project
                .iter()
                .flat_map(|it| it.members.of_session(session));
            for (doc, member) in docs {
                if Facts::from_first_column(member.first_column).is_turn() {
                    let segment = part.number;
                    turns.push(self.reader.views().row(Address { segment, doc }));
                }
            }
        }
        turns.sort_unstable_by_key(|row| row.ordinal);
        turns
    }

    /// The documents, copies too, in which the terms stand at these distances from the first.
    pub fn phrase(&self, terms: &[(String, u32)]) -> Result<Vec<Posting<'a>>> {
        let mut found = Vec::new();
        let mut starts = Vec::new();
        let mut positions = Vec::new();
        for (part, field) in self.parts.iter().cartesian_product(FIELDS) {
            let open = |(term, offset): &(String, u32)| {
                let postings = part.open(field, term, IndexRecordOption::WithFreqsAndPositions)?;
                Ok(postings.map(|postings| (postings, *offset)))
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

    /// Calls `visit` with the index of each of `addresses` that holds `term`, and its positions
    /// there. `addresses` are sorted by segment and document.
    pub fn positions(
        &self,
        field: TextField,
        term: &str,
        addresses: &[Address],
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        let mut first = 0;
        let mut positions = Vec::new();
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
        part: &ScopedSegment<'a>,
        postings: &mut SegmentPostings,
        mut visit: impl FnMut(&mut SegmentPostings, Posting<'a>),
    ) {
        let segment = part.segment;
        let mut at = 0;
        // A session's documents mostly follow each other, so the last one looked up is kept.
        let mut latest: Option<(SessionHash, Option<&Listed>)> = None;
        while postings.doc() != TERMINATED {
            let doc = postings.doc();
            let found = match &part.project {
                Some(ProjectMembers { members, sessions }) => {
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
                        first_column,
                        identity,
                    } = members.members[at];
                    sessions[session].map(|session| (session, first_column, identity))
                }
                None if segment.reader.is_deleted(doc) => None,
                None => {
                    let hash = segment.session(doc);
                    let session = match latest {
                        Some((known, session)) if known == hash => session,
                        _ => self
                            .reader
                            .listed(hash)
                            .filter(|listed| (self.admits)(listed)),
                    };
                    latest = Some((hash, session));
                    session
                        .map(|session| (session, segment.first_column(doc), segment.identity(doc)))
                }
            };
            if let Some((session, first_column, identity)) = found {
                let posting = Posting {
                    address: Address {
                        segment: part.number,
                        doc,
                    },
                    session,
                    count: postings.term_freq(),
                    facts: Facts::from_first_column(first_column),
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
    pub fn originals(&self, mut postings: Vec<Posting<'a>>) -> Vec<Posting<'a>> {
        let order = |posting: &Posting<'_>| {
            let time = self.segment(posting.address).time(posting.address.doc);
            let copy = CopyOrder::of(posting.session, time);
            (
                posting.facts.is_abandoned,
                copy,
                self.ordinal(posting.address),
                posting.count,
            )
        };
        // A fork may have been made in another of the project's clones.
        let is_one_project = self.parts.iter().any(|part| part.project.is_some());
        // The originals are gathered at the front of the same list.
        let mut slots = FxHashMap::with_capacity_and_hasher(postings.len(), Default::default());
        for at in 0..postings.len() {
            let posting = postings[at];
            let next_slot = slots.len();
            let key = if is_one_project {
                posting.identity
            } else {
                posting.facts.copy_key(posting.identity)
            };
            let slot = *slots.entry(key).or_insert(next_slot);
            if slot == next_slot || order(&posting) < order(&postings[slot]) {
                postings[slot] = posting;
            }
        }
        postings.truncate(slots.len());
        postings
    }
}

/// Moves on to `doc` or past it, and says whether it is among the postings.
fn reaches(postings: &mut SegmentPostings, doc: DocId) -> bool {
    postings.doc() == doc || postings.doc() < doc && postings.seek(doc) == doc
}
