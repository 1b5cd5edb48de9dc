//! Whether a change is still in the working tree. This is the only file of a project that a view
//! reads.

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
        match std::fs::metadata(candidate) {
            Ok(found) if found.is_file() && found.len() <= FILE_BYTES => {
                // A formatter may have moved line ends and spaces.
                let squeezed = |text: &str| text.split_whitespace().collect::<String>();
                let content = std::fs::read_to_string(candidate).ok()?;
                if squeezed(&content).contains(&squeezed(line)) == should_be_there {
                    return Some(true);
                }
            }
            Ok(_) => answer = None,
            Err(_) => {}
        }
    }
    answer
}
