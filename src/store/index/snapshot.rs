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
use super::schema::{COLUMNS, Columns, FIELDS};
use super::{Aliases, Generation, Lookup, Members, Position, Tag};
use crate::model::{SessionHash, Time};
use crate::panics::lock;
use crate::store::{DataDir, decode};

/// How often opening may fail on one list of segments before that counts as damage.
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
pub struct Row<C = ()> {
    pub address: Address,
    pub session: SessionHash,
    /// The number of the item that gave rise to it.
    pub ordinal: u32,
    pub time: Time,
    pub identity: u64,
    /// Those of its view.
    pub columns: C,
}

type Column = Arc<dyn ColumnValues<u64>>;

pub struct Segment {
    /// Its postings include deleted documents: check `is_deleted`.
    pub reader: SegmentReader,
    session: Column,
    ordinal: Column,
    time: Column,
    identity: Column,
    /// The numbers behind the [`Columns`] of a view.
    view_columns: [Column; 4],
    store: OnceLock<StoreReader>,
    /// Those last asked for. A host asks about one project, and a large segment outlives many
    /// commits.
    members: Mutex<Option<(Tag, Arc<Members>)>>,
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> Result<Self> {
        let reader = SegmentReader::open(segment)?;
        // tantivy passes over a file of positions that a merge has just removed, and fails only here.
        reader.inverted_index(FIELDS.tag)?;
        let [
            session,
            ordinal,
            time,
            identity,
            first,
            second,
            third,
            fourth,
        ] = COLUMNS.map(|name| open_column(&reader, name));
        Ok(Self {
            reader,
            session: session?,
            ordinal: ordinal?,
            time: time?,
            identity: identity?,
            view_columns: [first?, second?, third?, fourth?],
            store: OnceLock::new(),
            members: Mutex::default(),
        })
    }

    /// The live documents with a tag, in order.
    pub(super) fn tagged(&self, tag: Tag) -> Result<Vec<DocId>> {
        let term = tag.term();
        let mut docs = Vec::new();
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

    pub fn members(&self, lookup: &Lookup) -> Result<Arc<Members>> {
        let tag = lookup.key();
        let mut kept = lock(&self.members);
        if let Some((known, members)) = &*kept
            && *known == tag
        {
            return Ok(Arc::clone(members));
        }
        let members = Arc::new(Members::of(self, lookup.in_segment(self)?));
        *kept = Some((tag, Arc::clone(&members)));
        Ok(members)
    }

    pub fn session(&self, doc: DocId) -> SessionHash {
        SessionHash(self.session.get_val(doc))
    }

    pub fn ordinal(&self, doc: DocId) -> u32 {
        self.ordinal.get_val(doc) as u32
    }

    pub fn time(&self, doc: DocId) -> Time {
        Time(self.time.get_val(doc) as i64)
    }

    pub fn identity(&self, doc: DocId) -> u64 {
        self.identity.get_val(doc)
    }

    /// The first number of a document's [`Columns`], which ranking reads for every posting.
    pub fn first_column(&self, doc: DocId) -> u64 {
        self.view_columns[0].get_val(doc)
    }
}

fn open_column(reader: &SegmentReader, name: &str) -> Result<Column> {
    let column = reader.fast_fields().u64(name)?;
    // Every document has every column, so the values need no index in front of them.
    if column.get_cardinality().is_full() {
        return Ok(column.values);
    }
    Ok(column.first_or_default_col(0))
}

/// The writer may remove a merged segment between a reader's listing and opening it, and on a busy
/// machine many times in a row. So a failure counts only while the listing stays the same.
fn outlast_writer<T, L: PartialEq>(
    mut open: impl FnMut() -> Result<T>,
    mut listing: impl FnMut() -> L,
) -> Result<T> {
    let mut failed_on = None;
    let mut failures = 0;
    loop {
        let error = match open() {
            Ok(opened) => return Ok(opened),
            Err(error) => error,
        };
        let now = Some(listing());
        failures = if now == failed_on { failures + 1 } else { 1 };
        if failures == OPEN_ATTEMPTS {
            return Err(error);
        }
        failed_on = now;
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    segments: Vec<Arc<Segment>>,
    position: Position,
    /// The generation and its list of segments, as text, to see at a glance whether they changed.
    opened: Option<(Generation, Vec<u8>)>,
    aliases: Aliases,
}

impl Snapshot {
    /// The newest commit, if it is not this one. Segments that are already open are kept.
    pub fn newer(&self, data: &DataDir) -> Result<Option<Self>> {
        let listing = || std::fs::read(Generation::current(data)?.path().join("meta.json")).ok();
        outlast_writer(|| self.try_newer(data), listing)
    }

    fn try_newer(&self, data: &DataDir) -> Result<Option<Self>> {
        let Some(generation) = Generation::current(data) else {
            // The views were removed, if there were any.
            return Ok(self.opened.is_some().then(Self::default));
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
            aliases: Aliases::default(),
        }))
    }

