//! Who wrote a commit, and which commit a hash names.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::author::{self, Author, Evidence};
use super::claims::{Claim, Side, Sought, Source, Surroundings};
use super::committing::{self, is_hash};
use super::git::{Commit, Git};
use super::tree::root_of;
use super::writes::{self, CLOCK_SLACK, WriteRow};
use crate::model::{ProjectId, Time, Token};
use crate::platform::Environment;
use crate::platform::git::Checkout;
use crate::query::Filter;
use crate::query::reader::ViewReader;
use crate::text::fingerprint;

/// Fewer lines may be a session's by chance, unless they are much of their file's change.
const FIRM_LINES: usize = 3;
/// A plan that has fewer lines of a commit, and less than one in so many, may only share its idioms.
const DRAFTED_LINES: usize = 10;
/// Git prints so much of a hash. Less is more often a word or a number.
const USUAL_HASH: usize = 7;
/// In how many of the latest projects a hash is looked for, if it is shorter and if it is not.
const PROJECTS_FOR_SHORT_HASH: usize = 8;
const PROJECTS: usize = 200;

#[derive(Debug, Serialize)]
pub struct CommitAuthors {
    pub commit: String,
    pub subject: String,
    pub time: Time,
    /// How many lines it changed in more than their layout.
    pub lines: usize,
    /// The one that wrote most of it is first.
    pub sessions: Vec<Author>,
}

/// The sessions of `project` behind the commit that `revision` names in the checkout around
/// `directory`.
pub fn of_commit(
    reader: &ViewReader,
    env: &Environment,
    project: &ProjectId,
    directory: &Path,
    revision: &str,
) -> Result<CommitAuthors> {
    let git = Git::at(env, &root_of(env, project, directory))?;
    let commit = git.commit(revision)?;
    authors(reader, project, git, commit)
}

/// The commit whose hash starts with `word`, with those of its sessions that `filter` admits. It
/// is looked for around `directory`, in the other projects, and in what `git commit` printed.
pub fn of_hash(
    reader: &ViewReader,
    env: &Environment,
    filter: &Filter,
    directory: &Path,
    word: &str,
) -> Result<Vec<CommitAuthors>> {
    if !is_hash(word) {
        return Ok(Vec::new());
    }
    let hash = word.to_ascii_lowercase();
    let admits = filter.admits(reader);
    let is_admitted = |author: &Author| {
        reader.listed(author.session.hashed()).is_some_and(&admits)
            && filter.since.is_none_or(|since| author.time >= since)
            && filter.until.is_none_or(|until| author.time <= until)
    };
    for project in projects(reader, env, filter, directory, &hash)? {
        let root = Path::new(project.as_str());
        if Checkout::at(root).is_some()
            && let Ok(git) = Git::at(env, root)
            && let Ok(commit) = git.commit(&hash)
            // A branch may have a name such as "beef".
            && commit.hash.starts_with(&hash)
            && let Ok(mut found) = authors(reader, &project, git, commit)
        {
            found.sessions.retain(is_admitted);
            if !found.sessions.is_empty() {
                return Ok(vec![found]);
            }
        }
    }

    // The commit is in no repository here: that is elsewhere, or a rebase has replaced it.
    let mut found = Vec::new();
    for (row, made) in committing::printing(reader, &hash)? {
        let project = filter.project.as_ref();
        let author = Author::at(reader, project, &row, 0, Evidence::Committed)?;
        if is_admitted(&author) && author::is_quotable(reader, project, row.session, row.ordinal)? {
            found.push(CommitAuthors {
                commit: made.hash.unwrap_or_default(),
                subject: made.subject,
                time: row.time,
                lines: 0,
                sessions: vec![author],
            });
        }
    }
    Ok(found)
}

/// The projects in which to look for a hash, the likeliest first.
fn projects(
    reader: &ViewReader,
    env: &Environment,
    filter: &Filter,
    directory: &Path,
    hash: &str,
) -> Result<Vec<ProjectId>> {
    if let Some(project) = &filter.project {
        return Ok(vec![project.clone()]);
    }
    let count = if hash.len() < USUAL_HASH {
        PROJECTS_FOR_SHORT_HASH
    } else {
        PROJECTS
    };
    let mut projects = vec![reader.project(env, directory)?];
    let sessions = reader.list(filter).into_iter();
    for latest in sessions.unique_by(|it| it.project_hash()).take(count) {
        projects.extend(reader.session(latest.hash)?.project);
    }
    Ok(projects.into_iter().unique().collect())
}

