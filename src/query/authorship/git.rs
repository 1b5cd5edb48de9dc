//! Asking `git` about a repository, which only a command that a person or a model gives may do.
//!
//! A repository's settings can name programs for git to run. So only commands that read objects are
//! used, with those settings switched off, and git never compares the working tree.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::committing::is_hash;
use crate::error::UserError;
use crate::model::Time;
use crate::platform::{Environment, launch};
use crate::text;

/// More than this of a file, a diff or a log is not read.
pub const MAX_BYTES: u64 = 16 << 20;
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "--no-pager", "--no-optional-locks", "--literal-pathspecs",
    "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "log.showSignature=false",
];
/// These are set in git's own hooks, and would lead to another repository than the one asked about.
#[rustfmt::skip]
const OVERRIDES: &[&str] = &[
    "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_DIFF_OPTS",
];

/// What deja reads of a commit. The body of its message is not among it.
pub struct Commit {
    pub hash: String,
    pub subject: String,
    pub author: String,
    pub authored: Time,
    pub committed: Time,
    first_parent: Option<String>,
}

/// The hunks of one file, joined, as they were before and after a commit.
#[derive(Default)]
pub struct FileDiff {
    /// Two for a file that was renamed.
    pub paths: Vec<String>,
    pub old: String,
    pub new: String,
}

/// What one commit made of one file.
pub struct Version {
    pub path: String,
    pub blob: String,
    pub time: Time,
    pub is_new_file: bool,
}

/// Which commits a log goes through.
#[derive(Clone, Copy)]
pub enum Reach {
    CheckedOut,
    OtherBranches,
}

pub struct Git {
    program: PathBuf,
    directory: PathBuf,
    objects: Option<Objects>,
}

impl Git {
    pub fn at(env: &Environment, directory: &Path) -> Result<Self> {
        let Some(program) = launch::find(env, "git") else {
            bail!(UserError::new(
                "`git` is not on PATH.",
                "deja needs it to read a commit."
            ));
        };
        Ok(Self {
            program,
            directory: directory.to_owned(),
            objects: None,
        })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("-C").arg(&self.directory);
        command.args(OPTIONS).args(arguments);
        for name in OVERRIDES {
            command.env_remove(name);
        }
        // A partial clone would fetch what it lacks, through whatever program its settings name.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.env("GIT_ALLOW_PROTOCOL", "none");
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        command.stderr(Stdio::null());
        command
    }

    /// What git prints, as far as [`MAX_BYTES`].
    fn read(&self, arguments: &[&str]) -> Result<String> {
        let mut child = self.command(arguments).spawn().context("Cannot run git")?;
        let mut bytes = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MAX_BYTES).read_to_end(&mut bytes)?;
        }
        // The pipe is closed now, which ends a git that had more to say.
        if !child.wait()?.success() && (bytes.len() as u64) < MAX_BYTES {
            bail!(UserError::new(
                format!("`git {}` failed in {}.", arguments[0], self.place()),
                "The clone may be partial or damaged."
            ));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn place(&self) -> std::path::Display<'_> {
        self.directory.display()
    }

    /// The commit that a person's words name.
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let hash = self.resolve(revision)?;
        let format = "--format=%P%n%an%n%at%n%ct%n%s";
        let printed = self.read(&["rev-list", "-1", "--encoding=UTF-8", format, &hash, "--"])?;
        let mut fields = printed.lines().skip(1);
        let mut field = || fields.next().unwrap_or_default();
        Ok(Commit {
            hash,
            first_parent: field().split_whitespace().next().map(str::to_owned),
            author: field().to_owned(),
            authored: seconds(field()),
            committed: seconds(field()),
            subject: field().to_owned(),
        })
    }

    fn resolve(&self, revision: &str) -> Result<String> {
        let unknown = UserError::new(
            format!("\"{revision}\" names no single commit in {}.", self.place()),
            "Give a hash, a branch, a tag, or a form such as HEAD~2. `deja search commit WORD` searches.",
        );
        ensure!(!revision.starts_with('-'), unknown);
        let commit = format!("{revision}^{{commit}}");
        let mut command = self.command(&["rev-parse", "--verify", "--quiet", &commit]);
        let output = command.stderr(Stdio::piped()).output();
        let output = output.context("Cannot run git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if let Some(reason) = complaint.lines().find_map(|it| it.strip_prefix("fatal: ")) {
            bail!(UserError::new(
                format!(
                    "git cannot read {}: {}.",
                    self.place(),
                    text::line(reason, 200)
                ),
                "Run this in the repository, or name it with --project."
            ));
        }
        let hash = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        ensure!(output.status.success() && is_hash(&hash), unknown);
        Ok(hash)
    }

    /// What a commit changed. For a merge, that is all that it brought to its first parent.
    pub fn diff(&self, commit: &Commit) -> Result<Vec<FileDiff>> {
        let mut arguments = vec!["diff-tree", "--root", "-p", "-M", "--no-prefix"];
        arguments.extend(["--no-ext-diff", "--no-textconv", "--submodule=short"]);
        arguments.extend(commit.first_parent.as_deref());
        arguments.extend([commit.hash.as_str(), "--"]);
        Ok(file_diffs(&self.read(&arguments)?))
    }

    /// The last commit of the checked-out branch before `time`.
    pub fn commit_before(&self, time: Time) -> Option<String> {
        let before = format!("--min-age={}", time.0 / 1000);
        let hash = self.read(&["rev-list", "-1", &before, "HEAD", "--"]).ok()?;
        is_hash(hash.trim()).then(|| hash.trim().to_owned())
    }

    /// The versions that commits since `time` gave to files, oldest first. None if git cannot tell,
    /// or if there are too many.
    pub fn versions_since(&self, time: Time, reach: Reach) -> Option<Vec<Version>> {
        let since = format!("--max-age={}", time.0 / 1000);
        let mut arguments = vec!["log", "--reverse", "--format=%ct", &since, "--root"];
        arguments.extend(["--raw", "--no-abbrev", "--no-renames", "--no-color"]);
        arguments.extend(match reach {
            Reach::CheckedOut => &["HEAD", "--"][..],
            Reach::OtherBranches => &["--branches", "--remotes", "--not", "HEAD", "--"],
        });
        let log = self.read(&arguments).ok()?;
        ((log.len() as u64) < MAX_BYTES).then(|| versions(&log))
    }

    /// The files that are neither committed nor ignored.
    pub fn uncommitted_files(&self) -> Vec<String> {
        let untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
        #[rustfmt::skip]
        let staged = ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", "--ignore-submodules", "HEAD", "--"];
        let lists = [self.read(&untracked), self.read(&staged)];
        let list: String = lists.into_iter().flatten().collect();
        list.split_terminator('\0').map(str::to_owned).collect()
    }

    /// The text of a blob, named by its hash or as `COMMIT:PATH`.
    pub fn blob(&mut self, name: &str) -> Option<String> {
        if name.contains('\n') {
            return None;
        }
        if self.objects.is_none() {
            self.objects = Objects::start(self.command(&["cat-file", "--batch"]));
        }
        self.objects.as_mut()?.read(name)
    }
}

