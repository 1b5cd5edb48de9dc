//! Where the settings and the data lie.
//!
//! Variables move both, but some hosts withhold them from the processes that they start, and a host
//! started from the desktop never had them. Such a process would index excluded projects into a second
//! data directory, and serve from it what was forgotten in the first. So moved locations are written
//! down in a file that is found from the home directory alone.
//!
//! `deja install` *pins* them. Without a pin they are *learnt* from processes that have the variables.
//! A process's own variables always win, for that process alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::error::UserError;
use crate::platform::Environment;
use crate::platform::files::{self, Durability};
use crate::store::DataDir;

const SETTINGS_FILE: &str = "config.toml";
const LOCATIONS_FILE: &str = "locations.json";
/// The installer keeps it beside the settings.
const RECEIPT_FILE: &str = "installed.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartedBy {
    Person,
    Host,
}

/// The content of [`LOCATIONS_FILE`]. What is at its default is left out.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    settings: Option<PathBuf>,
    data: Option<PathBuf>,
    /// Where the data would have been without `DEJA_HOME`. A host may pass on the other variables.
    data_without_deja_home: Option<PathBuf>,
    is_pinned: bool,
}

pub struct Locations {
    default_settings: PathBuf,
    default_data: PathBuf,
    /// Where this process's variables put the settings.
    own_settings: PathBuf,
    /// Where this process's variables other than `DEJA_HOME` put the data.
    own_data: PathBuf,
    deja_home: Option<PathBuf>,
    saved: Saved,
    is_damaged: bool,
}

impl Locations {
    pub fn of(env: &Environment) -> Self {
        let bare = Environment::new(&env.home, &env.cwd, []);
        let default_settings = bare.config_home().join("deja").join(SETTINGS_FILE);
        let saved = match fs::read(default_settings.with_file_name(LOCATIONS_FILE)) {
            Ok(json) => serde_json::from_slice(&json).ok(),
            Err(_) => Some(Saved::default()),
        };
        Self {
            is_damaged: saved.is_none(),
            saved: saved.unwrap_or_default(),
            default_settings,
            default_data: bare.data_home().join("deja"),
            own_settings: env.config_home().join("deja").join(SETTINGS_FILE),
            own_data: env.data_home().join("deja"),
            deja_home: env.variable("DEJA_HOME").map(|home| env.path(home)),
        }
    }

    /// To go on with the defaults could mean to index what is excluded.
    pub fn check(&self) -> Result<(), UserError> {
        if self.is_damaged {
            return Err(UserError::new(
                format!("{} is damaged.", self.file().display()),
                "Delete it, and run `deja install` from your usual shell.",
            ));
        }
        Ok(())
    }

    pub fn settings(&self) -> PathBuf {
        if self.own_settings != self.default_settings {
            return self.own_settings.clone();
        }
        match &self.saved.settings {
            Some(saved) if self.saved.is_pinned => saved.clone(),
            Some(saved) if is_in_use(saved) && !is_in_use(&self.default_settings) => saved.clone(),
            _ => self.default_settings.clone(),
        }
    }

    /// Settings that may be the person's too, so that their exclusions have to hold as well.
    pub fn other_settings(&self) -> Option<PathBuf> {
        let saved = self.saved.settings.as_ref()?;
        let settings = self.settings();
        if settings == self.default_settings && *saved != settings {
            return Some(saved.clone());
        }
        None
    }

    pub fn data(&self, started_by: StartedBy) -> PathBuf {
        if let Some(named) = &self.deja_home {
            return named.clone();
        }
        let lacks_variables = self.own_data == self.default_data
            || Some(&self.own_data) == self.saved.data_without_deja_home.as_ref();
        let Some(saved) = &self.saved.data else {
            return self.own_data.clone();
        };
        // A person's shell lacks a variable because they did not set it, unless an agent runs that shell.
        let may_be_withheld = started_by == StartedBy::Host || is_installed(&self.settings());
        if lacks_variables && (self.saved.is_pinned || may_be_withheld && has_log(saved)) {
            saved.clone()
        } else {
            self.own_data.clone()
        }
    }

    pub fn pin(&self, data: &Path) -> Result<()> {
        let mut pinned = Saved {
            is_pinned: true,
            ..Saved::default()
        };
        if self.settings() != self.default_settings {
            pinned.settings = Some(self.settings());
        }
        if data != self.default_data {
            pinned.data = Some(data.to_owned());
            pinned.data_without_deja_home = Some(self.own_data.clone());
        }
        if pinned.settings.is_none() && pinned.data.is_none() {
            return self.unpin();
        }
        self.save(&pinned)
    }

    pub fn unpin(&self) -> Result<()> {
        let file = self.file();
        if !file.exists() {
            return Ok(());
        }
        files::remove(&file).with_context(|| format!("Cannot remove {}", file.display()))?;
        // The folder may have been made for this file alone, and so may the one above. Neither goes unless empty.
        for folder in file.ancestors().skip(1).take(2) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Writes down where this process's variables lead, if they seem to be the person's usual ones.
    /// `has_restrictions` is whether the person has excluded or forgotten something.
    pub fn learn(&self, has_restrictions: bool) {
        if self.saved.is_pinned {
            return;
        }
        let is_needed = has_restrictions || is_installed(&self.settings());
        let mut learnt = self.saved.clone();

        let has_settings = self.saved.settings.as_deref().is_some_and(is_in_use);
        if is_needed && !has_settings && self.own_settings != self.default_settings {
            learnt.settings = Some(self.own_settings.clone());
        }
        // `DEJA_HOME` is often set for a single command, and `XDG_DATA_HOME` hardly ever.
        let data = self.deja_home.as_ref().unwrap_or(&self.own_data);
        if (is_needed || self.deja_home.is_none()) && self.outranks_usual(data) {
            learnt.data = Some(data.clone());
            learnt.data_without_deja_home = Some(self.own_data.clone());
        }
        if learnt != self.saved
            && let Err(error) = self.save(&learnt)
        {
            tracing::warn!("{error:#}");
        }
    }

    /// The oldest directory is the person's usual one. Those made for a trial, or by a process that
    /// lacked the variables, came later.
    fn outranks_usual(&self, data: &Path) -> bool {
        let usual = match &self.saved.data {
            Some(saved) if has_log(saved) => saved,
            _ => &self.default_data,
        };
        if data == usual || data == self.default_data {
            return false;
        }
        if !has_log(usual) {
            return true;
        }
        let created = |folder: &Path| folder.metadata().and_then(|found| found.created());
        has_log(data) && matches!((created(data), created(usual)), (Ok(own), Ok(its)) if own < its)
    }

    fn file(&self) -> PathBuf {
        self.default_settings.with_file_name(LOCATIONS_FILE)
    }

    fn save(&self, saved: &Saved) -> Result<()> {
        if *saved == self.saved {
            return Ok(());
        }
        let file = self.file();
        let json = serde_json::to_vec_pretty(saved)?;
        files::replace(&file, &json, Durability::Synced)
            .with_context(|| format!("Cannot write {}", file.display()))
    }
}

fn is_installed(settings: &Path) -> bool {
    settings.with_file_name(RECEIPT_FILE).exists()
}

fn is_in_use(settings: &Path) -> bool {
    settings.exists() || is_installed(settings)
}

fn has_log(data: &Path) -> bool {
    DataDir::new(data.to_owned()).log().exists()
}
