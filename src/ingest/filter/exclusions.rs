//! Which directories the setting `exclude` covers.
//!
//! One directory has many names: through symbolic links, in each worktree and clone of its repository,
//! and in worktrees that are gone by the time their sessions are read. When unsure, a directory is covered.

use std::cell::OnceCell;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::disguises;
use crate::model::{Origin, Site, digest, path};
use crate::platform::files::canonical;
use crate::platform::git::{self, Checkout};

/// Every hook waits for the search for repositories and links below an excluded directory, so it
/// goes only this deep and looks at only so many entries.
const SEARCHED_DEPTH: usize = 3;
const SEARCHED_ENTRIES: usize = 2048;
/// One of these is in the path of the worktrees that agents and their wrappers make.
const WORKTREE_WORDS: &[&str] = &["worktree", "workspaces"];
/// What follows a repository's name in that of a worktree beside it: `tides-fix`.
const NAME_SEPARATORS: &[char] = &['-', '.', '_'];

/// The position of an entry in the setting.
pub type Exclusion = usize;

/// Stands for one folder of a repository by the repository's remote or mark, and so outlasts a move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RepositoryKey(pub u64);

impl RepositoryKey {
    /// Those of the directory of `site`, and of each folder above it in its checkout.
    pub fn around(site: &Site) -> Vec<Self> {
        let root = site.root().unwrap_or(&site.directory);
        let folder = path::relative(root, &site.directory).unwrap_or_default();
        let folders = Path::new(folder).ancestors().filter_map(Path::to_str);
        folders.flat_map(|folder| Self::of(site, folder)).collect()
    }

    fn of(site: &Site, folder: &str) -> Vec<Self> {
        let mut names = Vec::from_iter(site.url.clone());
        if let Some(repository) = &site.repository {
            names.push(repository.mark.0.to_string());
            names.extend(repository.origin.as_ref().map(|origin| match origin {
                Origin::Url(url) => url.clone(),
                Origin::Local(source) => source.0.to_string(),
            }));
        }
        let key = |name: &String| Self(digest(&[name.as_bytes(), folder.as_bytes()]));
        names.iter().map(key).collect()
    }
}

pub struct Exclusions {
    home: PathBuf,
    entries: Vec<Excluded>,
}

struct Excluded {
    directory: PathBuf,
    reach: OnceCell<Reach>,
    hashes: OnceCell<HashSet<String>>,
}

/// All that one entry stands for.
#[derive(Default)]
struct Reach {
    /// Normalized, and each with all below it.
    directories: Vec<String>,
    repositories: Vec<Repository>,
    keys: Vec<RepositoryKey>,
}

/// A repository that is excluded in whole or in part.
struct Repository {
    main: String,
    remotes: Vec<String>,
    /// The excluded folder, from the root. Empty for all of it.
    folder: String,
}

impl Exclusions {
    pub fn new(home: &Path, directories: impl IntoIterator<Item = PathBuf>) -> Self {
        let excluded = |directory| Excluded {
            directory,
            reach: OnceCell::new(),
            hashes: OnceCell::new(),
        };
        Self {
            home: home.to_owned(),
            entries: directories.into_iter().map(excluded).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn home(&self) -> &Path {
        &self.home
    }

    /// The entry that covers `directory`, which need not exist. `remote` is the URL that an agent
    /// recorded there, normalized.
    pub fn covering(&self, directory: &str, remote: Option<&str>) -> Option<Exclusion> {
        if self.is_empty() {
            return None;
        }
        let asked = Asked::about(&path::normalize(directory), remote, &self.home);
        let mut entries = self.entries.iter();
        entries.position(|entry| self.reach(entry).covers(&asked))
    }

    /// The same for a directory as it was seen earlier, or on another machine.
    pub fn covering_site(&self, site: &Site) -> Option<Exclusion> {
        let keys = RepositoryKey::around(site);
        let by_key = self.keys().find(|(key, _)| keys.contains(key));
        by_key
            .map(|(_, exclusion)| exclusion)
            .or_else(|| self.covering(&site.directory, site.remote()))
            .or_else(|| self.covering(site.project.as_str(), None))
    }

    /// Those of the excluded repositories as they are now, each with its entry.
    pub(super) fn keys(&self) -> impl Iterator<Item = (RepositoryKey, Exclusion)> {
        let entries = self.entries.iter().enumerate();
        entries.flat_map(|(at, entry)| self.reach(entry).keys.iter().map(move |key| (*key, at)))
    }

    /// The entry that covers the directory which `name` may be a slug or a hash of.
    pub(super) fn disguised_as(&self, name: &str) -> Option<Exclusion> {
        self.entries.iter().position(|entry| {
            let directories = &self.reach(entry).directories;
            let hashes = || entry.hashes.get_or_init(|| disguises::hashes(directories));
            let is_slug = |directory: &String| disguises::is_slug_within(name, directory);
            directories.iter().any(is_slug)
                || disguises::hashes_in(name).any(|hash| hashes().contains(&hash))
        })
    }

    /// The entry that covers a directory whose last name is `name`.
    pub(super) fn named(&self, name: &str) -> Option<Exclusion> {
        let has_name = |directory: &String| disguises::is_last_name(name, directory);
        let mut entries = self.entries.iter();
        entries.position(|entry| self.reach(entry).directories.iter().any(has_name))
    }

    /// Hashes of an entry's directory and of each above it. By these a refusal is tied to its reason:
    /// it stands for as long as one of them is excluded.
    pub(super) fn fingerprints(&self, exclusion: Exclusion) -> impl Iterator<Item = u64> {
        self.entries[exclusion]
            .directory
            .ancestors()
            .map(fingerprint)
    }

    pub(super) fn with_fingerprint(&self, wanted: u64) -> Option<Exclusion> {
        let mut entries = self.entries.iter();
        entries.position(|entry| fingerprint(&entry.directory) == wanted)
    }

    fn reach<'a>(&self, entry: &'a Excluded) -> &'a Reach {
        entry
            .reach
            .get_or_init(|| Reach::of(&entry.directory, &self.home))
    }
}