fn seconds(count: &str) -> Time {
    Time(count.parse::<i64>().unwrap_or(0).saturating_mul(1000))
}

/// A running `git cat-file --batch`, since a process for each blob would take most of the time.
struct Objects {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Objects {
    fn start(mut command: Command) -> Option<Self> {
        let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
        let answers = BufReader::new(child.stdout.take()?);
        Some(Self { child, answers })
    }

    fn read(&mut self, name: &str) -> Option<String> {
        writeln!(self.child.stdin.as_mut()?, "{name}").ok()?;
        let mut header = String::new();
        self.answers.read_line(&mut header).ok()?;
        // For an unknown name the last word is "missing", and nothing follows.
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut object = self.answers.by_ref().take(size + 1);
        let mut bytes = Vec::new();
        let mut start = object.by_ref().take(MAX_BYTES);
        start.read_to_end(&mut bytes).ok()?;
        io::copy(&mut object, &mut io::sink()).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        let _ = self.child.wait();
    }
}

fn file_diffs(patch: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    let mut is_in_hunk = false;
    for line in patch.lines() {
        if line.starts_with("diff --git ") {
            files.push(FileDiff::default());
            is_in_hunk = false;
        }
        let (Some(file), Some((sign, text))) = (files.last_mut(), line.split_at_checked(1)) else {
            continue;
        };
        is_in_hunk |= sign == "@";
        if is_in_hunk {
            if matches!(sign, "-" | " ") {
                file.old.extend([text, "\n"]);
            }
            if matches!(sign, "+" | " ") {
                file.new.extend([text, "\n"]);
            }
        } else if let Some(path) = line.strip_prefix("--- ").or(line.strip_prefix("+++ "))
            && path != "/dev/null"
        {
            file.paths.push(unquoted(path));
            file.paths.dedup();
        }
    }
    files
}

/// Git ends a path that has a space with a tab, and quotes one that has a quote or a backslash.
fn unquoted(path: &str) -> String {
    let path = path.trim_end_matches('\t');
    serde_json::from_str(path).unwrap_or_else(|_| path.to_owned())
}

/// Reads lines with a time, each followed by lines such as `:100644 100644 OLD NEW M\tPATH`.
fn versions(log: &str) -> Vec<Version> {
    let mut versions = Vec::new();
    let mut time = Time::default();
    for line in log.lines().filter(|line| !line.is_empty()) {
        let Some((change, path)) = line.split_once('\t') else {
            time = seconds(line);
            continue;
        };
        if let [.., blob, status] = change.split(' ').collect::<Vec<_>>()[..] {
            versions.push(Version {
                path: unquoted(path),
                blob: blob.to_owned(),
                time,
                is_new_file: status == "A",
            });
        }
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_that_looks_like_a_header_is_text() {
        let patch = "diff --git a b\n--- old tides.sql\t\n+++ \"new \\\"tides\\\".sql\"\n@@ -1,2 +1 @@\n--- ebb\n flood\n\\ No newline";
        let [file] = &file_diffs(patch)[..] else {
            panic!("there is one file");
        };
        assert_eq!(file.paths, ["old tides.sql", "new \"tides\".sql"]);
        assert_eq!([&file.old, &file.new], ["-- ebb\nflood\n", "flood\n"]);
    }
}
