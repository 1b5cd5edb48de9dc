//! What deja reads of git's own files: a checkout's repository, its remotes and its worktrees.
//! It never runs `git`.

mod sight;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::sight::{compare_age, has_been_at, length_at, look_at};
use super::files::canonical;
use crate::model::{ProjectId, path};

/// A working tree: a repository's main one, a linked worktree or a submodule.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The folder that holds `.git`.
    pub root: PathBuf,
    /// The root of the main working tree, or the repository itself if it is bare.
    pub main: PathBuf,
    /// Git's common directory, which all worktrees of a repository share.
    pub common: PathBuf,
}

impl Checkout {
    /// The checkout that `directory`, which need not exist, lies in.
    pub fn around(directory: &Path, home: &Path) -> Option<Self> {
        if !directory.is_absolute() {
            return None;
        }
        // A home that is a repository of dot files would make one project of everything in it.
        directory
            .ancestors()
            .filter(|ancestor| *ancestor != home || directory == home)
            .find_map(Self::at)
    }

    /// The checkout whose root is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let standalone = |common| Self {
            root: root.to_owned(),
            main: root.to_owned(),
            common,
        };
        if fs::metadata(&dot_git).ok()?.is_dir() {
            return Some(standalone(dot_git));
        }
        let link = read(&dot_git).unwrap_or_default();
        let Some(private) = link.strip_prefix("gitdir:") else {
            return Some(standalone(dot_git));
        };
        let private = root.join(private.trim());
        // A submodule has no `commondir`.
        let Some(common) = common_directory(&private) else {
            return Some(standalone(private));
        };
        let main = match common.parent() {
            Some(parent) if common.ends_with(".git") => parent.to_owned(),
            _ => common.clone(),
        };
        Some(Self {
            root: root.to_owned(),
            main,
            common,
        })
    }

    /// A bare repository names the project of its worktrees, so it has to lead to that.
    fn bare(directory: &Path) -> Option<Self> {
        let is_bare = !directory.ends_with(".git")
            && directory.join("HEAD").is_file()
            && directory.join("objects").is_dir();
        is_bare.then(|| Self {
            root: directory.to_owned(),
            main: directory.to_owned(),
            common: directory.to_owned(),
        })
    }

    /// The branch that is checked out. None if the head is detached, or the branch has no commit.
    fn branch(&self) -> Option<String> {
        let dot_git = self.root.join(".git");
        let private = match read(&dot_git) {
            Some(link) => self.root.join(link.strip_prefix("gitdir:")?.trim()),
            None => dot_git,
        };
        let head = read(&private.join("HEAD"))?;
        let reference = head.trim().strip_prefix("ref: ")?;
        let name = reference.strip_prefix("refs/heads/")?;
        // A repository that keeps its references in tables has neither file, and a placeholder here.
        let files = [reference, "packed-refs"].map(|file| self.common.join(file));
        if !files.iter().any(|file| file.is_file()) {
            return None;
        }
        Some(name.to_owned())
    }

    /// The repository's remotes as [`normalize_remote`] spells them, `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let remotes = self.named_remotes().into_iter();
        remotes.map(|it| normalize_remote(&it.url)).collect()
    }

    fn named_remotes(&self) -> Vec<Remote> {
        let config = read(&self.common.join("config")).unwrap_or_default();
        remotes_in(&config, &self.main)
    }

    /// The roots of the linked worktrees that git lists. Some may be gone.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(self.common.join("worktrees")) else {
            return Vec::new();
        };
        let mut roots = Vec::new();
        for private in entries.flatten().map(|entry| entry.path()) {
            if let Some(dot_git) = read(&private.join("gitdir")) {
                let root = path::resolve(private.to_str(), &format!("{}/..", dot_git.trim()));
                roots.push(root.into());
            }
        }
        roots
    }
}

struct Remote {
    name: String,
    /// As it is written, credentials too. A path is made absolute.
    url: String,
}

impl Remote {
    fn new(name: &str, url: &str, main: &Path) -> Self {
        let is_path = path::is_absolute(url) || url.starts_with("file://") || !url.contains(':');
        let url = if is_path {
            path::resolve(main.to_str(), &path::from_uri(url))
        } else {
            url.to_owned()
        };
        let name = name.to_owned();
        Self { name, url }
    }
}

/// The main directory of the repository around `directory`, else `directory`, which need not exist.
pub fn project_of(directory: &str, home: &Path) -> ProjectId {
    let (project, _) = locate(&path::normalize(directory), home);
    project
}

