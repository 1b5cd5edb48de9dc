//! Adding, replacing and erasing documents.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use tantivy::TantivyError;
use tantivy::directory::error::{LockError, OpenWriteError};
use tantivy::index::SegmentId;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, NoMergePolicy};
use tantivy::query::TermSetQuery;
use tantivy::{Index, IndexSettings, IndexWriter, SegmentReader, Term};

use super::analyzer::Analyzer;
use super::schema::{FIELDS, TOKENIZER};
use super::{Document, Generation, Position, Tag};
use crate::model::SessionHash;

/// Once this is full a segment is written, so it also sets the size of a first index's segments.
const MEMORY_BYTES: usize = 48 << 20;
/// Larger segments are not merged further, so that `forget` never has much to rewrite.
const MAX_MERGED_DOCUMENTS: usize = 20_000;
/// Segments below this size all count as equally small, and are merged with one another.
const MIN_LAYER_DOCUMENTS: u32 = 100;
/// A segment with this share of replaced documents is rewritten without them.
const MAX_DELETED_SHARE: f32 = 0.3;
/// How long an erasure waits for queries to let go of the old files.
const READER_PATIENCE: Duration = Duration::from_secs(10);
const READER_POLL: Duration = Duration::from_millis(20);

pub struct ViewWriter {
    generation: Generation,
    index: Index,
    /// Started when there is something to write, since it holds threads and memory.
    writer: Option<IndexWriter>,
    committed: Position,
    is_dirty: bool,
}

impl ViewWriter {
    pub fn create(generation: Generation, position: Position) -> Result<Self> {
        let settings = IndexSettings {
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let index = Index::builder()
            .schema(FIELDS.schema.clone())
            .settings(settings)
            .create_in_dir(generation.path())
            .map_err(explained)?;
        Ok(Self {
            is_dirty: true,
            ..Self::new(generation, index, position)
        })
    }

    pub fn open(generation: Generation) -> Result<Self> {
        let index = Index::open_in_dir(generation.path())?;
        let position = Position::of(&index.load_metas()?)?;
        Ok(Self::new(generation, index, position))
    }

    fn new(generation: Generation, index: Index, committed: Position) -> Self {
        index.tokenizers().register(TOKENIZER, Analyzer::default());
        Self {
            generation,
            index,
            writer: None,
            committed,
            is_dirty: false,
        }
    }

    pub fn generation(&self) -> &Generation {
        &self.generation
    }

    pub fn position(&self) -> &Position {
        &self.committed
    }

    pub fn add(&mut self, session: SessionHash, ordinal: u32, document: Document) -> Result<()> {
        let document = document.into_tantivy(session, ordinal);
        if self.writer()?.add_document(document).is_ok() {
            return Ok(());
        }
        // All that tantivy says here is that its thread has died. A commit tells why.
        match self.writer()?.prepare_commit() {
            Ok(_) => Err(anyhow!("Cannot write the views")),
            Err(error) => Err(explained(error)),
        }
    }

    pub fn delete(&mut self, tag: Tag) -> Result<()> {
        self.writer()?.delete_term(tag.term());
        Ok(())
    }

    pub fn commit(&mut self, position: Position) -> Result<()> {
        self.commit_after(position, || Ok(()))
    }

    /// Writes the new segment while `first` runs, and makes it visible only once that has succeeded.
    pub fn commit_after(
        &mut self,
        position: Position,
        first: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        if !self.is_dirty && position == self.committed {
            return first();
        }
        let writer = self.writer()?;
        let mut commit = std::thread::scope(|scope| {
            let first = std::thread::Builder::new().spawn_scoped(scope, first)?;
            let prepared = writer.prepare_commit().map_err(explained);
            first
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                .and(prepared)
        })?;
        commit.set_payload(&serde_json::to_string(&position)?);
        commit.commit().map_err(explained)?;
        self.committed = position;
        self.is_dirty = false;
        Ok(())
    }

    /// Waits for merges, and lets go of threads and memory. What was not committed is dropped.
    pub fn rest(&mut self) -> Result<()> {
        self.is_dirty = false;
        if let Some(writer) = self.writer.take() {
            writer.wait_merging_threads()?;
        }
        Ok(())
    }

    /// Removes the sessions' documents from the disk, their earlier versions too. False if there were none.
    pub fn erase(&mut self, sessions: &HashSet<SessionHash>) -> Result<bool> {
        self.erase_tagged(&sessions.iter().copied().map(Tag::of_session).collect())
    }

    /// The same for the documents with any of `tags`. Call it with nothing uncommitted.
    pub fn erase_tagged(&mut self, tags: &HashSet<Tag>) -> Result<bool> {
        // The views in `damaged/` may be another version's, with the field in another place.
        let field = self.index.schema().get_field("tag")?;
        let numbers = tags.iter().filter_map(|tag| tag.term().value().as_u64());
        let terms: Vec<_> = numbers
            .map(|tag| Term::from_field_u64(field, tag))
            .collect();
        self.rest()?;
        let holds_any = !self.segments_with(&terms)?.is_empty();
        if holds_any {
            self.rewrite_without(&terms)?;
        }
        // Only now is every handle of this process on the old segments gone.
        self.remove_unused_files()?;
        Ok(holds_any)
    }

    /// Windows keeps a file while a query has it mapped, and tantivy takes that for no error.
    fn remove_unused_files(&mut self) -> Result<()> {
        let began = Instant::now();
        loop {
            let collected = self.writer()?.garbage_collect_files().wait();
            let Some(kept) = collected.map_err(explained)?.failed_to_delete_files.pop() else {
                return self.rest();
            };
            ensure!(
                began.elapsed() < READER_PATIENCE,
                "Cannot remove {}, which may hold what is to be erased. Close any other deja, \
                 such as the search screen, and run `deja replay` to finish.",
                self.generation.path().join(kept).display()
            );
            std::thread::sleep(READER_POLL);
        }
    }

    fn rewrite_without(&mut self, terms: &[Term]) -> Result<()> {
        // One query for all, since each deletion takes a few kilobytes until it is committed.
        let query = TermSetQuery::new(terms.iter().cloned());
        self.writer()?.delete_query(Box::new(query))?;
        self.commit(self.committed.clone())?;
        self.rest()?;
        let holders = self.segments_with(terms)?;
        let writer = self.writer()?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        for segment in holders {
            writer.merge(&[segment]).wait()?;
        }
        self.rest()
    }

    /// A term stays in a segment's dictionary when its documents are deleted.
    fn segments_with(&self, terms: &[Term]) -> Result<Vec<SegmentId>> {
        let mut holders = Vec::new();
        for segment in self.index.searchable_segments()? {
            let reader = SegmentReader::open(&segment)?;
            for term in terms {
                if reader.inverted_index(term.field())?.doc_freq(term)? > 0 {
                    holders.push(segment.id());
                    break;
                }
            }
        }
        Ok(holders)
    }

    fn writer(&mut self) -> Result<&mut IndexWriter> {
        self.is_dirty = true;
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => self.start()?,
        };
        Ok(self.writer.insert(writer))
    }

