//! One transcript on disk, with the files that belong to it.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::pattern::Captures;
use crate::agents::{Agent, Store};
use crate::ingest::Root;
use crate::model::{SourceHash, digest};
use crate::platform::files::Stat;

/// Differs whenever a source has to be looked at again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Of the transcript and the related files.
    pub content: u64,
    pub sidecars: u64,
}

#[derive(Clone)]
pub struct Source {
    pub agent: &'static Agent,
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
        let directory = root
            .owner
            .as_deref()
            .or_else(|| root.projects.with_sha256(source.capture("key")?));
        source.directory = directory.and_then(Path::to_str).map(str::to_owned);
        // The directory may become known after the transcript was read.
        let located = source
            .directory
            .as_ref()
            .map_or(0, |directory| digest(&[directory.as_bytes()]));
        let related: Vec<_> = source.related().flat_map(|path| stats(&path)).collect();
        let sidecars = source.sidecar_paths().flat_map(|path| stats(&path));
        let combined = |sum: u64, stat: Stat| sum.wrapping_add(stat.stamp);
        source.stamp = Stamp {
            sidecars: sidecars.fold(located, combined),
            content: related.iter().copied().fold(stat.stamp, combined),
        };
        source.stat.modified = related
            .iter()
            .map(|stat| stat.modified)
            .fold(stat.modified, Ord::max);
        source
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
        let mut filled =
            std::ffi::OsString::with_capacity(self.path.as_os_str().len() + template.len());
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
                _ = path.pop()
            } else {
                path.push(component)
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

    /// A sidecar may be a database, whose changes are in its write-ahead log.
    pub(crate) fn sidecar_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.store.sidecars.iter().flat_map(|sidecar| {
            let wal = sidecar
                .read
                .and_then(|_| self.beside(&format!("{}-wal", sidecar.path)));
            self.beside(sidecar.path).into_iter().chain(wal)
        })
    }
}

/// Of a file, or of the files directly in a folder. An empty file counts as none, since merely
/// opening a database can leave an empty write-ahead log behind.
fn stats(path: &Path) -> Vec<Stat> {
    let Ok(metadata) = fs::metadata(path) else {
        return Vec::new();
    };
    let files = match metadata.is_dir() {
        true => fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.metadata().ok())
            .collect(),
        false => vec![metadata],
    };
    files
        .iter()
        .filter(|file| file.is_file() && file.len() > 0)
        .map(Stat::from)
        .collect()
}
