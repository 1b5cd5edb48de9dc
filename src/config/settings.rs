//! `config.toml`. Every setting has a default, so the file need not exist.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::agents;
use crate::error::UserError;
use crate::ingest::Exclusions;
use crate::model::path::is_absolute;
use crate::platform::Environment;

/// What a shell would expand. deja takes paths as they are written.
const SHELL_SYNTAX: &[char] = &['*', '?', '[', '{', '$', '%'];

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
    pub fn load(path: &Path, env: &Environment) -> Result<Self> {
        let file = path.display();
        let text = match std::fs::read_to_string(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            read => read
                .with_context(|| format!("The settings in {file} cannot be read as UTF-8 text"))?,
        };
        let settings: Self = toml_edit::de::from_str(&text)
            .with_context(|| format!("The settings in {file} are not valid"))?;
        settings.check(path, env)?;
        Ok(settings)
    }

    /// The entries of `exclude` that name no directory. One may be gone, or misspelt.
    pub fn absent_exclusions(&self, env: &Environment) -> Vec<&String> {
        let entries = self.exclude.iter();
        entries
            .filter(|entry| !env.path(excluded_directory(entry)).exists())
            .collect()
    }

    pub fn exclusions(&self, env: &Environment) -> Exclusions {
        let entries = self.exclude.iter();
        let directories = entries.map(|entry| env.path(excluded_directory(entry)));
        Exclusions::new(&env.home, directories)
    }

    fn check(&self, file: &Path, env: &Environment) -> Result<(), UserError> {
        let mistake = |problem: String, hint: &str| {
            Err(UserError::new(
                format!("{}: {problem}", file.display()),
                hint,
            ))
        };
        if let Some(unknown) = self.roots.keys().find(|id| agents::agent(id).is_none()) {
            return mistake(
                format!("[roots] names `{unknown}`, which is no agent."),
                "`deja sources --all` lists them.",
            );
        }
        let roots = self.roots.values().flatten();
        for path in self.exclude.iter().chain(&self.projects).chain(roots) {
            match path.strip_prefix('~') {
                Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {}
                Some(_) => {
                    return mistake(
                        format!("`{path}` names a home by its user."),
                        "Write it in full, or start it with ~/.",
                    );
                }
                None if is_absolute(path) => {}
                None => {
                    return mistake(
                        format!("`{path}` is a relative path."),
                        "Write it in full, or start it with ~.",
                    );
                }
            }
        }
        for entry in &self.exclude {
            let directory = excluded_directory(entry);
            let name = directory.trim_start_matches(r"\\?\");
            let is_suspect = name.contains(SHELL_SYNTAX) || name.ends_with(char::is_whitespace);
            if is_suspect && !env.path(directory).exists() {
                return mistake(
                    format!("`{entry}` would exclude nothing, since no directory has that name."),
                    "Patterns and variables are not expanded: name each directory, which covers all below it.",
                );
            }
        }
        Ok(())
    }
}

/// A final `/*` or `/**` says what excluding a directory means anyway.
fn excluded_directory(entry: &str) -> &str {
    let mut directory = entry;
    while let Some((parent, "*" | "**" | "")) = directory.rsplit_once(['/', '\\'])
        && !parent.is_empty()
        && !parent.ends_with(':')
    {
        directory = parent;
    }
    directory
}
