//! Deciding which write, if any, each of some lines comes from.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::writes::{Manner, Write, WriteRow};
use crate::model::{ProjectId, Session, Time, Token};
use crate::query::file_history::place_in;
use crate::query::reader::ViewReader;
use crate::text::fingerprint::{self, Finder, LineMatch, Phrases};

/// A stretch with fewer telling words is written again and again, even within one file.
const LEAST_WORDS: usize = 3;
/// A stretch with so many is hardly written twice in one file.
const FIRM_WORDS: usize = 8;

/// The lines whose writers are sought, which are the marked ones, among the lines around them.
#[derive(Default)]
pub struct Sought {
    tokens: Vec<Token>,
    /// For each line, the number of its file.
    file_of_line: Vec<usize>,
    /// Each file's paths from the top of the repository. One that was renamed has two.
    files: Vec<Vec<String>>,
}

/// What the repository tells beyond the sought lines. Paths start at its top.
pub trait Surroundings {
    /// Another file, as it is at the time of the sought lines.
    fn file(&mut self, below: &str) -> Option<Vec<Token>>;

    /// What a file is known to have held before `time`.
    fn earlier(&mut self, below: &str, time: Time) -> Option<Vec<Token>>;
}

/// Which text of a write the lines are compared with.
#[derive(Clone, Copy)]
pub enum Side {
    Added,
    Removed,
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub write: WriteRow,
    /// The number of the line's file, in the order of [`Sought::add`].
    pub file: usize,
    pub is_firm: bool,
    is_same_file: bool,
    manner: Manner,
}

impl Claim {
    /// Of two claims on a line, the greater holds. A replacement shows that the line was not there
    /// before, so the last one counts. Other writes may only repeat it, so the first one counts.
    fn rank(&self) -> impl Ord + use<> {
        let order = (self.write.time.0, i64::from(self.write.ordinal));
        let is_replacement = self.manner == Manner::Replaced;
        (
            self.is_same_file,
            !self.write.columns.is_rewound,
            self.is_firm,
            is_replacement,
            if is_replacement {
                order
            } else {
                (-order.0, -order.1)
            },
            self.write.session,
        )
    }
}

impl Sought {
    pub fn add(&mut self, paths: Vec<String>, tokens: &[Token]) {
        let number = self.files.len();
        let lines = fingerprint::lines(tokens);
        self.file_of_line.extend(lines.map(|_| number));
        self.tokens.extend_from_slice(tokens);
        self.files.push(paths);
    }

    /// The claim that holds, for each sought line on which one of `writes` has any.
    pub fn claims(
        &self,
        reader: &ViewReader,
        project: &ProjectId,
        writes: &[WriteRow],
        side: Side,
        surroundings: &mut dyn Surroundings,
    ) -> Result<Vec<Claim>> {
        if fingerprint::marked_lines(&self.tokens).next().is_none() {
            return Ok(Vec::new());
        }
        let mut comparison = Comparison {
            sought: self,
            finder: Finder::new(&self.tokens),
            project,
            side,
            surroundings,
        };
        let mut holding = BTreeMap::<usize, Claim>::new();
        let mut sessions = FxHashMap::default();
        // In this order each block of the index is unpacked once.
        let place = |row: &&WriteRow| (row.address.segment, row.address.doc);
        for row in writes.iter().sorted_by_key(place) {
            let write = reader.views().body(row.address)?;
            let session = match sessions.entry(row.session) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(room) => room.insert(reader.session(row.session)?),
            };
            for (line, claim) in comparison.claims_of(row, session, write) {
                let held = holding.entry(line).or_insert(claim);
                if claim.rank() > held.rank() {
                    *held = claim;
                }
            }
        }
        Ok(holding.into_values().collect())
    }
}

struct Comparison<'a> {
    sought: &'a Sought,
    finder: Finder<'a>,
    project: &'a ProjectId,
    side: Side,
    surroundings: &'a mut dyn Surroundings,
}

impl Comparison<'_> {
    /// The numbers of the lines that one write may have written, each with its claim.
    fn claims_of(
        &mut self,
        row: &WriteRow,
        session: &Session,
        mut write: Write,
    ) -> Vec<(usize, Claim)> {
        let mut written = std::mem::take(match self.side {
            Side::Added => &mut write.diff.new,
            Side::Removed => &mut write.diff.old,
        });
        let mut claims = self.candidates(row, session, &write, &written);
        if claims.is_empty() {
            return claims;
        }
        // A scratch file has no place, and nothing is known of it.
        let Some(below) = place_in(self.project, session, write.path()) else {
            return claims;
        };
        if write.manner != Manner::Replaced
            && let Some(earlier) = self.surroundings.earlier(&below, row.time)
        {
            fingerprint::mark_missing(&mut written, &earlier);
            claims = self.candidates(row, session, &write, &written);
        }
        // Text that still stands where it was written has not moved. It is a copy, as a licence is.
        if claims.iter().any(|(_, claim)| !claim.is_same_file)
            && let Some(source) = self.surroundings.file(&below)
        {
            let source = Phrases::of(&source);
            let has_moved = |line| !source.hold(self.finder.line(line));
            claims.retain(|(line, claim)| claim.is_same_file || has_moved(*line));
        }
        claims
    }

    /// The claims that the text alone supports.
    fn candidates(
        &self,
        row: &WriteRow,
        session: &Session,
        write: &Write,
        written: &[Token],
    ) -> Vec<(usize, Claim)> {
        let matches = self.finder.matches(written);
        let whole = matches.iter().filter(|found| found.is_whole);
        let lines = whole.map(|found| found.line).unique();
        let shared: usize = lines.map(|line| self.finder.line(line).len()).sum();
        // In another file it takes a long stretch, or most of the write.
        let least_words_elsewhere = if 2 * shared >= written.len() {
            LEAST_WORDS + 1
        } else {
            LineMatch::MOST_WORDS
        };

        let mut same_files = FxHashMap::default();
        let mut claims = Vec::new();
        for found in matches.iter().filter(|it| self.is_evidence(it, write)) {
            let file = self.sought.file_of_line[found.line];
            let is_same_file = *same_files.entry(file).or_insert_with(|| {
                let mut paths = self.sought.files[file].iter();
                paths.any(|below| write.is_to(self.project, session, below))
            });
            let may_have_moved =
                write.manner != Manner::Scripted && found.words >= least_words_elsewhere;
            if is_same_file || may_have_moved {
                let claim = Claim {
                    write: *row,
                    file,
                    is_firm: found.words >= FIRM_WORDS || found.is_all_of_other,
                    is_same_file,
                    manner: write.manner,
                };
                claims.push((found.line, claim));
            }
        }
        claims
    }

    /// Whether the write brought a sought line in, and that is more than chance.
    fn is_evidence(&self, found: &LineMatch, write: &Write) -> bool {
        let is_replacement = write.manner == Manner::Replaced;
        let least_words = match write.manner {
            Manner::Replaced if found.is_all_of_other => 1,
            Manner::Written if found.is_all_of_other => 2,
            _ => LEAST_WORDS,
        };
        self.finder.line(found.line)[0].is_marked()
            && found.is_marked_there
            && found.words >= least_words
            && (found.is_whole || is_replacement)
    }
}
