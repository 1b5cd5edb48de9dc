//! What deja keeps on disk: the [`log`], which is the truth, and the mechanics of the [`index`].

pub mod archive;
pub mod damage;
pub mod index;
pub mod log;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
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

    pub fn damaged(&self) -> PathBuf {
        self.0.join("damaged")
    }

    /// The part of the state that may tell of sessions, and that `forget` therefore clears.
    pub fn traces(&self) -> PathBuf {
        self.state().join("traces")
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
