//! Which project a directory belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::ProjectId;
use crate::platform::files::canonical;

/// The main directory of the repository around `directory`, else `directory`, which need not exist.
pub fn resolve(directory: &str, home: &Path) -> ProjectId {
    let path = Path::new(directory);
    // A home that is a repository of dot files would make one project of everything in it.
    let mut candidates = path
        .ancestors()
        .filter(|ancestor| path.is_absolute() && (*ancestor != home || path == home));
    let root = candidates
        .find_map(repository)
        .unwrap_or_else(|| path.to_owned());
    ProjectId::new(
        &path
            .is_absolute()
            .then(|| canonical(&root))
            .flatten()
            .unwrap_or_else(|| root.to_string_lossy().into_owned()),
    )
}

fn repository(directory: &Path) -> Option<PathBuf> {
    let git = directory.join(".git");
    if fs::metadata(&git).ok()?.is_dir() {
        return Some(directory.to_owned());
    }
    // A worktree's `.git` file leads to the common directory. A submodule's has no `commondir`.
    let common = fs::read_to_string(&git).ok().and_then(|link| {
        let private = directory.join(link.strip_prefix("gitdir:")?.trim());
        private
            .join(fs::read_to_string(private.join("commondir")).ok()?.trim())
            .canonicalize()
            .ok()
    });
    Some(match common {
        Some(common) if common.ends_with(".git") => common.parent()?.to_owned(),
        Some(bare) => bare,
        None => directory.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worktrees_and_subdirectories_share_their_repositorys_project() {
        let home = tempfile::tempdir().unwrap();
        let at = |path: &str| home.path().join(path);
        for folder in [".git", "tides/.git/worktrees/fix", "fix/src", "other/tides"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        fs::write(at("fix/.git"), "gitdir: ../tides/.git/worktrees/fix\n").unwrap();
        fs::write(at("tides/.git/worktrees/fix/commondir"), "../..\n").unwrap();
        let project = |path: &str| resolve(at(path).to_str().unwrap(), home.path());
        assert_eq!(project("fix/src"), project("tides"));
        assert_eq!(project("tides/deleted/folder"), project("tides"));
        assert_ne!(project("other/tides"), project("tides"));
        assert_ne!(project("other/tides"), project("other"));
    }
}
