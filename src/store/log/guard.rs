//! `log/guard`: a second record of how much the log holds, since sled says nothing when it loses
//! its last commits. Queries read it to learn the log's end without opening the log.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::catalog::Tally;
use super::{LOG_VERSION, database, keys, packs};
use crate::error::UserError;
use crate::model::Seq;
use crate::platform::files::{self, Stat};
use crate::store::encode;

pub const NAME: &str = "guard";
/// Within one disk sector, so it is never half-written.
const BYTES: usize = 128;

/// How much the log holds. Each commit writes it to sled, and then to the guard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// Of two extents, the one with more commits is the newer.
    pub commits: u64,
    /// The last sequence number given out, which outlives a forgotten event.
    pub head: Seq,
    /// Of the events that can be read.
    pub tally: Tally,
    /// The file that packs are appended to. A number is never used again, in case its file comes back.
    pub file: u32,
    pub key_slots: u32,
    /// Slots that neither copy holds, and that have been reported.
    pub lost_keys: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// In use, or left so by a crash.
    Open,
    Closed {
        /// Of the log's files, to see at a glance that nobody has written to them since.
        stamp: u64,
    },
    Damaged,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Guard {
    /// First, so that every version can read it.
    version: u16,
    /// The version of the redaction rules that all of the log has been through.
    pub rules: u32,
    pub extent: Extent,
    pub condition: Condition,
}

impl Guard {
    pub fn new(rules: u32, extent: Extent) -> Self {
        Self {
            version: LOG_VERSION,
            rules,
            extent,
            condition: Condition::Open,
        }
    }

    /// None if it is missing, damaged, or of an older format.
    pub fn load(directory: &Path) -> Result<Option<Self>> {
        match read::<u16>(directory) {
            Some(LOG_VERSION) => Ok(read(directory)),
            Some(version) if version > LOG_VERSION => bail!(UserError::new(
                format!(
                    "The log in {} was written by a newer deja.",
                    directory.display()
                ),
                "Upgrade deja."
            )),
            _ => Ok(None),
        }
    }

    /// In place, so that it needs no free space. It is saved last, so it may lag but never lead.
    pub fn save(&self, directory: &Path) -> Result<()> {
        let mut body = encode(self)?;
        body.resize(BYTES - 4, 0);
        let bytes = [&crc32fast::hash(&body).to_be_bytes(), &body[..]].concat();
        let path = directory.join(NAME);
        files::private()
            .open(&path)
            .and_then(|mut file| file.write_all(&bytes))
            .with_context(|| format!("Cannot write {}", path.display()))
    }
}

/// The first fields of the guard in `directory`, of whatever version, if its checksum holds.
pub fn read<T: DeserializeOwned>(directory: &Path) -> Option<T> {
    let bytes = fs::read(directory.join(NAME)).ok()?;
    let (checksum, body) = bytes.get(..BYTES)?.split_first_chunk()?;
    if crc32fast::hash(body).to_be_bytes() != *checksum {
        return None;
    }
    let (fields, _) = bincode::serde::decode_from_slice(body, bincode::config::standard()).ok()?;
    Some(fields)
}

impl Condition {
    /// What a log that was closed just now has. It costs one `stat` for each file.
    pub fn closed_now(directory: &Path) -> Self {
        let mut paths = Vec::from(keys::COPIES.map(|name| directory.join(name)));
        paths.extend(["db", "conf"].map(|name| directory.join(database::FOLDER).join(name)));
        if let Ok(entries) = fs::read_dir(directory.join(packs::FOLDER)) {
            paths.extend(entries.flatten().map(|entry| entry.path()));
        }
        let mut stamp = 0_u64;
        for metadata in paths.iter().flat_map(|path| path.metadata()) {
            stamp = stamp.wrapping_add(Stat::from(&metadata).stamp);
        }
        Self::Closed { stamp }
    }
}