    fn start(&self) -> Result<IndexWriter> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(MEMORY_BYTES)
            .num_merge_threads(1)
            .build();
        let writer = self.index.writer_with_options(options).map_err(explained)?;
        // A commit that was killed leaves files under the names that the next one would use.
        writer.garbage_collect_files().wait().map_err(explained)?;
        let mut policy = LogMergePolicy::default();
        policy.set_max_docs_before_merge(MAX_MERGED_DOCUMENTS);
        policy.set_del_docs_ratio_before_merge(MAX_DELETED_SHARE);
        policy.set_min_layer_size(MIN_LAYER_DOCUMENTS);
        writer.set_merge_policy(Box::new(policy));
        Ok(writer)
    }
}

/// tantivy prints the system's reason, such as a full disk, deep inside a dump of its own types.
fn explained(error: TantivyError) -> anyhow::Error {
    match error {
        TantivyError::IoError(cause)
        | TantivyError::OpenWriteError(OpenWriteError::IoError {
            io_error: cause, ..
        })
        | TantivyError::LockFailure(LockError::IoError(cause), _) => {
            anyhow!("Cannot write the views: {cause}")
        }
        other => anyhow!("Cannot write the views: {other}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::model::Time;
    use crate::store::DataDir;
    use crate::store::index::Kind;

    #[test]
    fn the_files_of_a_killed_commit_are_no_obstacle() {
        let directory = tempfile::tempdir().unwrap();
        let generation = Generation::create(&DataDir::new(directory.path().to_owned())).unwrap();
        let mut views = ViewWriter::create(generation.clone(), Position::default()).unwrap();
        for session in 0..9 {
            views
                .add(
                    SessionHash(session << 8),
                    0,
                    Document::new(Kind("tide"), Time(0), session),
                )
                .unwrap();
        }
        views.commit(Position::default()).unwrap();
        views.rest().unwrap();
        let listing = generation.path().join("meta.json");
        let before = fs::read(&listing).unwrap();
        for _ in 0..2 {
            let mut views = ViewWriter::open(generation.clone()).unwrap();
            views.delete(Tag::of_session(SessionHash(0))).unwrap();
            views.commit(Position::default()).unwrap();
            views.rest().unwrap();
            fs::write(&listing, &before).unwrap();
        }
    }
}
