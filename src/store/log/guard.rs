//! What is kept outside sled to notice that it lost something, since it says nothing when it does.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::database::blobs;
use super::layout::{Extent, FORMAT_VERSION};
use super::{SLED, keys};
use crate::platform::files::{self, Stat};
use crate::store::encode;

const NAME: &str = "guard";
/// Within one disk sector, so it is never half-written.
const BYTES: usize = 128;
const SEGMENT_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// In use, or left so by a crash.
    #[default]
    Open,
    Closed {
        /// Of the bytes that sled reads when it is opened, and cuts off from the first bad one.
        newest: u32,
        /// Of the main files, to see at a glance that nobody else wrote to them.
        stamp: u64,
    },
    Damaged,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    /// First, so that every version can read it.
    pub format: u16,
    /// The version of the redaction rules that all of the log has been through.
    pub rules: u32,
    /// As last flushed.
    pub extent: Extent,
    pub key_slots: u32,
    /// Small commits since the log was last written anew. Each wastes space.
    pub loose_commits: u64,
    pub condition: Condition,
}

impl Guard {
    pub fn new(rules: u32) -> Self {
        Self {
            format: FORMAT_VERSION,
            rules,
            extent: Extent::default(),
            key_slots: 0,
            loose_commits: 0,
            condition: Condition::Open,
        }
    }

    /// None if it is missing or damaged.
    pub fn load(directory: &Path) -> Result<Option<Self>> {
        let bytes = fs::read(directory.join(NAME)).unwrap_or_default();
        let checked = bytes
            .split_first_chunk()
            .filter(|(sum, body)| crc32fast::hash(body).to_be_bytes() == **sum);
        let Some((_, body)) = checked.filter(|_| bytes.len() >= BYTES) else {
            return Ok(None);
        };
        let config = bincode::config::standard();
        let (format, _): (u16, _) = bincode::serde::decode_from_slice(body, config)?;
        anyhow::ensure!(
            format <= FORMAT_VERSION,
            "The log in {} was written by a newer deja. Upgrade deja.",
            directory.display()
        );
        Ok(Some(bincode::serde::decode_from_slice(body, config)?.0))
    }

    /// In place, so that it needs no free space. It is saved after sled is flushed, so it may lag but never lead.
    pub fn save(&self, directory: &Path) -> Result<()> {
        let mut body = encode(self)?;
        body.resize(BYTES - 4, 0);
        let (path, bytes) = (
            directory.join(NAME),
            [&crc32fast::hash(&body).to_be_bytes(), &body[..]].concat(),
        );
        files::private()
            .open(&path)
            .and_then(|mut file| file.write_all(&bytes))
            .with_context(|| format!("Cannot write {}", path.display()))
    }

    /// Whether it was closed in order and nobody has written to it since. It costs a few `stat` calls.
    pub fn is_untouched(&self, directory: &Path) -> bool {
        matches!(self.condition, Condition::Closed { stamp: closed, .. } if closed == stamp(directory))
    }
}

impl Condition {
    pub fn closed_now(directory: &Path) -> Self {
        newest_checksum(&directory.join(SLED)).map_or(Self::Open, |newest| Self::Closed {
            newest,
            stamp: stamp(directory),
        })
    }
}

fn stamp(directory: &Path) -> u64 {
    let paths = ["db", "blobs", "conf"]
        .map(|name| directory.join(SLED).join(name))
        .into_iter()
        .chain(keys::COPIES.map(|name| directory.join(name)));
    paths
        .filter_map(|path| path.metadata().ok())
        .fold(0, |sum, metadata| {
            sum.wrapping_add(Stat::from(&metadata).stamp)
        })
}

/// sled recovers from its snapshot, whose name is a position, and the segments and blobs after that.
fn newest_checksum(sled: &Path) -> io::Result<u32> {
    let mut hasher = crc32fast::Hasher::new();
    let position = |entry: fs::DirEntry| {
        Some((
            u64::from_str_radix(entry.file_name().to_str()?.strip_prefix("snap.")?, 16).ok()?,
            entry.path(),
        ))
    };
    let snapshot = fs::read_dir(sled)?.flatten().filter_map(position).max();
    let from = snapshot
        .as_ref()
        .map_or(0, |(position, _)| position / SEGMENT_BYTES * SEGMENT_BYTES);
    let mut whole: Vec<_> = blobs(sled)
        .filter(|(position, _)| *position >= from)
        .chain(snapshot)
        .collect();
    whole.sort_unstable();
    for (_, path) in whole {
        hasher.update(&fs::read(path)?);
    }
    let (mut file, mut bytes) = (File::open(sled.join("db"))?, Vec::new());
    for start in (0..file.metadata()?.len()).step_by(SEGMENT_BYTES as usize) {
        bytes.clear();
        file.seek(SeekFrom::Start(start))?;
        (&file).take(20).read_to_end(&mut bytes)?;
        // A segment opens with a checksum and its position, inverted.
        let position = bytes
            .get(4..)
            .and_then(<[u8]>::first_chunk)
            .map(|position| u64::from_le_bytes(*position) ^ i64::MAX as u64);
        if position.is_some_and(|position| position >= from && position % SEGMENT_BYTES == 0) {
            (&file).take(SEGMENT_BYTES - 20).read_to_end(&mut bytes)?;
        }
        hasher.update(&bytes);
    }
    Ok(hasher.finalize())
}
