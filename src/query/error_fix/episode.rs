//! What is stored of an error that went away.

use std::cmp::Reverse;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::remedy::Remedy;
use crate::analysis::errors::Symptom;
use crate::analysis::file_names::file_name;
use crate::model::{SessionId, path};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::store::index::{Columns, Kind, Row, Tag, pack_flags, unpack_flags};

pub const EPISODE: Kind = Kind("fix");

#[derive(Serialize, Deserialize)]
pub struct Episode {
    pub session: SessionId,
    pub cwd: Option<String>,
    pub project: String,
    pub error: String,
    pub words: Vec<String>,
    /// The lines around the error that went away with it. People quote any of them.
    pub passage: String,
    /// That of the [`Symptom`].
    pub reason: Option<u64>,
    /// The cause in the model's words.
    pub cause: Option<String>,
    pub remedy: Remedy,
    /// False if the corrected command got past this error and ran into another.
    pub has_passed: bool,
    /// What passed afterwards. None if that is the remedy itself.
    pub check: Option<String>,
    pub is_check_harmless: bool,
    /// The other machine that its session ran on. It is filled in when the episode is loaded.
    #[serde(skip)]
    pub machine: Option<String>,
}

impl Episode {
    /// With its files where they lie in `project`, which may have been moved or cloned since.
    pub fn load(
        reader: &ViewReader,
        row: &Row<EpisodeColumns>,
        project: Option<&str>,
    ) -> Result<Self> {
        let mut episode: Self = reader.views().body(row.address)?;
        let session = reader.session(row.session)?;
        episode.machine = session.machine.clone();
        if let Some(project) = project.filter(|project| *project != episode.project) {
            for file in &mut episode.remedy.files {
                if let Some(below) = session.below_root(file) {
                    *file = path::resolve(Some(project), below);
                }
            }
            episode.project = project.to_owned();
        }
        Ok(episode)
    }
}

#[derive(Clone, Copy)]
pub struct EpisodeColumns {
    pub signature: u64,
    /// A sketch of the error's words.
    pub words: u64,
    /// The [`file_key`] of the error.
    pub file: u64,
    pub is_diagnostic: bool,
    /// These three are those of the [`Remedy`].
    pub is_tied: bool,
    pub is_general: bool,
    pub is_evident: bool,
}

impl Columns for EpisodeColumns {
    fn pack(self) -> [u64; 4] {
        [
            self.signature,
            self.words,
            self.file,
            pack_flags([
                self.is_diagnostic,
                self.is_tied,
                self.is_general,
                self.is_evident,
            ]),
        ]
    }

    fn unpack([signature, words, file, flags]: [u64; 4]) -> Self {
        let [is_diagnostic, is_tied, is_general, is_evident] = unpack_flags(flags);
        Self {
            signature,
            words,
            file,
            is_diagnostic,
            is_tied,
            is_general,
            is_evident,
        }
    }
}

impl EpisodeColumns {
    pub fn is_in_file_of(&self, symptom: &Symptom) -> bool {
        symptom.file.is_some() && self.file == file_key(symptom)
    }
}

/// The hash of the name of the file that an error is in.
pub fn file_key(symptom: &Symptom) -> u64 {
    symptom
        .file
        .as_deref()
        .map_or(0, |file| hash(file_name(file)))
}

pub fn signature_tag(project: &str, signature: u64) -> Tag {
    EPISODE.tag(&[project, &signature.to_string()])
}

pub fn family_tag(project: &str, family: u64) -> Tag {
    EPISODE.tag(&[project, "family", &family.to_string()])
}

/// Sorts a cure for any file first, then the same file, then remedies that are tied to the error,
/// then the newest.
pub fn rank(row: &Row<EpisodeColumns>, symptom: &Symptom) -> impl Ord + Copy + use<> {
    let columns = row.columns;
    let fit = (
        columns.is_general,
        columns.is_in_file_of(symptom),
        columns.is_tied,
    );
    (Reverse(fit), evidence::recency(row))
}
