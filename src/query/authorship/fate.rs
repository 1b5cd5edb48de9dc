//! What became of the lines that a session wrote.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::author::main_session;
use super::git::Reach;
use super::history::History;
use super::writes::{self, Manner, Write, WriteRow, name_key};
use crate::model::{ProjectId, SessionId, Time, Token};
use crate::platform::Environment;
use crate::query::file_history::place_in;
use crate::query::reader::ViewReader;
use crate::text::fingerprint::{self, Phrases};

/// A line with fewer telling words is in any file.
const LEAST_WORDS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    InTree,
    /// It was committed and is gone, or a later edit replaced it.
    Rewritten,
    /// It was committed, but only on a branch that is not checked out.
    OnBranch,
    NeverLanded,
    /// It is not in the tree, and there is no git to tell more.
    Gone,
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InTree => "in the tree",
            Self::Rewritten => "since rewritten",
            Self::OnBranch => "never landed here, but on another branch",
            Self::NeverLanded => "never landed",
            Self::Gone => "gone from the files",
        })
    }
}

/// How many lines met each fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct WorkFate {
    /// That of the most lines.
    pub fate: Fate,
    pub in_tree: usize,
    pub rewritten: usize,
    pub on_branch: usize,
    pub never_landed: usize,
    pub gone: usize,
}

impl WorkFate {
    /// From the fate of each line.
    fn of(fates: &[Fate]) -> Option<Self> {
        let count = |fate| fates.iter().filter(|other| **other == fate).count();
        let mut work = Self {
            fate: *fates.first()?,
            in_tree: count(Fate::InTree),
            rewritten: count(Fate::Rewritten),
            on_branch: count(Fate::OnBranch),
            never_landed: count(Fate::NeverLanded),
            gone: count(Fate::Gone),
        };
        (work.fate, _) = work.counts().rev().max_by_key(|(_, lines)| *lines)?;
        Some(work)
    }

    fn counts(&self) -> impl DoubleEndedIterator<Item = (Fate, usize)> + use<> {
        [
            (Fate::InTree, self.in_tree),
            (Fate::Rewritten, self.rewritten),
            (Fate::OnBranch, self.on_branch),
            (Fate::NeverLanded, self.never_landed),
            (Fate::Gone, self.gone),
        ]
        .into_iter()
        .filter(|(_, lines)| *lines > 0)
    }
}

/// `in the tree`, or `in the tree (112 of 130 lines; 18 since rewritten)`.
impl fmt::Display for WorkFate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: usize = self.counts().map(|(_, lines)| lines).sum();
        let mut most = total;
        let mut others = String::new();
        for (fate, lines) in self.counts().filter(|(fate, _)| *fate != self.fate) {
            most -= lines;
            others += &format!("; {lines} {fate}");
        }
        if most == total {
            return self.fate.fmt(f);
        }
        write!(f, "{} ({most} of {total} lines{others})", self.fate)
    }
}

/// Tells fates. One serves a whole command, since it keeps what it has read.
pub struct Fates<'a> {
    reader: &'a ViewReader,
    env: &'a Environment,
    histories: FxHashMap<PathBuf, History>,
    writes: FxHashMap<ProjectId, Vec<WriteRow>>,
}

/// A line that was written, and when.
struct Line {
    tokens: Vec<Token>,
    time: Time,
    /// The same work went on to replace it, so it is no loss if it is gone.
    is_draft: bool,
}

impl<'a> Fates<'a> {
    pub fn new(reader: &'a ViewReader, env: &'a Environment) -> Self {
        Self {
            reader,
            env,
            histories: FxHashMap::default(),
            writes: FxHashMap::default(),
        }
    }

    /// That of all that a session and its sub-agents wrote. None if they wrote nothing in their
    /// project, or that is not on this machine.
    pub fn of_session(&mut self, session: &SessionId) -> Result<Option<WorkFate>> {
        self.of_sessions(std::slice::from_ref(session))
    }

    /// The same for sessions that did one piece of work. The first one tells the project.
    pub fn of_sessions(&mut self, sessions: &[SessionId]) -> Result<Option<WorkFate>> {
        let wanted: FxHashSet<_> = sessions.iter().map(SessionId::hashed).collect();
        let mut rows = Vec::new();
        for session in self.reader.all().map(|listed| listed.hash) {
            if wanted.contains(&session) || wanted.contains(&main_session(self.reader, session)) {
                rows.extend(writes::of_session(self.reader, session)?);
            }
        }
        match sessions.first() {
            Some(first) => self.of_writes(first, rows),
            None => Ok(None),
        }
    }

    /// That of the items of a session with these numbers.
    pub fn of_items(&mut self, session: &SessionId, ordinals: &[u32]) -> Result<Option<WorkFate>> {
        let mut rows = writes::of_session(self.reader, session.hashed())?;
        rows.retain(|row| ordinals.contains(&row.ordinal));
        self.of_writes(session, rows)
    }

