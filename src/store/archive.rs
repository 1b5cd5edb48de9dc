//! The log as one portable file: a header, then a zstd stream of bincode parts that ends in their
//! blake3. Nothing in it is sealed, and everything in it is masked.

use std::io::{self, BufReader, Read, Write};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{MAX_DECODED_BYTES, decode, encode};
use crate::model::{Event, SessionHash};

const MAGIC: &[u8; 12] = b"deja archive";
const VERSION: u16 = 1;
const ZSTD_LEVEL: i32 = 3;
/// Stands where the next part's length would.
const END: u32 = 0;

#[derive(Serialize, Deserialize)]
pub enum Part {
    Forgotten(SessionHash),
    /// The events that follow are this session's: first those that say whose it is, then its records.
    Session(SessionHash),
    Event(Event),
}

/// Why a file cannot be read as an archive. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("is no deja archive")]
    Foreign,
    #[error("was written by a newer deja")]
    Newer,
    #[error("is damaged or cut short ({0})")]
    Damaged(String),
    #[error("cannot be read ({0})")]
    Unreadable(io::Error),
}

impl From<io::Error> for ArchiveError {
    fn from(error: io::Error) -> Self {
        // zstd reports what it cannot decode as an I/O error too.
        match error.raw_os_error() {
            Some(_) => Self::Unreadable(error),
            None => Self::Damaged(error.to_string()),
        }
    }
}

pub struct ArchiveWriter<W: Write> {
    stream: zstd::Encoder<'static, W>,
    hasher: blake3::Hasher,
}

impl<W: Write> ArchiveWriter<W> {
    pub fn new(mut output: W) -> Result<Self> {
        output.write_all(MAGIC)?;
        output.write_all(&VERSION.to_be_bytes())?;
        Ok(Self {
            stream: zstd::Encoder::new(output, ZSTD_LEVEL)?,
            hasher: blake3::Hasher::new(),
        })
    }

    pub fn write(&mut self, part: &Part) -> Result<()> {
        let bytes = encode(part)?;
        let length = u32::try_from(bytes.len())?;
        self.hasher.update(&bytes);
        self.stream.write_all(&length.to_be_bytes())?;
        self.stream.write_all(&bytes)?;
        Ok(())
    }

    pub fn finish(mut self) -> Result<W> {
        self.stream.write_all(&END.to_be_bytes())?;
        self.stream.write_all(self.hasher.finalize().as_bytes())?;
        Ok(self.stream.finish()?)
    }
}

/// Gives the sessions in turn, and the events of each. The checksum is known to match only once
/// [`Self::next_session`] has given none.
pub struct ArchiveReader<R: Read> {
    stream: zstd::Decoder<'static, BufReader<R>>,
    hasher: blake3::Hasher,
    has_ended: bool,
    /// The session at whose start [`Self::next_event`] stopped.
    upcoming: Option<SessionHash>,
    /// The tombstones met so far. They precede all sessions.
    pub forgotten: Vec<SessionHash>,
}

impl<R: Read> ArchiveReader<R> {
    pub fn new(mut input: R) -> Result<Self, ArchiveError> {
        let mut header = Vec::new();
        let header_bytes = MAGIC.len() + size_of_val(&VERSION);
        (&mut input)
            .take(header_bytes as u64)
            .read_to_end(&mut header)?;
        let Some(&[high, low]) = header.strip_prefix(MAGIC) else {
            return Err(ArchiveError::Foreign);
        };
        if u16::from_be_bytes([high, low]) > VERSION {
            return Err(ArchiveError::Newer);
        }
        Ok(Self {
            stream: zstd::Decoder::new(input)?,
            hasher: blake3::Hasher::new(),
            has_ended: false,
            upcoming: None,
            forgotten: Vec::new(),
        })
    }

    /// Reads all of `input`, so that nothing is taken from an archive that is damaged or cut short.
    pub fn check(input: R) -> Result<(), ArchiveError> {
        let mut archive = Self::new(input)?;
        while archive.next_session()?.is_some() {}
        Ok(())
    }

    /// Skips what is left of the current session.
    pub fn next_session(&mut self) -> Result<Option<SessionHash>, ArchiveError> {
        while self.next_event()?.is_some() {}
        Ok(self.upcoming.take())
    }

    /// None at the end of the current session.
    pub fn next_event(&mut self) -> Result<Option<Event>, ArchiveError> {
        while self.upcoming.is_none() && !self.has_ended {
            match self.next_part()? {
                Some(Part::Event(event)) => return Ok(Some(event)),
                Some(Part::Forgotten(session)) => self.forgotten.push(session),
                Some(Part::Session(session)) => self.upcoming = Some(session),
                None => self.has_ended = true,
            }
        }
        Ok(None)
    }

    fn next_part(&mut self) -> Result<Option<Part>, ArchiveError> {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        if length == END {
            // One byte more, to notice anything that follows.
            let checksum = self.read_up_to(blake3::OUT_LEN + 1)?;
            if self.hasher.finalize() != *checksum {
                return Err(ArchiveError::Damaged("its checksum does not match".into()));
            }
            return Ok(None);
        }
        if length as usize > MAX_DECODED_BYTES {
            return Err(ArchiveError::Damaged("a part is too large".into()));
        }
        let bytes = self.read_up_to(length as usize)?;
        self.hasher.update(&bytes);
        match decode(&bytes) {
            Ok(part) => Ok(Some(part)),
            Err(_) => Err(ArchiveError::Damaged("a part cannot be decoded".into())),
        }
    }

    fn read_up_to(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.stream)
            .take(length as u64)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
