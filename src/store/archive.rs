//! The log as one portable file: a header, then a zstd stream of bincode entries that ends in their
//! blake3. Nothing in it is sealed, and everything in it is masked.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::log::FORMAT_VERSION;
use super::{MAX_DECODED_BYTES, decode, encode};
use crate::model::{Event, SessionHash};
use crate::platform::files;

const MAGIC: &[u8; 12] = b"deja archive";
const ZSTD_LEVEL: i32 = 3;

#[derive(Serialize, Deserialize)]
pub enum Entry {
    Forgotten(SessionHash),
    /// The events that follow are this session's, oldest first.
    Session(SessionHash),
    Event(Event),
}

/// Writes beside its path, and takes that name only once it is complete.
pub struct ArchiveWriter {
    path: PathBuf,
    stream: zstd::Encoder<'static, BufWriter<tempfile::NamedTempFile>>,
    hasher: blake3::Hasher,
}

impl ArchiveWriter {
    pub fn create(path: &Path) -> Result<Self> {
        if path.exists() && ArchiveReader::open(path).is_err() {
            bail!(
                "{} exists and is no deja archive. Choose another name.",
                path.display()
            );
        }
        let folder = path.parent().unwrap_or(path);
        ensure!(
            folder.is_dir(),
            "Cannot write {}: there is no such folder.",
            path.display()
        );
        let file = tempfile::NamedTempFile::new_in(folder);
        let mut file = BufWriter::new(
            file.map_err(|error| std::io::Error::from(error.kind()))
                .with_context(|| format!("Cannot write {}", path.display()))?,
        );
        file.write_all(&[MAGIC.as_slice(), &FORMAT_VERSION.to_be_bytes()].concat())?;
        Ok(Self {
            path: path.to_owned(),
            stream: zstd::Encoder::new(file, ZSTD_LEVEL)?,
            hasher: blake3::Hasher::new(),
        })
    }

    pub fn write(&mut self, entry: &Entry) -> Result<()> {
        let bytes = encode(entry)?;
        self.hasher.update(&bytes);
        self.stream
            .write_all(&u32::try_from(bytes.len())?.to_be_bytes())?;
        Ok(self.stream.write_all(&bytes)?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.stream
            .write_all(&[[0; 4].as_slice(), self.hasher.finalize().as_bytes()].concat())?;
        let file = self
            .stream
            .finish()?
            .into_inner()
            .map_err(|error| error.into_error())?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(files::sync_dir(self.path.parent().unwrap_or(&self.path))?)
    }
}

pub struct ArchiveReader {
    stream: zstd::Decoder<'static, BufReader<File>>,
    hasher: blake3::Hasher,
}

impl ArchiveReader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file =
            File::open(path).with_context(|| format!("Cannot read {}", path.display()))?;
        let mut header = [0; MAGIC.len() + 2];
        ensure!(
            file.read_exact(&mut header).is_ok() && header.starts_with(MAGIC),
            "{} is no deja archive.",
            path.display()
        );
        let [.., high, low] = header;
        ensure!(
            u16::from_be_bytes([high, low]) <= FORMAT_VERSION,
            "{} was written by a newer deja. Upgrade deja.",
            path.display()
        );
        Ok(Self {
            stream: zstd::Decoder::new(file)?,
            hasher: blake3::Hasher::new(),
        })
    }

    /// Reads it through, so that nothing is taken from one that is damaged or cut short.
    pub fn check(path: &Path) -> Result<()> {
        let mut reader = Self::open(path)?;
        std::iter::from_fn(|| reader.next().transpose())
            .try_for_each(|entry| entry.map(drop))
            .with_context(|| {
                format!(
                    "{} is damaged or cut short, and nothing was imported",
                    path.display()
                )
            })
    }

    pub fn next(&mut self) -> Result<Option<Entry>> {
        let (mut length, mut bytes) = ([0; 4], Vec::new());
        self.stream.read_exact(&mut length)?;
        let length = u64::from(u32::from_be_bytes(length));
        if length == 0 {
            (&mut self.stream)
                .take(blake3::OUT_LEN as u64 + 1)
                .read_to_end(&mut bytes)?;
            ensure!(
                self.hasher.finalize() == *bytes,
                "its checksum does not match"
            );
            return Ok(None);
        }
        ensure!(length <= MAX_DECODED_BYTES as u64, "an entry is too large");
        (&mut self.stream).take(length).read_to_end(&mut bytes)?;
        self.hasher.update(&bytes);
        decode(&bytes).map(Some)
    }
}
