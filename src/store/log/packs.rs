//! `log/packs/`: numbered files of sealed packs, which are only ever appended to or removed whole.
//!
//! Each pack lies in a frame: a header, a [`Label`], and the sealed bytes. The header has a mark,
//! both lengths and a checksum, so a reader finds the next whole frame behind any damage.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Damaged;
use super::keys::KeyName;
use super::outline::Summary;
use crate::model::{SessionHash, SourceHash};
use crate::platform::files;
use crate::store::{decode, encode};

pub const FOLDER: &str = "packs";
const MARK: [u8; 4] = *b"\xd3\x1a\x9a\xf2";
/// The mark, the checksum of all that follows it, and the lengths of the label and the sealed bytes.
const HEADER_BYTES: usize = 16;
/// A file is closed at this size. It bounds what `forget` rewrites and what a lost file costs.
const FILE_BYTES: u64 = 16 << 20;
/// What a sector that cannot be read costs.
const PAGE_BYTES: usize = 4096;

/// All that is needed to list a pack, also without its key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub session: SessionHash,
    /// The source whose cursor was committed with it.
    pub source: Option<SourceHash>,
    pub key: KeyName,
    /// The version of the redaction rules that it has been through.
    pub rules: u32,
    pub events: Vec<Summary>,
}

/// Where a frame lies. Later frames sort last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: u32,
    pub offset: u64,
    pub length: u32,
}

impl Location {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.length)
    }
}

/// Bytes of a file that belong to no whole frame.
pub struct Flaw {
    pub file: u32,
    pub range: Range<u64>,
}

/// What a search of files found.
#[derive(Default)]
pub struct Found {
    pub packs: Vec<(Location, Label)>,
    pub flaws: Vec<Flaw>,
}

fn frame(label: &Label, sealed: &[u8]) -> Result<Vec<u8>> {
    let label = encode(label)?;
    let mut frame = Vec::with_capacity(HEADER_BYTES + label.len() + sealed.len());
    frame.extend(MARK);
    frame.extend([0; 4]);
    frame.extend(u32::try_from(label.len())?.to_be_bytes());
    frame.extend(u32::try_from(sealed.len())?.to_be_bytes());
    frame.extend(label);
    frame.extend(sealed);
    let checksum = crc32fast::hash(&frame[8..]);
    frame[4..8].copy_from_slice(&checksum.to_be_bytes());
    Ok(frame)
}

/// The label of the whole frame that `bytes` start with, and where its sealed bytes are.
fn parse(bytes: &[u8]) -> Option<(Label, Range<usize>)> {
    let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let start = HEADER_BYTES.checked_add(number(8)? as usize)?;
    let end = start.checked_add(number(12)? as usize)?;
    if !bytes.starts_with(&MARK) || crc32fast::hash(bytes.get(8..end)?) != number(4)? {
        return None;
    }
    Some((decode(&bytes[HEADER_BYTES..start]).ok()?, start..end))
}

#[derive(Clone)]
pub struct PackFiles(PathBuf);

impl PackFiles {
    pub fn of(log: &Path) -> Self {
        Self(log.join(FOLDER))
    }

    pub fn path(&self, file: u32) -> PathBuf {
        self.0.join(format!("{file:08}"))
    }

