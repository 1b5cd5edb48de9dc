//! The variables and directories that deja was started with, read once and then passed around.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use crate::error::UserError;
use crate::model::Time;

const NOW: &str = "DEJA_NOW";
const APPLICATION_SUPPORT: &str = "Library/Application Support";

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
        let cwd = std::env::current_dir().unwrap_or_else(|_| home.clone());
        let env = Self::new(&home, &cwd, variables);
        if env.variable(NOW).is_some() && env.stated_now().is_none() {
            bail!(UserError::usage(
                format!("{NOW} is not a time."),
                "Write it as 2026-03-14T09:30:00Z, or unset it."
            ));
        }
        Ok(env)
    }

    pub fn new(
        home: &Path,
        cwd: &Path,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let mut variables: BTreeMap<_, _> = variables.into_iter().collect();
        // Windows ignores the case of a variable's name.
        if cfg!(windows) {
            variables = variables
                .into_iter()
                .map(|(name, value)| (name.to_uppercase(), value))
                .collect();
        }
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

    /// The present for queries and hooks: `DEJA_NOW`, or else the clock. What is logged or erased
    /// goes by the clock alone.
    pub fn now(&self) -> Time {
        self.stated_now()
            .unwrap_or_else(|| SystemTime::now().into())
    }

    fn stated_now(&self) -> Option<Time> {
        Time::parse(self.variable(NOW)?)
    }

    /// A path as a person writes it: `~` is the home, and a relative one starts at the current directory.
    pub fn path(&self, written: &str) -> PathBuf {
        match written.strip_prefix('~') {
            Some("") => self.home.clone(),
            Some(rest) if rest.starts_with(['/', '\\']) => {
                self.home.join(rest.trim_start_matches(['/', '\\']))
            }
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
        if cfg!(windows) {
            self.directory("LOCALAPPDATA", "AppData/Local")
        } else if cfg!(target_os = "macos") {
            self.directory("XDG_DATA_HOME", APPLICATION_SUPPORT)
        } else {
            self.directory("XDG_DATA_HOME", ".local/share")
        }
    }

    /// Where this system keeps programs' settings.
    pub fn config_home(&self) -> PathBuf {
        if cfg!(windows) {
            self.directory("APPDATA", "AppData/Roaming")
        } else if cfg!(target_os = "macos") {
            self.directory("XDG_CONFIG_HOME", APPLICATION_SUPPORT)
        } else {
            self.directory("XDG_CONFIG_HOME", ".config")
        }
    }
}
