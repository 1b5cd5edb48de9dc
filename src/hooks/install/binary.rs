//! The path by which hosts start deja.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::edit::NAME;
use crate::platform::{Environment, launch, process};

#[derive(Clone)]
pub struct Binary {
    pub path: String,
    /// The paths that earlier installs wrote.
    earlier: BTreeSet<String>,
    /// What the bare name starts.
    on_path: Option<PathBuf>,
}

impl Binary {
    /// A link on `PATH` is preferred to the file behind it, whose path may change with each version.
    pub fn locate(env: &Environment, earlier: BTreeSet<String>) -> Result<Self> {
        let own = process::own_path().context("deja cannot tell where its binary is")?;
        let on_path = launch::find(env, NAME);
        let path = on_path
            .clone()
            .filter(|found| is_same_file(found, &own))
            .unwrap_or(own);
        let path = path
            .to_str()
            .context("The path of deja's binary is not Unicode. Move it and try again.")?;
        Ok(Self {
            path: path.to_owned(),
            earlier,
            on_path,
        })
    }

    /// Whether `program` is or was this deja. Other tools have the same name, so one that exists
    /// elsewhere and that no install wrote is not.
    pub fn is(&self, program: &str) -> bool {
        let path = match &self.on_path {
            Some(found) if program == NAME => found,
            _ => Path::new(program),
        };
        let is_known =
            |known: &String| Path::new(known) == path || is_same_file(Path::new(known), path);
        let is_gone = !path.is_absolute() || !path.exists();
        self.earlier.iter().chain([&self.path]).any(is_known) || has_name(program) && is_gone
    }
}

pub fn has_name(program: &str) -> bool {
    Path::new(program)
        .file_stem()
        .is_some_and(|stem| stem == NAME)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}
