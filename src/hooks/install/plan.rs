//! A plan: the changes for one agent, worked out without writing anything.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::change::{self, Action, Change};
use super::edit::Blanks;
use super::receipt::Receipt;

const BOM: &str = "\u{feff}";

/// Files as earlier steps would leave them. None stands for no file.
pub type Overlay = BTreeMap<PathBuf, Option<String>>;

pub struct Plan {
    pub changes: Vec<Change>,
    /// What the person should know.
    pub notes: Vec<String>,
    /// What the person still has to do.
    pub to_do: Vec<String>,
    pub(super) receipt: Receipt,
    pub(super) overlay: Overlay,
}

impl Plan {
    pub(super) fn new(receipt: Receipt, overlay: Overlay) -> Self {
        Self {
            changes: Vec::new(),
            notes: Vec::new(),
            to_do: Vec::new(),
            receipt,
            overlay,
        }
    }

    pub(super) fn read(&self, path: &Path) -> Result<Option<String>> {
        match self.overlay.get(path) {
            Some(planned) => Ok(planned.clone()),
            None => change::read(path).with_context(|| path.display().to_string()),
        }
    }

    /// Asks about a settings file. One that is missing reads as empty.
    pub(super) fn look<T>(&self, path: &Path, ask: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let text = self.read(path)?.unwrap_or_default();
        ask(text.strip_prefix(BOM).unwrap_or(&text)).with_context(|| path.display().to_string())
    }

    /// Edits a settings file. If deja created it and nothing is left in it, it goes.
    pub(super) fn edit(
        &mut self,
        path: &Path,
        what: String,
        edit: impl FnOnce(&str, &mut Blanks) -> Result<String>,
    ) -> Result<()> {
        let before = self.read(path)?;
        let mut blanks = self.receipt.blanks.remove(path).unwrap_or_default();
        let edited = self.look(path, |text| edit(text, &mut blanks))?;
        if !blanks.is_empty() {
            self.receipt.blanks.insert(path.to_owned(), blanks);
        }
        let is_own = before.is_none() || self.receipt.created.contains(&change::behind_links(path));
        let bom = if before.is_some_and(|text| text.starts_with(BOM)) {
            BOM
        } else {
            ""
        };
        let after = if is_own && edited.is_empty() {
            None
        } else {
            Some(format!("{bom}{edited}"))
        };
        // Hosts go on to keep keys in their settings, so a new file is for its owner alone.
        self.replace(path, what, after, true)
    }

    /// Writes or removes a file that is deja's as a whole.
    pub(super) fn put(&mut self, path: &Path, what: &str, content: Option<String>) -> Result<()> {
        self.replace(path, what.to_owned(), content, false)
    }

    fn replace(
        &mut self,
        path: &Path,
        what: String,
        after: Option<String>,
        is_private: bool,
    ) -> Result<()> {
        let before = self.read(path)?;
        if before == after {
            return Ok(());
        }
        let is_read_only = path
            .metadata()
            .is_ok_and(|metadata| metadata.permissions().readonly());
        ensure!(!is_read_only, "{} is read-only", path.display());
        if after.is_some() {
            ensure!(
                path.to_str().is_some(),
                "the path {} is not Unicode",
                path.display()
            );
            self.receipt.note_missing(&change::behind_links(path));
        }
        self.overlay.insert(path.to_owned(), after.clone());
        self.changes.push(Change {
            path: path.to_owned(),
            what,
            action: Action::Replace {
                before,
                after,
                is_private,
            },
        });
        Ok(())
    }

    /// A link is removed itself, not what it leads to.
    pub(super) fn remove_folder(&mut self, path: &Path, what: &str) {
        if path.symlink_metadata().is_ok() {
            self.changes.push(Change {
                path: path.to_owned(),
                what: what.to_owned(),
                action: Action::RemoveFolder,
            });
        }
    }
}
