//! One file of a store, with the files that belong to it.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::pattern::Captures;
use crate::ingest::{AgentStorage, Root, Store};
use crate::model::{SourceHash, Time, digest};
use crate::platform::files::Stat;

const WAL_SUFFIX: &str = "-wal";

/// Differs whenever a source has to be looked at again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Of the transcript and the related files.
    pub content: u64,
    pub sidecars: u64,
}

#[derive(Clone)]
pub struct Source {
    pub agent: AgentStorage,
    pub store: &'static Store,
    pub root: PathBuf,
    pub path: PathBuf,
    pub hash: SourceHash,
    /// Taken before any read, so that a write during the read is seen next time.
    pub stat: Stat,
    pub stamp: Stamp,
    /// Where its sessions ran, if its root or the hash in its path tells.
    pub(crate) directory: Option<String>,
    captures: Captures,
}

impl Source {
    pub(crate) fn new(root: &Root, path: PathBuf, stat: Stat, captures: Captures) -> Self {
        let Root { agent, store, .. } = *root;
        let hash = SourceHash(digest(&[
            agent.id.as_bytes(),
            store.name.as_bytes(),
            path.as_os_str().as_encoded_bytes(),
        ]));
        let mut source = Self {
            agent,
            store,
            root: root.path.clone(),
            path,
            hash,
            stat,
            stamp: Stamp::default(),
            directory: None,
            captures,
        };
        let by_hash = || root.projects.with_sha256(source.capture("key")?);
        let directory = root.owner.as_deref().or_else(by_hash);
        source.directory = directory.and_then(Path::to_str).map(str::to_owned);
        source.take_stamp();
        source
    }

    fn take_stamp(&mut self) {
        let mut stamp = Stamp {
            content: self
                .stat
                .stamp
                .wrapping_add(self.store.reader_version.into()),
            sidecars: 0,
        };
        let mut modified = self.stat.modified;
        for stat in self.related().flat_map(|path| stats(&path)) {
            stamp.content = stamp.content.wrapping_add(stat.stamp);
            modified = modified.max(stat.modified);
        }
        // The directory may become known after the transcript was read.
        if let Some(directory) = &self.directory {
            stamp.sidecars = digest(&[directory.as_bytes()]);
        }
        for stat in self
            .sidecar_paths()
            .into_iter()
            .flat_map(|path| stats(&path))
        {
            stamp.sidecars = stamp.sidecars.wrapping_add(stat.stamp);
        }
        self.stamp = stamp;
        self.stat.modified = modified;
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    /// Whether its agent may be about to write the files that go with it.
    pub fn was_just_written(&self) -> bool {
        let age = Time::from(SystemTime::now()).0 - self.stat.modified.0;
        (0..Time::MINUTE).contains(&age)
    }

    /// What `{name}` matched in the location's pattern.
    pub fn capture(&self, name: &str) -> Option<&str> {
        self.captures
            .iter()
            .find(|(label, _)| *label == name)
            .map(|(_, text)| text.as_str())
    }

    /// Fills in a path template. None if it names something that this source's pattern has not.
    pub fn beside(&self, template: &str) -> Option<PathBuf> {
        let mut filled = OsString::with_capacity(self.path.as_os_str().len() + template.len());
        let mut rest = template;
        while let Some((before, opened)) = rest.split_once('{') {
            let (name, after) = opened.split_once('}')?;
            filled.push(before);
            filled.push(match name {
                "root" => self.root.as_os_str(),
                "path" => self.path.as_os_str(),
                "dir" => self.path.parent()?.as_os_str(),
                name => self.capture(name)?.as_ref(),
            });
            rest = after;
        }
        filled.push(rest);
        let mut path = PathBuf::new();
        for component in Path::new(&filled).components() {
            if component == Component::ParentDir {
                path.pop();
            } else {
                path.push(component);
            }
        }
        Some(path)
    }

    pub(crate) fn related(&self) -> impl Iterator<Item = PathBuf> {
        self.store
            .related
            .iter()
            .filter_map(|template| self.beside(template))
    }

    /// A sidecar with a reader of its own may be a database, whose changes are in its write-ahead log.
    pub(crate) fn sidecar_paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for sidecar in self.store.sidecars {
            paths.extend(self.beside(sidecar.path));
            if sidecar.read.is_some() {
                paths.extend(self.beside(&format!("{}{WAL_SUFFIX}", sidecar.path)));
            }
        }
        paths
    }
}

/// Of a file, or of the files directly in a folder. An empty file counts as none, since merely
/// opening a database can leave an empty write-ahead log behind.
fn stats(path: &Path) -> Vec<Stat> {
    let has_content = |file: &Metadata| file.is_file() && file.len() > 0;
    let Ok(metadata) = fs::metadata(path) else {
        return Vec::new();
    };
    if metadata.is_dir() {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok());
        return files
            .filter(has_content)
            .map(|it| Stat::from(&it))
            .collect();
    }
    if !has_content(&metadata) {
        return Vec::new();
    }
    vec![stat_of(path, &metadata)]
}

/// Run as root, SQLite gives a write-ahead log that it opens to the database's owner, who has it
/// already. That renews the file's change time, so its stamp goes by the time of the last write.
pub fn stat_of(path: &Path, metadata: &Metadata) -> Stat {
    let mut stat = Stat::from(metadata);
    if path
        .as_os_str()
        .as_encoded_bytes()
        .ends_with(WAL_SUFFIX.as_bytes())
    {
        let written = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let written = written
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        stat.stamp = digest(&[
            &stat.inode.to_le_bytes(),
            &stat.length.to_le_bytes(),
            &written.as_nanos().to_le_bytes(),
        ]);
    }
    stat
}