impl Reach {
    fn of(directory: &Path, home: &Path) -> Self {
        let mut reach = Self::default();
        let real = real_path(directory);
        reach.add_directory(directory);
        if let Some(checkout) = Checkout::around(Path::new(&real), home) {
            let folder = below(&real_path(&checkout.root), &real).unwrap_or_default();
            // To exclude one linked worktree is not to exclude the others.
            if !folder.is_empty() || checkout.root == checkout.main {
                reach.add_repository(&checkout, folder, home);
            }
        }
        reach.search(Path::new(&real), home);
        reach
    }

    /// Adds the repositories in `top`, and the directories that links in it lead to.
    fn search(&mut self, top: &Path, home: &Path) {
        // What a repository links to is a dependency, and no part of it.
        if Checkout::at(top).is_some() {
            return;
        }
        let mut waiting = VecDeque::from([(top.to_owned(), 1)]);
        let mut entries_left = SEARCHED_ENTRIES;
        while let Some((folder, depth)) = waiting.pop_front() {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for entry in entries.take(entries_left) {
                entries_left -= 1;
                let found = entry.path();
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => {}
                    Ok(kind) if kind.is_symlink() && leads_aside(&found, top, home) => {
                        self.add_directory(&found);
                    }
                    _ => continue,
                }
                match Checkout::at(&found) {
                    Some(checkout) if checkout.root == checkout.main => {
                        self.add_repository(&checkout, String::new(), home);
                    }
                    None if depth < SEARCHED_DEPTH => waiting.push_back((found, depth + 1)),
                    _ => {}
                }
            }
        }
    }

    fn add_directory(&mut self, directory: &Path) {
        for spelling in [normalized(directory), real_path(directory)] {
            if !self.directories.contains(&spelling) {
                self.directories.push(spelling);
            }
        }
    }

    fn add_repository(&mut self, checkout: &Checkout, folder: String, home: &Path) {
        let site = git::look_at(&checkout.root.to_string_lossy(), home);
        self.keys.extend(RepositoryKey::of(&site, &folder));
        self.add_directory(&checkout.main.join(&folder));
        for worktree in checkout.worktrees() {
            self.add_directory(&worktree.join(&folder));
        }
        self.repositories.push(Repository {
            main: real_path(&checkout.main),
            remotes: checkout.remotes(),
            folder,
        });
    }

    fn covers(&self, asked: &Asked) -> bool {
        let holds = |excluded: &String| {
            let mut spellings = asked.spellings.iter();
            spellings.any(|spelling| below(excluded, spelling).is_some())
        };
        self.directories.iter().any(holds)
            || self.repositories.iter().any(|found| found.covers(asked))
            || asked.keys.iter().any(|key| self.keys.contains(key))
    }
}

/// What can be found out about the directory that is asked about.
struct Asked {
    /// As it was written, without links, and as the same folder of the main worktree.
    spellings: Vec<String>,
    exists: bool,
    /// Its path within its checkout, if it lies in one.
    in_checkout: Option<String>,
    /// That checkout's first remote. The others may be a template that unrelated repositories share.
    own_remote: Option<String>,
    recorded_remote: Option<String>,
    keys: Vec<RepositoryKey>,
}

