//! Looking at a directory, to learn which repository it lies in.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use super::{Checkout, Remote, locate, normalize_remote};
use crate::model::{Mark, Origin, Reflog, Repository, Site, Time, digest, path};
use crate::platform::files::Stat;

/// Remotes of these names lead to what a repository was made from, and not to itself.
const ANCESTORS: &[&str] = &["boilerplate", "starter", "template", "upstream"];
/// More than a line of a reflog takes.
const LINE_BYTES: u64 = 4096;
const CLONED: &str = "\tclone: from ";

/// What is to be seen now of `directory`, which need not exist.
pub fn look_at(directory: &str, home: &Path) -> Site {
    let directory = path::normalize(directory);
    let (project, checkout) = locate(&directory, home);
    Site {
        folder: mark(Path::new(&directory)),
        repository: checkout.and_then(|checkout| checkout.repository()),
        ..Site::unseen(&directory, project)
    }
}

/// Notes whether the repository that was just seen at `site` was made after `time`.
pub fn compare_age(site: &mut Site, time: Time) {
    let checkout = Checkout::at(Path::new(site.project.as_str()));
    if let (Some(repository), Some(checkout)) = (&mut site.repository, checkout) {
        let made = birth(&checkout.common).map(|nanoseconds| nanoseconds / 1_000_000);
        repository.is_newer = made.is_some_and(|made| made as i64 > time.0);
    }
}

/// How many lines the reflog of the repository at `main` had when it ended as `reflog` does. None
/// if it never did.
pub fn length_at(main: &Path, reflog: Reflog) -> Option<usize> {
    let index = reflog_lines(main).position(|line| digest(&[&line]) == reflog.last)?;
    Some(index + 1)
}

/// Whether the repository at `main` has had the commit with this hash checked out.
pub fn has_been_at(main: &Path, commit: &str) -> bool {
    let mut lines = reflog_lines(main);
    lines.any(|line| line.split(|byte| *byte == b' ').nth(1) == Some(commit.as_bytes()))
}

fn reflog_lines(main: &Path) -> impl Iterator<Item = Vec<u8>> {
    let file = Checkout::at(main).and_then(|checkout| checkout.open_reflog());
    let lines = file.map(|file| BufReader::new(file).split(b'\n'));
    lines.into_iter().flatten().map_while(Result::ok)
}

impl Checkout {
    fn repository(&self) -> Option<Repository> {
        let ends = self.ends_of_reflog();
        let mut remotes = self.named_remotes();
        let origin = own_remote(&remotes).map(origin_at);
        if let Some((first, _)) = &ends
            && let Some((_, url)) = String::from_utf8_lossy(first).split_once(CLONED)
        {
            remotes.push(Remote::new("", url, &self.main));
        }
        let initialized = initialized(&self.common).unwrap_or_default();
        let mut repository = Repository {
            root: path::normalize(&self.root.to_string_lossy()),
            mark: mark(&self.common)?,
            origin,
            other_remotes: Vec::new(),
            reflog: ends.map(|(first, last)| Reflog {
                first: digest(&[&first, &initialized.to_le_bytes()]),
                last: digest(&[&last]),
            }),
            is_newer: false,
        };
        for remote in remotes {
            repository.add_remote(&normalize_remote(&remote.url));
        }
        Some(repository)
    }

    fn open_reflog(&self) -> Option<File> {
        let file = self.common.join("logs/HEAD");
        // Opening a pipe would never end.
        if !file.is_file() {
            return None;
        }
        File::open(file).ok()
    }

    /// The first line and the last.
    fn ends_of_reflog(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        let mut file = self.open_reflog()?;
        let tail_start = file.metadata().ok()?.len().saturating_sub(LINE_BYTES);
        let mut lines_from = |start| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(start)).ok()?;
            (&file).take(LINE_BYTES).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        };
        let (head, tail) = (lines_from(0)?, lines_from(tail_start)?);
        let is_line = |line: &&[u8]| !line.is_empty();
        let first = head.split(|byte| *byte == b'\n').find(is_line)?;
        let last = tail.rsplit(|byte| *byte == b'\n').find(is_line)?;
        Some((first.to_vec(), last.to_vec()))
    }
}

/// `remotes` start with `origin`, if there is one.
fn own_remote(remotes: &[Remote]) -> Option<&Remote> {
    remotes
        .iter()
        .find(|remote| !ANCESTORS.contains(&remote.name.as_str()))
}

/// A clone of a checkout on this machine is a clone of whatever that one is.
fn origin_at(remote: &Remote) -> Origin {
    let folder = Path::new(remote.url.strip_suffix("/.git").unwrap_or(&remote.url));
    if folder.is_absolute()
        && let Some(source) = Checkout::at(folder)
    {
        if let Some(remote) = own_remote(&source.named_remotes()) {
            return Origin::Url(normalize_remote(&remote.url));
        }
        if let Some(mark) = mark(&source.common) {
            return Origin::Local(mark);
        }
    }
    Origin::Url(normalize_remote(&remote.url))
}

/// A file system gives a removed folder's number to the next one, so the number alone will not do.
fn mark(folder: &Path) -> Option<Mark> {
    if !folder.is_absolute() {
        return None;
    }
    let inode = Stat::from(&fs::metadata(folder).ok()?).inode;
    let birth = birth(folder).unwrap_or_default();
    Some(Mark(digest(&[&inode.to_le_bytes(), &birth.to_le_bytes()])))
}

/// In nanoseconds since 1970. Not every file system keeps that time.
fn birth(folder: &Path) -> Option<u128> {
    let created = fs::metadata(folder).and_then(|folder| folder.created());
    let known = created.ok().and_then(nanoseconds);
    known.or_else(|| initialized(folder))
}

/// When `git init` wrote a file that nothing writes again. A move to another disk keeps this time.
fn initialized(git_directory: &Path) -> Option<u128> {
    let description = fs::metadata(git_directory.join("description")).ok()?;
    nanoseconds(description.modified().ok()?)
}

fn nanoseconds(time: SystemTime) -> Option<u128> {
    let since = time.duration_since(UNIX_EPOCH).ok()?;
    (!since.is_zero()).then_some(since.as_nanos())
}
