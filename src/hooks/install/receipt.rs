//! What installs have done, so that an uninstall can undo exactly that.
//!
//! It holds paths and white space, never the content of a person's file. It lies beside the
//! settings, which stay in place when `DEJA_HOME` changes. Without it deja's entries are still found
//! and removed, but an emptied file or folder may stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edit::Blanks;
use super::places::PlacedPart;
use crate::config::context::Context;
use crate::platform::{Environment, json_file};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub agents: BTreeMap<String, BTreeSet<PlacedPart>>,
    /// Each path of the binary that was written anywhere.
    pub binaries: BTreeSet<String>,
    /// Files and folders that were not there before.
    pub created: BTreeSet<PathBuf>,
    pub blanks: BTreeMap<PathBuf, Blanks>,
}

impl Receipt {
    pub fn path(env: &Environment) -> PathBuf {
        Context::settings_path(env).with_file_name("installed.json")
    }

    pub fn load(env: &Environment) -> Self {
        json_file::load(&Self::path(env)).unwrap_or_default()
    }

    /// Call it before `path` is written.
    pub fn note_missing(&mut self, path: &Path) {
        self.created.extend(
            path.ancestors()
                .take_while(|path| path.symlink_metadata().is_err())
                .map(Path::to_owned),
        );
    }
}
