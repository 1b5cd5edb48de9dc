//! An archive on its way between a command and the writer.

use std::fs::File;
use std::io::{self, Seek};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::platform::files;
use crate::store::DataDir;

/// A file that goes with a request or an answer. On the control channel the message holds its
/// length, and its bytes follow the message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enclosure {
    length: u64,
    #[serde(skip)]
    file: Option<Arc<File>>,
}

impl Enclosure {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len(),
            file: Some(Arc::new(file)),
        })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// The file, ready to be read from its start.
    pub fn rewound(&self) -> io::Result<&File> {
        let mut file = self.file.as_deref().ok_or(io::ErrorKind::NotFound)?;
        file.rewind()?;
        Ok(file)
    }

    /// Gives the empty file into which the bytes that follow the message are to be written.
    pub(super) fn receive(&mut self, data: &DataDir) -> Result<&File> {
        Ok(self.file.insert(Arc::new(unnamed_file(data)?)))
    }
}

/// A file that no crash can leave behind. It is in the data directory, since the system's temporary
/// one is often small or held in memory.
pub fn unnamed_file(data: &DataDir) -> Result<File> {
    files::create_private_dir(data.path())
        .and_then(|()| tempfile::tempfile_in(data.path()))
        .with_context(|| format!("Cannot write to {}", data.path().display()))
}