struct AtCommit<'a> {
    git: Git,
    hash: &'a str,
}

impl Surroundings for AtCommit<'_> {
    fn file(&mut self, below: &str) -> Option<Vec<Token>> {
        let text = self.git.blob(&format!("{}:{below}", self.hash))?;
        Some(fingerprint::of(&text))
    }

    /// The diff has told already which lines are new.
    fn earlier(&mut self, _: &str, _: Time) -> Option<Vec<Token>> {
        None
    }
}

/// One side of a commit's diff.
#[derive(Default)]
struct Changed {
    sought: Sought,
    /// How many lines are sought in each file.
    counts: Vec<usize>,
}

impl Changed {
    fn add(&mut self, paths: Vec<String>, tokens: &[Token]) {
        self.counts.push(fingerprint::marked_lines(tokens).count());
        self.sought.add(paths, tokens);
    }

    /// Whether these claims on its lines show that sessions had a hand in the commit.
    fn is_shown_by(&self, claims: &[Claim]) -> bool {
        let (drafted, written): (Vec<&Claim>, Vec<&Claim>) = claims
            .iter()
            .partition(|claim| claim.source == Source::Draft);
        let lines: usize = self.counts.iter().sum();
        let mut by_file = written.iter().counts_by(|claim| claim.file).into_iter();
        written.iter().filter(|claim| claim.is_firm).count() >= FIRM_LINES
            || drafted.len() >= (lines / DRAFTED_LINES).clamp(FIRM_LINES, DRAFTED_LINES)
            || by_file.any(|(file, claimed)| 2 * claimed >= self.counts[file])
    }
}

fn authors(
    reader: &ViewReader,
    project: &ProjectId,
    git: Git,
    commit: Commit,
) -> Result<CommitAuthors> {
    let mut added = Changed::default();
    let mut removed = Changed::default();
    for file in git.diff(&commit)? {
        let diff = fingerprint::diff(&file.old, &file.new);
        // What was taken out tells only where nothing was put in.
        if diff.new.is_empty() {
            removed.add(file.paths, &diff.old);
        } else {
            added.add(file.paths, &diff.new);
        }
    }

    let writes = possible_writes(reader, project, &commit)?;
    let hash = &commit.hash;
    let mut surroundings = AtCommit { git, hash };
    let mut claims = Vec::new();
    let mut is_shown = false;
    for (changed, side) in [(&added, Side::Added), (&removed, Side::Removed)] {
        let sought = &changed.sought;
        let found = sought.claims(reader, project, &writes, side, &mut surroundings)?;
        is_shown |= changed.is_shown_by(&found);
        claims.extend(found);
    }
    let mut sessions = author::of_claims(reader, project, if is_shown { &claims } else { &[] })?;

    if let Some(row) = committing::maker(reader, project, &commit)? {
        let maker = Author::at(reader, Some(project), &row, 0, Evidence::Committed)?;
        match sessions.iter_mut().find(|it| it.session == maker.session) {
            Some(writer) => writer.evidence = Evidence::Both,
            None => sessions.push(maker),
        }
        sessions.sort_by_key(Author::has_only_drafted);
    }
    Ok(CommitAuthors {
        commit: commit.hash.clone(),
        subject: commit.subject.clone(),
        time: commit.authored,
        lines: added.counts.iter().chain(&removed.counts).sum(),
        sessions,
    })
}

/// The writes that came before a commit. A forge's bot, which may raise a version just as a session
/// once did, commits none of them.
fn possible_writes(
    reader: &ViewReader,
    project: &ProjectId,
    commit: &Commit,
) -> Result<Vec<WriteRow>> {
    if commit.author.ends_with("[bot]") {
        return Ok(Vec::new());
    }
    let latest = commit.committed.max(commit.authored);
    let latest = Time(latest.0.saturating_add(CLOCK_SLACK));
    let mut writes = writes::of_project(reader, project)?;
    // A transcript without times is dated by its end, which is mostly the same day.
    let allowance = |row: &WriteRow| i64::from(row.columns.is_undated) * Time::DAY;
    writes.retain(|row| Time(row.time.0 - allowance(row)) <= latest);
    Ok(writes)
}