/// The same for a normalized directory, with its checkout.
fn locate(directory: &str, home: &Path) -> (ProjectId, Option<Checkout>) {
    let path = Path::new(directory);
    if !path.is_absolute() {
        return (ProjectId::new(directory), None);
    }
    // A link may lead into the middle of a repository.
    let through_link = || {
        let real = canonical(path).filter(|real| real != directory)?;
        Checkout::around(Path::new(&real), Path::new(&canonical(home)?))
    };
    let around = || Checkout::around(path, home);
    let checkout = Checkout::bare(path).or_else(around).or_else(through_link);
    let root = checkout.as_ref().map_or(path, |found| &found.main);
    let real = canonical(root).unwrap_or_else(|| root.to_string_lossy().into_owned());
    (ProjectId::new(&real), checkout)
}

/// The branch that is checked out in `directory`.
pub fn branch_in(directory: &Path, home: &Path) -> Option<String> {
    Checkout::around(directory, home)?.branch()
}

/// One spelling for a remote: `host/path` in lower case, without scheme, credentials, port or `.git`.
pub fn normalize_remote(url: &str) -> String {
    let url = url.trim().to_lowercase();
    // A password may hold a slash or a colon, and a token may follow the path.
    let (authority, repository) = match url.split_once("://") {
        Some((_, rest)) => {
            let rest = rest.rsplit('@').next().unwrap_or_default();
            let rest = rest.split(['?', '#']).next().unwrap_or_default();
            rest.split_once('/').unwrap_or((rest, ""))
        }
        None if path::is_absolute(&url) => ("", url.as_str()),
        None => {
            let rest = url.rsplit('@').next().unwrap_or_default();
            rest.split_once(':').unwrap_or(("", rest))
        }
    };
    let host = authority.split(':').next().unwrap_or_default();
    let doors = ["www.", "ssh.", "altssh."];
    let plain_host = doors.iter().find_map(|door| host.strip_prefix(door));
    let host = plain_host.unwrap_or(host);
    let repository = repository.trim_matches('/');
    let repository = repository.strip_suffix(".git").unwrap_or(repository);
    let repository = repository.trim_end_matches('/');
    // Azure DevOps has one path for SSH and another for HTTPS.
    if host == "dev.azure.com" {
        let repository = repository.trim_start_matches("v3/");
        return format!("{host}/{}", repository.replace("/_git/", "/"));
    }
    format!("{host}/{repository}")
}

/// Only a regular file is read, since a pipe would never end.
fn read(file: &Path) -> Option<String> {
    if !file.is_file() {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
}

fn common_directory(private: &Path) -> Option<PathBuf> {
    let written = read(&private.join("commondir"))?;
    private.join(written.trim()).canonicalize().ok()
}

/// `origin` first.
fn remotes_in(config: &str, main: &Path) -> Vec<Remote> {
    let mut remotes = Vec::new();
    let mut section = "";
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line;
        } else if section.starts_with("[remote ")
            && let Some((key, url)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("url")
        {
            let name = section.split('"').nth(1).unwrap_or_default();
            remotes.push(Remote::new(name, url.trim().trim_matches('"'), main));
        }
    }
    remotes.sort_by_key(|remote| remote.name != "origin");
    remotes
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
        let project = |path: &str| project_of(at(path).to_str().unwrap(), home.path());
        assert_eq!(project("fix/src"), project("tides"));
        assert_eq!(project("tides/deleted/folder"), project("tides"));
        assert_ne!(project("other/tides"), project("tides"));
        assert_ne!(project("other/tides"), project("other"));
    }

    #[test]
    fn a_worktree_has_its_own_branch_and_an_unborn_one_is_none() {
        let home = tempfile::tempdir().unwrap();
        for (file, content) in [
            ("tides/.git/HEAD", "ref: refs/heads/main\n"),
            ("tides/.git/refs/heads/fix/neap", "1234\n"),
            (
                "tides/.git/worktrees/fix/HEAD",
                "ref: refs/heads/fix/neap\n",
            ),
            ("tides/.git/worktrees/fix/commondir", "../..\n"),
            ("fix/.git", "gitdir: ../tides/.git/worktrees/fix\n"),
        ] {
            let file = home.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        let branch = |path: &str| branch_in(&home.path().join(path), home.path());
        assert_eq!(branch("fix/src").as_deref(), Some("fix/neap"));
        assert_eq!(branch("tides"), None);
    }

    #[test]
    fn a_remote_has_one_spelling() {
        for url in [
            "https://ann:dummy@Example.org:8443/sea/Tides.git/",
            "https://ann:dum/my@www.example.org/sea/tides?token=dummy",
            "git@example.org:sea/tides.git",
            "ssh://git@example.org/sea/tides",
        ] {
            assert_eq!(normalize_remote(url), "example.org/sea/tides");
        }
    }

    #[test]
    fn origin_is_the_first_remote() {
        let config = "[remote \"fork\"]\n url = h:b\n[submodule \"s\"]\n url = h:s\n[remote \"origin\"]\n\turl = h:a\n";
        let remotes = remotes_in(config, Path::new("/srv/tides"));
        let urls: Vec<_> = remotes.iter().map(|remote| &remote.url).collect();
        assert_eq!(urls, ["h:a", "h:b"]);
    }
}
