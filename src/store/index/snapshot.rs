//! The views as of one commit, for reading.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tantivy::columnar::ColumnValues;
use tantivy::directory::MmapDirectory;
use tantivy::schema::{IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{DocId, DocSet, Index, SegmentReader, TERMINATED, TantivyDocument};

use super::read_only::ReadOnly;
use super::schema::{COLUMNS, FIELDS};
use super::{Generation, Members, Position, Tag};
use crate::model::{SessionHash, Time};
use crate::panics::lock;
use crate::store::{DataDir, decode};

/// The writer may remove a merged segment between a reader's listing and opening it.
const OPEN_ATTEMPTS: usize = 5;
const CACHED_BLOCKS: usize = 8;

/// Where a document is in one snapshot. It differs between equal indexes, so never order by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub segment: u32,
    pub doc: DocId,
}

/// What is known of a document without loading it.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub address: Address,
    pub session: SessionHash,
    /// The number of the item that gave rise to it.
    pub ordinal: u32,
    pub time: Time,
    pub identity: u64,
    pub values: [u64; 4],
}

pub struct Segment {
    /// Its postings include deleted documents: check `is_deleted`.
    pub reader: SegmentReader,
    columns: Vec<Arc<dyn ColumnValues<u64>>>,
    store: OnceLock<StoreReader>,
    /// Those last asked for. A host asks about one project, and a large segment outlives many commits.
    members: Mutex<Option<(Tag, Arc<Members>)>>,
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> Result<Self> {
        let reader = SegmentReader::open(segment)?;
        let columns = COLUMNS
            .iter()
            .map(|name| {
                let column = reader.fast_fields().u64(name)?;
                // Every document has every column, so the values need no index in front of them.
                Ok(if column.get_cardinality().is_full() {
                    column.values
                } else {
                    column.first_or_default_col(0)
                })
            })
            .collect::<Result<_>>()?;
        Ok(Self {
            reader,
            columns,
            store: OnceLock::new(),
            members: Mutex::default(),
        })
    }

    /// The live documents with a tag, in order.
    fn tagged(&self, tag: Tag) -> Result<Vec<DocId>> {
        let (term, mut docs) = (tag.term(), Vec::new());
        let postings = self
            .reader
            .inverted_index(term.field())?
            .read_postings(&term, IndexRecordOption::Basic)?;
        let Some(mut postings) = postings else {
            return Ok(docs);
        };
        while postings.doc() != TERMINATED {
            if !self.reader.is_deleted(postings.doc()) {
                docs.push(postings.doc());
            }
            postings.advance();
        }
        Ok(docs)
    }

    pub fn members(&self, tag: Tag) -> Result<Arc<Members>> {
        let mut kept = lock(&self.members);
        let members = match kept.take().filter(|(known, _)| *known == tag) {
            Some((_, members)) => members,
            None => Arc::new(Members::of(self, self.tagged(tag)?)),
        };
        Ok(Arc::clone(&kept.insert((tag, members)).1))
    }

    pub fn session(&self, doc: DocId) -> SessionHash {
        SessionHash(self.columns[0].get_val(doc))
    }

    pub fn ordinal(&self, doc: DocId) -> u32 {
        self.columns[1].get_val(doc) as u32
    }

    pub fn time(&self, doc: DocId) -> Time {
        Time(self.columns[2].get_val(doc) as i64)
    }

    pub fn identity(&self, doc: DocId) -> u64 {
        self.columns[3].get_val(doc)
    }

    /// The first of a document's values.
    pub fn value(&self, doc: DocId) -> u64 {
        self.columns[4].get_val(doc)
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    segments: Vec<Arc<Segment>>,
    position: Position,
    /// The generation and its list of segments, as text, to see at a glance whether they changed.
    opened: Option<(Generation, Vec<u8>)>,
}

impl Snapshot {
    /// The newest commit, if it is not this one. Segments that are already open are kept.
    pub fn newer(&self, data: &DataDir) -> Result<Option<Self>> {
        let mut attempts = std::iter::repeat_with(|| self.try_newer(data)).take(OPEN_ATTEMPTS - 1);
        attempts
            .find(Result::is_ok)
            .unwrap_or_else(|| self.try_newer(data))
    }

    fn try_newer(&self, data: &DataDir) -> Result<Option<Self>> {
        let Some(generation) = Generation::current(data) else {
            return Ok(self.opened.as_ref().map(|_| Self::default()));
        };
        let listing = std::fs::read(generation.path().join("meta.json"))?;
        let opened = Some((generation.clone(), listing));
        if opened == self.opened {
            return Ok(None);
        }
        let index = Index::open(ReadOnly(MmapDirectory::open(generation.path())?))?;
        let meta = index.load_metas()?;
        anyhow::ensure!(
            meta.schema == FIELDS.schema,
            "they were made by another version of deja"
        );
        let mut segments = Vec::new();
        for listed in &meta.segments {
            let is_same = |open: &&Arc<Segment>| {
                (open.reader.segment_id(), open.reader.delete_opstamp())
                    == (listed.id(), listed.delete_opstamp())
            };
            segments.push(match self.segments.iter().find(is_same) {
                Some(open) => Arc::clone(open),
                None => Arc::new(Segment::open(&index.segment(listed.clone()))?),
            });
        }
        Ok(Some(Self {
            segments,
            position: Position::of(&meta)?,
            opened,
        }))
    }

    /// None until the first index has made views.
    pub fn position(&self) -> Option<&Position> {
        self.opened.as_ref().map(|_| &self.position)
    }

    pub fn segments(&self) -> impl Iterator<Item = (u32, &Segment)> {
        (0..).zip(self.segments.iter().map(Arc::as_ref))
    }

    pub fn segment(&self, address: Address) -> &Segment {
        &self.segments[address.segment as usize]
    }

    /// The live documents with a tag, in no particular order.
    pub fn tagged(&self, tag: Tag) -> Result<Vec<Address>> {
        let mut addresses = Vec::new();
        for (segment, open) in self.segments() {
            addresses.extend(
                open.tagged(tag)?
                    .into_iter()
                    .map(|doc| Address { segment, doc }),
            );
        }
        Ok(addresses)
    }

    pub fn rows(&self, tag: Tag) -> Result<Vec<Row>> {
        Ok(self
            .tagged(tag)?
            .into_iter()
            .map(|address| self.row(address))
            .collect())
    }

    pub fn row(&self, address: Address) -> Row {
        let columns = &self.segments[address.segment as usize].columns;
        let [session, ordinal, time, identity, values @ ..]: [u64; COLUMNS.len()] =
            std::array::from_fn(|at| columns[at].get_val(address.doc));
        Row {
            address,
            session: SessionHash(session),
            ordinal: ordinal as u32,
            time: Time(time as i64),
            identity,
            values,
        }
    }

    pub fn body<T: DeserializeOwned>(&self, address: Address) -> Result<T> {
        let segment = &self.segments[address.segment as usize];
        let store = match segment.store.get() {
            Some(store) => store,
            None => {
                let store = segment.reader.get_store_reader(CACHED_BLOCKS)?;
                segment.store.get_or_init(|| store)
            }
        };
        let document: TantivyDocument = store.get(address.doc)?;
        decode(
            document
                .get_first(FIELDS.body)
                .and_then(|body| body.as_bytes())
                .context("a document of the views has no body")?,
        )
    }
}
