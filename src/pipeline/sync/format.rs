//! What the files in the folder hold. These types are stored with bincode, so their layout is the
//! format: change nothing without a new [`VERSION`].

use std::io::Read;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cipher::Key;
use crate::model::{Event, SessionHash, SessionId, Time, digest};
use crate::store::{decode, encode};

const VERSION: u8 = 1;
const MAX_HEADER_BYTES: u32 = 1 << 20;
const ZSTD_LEVEL: i32 = 1;

/// Says what a file's body is.
#[derive(Serialize, Deserialize)]
pub enum Header {
    /// There is no body.
    Card(Card),
    /// All the [`Tombstone`]s that the machine knows of.
    Tombstones,
    /// A run of one session's events.
    Part(PartHeader),
}

/// A machine's sign of life.
#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    pub name: String,
    pub time: Time,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PartHeader {
    pub id: SessionId,
    pub span: Span,
    /// The name of the machine that the session ran on.
    pub machine: String,
    /// The writer's home directory, by which an exclusion of `~/…` holds for its paths too.
    pub home: String,
}

/// Which events a part holds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub session: SharedId,
    pub from: Mark,
    pub to: Mark,
    /// The writer only stands in for the machine that the session ran on.
    pub is_relayed: bool,
}

/// Names a session among machines.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct SharedId {
    pub hash: SessionHash,
    /// Where ids are counters or chosen names, a hash of where and when it began.
    pub origin: Option<u64>,
}

/// A point in a session's events. The default is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub events: u64,
    /// Of all those events. It tells apart two writers that went on differently from one point.
    hash: u64,
}

impl Mark {
    pub fn after(mut self, events: &[Event]) -> Result<Self> {
        for event in events {
            self.events += 1;
            self.hash = digest(&[&self.hash.to_le_bytes(), &encode(event)?]);
        }
        Ok(self)
    }
}

/// One act of forgetting. `forget --allow` lifts those that its machine knows of, and no other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tombstone {
    pub session: SharedId,
    pub act: [u8; 8],
    pub is_lifted: bool,
}

/// The bytes of the file called `name`.
pub fn seal(key: &Key, name: &[u8], header: &Header, body: &impl Serialize) -> Result<Vec<u8>> {
    let body = zstd::bulk::compress(&encode(body)?, ZSTD_LEVEL)?;
    let body = key.seal(&body, name)?;
    let body_length = u32::try_from(body.len())?.to_be_bytes();
    let aad = [&[VERSION][..], &body_length, name].concat();
    let header = key.seal(&encode(header)?, &aad)?;
    let header_length = u32::try_from(header.len())?.to_be_bytes();
    Ok([&[VERSION][..], &header_length, &body_length, &header, &body].concat())
}

/// A file whose header has been read.
pub struct Opened<R> {
    pub header: Header,
    body: std::io::Take<R>,
}

impl<R: Read> Opened<R> {
    pub fn new(key: &Key, name: &[u8], mut file: R) -> Result<Self> {
        let mut prefix = [0; 9];
        file.read_exact(&mut prefix)?;
        let [version, a, b, c, d, body_length @ ..] = prefix;
        let header_length = u32::from_be_bytes([a, b, c, d]);
        ensure!(version == VERSION, "it is of version {version}");
        ensure!(header_length <= MAX_HEADER_BYTES, "it is damaged");
        let mut header = vec![0; header_length as usize];
        file.read_exact(&mut header)?;
        let aad = [&[VERSION][..], &body_length, name].concat();
        Ok(Self {
            header: decode(&key.open(&header, &aad)?)?,
            body: file.take(u32::from_be_bytes(body_length).into()),
        })
    }

    pub fn body<T: DeserializeOwned>(&mut self, key: &Key, name: &[u8]) -> Result<T> {
        let mut sealed = Vec::new();
        self.body.read_to_end(&mut sealed)?;
        let plain = zstd::decode_all(&key.open(&sealed, name)?[..])?;
        decode(&plain).context("a newer deja wrote it")
    }
}

#[cfg(test)]
mod tests {
    use super::super::cipher::Secret;
    use super::*;

    #[test]
    fn only_the_whole_file_opens_and_only_under_its_name() {
        let (_, key) = Secret::of("spring tide").unwrap().new_machine().unwrap();
        let open =
            |name: &[u8], file: &[u8]| Opened::new(&key, name, file)?.body::<String>(&key, name);
        let file = seal(&key, b"one", &Header::Tombstones, &"ebb").unwrap();
        assert_eq!(open(b"one", &file).unwrap(), "ebb");
        assert!(open(b"two", &file).is_err());
        for at in 0..file.len() {
            assert!(open(b"one", &file[..at]).is_err(), "cut at {at}");
            let mut damaged = file.clone();
            damaged[at] ^= 1;
            assert!(open(b"one", &damaged).is_err(), "changed at {at}");
        }
    }
}
