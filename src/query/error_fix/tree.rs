//! Whether a change is still in the working tree.

use std::path::Path;

use super::episode::Episode;
use crate::model::path;
use crate::query::render::shortened;

/// A larger file is generated, and not worth a hook's time.
const FILE_BYTES: u64 = 1 << 20;

/// None if there is no change to look for, or no tree to look in.
pub fn holds(episode: &Episode) -> Option<bool> {
    let change = episode.remedy.change.as_ref()?;
    let file = episode.remedy.files.first()?;
    let (line, should_be_there) = if change.added.is_empty() {
        (&change.removed, false)
    } else {
        (&change.added, true)
    };
    // Only what stands before a cut or a mask can be in the file.
    let line = line.split('…').next()?.split("[redacted:").next()?;
    if !Path::new(&episode.project).is_dir() {
        return None;
    }
    // The worktree in which the edit was made may be gone, and its work merged.
    let merged = path::resolve(
        Some(&episode.project),
        shortened(file, episode.cwd.as_deref()),
    );
    let mut answer = Some(false);
    for candidate in [file, &merged] {
        match read_small_file(candidate) {
            Some(content) => {
                // A formatter may have moved line ends and spaces.
                let squeezed = |text: &str| text.split_whitespace().collect::<String>();
                if squeezed(&content).contains(&squeezed(line)) == should_be_there {
                    return Some(true);
                }
            }
            None if Path::new(candidate).exists() => answer = None,
            None => {}
        }
    }
    answer
}

/// The text of a file of the project. Views read one only to see whether a quotation still holds.
pub fn read_small_file(file: &str) -> Option<String> {
    let found = std::fs::metadata(file).ok()?;
    if !found.is_file() || found.len() > FILE_BYTES {
        return None;
    }
    std::fs::read_to_string(file).ok()
}
