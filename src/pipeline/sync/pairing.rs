//! Which folder this machine syncs through, and the secret that opens it.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::Status;
use super::cipher::{MachineId, Secret};
use super::courier;
use super::folder::Folder;
use super::memory::Keyring;
use crate::error::UserError;
use crate::pipeline::state::Shared;
use crate::platform::files::{self, Durability};
use crate::platform::{json_file, sharing};
use crate::store::DataDir;
use crate::text;

const NAME_BYTES: usize = 40;

/// Only `deja sync` writes it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub(super) folder: Folder,
    pub(super) secret: Secret,
    /// Without one, the machine goes by its host name.
    name: Option<String>,
}

fn path(data: &DataDir) -> PathBuf {
    data.sync().join("folder.json")
}

impl Pairing {
    /// None if this machine does not sync.
    pub fn load(data: &DataDir) -> Result<Option<Self>> {
        let path = path(data);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        match serde_json::from_slice(&bytes) {
            Ok(pairing) => Ok(Some(pairing)),
            Err(_) => bail!(UserError::new(
                format!("{} is damaged, so nothing is synced.", path.display()),
                "`deja sync DIR` sets it up again."
            )),
        }
    }

    /// Ends syncing, and removes all that opens the folder. The history stays, here and there.
    pub fn remove(data: &DataDir) -> Result<()> {
        for file in [path(data), Keyring::path(data), Status::path(data)] {
            files::remove(&file).with_context(|| format!("Cannot remove {}", file.display()))?;
        }
        Ok(())
    }

    pub fn folder(&self) -> &std::path::Path {
        &self.folder.path
    }

    pub fn name(&self) -> String {
        let host = || Some(sharing::host_name()?.split('.').next()?.to_owned());
        clean_name(&self.name.clone().or_else(host).unwrap_or_default())
    }

    /// Fails with the reason if the folder cannot be used now. It gives up on one that hangs.
    pub fn check(&self) -> Result<()> {
        machines_in(&self.folder).map(drop)
    }
}

/// A machine's name as it may stand in a terminal and in a prompt.
pub(super) fn clean_name(name: &str) -> String {
    let name = text::line(&text::printable(name).replace(['<', '>'], ""), NAME_BYTES);
    if name.is_empty() {
        "unnamed".to_owned()
    } else {
        name
    }
}

fn machines_in(folder: &Folder) -> Result<BTreeSet<MachineId>> {
    let asked = folder.clone();
    courier::patiently(&folder.path, move || asked.machines())
}

/// A folder that has been looked at, and is about to be synced through.
pub struct Setup {
    folder: Folder,
    machines: BTreeSet<MachineId>,
    /// Of this folder or of another.
    before: Option<Pairing>,
}

impl Setup {
    pub fn begin(before: Option<Pairing>, path: PathBuf) -> Result<Self> {
        let folder = match &before {
            Some(before) if before.folder.path == path => before.folder.clone(),
            _ => courier::patiently(&path.clone(), move || Folder::set_up(path))?,
        };
        Ok(Self {
            machines: machines_in(&folder)?,
            folder,
            before,
        })
    }

    /// The secret that is kept for this very folder.
    fn kept(&self) -> Option<Secret> {
        let before = self.before.as_ref()?;
        (before.folder == self.folder).then_some(before.secret)
    }

    pub fn has_passphrase(&self) -> bool {
        self.kept().is_some()
    }

    /// Whether a passphrase would be a new one, which nothing can be checked against.
    pub fn is_first(&self) -> bool {
        self.machines.is_empty() && !self.has_passphrase()
    }

    /// Changes nothing if the passphrase is wrong, so that it never starts a second history.
    pub fn finish(
        self,
        data: &DataDir,
        passphrase: Option<&str>,
        name: Option<String>,
    ) -> Result<Pairing> {
        let secret = match passphrase {
            Some(passphrase) => Secret::of(passphrase)?,
            None => self.kept().context("There is no passphrase.")?,
        };
        if Some(secret) != self.kept() && !self.is_first() && !self.is_opened_by(secret)? {
            bail!(UserError::new(
                format!("Wrong passphrase for {}.", self.folder.path.display()),
                "Nothing was changed. Give the one that the folder was set up with."
            ));
        }
        let pairing = Pairing {
            folder: self.folder,
            secret,
            name: name.or_else(|| self.before.as_ref()?.name.clone()),
        };
        if self.before.as_ref() != Some(&pairing) {
            json_file::save(&path(data), &pairing, Durability::Synced)
                .with_context(|| format!("Cannot write to {}", data.sync().display()))?;
        }
        Ok(pairing)
    }

    fn is_opened_by(&self, secret: Secret) -> Result<bool> {
        for machine in &self.machines {
            if secret.key_of(*machine)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
