//! How an agent describes its storage: where the files lie, and how they are read.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{RecordSink, Source};
use crate::model::{Author, Session};
use crate::normalize::Format;
use crate::platform::Environment;
use crate::platform::launch::Launch;

/// An agent's stores, which is all that ingest is told of an agent.
#[derive(Clone, Copy)]
pub struct AgentStorage {
    pub id: &'static str,
    pub stores: &'static [Store],
}

impl AgentStorage {
    pub fn store(&self, name: &str) -> Option<&'static Store> {
        self.stores.iter().find(|store| store.name == name)
    }
}

/// How a session is opened again in its agent.
pub enum Resume {
    /// A program and its arguments, run in the session's directory. `{id}` and `{source}` are filled in.
    Command(&'static [&'static str]),
    /// The same, for a function to adjust to where the session lies, or to say why it will not do.
    Fitted(&'static [&'static str], Fit),
    /// Why there is none, or what to do instead.
    Unavailable(&'static str),
}

/// Adjusts the command, or gives the reason why the session cannot be resumed.
pub type Fit = fn(&Session, &mut Launch) -> Result<(), &'static str>;

/// Opens one source and hands its records to the sink.
pub type ReadSource = fn(&mut RecordSink<'_>) -> anyhow::Result<()>;

/// Tells a record's author from its kind and JSON. It sees every record, so it looks before it parses.
pub type Authors = fn(&str, &str) -> Author;

/// One generation of an agent's storage.
pub struct Store {
    /// It is logged and chooses the normalizer at a replay, so it never changes.
    pub name: &'static str,
    pub locations: &'static [Location],
    pub read: ReadSource,
    pub format: Format,
    /// Raised when [`Self::read`] or the normalizer's `identify` has improved. Each source that still
    /// exists is then read again once, and compared with the log.
    pub reader_version: u32,
    /// Patterns of file names that match a location but are no transcripts.
    pub skip: &'static [&'static str],
    /// Other files or folders that are read with a source, as path templates (see [`Sidecar::path`]).
    pub related: &'static [&'static str],
    pub sidecars: &'static [Sidecar],
    /// Set where sub-agents write among their parent's records. Each then becomes a session of its own.
    pub authors: Option<Authors>,
    /// Text that marks a record which tells whose the session is, even after its directory is known.
    pub identifying_mark: Option<&'static str>,
    /// A JSON pointer to the repository's URL, in the records that tell the directory.
    pub remote_at: Option<&'static str>,
    /// The same to the hash of the commit that was checked out.
    pub commit_at: Option<&'static str>,
    /// Set where a sub-agent's file may have its parent's id. Tells whether another file has this one's.
    pub shares_id: Option<fn(&Source) -> bool>,
    /// Gives the id that a session had before its agent renamed it.
    pub earlier_id: Option<fn(&str) -> Option<&str>>,
    /// Its ids are counters or names that people choose, so unrelated sessions may have the same.
    pub reuses_ids: bool,
    /// It keeps the turns that it compacts, so those that it removes were rewound.
    pub removes_rewound: bool,
    /// The command for this store's sessions, where it is not the agent's.
    pub resume: Option<Resume>,
    /// What `deja doctor` says where this store's folder exists, if missing sessions are to be expected.
    pub remark: Option<&'static str>,
    /// The agent's evidence does not cover this store, which was checked against a description only.
    #[cfg_attr(not(test), allow(dead_code, reason = "it is for docs/agents.md"))]
    pub is_described: bool,
}

impl Store {
    pub const fn new(
        name: &'static str,
        locations: &'static [Location],
        read: ReadSource,
        format: Format,
    ) -> Self {
        Self {
            name,
            locations,
            read,
            format,
            reader_version: 0,
            skip: &[],
            related: &[],
            sidecars: &[],
            authors: None,
            identifying_mark: None,
            remote_at: None,
            commit_at: None,
            shares_id: None,
            earlier_id: None,
            reuses_ids: false,
            removes_rewound: false,
            resume: None,
            remark: None,
            is_described: false,
        }
    }

    pub const fn reader_version(self, reader_version: u32) -> Self {
        Self {
            reader_version,
            ..self
        }
    }

    pub const fn remote_at(self, pointer: &'static str) -> Self {
        Self {
            remote_at: Some(pointer),
            ..self
        }
    }

    pub const fn commit_at(self, pointer: &'static str) -> Self {
        Self {
            commit_at: Some(pointer),
            ..self
        }
    }

    pub const fn subagents_sharing_ids(self, shares_id: fn(&Source) -> bool) -> Self {
        Self {
            shares_id: Some(shares_id),
            ..self
        }
    }

    pub const fn earlier_id(self, earlier_id: fn(&str) -> Option<&str>) -> Self {
        Self {
            earlier_id: Some(earlier_id),
            ..self
        }
    }

