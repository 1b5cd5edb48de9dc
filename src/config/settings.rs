//! `config.toml`. Every setting has a default, so the file need not exist.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::agents;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether hosts may leave an indexer running. Without one, each command catches up and exits.
    pub background: bool,
    /// Directories whose sessions never reach the log.
    pub exclude: Vec<String>,
    /// Further directories to look in for the agents that keep their store inside a project.
    pub projects: Vec<String>,
    /// Further roots, by agent.
    pub roots: BTreeMap<String, Vec<String>>,
    pub inject: Switches,
}

/// One switch for each thing that deja adds to a running agent.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Switches {
    pub digest: bool,
    pub recall: bool,
    pub fix: bool,
    pub commands: bool,
    pub files: bool,
    pub compaction: bool,
    pub notices: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            background: true,
            exclude: Vec::new(),
            projects: Vec::new(),
            roots: BTreeMap::new(),
            inject: Switches::default(),
        }
    }
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            digest: true,
            recall: true,
            fix: true,
            commands: true,
            files: true,
            compaction: true,
            notices: true,
        }
    }
}

impl Settings {
    /// A file that cannot be read is an error and never the defaults, which would exclude nothing.
    pub fn load(path: &Path) -> Result<Self> {
        let text = match std::fs::read_to_string(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            read => read.with_context(|| {
                format!(
                    "The settings in {} cannot be read as UTF-8 text",
                    path.display()
                )
            })?,
        };
        let settings: Self = toml_edit::de::from_str(&text)
            .with_context(|| format!("The settings in {} are not valid", path.display()))?;
        if let Some(unknown) = settings.roots.keys().find(|id| agents::agent(id).is_none()) {
            bail!(
                "{}: [roots] names `{unknown}`, which is no agent. `deja sources --all` lists them.",
                path.display()
            );
        }
        let mut directories = settings
            .exclude
            .iter()
            .chain(&settings.projects)
            .chain(settings.roots.values().flatten());
        if let Some(relative) = directories
            .find(|path| !path.starts_with('~') && !crate::model::path::is_absolute(path))
        {
            bail!(
                "{}: `{relative}` is a relative path. Write it in full, or start it with ~.",
                path.display()
            );
        }
        Ok(settings)
    }
}
