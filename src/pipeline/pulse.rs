//! `writer.pulse`: how a process that waits for the writer tells a long job from a stuck one, and
//! learns which process the writer is. An idle writer leaves it alone.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use crate::platform::files;
use crate::platform::owner::{self, Process};
use crate::store::DataDir;

/// Two counters. They start at random, so that a new writer's pulse differs from the last one's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pulse {
    /// Goes up every second of a job.
    pub alive: u32,
    /// Goes up when the job has got further.
    pub progress: u32,
}

fn path(data: &DataDir) -> PathBuf {
    data.path().join("writer.pulse")
}

/// The process that is the writer, where the system tells.
pub fn writer(data: &DataDir) -> Option<Process> {
    Process::owning(&path(data))
}

impl Pulse {
    pub fn load(data: &DataDir) -> Option<Self> {
        Self::read(&File::open(path(data)).ok()?).ok()
    }

    fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = [0; 8];
        file.rewind()?;
        file.read_exact(&mut bytes)?;
        Ok(Self::from_bits(u64::from_be_bytes(bytes)))
    }

    fn from_bits(bits: u64) -> Self {
        Self {
            alive: (bits >> 32) as u32,
            progress: bits as u32,
        }
    }

    fn write(self, mut file: &File) -> io::Result<()> {
        let bits = u64::from(self.alive) << 32 | u64::from(self.progress);
        file.rewind()?;
        file.write_all(&bits.to_be_bytes())
    }
}

/// The writer's side.
pub struct PulseFile {
    path: PathBuf,
    /// None if it cannot be written, as on a full disk. That is no reason not to work.
    file: Option<File>,
    pulse: Pulse,
}

impl PulseFile {
    pub fn create(data: &DataDir) -> Self {
        let file = files::private().open(path(data)).ok();
        if let Some(file) = &file {
            owner::claim(file);
        }
        let mut created = Self {
            path: path(data),
            file,
            pulse: Pulse::from_bits(getrandom::u64().unwrap_or_default()),
        };
        created.beat(true);
        created
    }

    pub fn beat(&mut self, has_progressed: bool) {
        self.pulse.alive = self.pulse.alive.wrapping_add(1);
        self.pulse.progress = self.pulse.progress.wrapping_add(has_progressed.into());
        if let Some(file) = &self.file
            && let Err(error) = self.pulse.write(file)
        {
            tracing::warn!("cannot write {}: {error}", self.path.display());
            self.file = None;
        }
    }

    /// False once a backup has been copied over it, which leaves the lock's file in place.
    pub fn is_untouched(&self) -> bool {
        self.file.as_ref().is_none_or(|file| {
            files::is_still_at(file, &self.path) && Pulse::read(file).ok() == Some(self.pulse)
        })
    }
}
