//! The single steps of a plan, and carrying them out. Nothing else here writes.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::text;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
/// Enough of a failed program's output to show its reason.
const MAX_REASON_BYTES: usize = 600;

pub struct Change {
    pub path: PathBuf,
    /// What it is about, for the person.
    pub what: String,
    pub action: Action,
}

pub enum Action {
    /// None stands for no file.
    Replace {
        before: Option<String>,
        after: Option<String>,
        is_private: bool,
    },
    RemoveFolder,
    /// The path is the program's.
    Run {
        arguments: Vec<String>,
    },
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match self.action {
            Action::Replace { after: None, .. } | Action::RemoveFolder => "remove",
            Action::Replace { before: None, .. } => "create",
            Action::Replace { .. } => "edit",
            Action::Run { .. } => "run",
        }
    }

    pub(super) fn apply(&self) -> Result<()> {
        let done = match &self.action {
            Action::Replace {
                before,
                after,
                is_private,
            } => self.replace(before, after.as_deref(), *is_private),
            Action::RemoveFolder => fs::remove_dir_all(&self.path).map_err(Into::into),
            Action::Run { arguments } => run(&self.path, arguments),
        };
        done.with_context(|| format!("could not {} {}", self.verb(), self.path.display()))
    }

    fn replace(
        &self,
        before: &Option<String>,
        after: Option<&str>,
        is_private: bool,
    ) -> Result<()> {
        ensure!(
            read(&self.path)? == *before,
            "another program changed it meanwhile; try again"
        );
        match after {
            Some(text) => write(&self.path, text, is_private),
            None => Ok(fs::remove_file(behind_links(&self.path))?),
        }
    }
}

pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(
            String::from_utf8(bytes)
                .ok()
                .context("it is not UTF-8 text")?,
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The file that `path` leads to, which need not exist.
pub fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match (path.parent(), path.read_link()) {
            (Some(folder), Ok(target)) => path = folder.join(target),
            _ => break,
        }
    }
    path
}

/// Replaces the file in one step, keeping its mode, its owner and the links that lead to it.
pub fn write(path: &Path, text: &str, is_private: bool) -> Result<()> {
    let path = behind_links(path);
    let folder = path.parent().context("it is not a file")?;
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    let existing = path.metadata().ok();
    if !is_private && existing.is_none() {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    }
    let mut file = builder.prefix(".deja").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only root would otherwise take one over.
            let _ = fchown(file.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

fn run(program: &Path, arguments: &[String]) -> Result<()> {
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output()?;
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        text::line(said.trim(), MAX_REASON_BYTES)
    );
    Ok(())
}
