//! What deja keeps on disk: the [`log`], which is the truth, and the mechanics of the [`index`].

pub mod archive;
pub mod damage;
pub mod index;
pub mod log;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The data directory's layout.
#[derive(Clone, Debug)]
pub struct DataDir(PathBuf);

impl DataDir {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }

    /// Everything in it can be made again from the log.
    pub fn views(&self) -> PathBuf {
        self.0.join("views")
    }

    /// Small files that processes share. Losing one costs a scan or a repeated hint.
    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }

    /// Every source as it was when last read.
    pub fn scan(&self) -> PathBuf {
        self.state().join("scan")
    }

    /// The key to the sync folder, and what has been exchanged through it.
    pub fn sync(&self) -> PathBuf {
        self.0.join("sync")
    }

    pub fn damaged(&self) -> PathBuf {
        self.0.join("damaged")
    }

    /// The part of the state that may tell of sessions, and that `forget` therefore clears.
    pub fn traces(&self) -> PathBuf {
        self.state().join("traces")
    }

    /// The traces that say what each running session has been told. Its files are named by their
    /// session's hash and hold only hashes, so `forget` leaves those of other sessions.
    pub fn injection_states(&self) -> PathBuf {
        self.traces().join("told")
    }
}

/// A damaged length must not become a huge allocation.
const MAX_DECODED_BYTES: usize = 2 << 30;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    // Measuring first costs less than copying a growing buffer.
    let config = bincode::config::standard();
    let mut size = bincode::enc::write::SizeWriter::default();
    bincode::serde::encode_into_writer(value, &mut size, config)?;
    let mut bytes = Vec::with_capacity(size.bytes_written);
    bincode::serde::encode_into_std_write(value, &mut bytes, config)?;
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    let (value, used) = bincode::serde::decode_from_slice(bytes, config)?;
    ensure!(
        used == bytes.len(),
        "{} bytes follow the encoded value",
        bytes.len() - used
    );
    Ok(value)
}

/// [`encode`] after a checksum, for a file whose loss costs only work.
pub fn encode_checked(value: &impl Serialize) -> Result<Vec<u8>> {
    let body = encode(value)?;
    Ok([&crc32fast::hash(&body).to_be_bytes(), &body[..]].concat())
}

/// None if the bytes are damaged.
pub fn decode_checked<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.split_first_chunk()?;
    if crc32fast::hash(body).to_be_bytes() != *checksum {
        return None;
    }
    decode(body).ok()
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("The system gives no random numbers: {error}"))?;
    Ok(bytes)
}
