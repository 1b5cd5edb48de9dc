//! The variables and directories that deja was started with, read once and then passed around.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Clone, Debug)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    pub home: PathBuf,
    pub cwd: PathBuf,
}

impl Environment {
    pub fn of_this_process() -> Result<Self> {
        let home = std::env::home_dir().filter(|home| home.is_absolute());
        let home = home.context("There is no home directory. Set HOME to its absolute path.")?;
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Ok(Self::new(
            &home,
            &std::env::current_dir().unwrap_or_else(|_| home.clone()),
            variables,
        ))
    }

    pub fn new(
        home: &Path,
        cwd: &Path,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let spelled = |name: String| {
            if cfg!(windows) {
                name.to_uppercase()
            } else {
                name
            }
        };
        let variables = variables
            .into_iter()
            .map(|(name, value)| (spelled(name), value))
            .collect();
        Self {
            variables,
            home: home.to_owned(),
            cwd: cwd.to_owned(),
        }
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// A path as a person writes it: `~` is the home, and a relative one starts at the current directory.
    pub fn path(&self, written: &str) -> PathBuf {
        match written.strip_prefix('~') {
            Some("") => self.home.clone(),
            Some(rest) if rest.starts_with(['/', '\\']) => self.home.join(&rest[1..]),
            _ => self.cwd.join(written),
        }
    }

    /// The directory in a variable, or else the one at `default` below the home.
    pub fn directory(&self, name: &str, default: &str) -> PathBuf {
        self.variable(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .unwrap_or_else(|| self.home.join(default))
    }

    /// Where this system keeps programs' data.
    pub fn data_home(&self) -> PathBuf {
        self.base(
            "XDG_DATA_HOME",
            ".local/share",
            "LOCALAPPDATA",
            "AppData/Local",
        )
    }

    /// Where this system keeps programs' settings.
    pub fn config_home(&self) -> PathBuf {
        self.base("XDG_CONFIG_HOME", ".config", "APPDATA", "AppData/Roaming")
    }

    fn base(&self, xdg: &str, linux: &str, windows_variable: &str, windows: &str) -> PathBuf {
        if cfg!(windows) {
            self.directory(windows_variable, windows)
        } else {
            self.directory(
                xdg,
                if cfg!(target_os = "macos") {
                    "Library/Application Support"
                } else {
                    linux
                },
            )
        }
    }
}