    pub const fn skip(self, skip: &'static [&'static str]) -> Self {
        Self { skip, ..self }
    }

    pub const fn related(self, related: &'static [&'static str]) -> Self {
        Self { related, ..self }
    }

    pub const fn sidecars(self, sidecars: &'static [Sidecar]) -> Self {
        Self { sidecars, ..self }
    }

    pub const fn authors(self, authors: Authors) -> Self {
        Self {
            authors: Some(authors),
            ..self
        }
    }

    pub const fn also_identified_by(self, mark: &'static str) -> Self {
        Self {
            identifying_mark: Some(mark),
            ..self
        }
    }

    pub const fn reusing_ids(self) -> Self {
        Self {
            reuses_ids: true,
            ..self
        }
    }

    pub const fn removing_rewound(self) -> Self {
        Self {
            removes_rewound: true,
            ..self
        }
    }

    pub const fn resume(self, resume: Resume) -> Self {
        Self {
            resume: Some(resume),
            ..self
        }
    }

    pub const fn remark(self, remark: &'static str) -> Self {
        Self {
            remark: Some(remark),
            ..self
        }
    }

    pub const fn described(self) -> Self {
        Self {
            is_described: true,
            ..self
        }
    }
}

/// Where a store's sources lie.
pub struct Location {
    /// Templates for directories, of every system at once:
    ///
    /// - `~` is the home directory, and `{a,b}` gives one root for each.
    /// - `${VAR}` gives no root while it is unset; `${VAR:-default}` may nest.
    /// - `<config>` is `$XDG_CONFIG_HOME` or `~/.config`, `~/Library/Application Support` and `%APPDATA%`.
    /// - `<data>` is `$XDG_DATA_HOME` or `~/.local/share`, `~/Library/Application Support`,
    ///   `%LOCALAPPDATA%` and `%APPDATA%`.
    /// - `<project>` is each directory that any session ran in, the current one and the home directory.
    ///
    /// A root that is a file is itself the transcript.
    pub roots: &'static [&'static str],
    /// Patterns below a root. `*` and `{name}` match within a name that starts with no dot, and `**`
    /// any number of folders. `{id}` is the session's id and `{parent}` that of a sub-agent's parent,
    /// unless the records name them. `{key}` may be the SHA-256 of the session's directory. Any other
    /// `{name}` is there for templates. The usual one is first.
    pub files: &'static [&'static str],
    /// Roots that the agent names in a file of its own.
    pub listed: Option<fn(&Environment) -> Vec<PathBuf>>,
    /// The same, where that file also tells whose each root is.
    pub owned: Option<ListOwnedRoots>,
    /// That file and its setting, in Markdown.
    #[cfg_attr(not(test), allow(dead_code, reason = "it is for docs/agents.md"))]
    pub listed_in: &'static str,
}

impl Location {
    pub const fn new(roots: &'static [&'static str], files: &'static [&'static str]) -> Self {
        Self {
            roots,
            files,
            listed: None,
            owned: None,
            listed_in: "",
        }
    }

    pub const fn listed(
        self,
        listed_in: &'static str,
        listed: fn(&Environment) -> Vec<PathBuf>,
    ) -> Self {
        Self {
            listed: Some(listed),
            listed_in,
            ..self
        }
    }

    pub const fn owned(self, listed_in: &'static str, owned: ListOwnedRoots) -> Self {
        Self {
            owned: Some(owned),
            listed_in,
            ..self
        }
    }
}

/// Is given the known projects, and gives roots, each with its project if it serves only one.
pub type ListOwnedRoots = fn(&Environment, &[PathBuf]) -> Vec<(PathBuf, Option<PathBuf>)>;

/// Gives a sidecar's records.
pub type ReadSidecar = fn(&Path) -> anyhow::Result<Vec<Value>>;

/// Cuts a shared sidecar's record into entries, each with the id of its session.
pub type Split = fn(&Value) -> Vec<(String, Value)>;

/// A file beside the transcript that tells the session's directory, title or parent.
pub struct Sidecar {
    /// The kind under which `identify` gets its records. Of several records, the last counts first.
    pub kind: &'static str,
    /// A template of `{root}`, `{dir}` (the transcript's folder), `{path}` (the transcript), `..` and
    /// the names in the location's pattern.
    pub path: &'static str,
    /// By default: JSON, JSON lines, or else the text as one JSON string.
    pub read: Option<ReadSidecar>,
    /// For a file that many sessions share. An entry's id is compared with the session's and with `{key}`.
    pub split: Option<Split>,
}

impl Sidecar {
    pub const fn new(kind: &'static str, path: &'static str) -> Self {
        Self {
            kind,
            path,
            read: None,
            split: None,
        }
    }

    pub const fn read(self, read: ReadSidecar) -> Self {
        Self {
            read: Some(read),
            ..self
        }
    }

    pub const fn split(self, split: Split) -> Self {
        Self {
            split: Some(split),
            ..self
        }
    }
}
