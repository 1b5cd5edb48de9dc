//! Telling a file's twins in a project's other worktrees from its mere namesakes.

use std::path::Path;

use crate::model::{ProjectId, path};
use crate::platform::git::project_of;

/// A file's path from the top of the worktree of `project` that it is in.
pub fn below_root<'a>(project: &ProjectId, file: &'a str) -> Option<&'a str> {
    let mut folders = Path::new(file).ancestors().skip(1);
    let root = folders.find(|folder| folder.join(".git").exists());
    match root.and_then(Path::to_str) {
        Some(root) if project_of(root, Path::new("")) == *project => path::relative(root, file),
        _ => path::relative(project.as_str(), file),
    }
}

/// Whether `root` is, or was, the top of a worktree of `project`. `cwd` is the directory of a
/// session of that project which edited a file there.
pub fn is_worktree(project: &ProjectId, root: &str, cwd: Option<&str>) -> bool {
    match path::relative(project.as_str(), root) {
        Some("") => true,
        _ if Path::new(root).exists() => {
            below_root(project, &format!("{root}/file")) == Some("file")
        }
        // Agents keep their worktrees in a folder of the project, such as `.claude/worktrees`.
        Some(inside) => inside
            .rsplit('/')
            .nth(1)
            .is_some_and(|folder| folder.contains("worktree")),
        None => cwd.is_some_and(|cwd| path::relative(root, &path::normalize(cwd)).is_some()),
    }
}