    fn of_writes(&mut self, id: &SessionId, mut rows: Vec<WriteRow>) -> Result<Option<WorkFate>> {
        let session = self.reader.session(id.hashed())?;
        let Some(project) = &session.project else {
            return Ok(None);
        };
        rows.sort_unstable_by_key(|row| (row.time, row.session, row.ordinal, row.identity));
        let main = PathBuf::from(project.as_str());
        if rows.is_empty() || !main.is_dir() {
            return Ok(None);
        }
        let start = rows[0].time;
        let mut files = BTreeMap::<String, Vec<(Time, Write)>>::new();
        // Work in a worktree that is still there need not have left it yet.
        let mut roots = vec![main.clone()];
        for rows in rows.chunk_by(|a, b| a.session == b.session) {
            let writer = self.reader.session(rows[0].session)?;
            for row in rows {
                let write: Write = self.reader.views().body(row.address)?;
                if write.manner != Manner::Scripted
                    && self.reader.is_item_in(project, row.session, row.ordinal)?
                    && let Some(below) = place_in(project, &writer, write.path())
                {
                    let root = write.path().strip_suffix(&below).map(PathBuf::from);
                    roots.extend(root.filter(|root| !roots.contains(root) && root.is_dir()));
                    files.entry(below).or_default().push((row.time, write));
                }
            }
        }

        let mut fates = Vec::new();
        for (below, writes) in files {
            let mut lines = self.lines_of(&main, &below, start, writes);
            for root in &roots {
                let file = self.history(root).now(&below);
                settle(&mut lines, &mut fates, Fate::InTree, file);
            }
            lines.retain(|line| !line.is_draft);
            self.trace(project, &below, lines, &mut fates)?;
        }
        Ok(WorkFate::of(&fates))
    }

    fn history(&mut self, root: &Path) -> &mut History {
        let known = self.histories.entry(root.to_owned());
        known.or_insert_with(|| History::at(self.env, root))
    }

    /// The lines that `writes`, which are in order, brought into one file since `start`.
    fn lines_of(
        &mut self,
        root: &Path,
        below: &str,
        start: Time,
        writes: Vec<(Time, Write)>,
    ) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut seen = FxHashSet::default();
        let mut replaced = Phrases::default();
        let mut is_overwritten = false;
        for (time, mut write) in writes.into_iter().rev() {
            let is_whole = write.manner == Manner::Written;
            if is_whole && let Some(earlier) = self.history(root).tree.before(below, start) {
                fingerprint::mark_missing(&mut write.diff.new, &earlier);
            }
            for line in fingerprint::marked_lines(&write.diff.new) {
                if Phrases::can_tell(line)
                    && fingerprint::telling_words(line, LEAST_WORDS) == LEAST_WORDS
                    && seen.insert(fingerprint::line_key(line))
                {
                    lines.push(Line {
                        tokens: line.to_vec(),
                        time,
                        is_draft: is_overwritten || replaced.hold_part_of(line),
                    });
                }
            }
            for line in fingerprint::marked_lines(&write.diff.old) {
                replaced.add(line);
            }
            is_overwritten |= is_whole;
        }
        lines
    }

    /// Finds the fates of lines that their file no longer has.
    fn trace(
        &mut self,
        project: &ProjectId,
        below: &str,
        mut lines: Vec<Line>,
        fates: &mut Vec<Fate>,
    ) -> Result<()> {
        let times = lines.iter().map(|line| line.time);
        let Some((first, last)) = times.minmax().into_option() else {
            return Ok(());
        };
        let history = self.history(Path::new(project.as_str()));
        // A file that is new since then, and has many of them, is where they went.
        for file in history.new_files(below, first) {
            let file = history.now(&file);
            let held = lines.iter().filter(|line| file.hold(&line.tokens)).count();
            if 2 * held > lines.len() {
                settle(&mut lines, fates, Fate::InTree, file);
            }
        }
        let mut rest = Fate::NeverLanded;
        for (reach, fate) in [
            (Reach::CheckedOut, Fate::Rewritten),
            (Reach::OtherBranches, Fate::OnBranch),
        ] {
            let Some(blobs) = history.committed(below, first..=last, reach) else {
                rest = Fate::Gone;
                break;
            };
            for blob in blobs {
                settle(&mut lines, fates, fate, history.blob(&blob));
                if lines.is_empty() {
                    return Ok(());
                }
            }
        }
        if !lines.is_empty() {
            let replaced = self.replaced_since(project, below, first)?;
            settle(&mut lines, fates, Fate::Rewritten, &replaced);
        }
        fates.extend(lines.iter().map(|_| rest));
        Ok(())
    }

    /// What the edits of a file after `time` took out of it.
    fn replaced_since(&mut self, project: &ProjectId, below: &str, time: Time) -> Result<Phrases> {
        if !self.writes.contains_key(project) {
            let rows = writes::of_project(self.reader, project)?;
            self.writes.insert(project.clone(), rows);
        }
        let name = name_key(below);
        let mut replaced = Phrases::default();
        let later = self.writes[project].iter().filter(|row| row.time > time);
        for row in later.filter(|row| row.columns.name == name) {
            let write: Write = self.reader.views().body(row.address)?;
            if write.is_to(project, &self.reader.session(row.session)?, below) {
                replaced.add(&write.diff.old);
            }
        }
        Ok(replaced)
    }
}

/// Takes the lines that `text` holds out of `lines`, and notes `fate` for each.
fn settle(lines: &mut Vec<Line>, fates: &mut Vec<Fate>, fate: Fate, text: &Phrases) {
    let count = lines.len();
    lines.retain(|line| !text.hold(&line.tokens));
    fates.extend(std::iter::repeat_n(fate, count - lines.len()));
}
