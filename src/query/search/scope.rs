//! The documents that a question may draw on, and their postings.
//!
//! Only live documents of shown sessions come out of here, and of an item's copies only the
//! original. So whatever is counted from them is the same however the index is laid out.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, InvertedIndexReader, TERMINATED};

use super::documents::{Facts, project_tag};
use crate::query::{Filter, Listed, Memory};
use crate::store::views::{Address, Segment, TextField};

pub const FIELDS: [TextField; 2] = [TextField::Talk, TextField::Work];

/// A further test that a document has to pass.
pub type Test<'a> = Box<dyn Fn(&Listed, &Segment, DocId) -> bool + 'a>;

/// A document that holds a term.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    pub address: Address,
    pub session: &'a Listed,
    pub count: u32,
}

pub struct Scope<'a> {
    pub memory: &'a Memory,
    /// Of all the sessions in scope.
    pub talk_bytes: u64,
    pub sessions: usize,
    parts: Vec<Part<'a>>,
    test: Test<'a>,
}

struct Part<'a> {
    number: u32,
    segment: &'a Segment,
    fields: [Arc<InvertedIndexReader>; FIELDS.len()],
    /// The project's documents, if there is a project, so that the cost follows its size and not the history's.
    docs: Option<Vec<DocId>>,
}

impl Part<'_> {
    fn open(&self, field: TextField, term: &str, detail: IndexRecordOption) -> Result<Option<SegmentPostings>> {
        let index = &self.fields[field as usize];
        Ok(index.terms().get(term)?.map(|info| index.read_postings_from_terminfo(&info, detail)).transpose()?)
    }

    /// Calls `visit` at each live document of `postings`.
    fn walk(&self, postings: &mut SegmentPostings, mut visit: impl FnMut(&mut SegmentPostings)) {
        let mut wanted = self.docs.as_deref();
        while postings.doc() != TERMINATED {
            let doc = postings.doc();
            if let Some(wanted) = &mut wanted {
                *wanted = &wanted[wanted.partition_point(|wanted| *wanted < doc)..];
                let Some(&next) = wanted.first() else { return };
                if next > doc {
                    postings.seek(next);
                    continue;
                }
            }
            if !self.segment.reader.is_deleted(doc) {
                visit(postings);
            }
            postings.advance();
        }
    }
}

