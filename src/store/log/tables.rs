//! Packs, outlines and cursors in one sled. Writes gather in memory until they are committed as one batch.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::database::{Damaged, Database};
use super::keys::Keys;
use super::layout::{self, CURSORS, EXTENT, Extent, Outline, PACKS, SESSIONS};
use super::seal::Content;
use super::sealer::{Promise, Sealer};
use crate::model::{Event, Seq, SessionHash};
use crate::store::{decode, encode};

/// Larger batches make sled smaller on disk; this much is little to read again after a crash.
const COMMIT_BYTES: usize = 4 << 20;
/// A pack this large is worth handing to another thread.
const BULK_BYTES: usize = 32 << 10;
/// How well transcripts compress, to judge a batch's size before it is sealed.
const USUAL_RATIO: usize = 7;

pub struct Tables {
    pub database: Database,
    pub extent: Extent,
    /// None removes a key.
    pending: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    /// Packs that another thread is still sealing, by key.
    sealing: Vec<(Vec<u8>, Promise)>,
    sealer: Option<Sealer>,
    pending_bytes: usize,
    pending_sessions: HashSet<SessionHash>,
}

fn damaged(error: anyhow::Error) -> anyhow::Error {
    Damaged(error.to_string()).into()
}

impl Tables {
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut database = Database::new(path);
        let extent = database
            .get(EXTENT)?
            .map(|extent| decode(&extent).map_err(damaged))
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            database,
            extent,
            pending: BTreeMap::new(),
            sealing: Vec::new(),
            sealer: None,
            pending_bytes: 0,
            pending_sessions: HashSet::new(),
        })
    }

    pub fn put(&mut self, session: SessionHash, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.pending_bytes += value.as_ref().map_or(0, Vec::len);
        self.pending_sessions.insert(session);
        self.pending.insert(key, value);
    }

    pub fn put_events(
        &mut self,
        keys: &mut Keys,
        session: SessionHash,
        pack: &[(Seq, &Event)],
    ) -> Result<()> {
        let outlines: Vec<_> = pack
            .iter()
            .map(|(seq, event)| Outline::of(*seq, event))
            .collect();
        let unsealed = keys.prepare(session, Content::Events, &pack)?;
        if unsealed.plain.len() < BULK_BYTES {
            return self.put_pack(session, &outlines, unsealed.seal()?);
        }
        self.pending_bytes += unsealed.plain.len() / USUAL_RATIO;
        let key = self.put_outlines(session, &outlines)?;
        self.sealing.extend(key.map(|key| {
            (
                key,
                self.sealer.get_or_insert_with(Sealer::start).seal(unsealed),
            )
        }));
        Ok(())
    }

    pub fn put_pack(
        &mut self,
        session: SessionHash,
        outlines: &[Outline],
        sealed: Vec<u8>,
    ) -> Result<()> {
        if let Some(key) = self.put_outlines(session, outlines)? {
            self.put(session, key, Some(sealed));
        }
        Ok(())
    }

    /// Gives the key of their pack.
    fn put_outlines(
        &mut self,
        session: SessionHash,
        outlines: &[Outline],
    ) -> Result<Option<Vec<u8>>> {
        let Some(last) = outlines.last().map(|outline| outline.seq) else {
            return Ok(None);
        };
        self.put(
            session,
            layout::key(SESSIONS, &[session.0, last.0]),
            Some(encode(&outlines)?),
        );
        self.extent = Extent {
            head: self.extent.head.max(last),
            events: self.extent.events + outlines.len() as u64,
        };
        Ok(Some(layout::key(PACKS, &[last.0])))
    }

    pub fn is_full(&self) -> bool {
        self.pending_bytes >= COMMIT_BYTES
    }

    pub fn has_pending(&self, session: SessionHash) -> bool {
        self.pending_sessions.contains(&session)
    }

    /// Gives the bytes written, if there was anything to write.
    pub fn commit(&mut self, keys: &mut Keys) -> Result<Option<usize>> {
        let bytes = self.start_commit(keys)?;
        self.database.wait().map(|()| bytes)
    }

    /// The same, without waiting for the disk. The keys go first, since no event may be there without its key.
    pub fn start_commit(&mut self, keys: &mut Keys) -> Result<Option<usize>> {
        keys.sync()?;
        if self.pending.is_empty() {
            return Ok(None);
        }
        let (pending, sealing) = (
            std::mem::take(&mut self.pending),
            std::mem::take(&mut self.sealing),
        );
        let (bytes, extent) = (
            std::mem::take(&mut self.pending_bytes),
            encode(&self.extent)?,
        );
        let batch = move || {
            let mut batch = sled::Batch::default();
            for (key, value) in pending {
                match value {
                    Some(value) => batch.insert(key, value),
                    None => batch.remove(key),
                }
            }
            for (key, promise) in sealing {
                batch.insert(key, promise.wait()?);
            }
            batch.insert(EXTENT, extent);
            Ok(batch)
        };
        self.pending_sessions.clear();
        self.database.write(batch, bytes).map(|()| Some(bytes))
    }

    /// Makes the next commit write the extent even if nothing else changed.
    pub fn raise_head(&mut self, head: Seq) {
        self.extent.head = self.extent.head.max(head);
        self.pending.insert(EXTENT.to_vec(), None);
    }

    /// The committed events of one session or of all, by session and then oldest first.
    pub fn outlines(
        &mut self,
        session: Option<SessionHash>,
    ) -> Result<Vec<(SessionHash, Outline)>> {
        let entries = self.database.scan(&layout::key(
            SESSIONS,
            session.map(|session| session.0).as_slice(),
        ))?;
        let mut all = Vec::new();
        for (key, value) in entries {
            let read = || {
                Ok((
                    SessionHash(layout::number(&key, 0)?),
                    Seq(layout::number(&key, 1)?),
                    decode::<Vec<Outline>>(&value)?,
                ))
            };
            let (session, pack, outlines) = read().map_err(damaged)?;
            all.extend(outlines.into_iter().map(|mut outline| {
                outline.pack = pack;
                (session, outline)
            }));
        }
        Ok(all)
    }

    pub fn sealed_pack(&mut self, pack: Seq) -> Result<sled::IVec> {
        self.database
            .get(&layout::key(PACKS, &[pack.0]))?
            .ok_or_else(|| Damaged(format!("event {} is missing", pack.0)).into())
    }

    pub fn pack(&mut self, keys: &Keys, pack: Seq) -> Result<layout::Pack> {
        keys.unseal(&self.sealed_pack(pack)?)
            .map_err(|error| Damaged(format!("event {} cannot be read, as {error}", pack.0)).into())
    }

    /// Each cursor's key and sealed value, with its session.
    pub fn cursors(&mut self) -> Result<Vec<(SessionHash, sled::IVec, sled::IVec)>> {
        let entries = self.database.scan(&[CURSORS])?.into_iter();
        entries
            .map(|(key, value)| {
                Ok((
                    SessionHash(layout::number(&key, 1).map_err(damaged)?),
                    key,
                    value,
                ))
            })
            .collect()
    }
}