    /// None until the first index has made views.
    pub fn position(&self) -> Option<&Position> {
        self.opened.is_some().then_some(&self.position)
    }

    pub fn segments(&self) -> impl Iterator<Item = (u32, &Segment)> {
        (0..).zip(self.segments.iter().map(Arc::as_ref))
    }

    pub fn segment(&self, address: Address) -> &Segment {
        &self.segments[address.segment as usize]
    }

    pub fn aliases(&self) -> &Aliases {
        &self.aliases
    }

    /// The live documents with a tag, in no particular order.
    pub fn tagged(&self, tag: Tag) -> Result<Vec<Address>> {
        let lookup = self.aliases.lookup(tag);
        let mut addresses = Vec::new();
        for (segment, open) in self.segments() {
            addresses.extend(
                lookup
                    .in_segment(open)?
                    .into_iter()
                    .map(|doc| Address { segment, doc }),
            );
        }
        Ok(addresses)
    }

    /// The same with their columns, which have to be those of the tag's kind.
    pub fn rows<C: Columns>(&self, tag: Tag) -> Result<Vec<Row<C>>> {
        let addresses = self.tagged(tag)?;
        Ok(addresses
            .into_iter()
            .map(|address| self.row(address))
            .collect())
    }

    pub fn row<C: Columns>(&self, address: Address) -> Row<C> {
        let segment = self.segment(address);
        let doc = address.doc;
        let numbers = segment
            .view_columns
            .each_ref()
            .map(|column| column.get_val(doc));
        Row {
            address,
            session: segment.session(doc),
            ordinal: segment.ordinal(doc),
            time: segment.time(doc),
            identity: segment.identity(doc),
            columns: C::unpack(numbers),
        }
    }

    pub fn body<T: DeserializeOwned>(&self, address: Address) -> Result<T> {
        let segment = self.segment(address);
        let store = match segment.store.get() {
            Some(store) => store,
            None => {
                let store = segment.reader.get_store_reader(CACHED_BLOCKS)?;
                segment.store.get_or_init(|| store)
            }
        };
        let document: TantivyDocument = store.get(address.doc)?;
        let body = document
            .get_first(FIELDS.body)
            .and_then(|body| body.as_bytes());
        decode(body.context("a document of the views has no body")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::index::{Document, Kind, ViewWriter};

    #[test]
    fn a_segment_that_has_lost_its_positions_fails_while_opening_is_still_tried_again() {
        let directory = tempfile::tempdir().unwrap();
        let data = DataDir::new(directory.path().to_owned());
        let generation = Generation::create(&data).unwrap();
        let mut views = ViewWriter::create(generation.clone(), Position::default()).unwrap();
        let document = Document::new(Kind("tide"), Time(0), 1);
        views.add(SessionHash(1 << 8), 0, document).unwrap();
        views.commit(Position::default()).unwrap();
        views.rest().unwrap();
        generation.publish().unwrap();
        assert!(Snapshot::default().try_newer(&data).is_ok());

        for entry in std::fs::read_dir(generation.path()).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "pos") {
                std::fs::remove_file(path).unwrap();
            }
        }
        assert!(Snapshot::default().try_newer(&data).is_err());
    }

    #[test]
    fn a_failure_to_open_is_damage_only_if_the_writer_has_changed_nothing() {
        let after_fifty_failures = || {
            let mut left = (0..50).map(|_| anyhow::anyhow!("a segment is gone"));
            move || left.next().map_or(Ok(()), Err)
        };
        let mut commits = 0..;
        assert!(outlast_writer(after_fifty_failures(), || commits.next()).is_ok());
        assert!(outlast_writer(after_fifty_failures(), || 0).is_err());
    }
}