impl<'a> Scope<'a> {
    pub fn new(memory: &'a Memory, filter: &Filter, test: Test<'a>) -> Result<Self> {
        let in_project =
            filter.project.as_ref().map(|project| memory.views().tagged(project_tag(project.as_str()))).transpose()?;
        let mut parts = Vec::new();
        for (number, segment) in memory.views().segments() {
            let docs = in_project.as_ref().map(|all| {
                let from = all.partition_point(|address| address.segment < number);
                all[from..]
                    .iter()
                    .take_while(|address| address.segment == number)
                    .map(|address| address.doc)
                    .collect::<Vec<_>>()
            });
            if docs.as_ref().is_none_or(|docs| !docs.is_empty()) {
                let [talk, work] = FIELDS.map(|field| segment.reader.inverted_index(field.field()));
                parts.push(Part { number, segment, fields: [talk?, work?], docs });
            }
        }
        let (admits, since, until) = (filter.admits(), filter.since, filter.until);
        let admitted = memory.all().filter(|listed| admits(listed));
        let (sessions, talk_bytes) =
            admitted.fold((0, 0), |(count, bytes), listed| (count + 1, bytes + listed.talk_bytes));
        let test: Test<'a> = Box::new(move |listed, segment, doc| {
            admits(listed)
                && since.is_none_or(|since| segment.time(doc) >= since)
                && until.is_none_or(|until| segment.time(doc) <= until)
                && test(listed, segment, doc)
        });
        Ok(Self { memory, talk_bytes, sessions, parts, test })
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
        Ok(self.segment(address).reader.get_fieldnorms_reader(TextField::Talk.field())?.fieldnorm(address.doc))
    }

    /// The documents that hold any of `spellings`, each once, in no particular order.
    pub fn postings(&self, field: TextField, spellings: &[impl AsRef<str>]) -> Result<Vec<Posting<'a>>> {
        let mut found = Vec::new();
        for part in &self.parts {
            for spelling in spellings {
                if let Some(mut postings) = part.open(field, spelling.as_ref(), IndexRecordOption::WithFreqs)? {
                    part.walk(&mut postings, |at| found.extend(self.admit(part, at.doc(), at.term_freq())));
                }
            }
        }
        Ok(self.originals(found))
    }

    /// The documents, copies too, in which the terms stand at these distances from the first.
    pub fn phrase(&self, terms: &[(String, u32)]) -> Result<Vec<Posting<'a>>> {
        let (mut found, mut starts, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for (part, field) in self.parts.iter().flat_map(|part| FIELDS.map(|field| (part, field))) {
            let open = |(term, offset): &(String, u32)| {
                Ok(part
                    .open(field, term, IndexRecordOption::WithFreqsAndPositions)?
                    .map(|postings| (postings, *offset)))
            };
            let Some(mut lists) = terms.iter().map(open).collect::<Result<Option<Vec<_>>>>()? else { continue };
            lists.sort_by_key(|(postings, _)| postings.doc_freq());
            let Some(((rarest, offset), others)) = lists.split_first_mut() else { continue };
            part.walk(rarest, |rarest| {
                let doc = rarest.doc();
                if !others.iter_mut().all(|(other, _)| reaches(other, doc)) {
                    return;
                }
                rarest.positions(&mut starts);
                for (other, other_offset) in others.iter_mut() {
                    other.positions(&mut positions);
                    starts.retain(|at| {
                        (at + *other_offset).checked_sub(*offset).is_some_and(|at| positions.binary_search(&at).is_ok())
                    });
                }
                if !starts.is_empty() {
                    found.extend(self.admit(part, doc, 1));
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
            if let Ok(part) = self.parts.binary_search_by_key(&run[0].segment, |part| part.number)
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
                let Some((term, _)) = stream.next().filter(|(term, _)| term.starts_with(prefix.as_bytes())) else {
                    break;
                };
                terms.insert(String::from_utf8_lossy(term).into_owned());
            }
        }
        Ok(terms.into_iter().take(limit).collect())
    }

    fn admit(&self, part: &Part<'a>, doc: DocId, count: u32) -> Option<Posting<'a>> {
        let session =
            self.memory.listed(part.segment.session(doc)).filter(|listed| (self.test)(listed, part.segment, doc))?;
        Some(Posting { address: Address { segment: part.number, doc }, session, count })
    }

    /// Of the copies of an item, keeps the one that is most likely the first.
    fn originals(&self, postings: Vec<Posting<'a>>) -> Vec<Posting<'a>> {
        let age = |Posting { address, session, count }: &Posting<'_>| {
            let (is_abandoned, time) = (self.facts(*address).is_abandoned(), self.segment(*address).time(address.doc));
            (is_abandoned, time, session.link.is_some(), session.updated, session.hash, self.ordinal(*address), *count)
        };
        let mut kept = Vec::with_capacity(postings.len());
        let mut places = FxHashMap::with_capacity_and_hasher(postings.len(), Default::default());
        for posting in postings {
            let identity = self.segment(posting.address).identity(posting.address.doc);
            match places.entry(self.facts(posting.address).twin(identity)) {
                Entry::Vacant(place) => {
                    place.insert(kept.len());
                    kept.push(posting);
                }
                Entry::Occupied(place) if age(&posting) < age(&kept[*place.get()]) => kept[*place.get()] = posting,
                Entry::Occupied(_) => {}
            }
        }
        kept
    }
}

fn reaches(postings: &mut SegmentPostings, doc: DocId) -> bool {
    postings.doc() == doc || postings.doc() < doc && postings.seek(doc) == doc
}