    /// Each file's number and length, oldest first.
    pub fn list(&self) -> Result<Vec<(u32, u64)>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("Cannot read {}", self.0.display()))?,
        };
        let mut listed = Vec::new();
        for entry in entries {
            let entry = entry?;
            if let Ok(file) = entry.file_name().to_string_lossy().parse()
                && entry.path() == self.path(file)
            {
                listed.push((file, fs::metadata(entry.path())?.len()));
            }
        }
        listed.sort_unstable();
        Ok(listed)
    }

    /// The sealed bytes of a pack.
    pub fn read(&self, location: Location) -> Result<Vec<u8>> {
        let mut bytes = self.bytes(location.file, location.offset..location.end())?;
        match parse(&bytes) {
            Some((_, sealed)) if sealed.end == bytes.len() => {
                bytes.drain(..sealed.start);
                Ok(bytes)
            }
            _ => {
                let Location { file, offset, .. } = location;
                Err(Damaged(format!(
                    "the pack at byte {offset} of file {file} is not whole"
                ))
                .into())
            }
        }
    }

    /// Part of a file. What the file lacks, or the disk cannot give, reads as zeros.
    pub fn bytes(&self, file: u32, range: Range<u64>) -> Result<Vec<u8>> {
        let path = self.path(file);
        let mut bytes = vec![0; usize::try_from(range.end - range.start)?];
        let mut opened = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(bytes),
            opened => opened.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        let mut read_at = |offset, buffer: &mut [u8]| {
            opened.seek(SeekFrom::Start(offset))?;
            opened.read_exact(buffer)
        };
        if read_at(range.start, &mut bytes).is_err() {
            for (offset, page) in range.step_by(PAGE_BYTES).zip(bytes.chunks_mut(PAGE_BYTES)) {
                if read_at(offset, page).is_err() {
                    page.fill(0);
                }
            }
        }
        Ok(bytes)
    }

    /// Adds to `found` every whole frame in part of a file, and whatever lies between them.
    pub fn search(&self, file: u32, range: Range<u64>, found: &mut Found) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let bytes = self.bytes(file, range.clone())?;
        let mut whole_until = range.start;
        for at in memchr::memmem::find_iter(&bytes, &MARK) {
            let offset = range.start + at as u64;
            if offset < whole_until {
                continue;
            }
            let Some((label, sealed)) = parse(&bytes[at..]) else {
                continue;
            };
            found.note_flaw(file, whole_until..offset);
            let location = Location {
                file,
                offset,
                length: u32::try_from(sealed.end)?,
            };
            found.packs.push((location, label));
            whole_until = location.end();
        }
        found.note_flaw(file, whole_until..range.end);
        Ok(())
    }

    /// For a file that a killed process may have written without syncing it.
    pub fn sync(&self, file: u32) -> Result<()> {
        let path = self.path(file);
        let sync = || {
            // Windows syncs only what is open for writing.
            let opened = File::options()
                .read(true)
                .write(cfg!(windows))
                .open(&path)?;
            opened.sync_data()?;
            files::sync_dir(&self.0)
        };
        sync().with_context(|| format!("Cannot write {}", path.display()))
    }

    pub fn remove(&self, file: u32) -> Result<()> {
        let path = self.path(file);
        let remove = || {
            files::remove(&path)?;
            files::sync_dir(&self.0)
        };
        remove().with_context(|| format!("Cannot remove {}", path.display()))
    }

    /// Appends packs to `file`, or to the next if that is full, and syncs them.
    pub fn append(
        &self,
        mut file: u32,
        packs: Vec<(Label, Vec<u8>)>,
    ) -> Result<Vec<(Location, Label)>> {
        let mut appended = Vec::new();
        if packs.is_empty() {
            return Ok(appended);
        }
        while files::size(&self.path(file)) >= FILE_BYTES {
            file += 1;
        }
        let path = self.path(file);
        let start = files::size(&path);
        let mut bytes = Vec::new();
        for (label, sealed) in packs {
            let frame = frame(&label, &sealed)?;
            let location = Location {
                file,
                offset: start + bytes.len() as u64,
                length: u32::try_from(frame.len())?,
            };
            bytes.extend(frame);
            appended.push((location, label));
        }
        self.write_at_end(&path, &bytes)
            .with_context(|| format!("Cannot write {}", path.display()))?;
        Ok(appended)
    }

    fn write_at_end(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        files::create_private_dir(&self.0)?;
        let mut file = files::private().open(path)?;
        let start = file.seek(SeekFrom::End(0))?;
        if let Err(error) = file.write_all(bytes).and_then(|()| file.sync_data()) {
            // A disk that is full gets its space back. If this fails too, it is a torn end like any other.
            let _ = file.set_len(start);
            return Err(error);
        }
        if start == 0 {
            // The file's name has to be durable too, and so have those of the folders, which may be new.
            for folder in self.0.ancestors().take(3) {
                files::sync_dir(folder)?;
            }
        }
        Ok(())
    }
}

impl Found {
    fn note_flaw(&mut self, file: u32, range: Range<u64>) {
        if !range.is_empty() {
            self.flaws.push(Flaw { file, range });
        }
    }
}
