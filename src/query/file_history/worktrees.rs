//! Telling a file's twins in a project's other worktrees from its mere namesakes.

use std::path::Path;

use crate::model::{ProjectId, Session, path};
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

/// The path from the top of the repository of a `file` that `session` edited, in whichever
/// checkout. None for a file outside the project.
pub fn place_in(project: &ProjectId, session: &Session, file: &str) -> Option<String> {
    if let Some(below) = session.below_root(file) {
        return Some(without_worktree(below).to_owned());
    }
    let roots = file.rmatch_indices('/').map(|(at, _)| file.split_at(at));
    let places: Vec<_> = roots
        .filter(|(root, _)| is_worktree(project, root, session.cwd.as_deref()))
        .map(|(_, rest)| &rest[1..])
        .collect();
    // Of a checkout that is gone, any folder above the session's may have been the top.
    let is_there = |below: &&&str| Path::new(project.as_str()).join(below).exists();
    let cwd = path::normalize(session.cwd.as_deref().unwrap_or(project.as_str()));
    let is_inside = path::relative(&cwd, file)
        .or(below_root(project, file))
        .is_some();
    match places.iter().find(is_there) {
        Some(below) => Some((*below).to_owned()),
        None if is_inside => places.first().map(|below| (*below).to_owned()),
        None => None,
    }
}

/// Whether a `file` that `session` edited is the one at `below` in each checkout of `project`.
pub fn is_same_file(project: &ProjectId, session: &Session, file: &str, below: &str) -> bool {
    if let Some(recorded) = session.below_root(file) {
        return without_worktree(recorded) == below;
    }
    match file.strip_suffix(below) {
        Some("") => true,
        Some(root) => root
            .strip_suffix('/')
            .is_some_and(|root| is_worktree(project, root, session.cwd.as_deref())),
        None => false,
    }
}

/// `src/a.rs` for `.claude/worktrees/fix/src/a.rs`.
fn without_worktree(below: &str) -> &str {
    let inside = below.split_once("worktrees/");
    match inside.and_then(|(_, rest)| rest.split_once('/')) {
        Some((_, rest)) if below.starts_with('.') || below.starts_with("worktrees/") => rest,
        _ => below,
    }
}

/// Whether `root` is, or was, the top of a worktree of `project`. `cwd` is the directory of a
/// session of that project which edited a file there.
fn is_worktree(project: &ProjectId, root: &str, cwd: Option<&str>) -> bool {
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