impl Asked {
    fn about(directory: &str, remote: Option<&str>, home: &Path) -> Self {
        let real = real_path(Path::new(directory));
        let mut asked = Self {
            spellings: vec![path::normalize(directory), real.clone()],
            exists: Path::new(directory).exists(),
            in_checkout: None,
            own_remote: None,
            recorded_remote: remote.map(str::to_owned),
            keys: RepositoryKey::around(&git::look_at(&real, home)),
        };
        if let Some(checkout) = Checkout::around(Path::new(&real), home) {
            let folder = below(&real_path(&checkout.root), &real).unwrap_or_default();
            asked
                .spellings
                .push(real_path(&checkout.main.join(&folder)));
            asked.own_remote = checkout.remotes().into_iter().next();
            asked.in_checkout = Some(folder);
        }
        asked
    }
}

impl Repository {
    /// Whether `asked` lies in a clone, or in a worktree that git no longer lists.
    fn covers(&self, asked: &Asked) -> bool {
        if let Some(folder) = &asked.in_checkout
            && asked.exists
        {
            let remotes = [&asked.own_remote, &asked.recorded_remote];
            let is_clone = remotes
                .into_iter()
                .flatten()
                .any(|remote| Some(remote) == self.remotes.first());
            return is_clone && (self.folder.is_empty() || below(&self.folder, folder).is_some());
        }
        let directory = asked.spellings[1].to_lowercase();
        let was_worktree = match &asked.recorded_remote {
            Some(remote) if self.remotes.contains(remote) => true,
            // The URL may have changed since. One that ends in another name is another repository's.
            Some(remote) if !self.remotes.is_empty() && !self.shares_name_with(remote) => false,
            _ => self.has_layout_of(&directory) || !asked.exists && self.lies_beside(&directory),
        };
        // The worktree's root is not known, so the folder may start anywhere in the path.
        let folder = format!("/{}/", self.folder.to_lowercase());
        was_worktree && (self.folder.is_empty() || format!("{directory}/").contains(&folder))
    }

    fn shares_name_with(&self, remote: &str) -> bool {
        let mut remotes = self.remotes.iter();
        remotes.any(|own| last_name(own) == last_name(remote))
    }

    /// As in `~/.codex/worktrees/1f/tides` and `~/code/tides.worktrees/fix`.
    fn has_layout_of(&self, directory: &str) -> bool {
        let name = last_name(&self.main).to_lowercase();
        let name = name.trim_end_matches(".git");
        let is_named = |part: &str| match part.strip_prefix(name) {
            Some(rest) => rest.is_empty() || rest.starts_with(NAME_SEPARATORS),
            None => false,
        };
        WORKTREE_WORDS.iter().any(|word| directory.contains(word))
            && directory.split('/').any(is_named)
    }

    /// As `git worktree add ../tides-fix` leaves it.
    fn lies_beside(&self, directory: &str) -> bool {
        let rest = directory.strip_prefix(&self.main.to_lowercase());
        rest.is_some_and(|rest| rest.starts_with(NAME_SEPARATORS))
    }
}

/// Whether a link leads to a directory that holds neither `top` nor the home.
fn leads_aside(link: &Path, top: &Path, home: &Path) -> bool {
    let target = real_path(link);
    let holds = |directory: &Path| below(&target, &real_path(directory)).is_some();
    link.is_dir() && !holds(top) && !holds(home)
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn normalized(directory: &Path) -> String {
    path::normalize(&directory.to_string_lossy())
}

fn fingerprint(directory: &Path) -> u64 {
    digest(&[normalized(directory).as_bytes()])
}

/// The path without links, as far as it still exists.
fn real_path(directory: &Path) -> String {
    if directory.is_absolute() {
        for existing in directory.ancestors() {
            if let (Some(real), Ok(rest)) = (canonical(existing), directory.strip_prefix(existing))
            {
                return path::resolve(Some(&real), &rest.to_string_lossy());
            }
        }
    }
    normalized(directory)
}

/// What follows `directory` in `inner`, if it lies there. Case counts only where it does for files.
fn below(directory: &str, inner: &str) -> Option<String> {
    if let Some(rest) = path::relative(directory, inner) {
        return Some(rest.to_owned());
    }
    if cfg!(any(windows, target_os = "macos")) {
        let inner = inner.to_lowercase();
        return path::relative(&directory.to_lowercase(), &inner).map(str::to_owned);
    }
    None
}
