//! Resume commands that depend on where a session lies.

use std::path::{Path, PathBuf};

use crate::ingest::formats::databases::openclaw;
use crate::ingest::formats::read_text;
use crate::model::Session;
use crate::platform::launch::Launch;

type Fitted = Result<(), &'static str>;

/// The name of the folder that holds a session's transcript, if that folder lies in one called `holder`.
fn folder_in<'a>(
    session: &'a Session,
    holder: &str,
    depths: impl IntoIterator<Item = usize>,
) -> Option<&'a str> {
    let mut folders = depths
        .into_iter()
        .filter_map(|depth| Path::new(&session.source).ancestors().nth(depth));
    folders
        .find(|folder| {
            folder
                .parent()
                .is_some_and(|parent| parent.ends_with(holder))
        })?
        .file_name()?
        .to_str()
}

/// Hermes looks for a session only in the store of the profile that it is given.
pub fn hermes_profile(session: &Session, launch: &mut Launch) -> Fitted {
    if let Some(profile) = folder_in(session, "profiles", [1, 2]) {
        launch
            .arguments
            .splice(..0, ["-p", profile].map(str::to_owned));
    }
    Ok(())
}

/// Reasonix finds a session from the directory that it was started in, which may lie below the recorded one.
pub fn reasonix_directory(session: &Session, launch: &mut Launch) -> Fitted {
    let slug = folder_in(session, "projects", [3])
        .ok_or("Reasonix does not find a session of its ACP server by its id")?;
    if let Some(started_in) = with_slug(&launch.directory, slug) {
        launch.directory = started_in;
    }
    Ok(())
}

fn with_slug(directory: &Path, slug: &str) -> Option<PathBuf> {
    let rest = slug.strip_prefix(&directory.to_str()?.replace(['/', '\\', ':'], "-"))?;
    if rest.is_empty() {
        return Some(directory.to_owned());
    }
    let below = directory
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    below
        .filter(|path| path.is_dir())
        .find_map(|path| with_slug(&path, slug))
}

/// Kiro's IDE and its CLI write the same files, and the CLI opens only those in its index.
pub fn kiro_index(session: &Session, _: &mut Launch) -> Fitted {
    let index = Path::new(&session.source)
        .ancestors()
        .nth(4)
        .map(|home| home.join("session-index"));
    let id = session.id.local();
    let lists_it = |path: PathBuf| {
        path.to_string_lossy().contains(id)
            || path.is_file() && read_text(&path).is_ok_and(|text| text.contains(id))
    };
    let mut files = index
        .into_iter()
        .filter_map(|index| index.read_dir().ok())
        .flatten()
        .flatten();
    files
        .any(|file| lists_it(file.path()))
        .then_some(())
        .ok_or("open it in the Kiro IDE")
}

/// OpenClaw reopens a key, and with it only that key's current session.
pub fn openclaw_key(session: &Session, launch: &mut Launch) -> Fitted {
    let key = openclaw::key_of(Path::new(&session.source), session.id.local())
        .filter(|key| !key.starts_with('-'));
    launch
        .arguments
        .push(key.ok_or("OpenClaw reopens the current session of a key, and no earlier one")?);
    Ok(())
}
