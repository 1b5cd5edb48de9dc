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

/// Where a line was written. A later one is the better evidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// In a plan or a scratch file, from which somebody took it.
    Draft,
    /// In a file that it has since left.
    Moved,
    SameFile,
}

/// That a write may have written one line.
#[derive(Clone, Copy)]
pub struct Claim {
    pub write: WriteRow,
    /// The number of the line's file, in the order of [`Sought::add`].
    pub file: usize,
    pub source: Source,
    pub is_firm: bool,
    line: usize,
    /// The telling words of the stretch that the line is a part of.
    words: usize,
    manner: Manner,
}

impl Claim {
    /// Of two claims on a line, the greater holds. A replacement shows that the line was not there
    /// before, so the last one counts. Other writes may only repeat it, so the first one counts.
    fn rank(&self) -> impl Ord + use<> {
        let order = (self.write.time.0, i64::from(self.write.ordinal));
        let is_replacement = self.manner == Manner::Replaced;
        (
            self.source,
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
            for claim in comparison.claims_of(row, session, write) {
                let held = holding.entry(claim.line).or_insert(claim);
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
    /// The claims of one write on the sought lines.
    fn claims_of(&mut self, row: &WriteRow, session: &Session, mut write: Write) -> Vec<Claim> {
        let mut written = std::mem::take(match self.side {
            Side::Added => &mut write.diff.new,
            Side::Removed => &mut write.diff.old,
        });
        let mut claims = self.candidates(row, session, &write, &written);
        if claims.is_empty() {
            return claims;
        }
        let place = place_in(self.project, session, write.path());
        if write.manner != Manner::Replaced
            && let Some(below) = &place
            && let Some(earlier) = self.surroundings.earlier(below, row.time)
        {
            fingerprint::mark_missing(&mut written, &earlier);
            claims = self.candidates(row, session, &write, &written);
        }
        let (mut claims, elsewhere): (Vec<_>, Vec<_>) = claims
            .into_iter()
            .partition(|claim| claim.source == Source::SameFile);
        if !elsewhere.is_empty() {
            claims.extend(self.carried_over(elsewhere, place.as_deref(), row.time));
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
    ) -> Vec<Claim> {
        let matches = self.finder.matches(written);
        let mut same_files = FxHashMap::default();
        let mut claims = Vec::new();
        for found in matches.iter().filter(|it| self.is_evidence(it, write)) {
            let file = self.sought.file_of_line[found.line];
            let is_same_file = *same_files.entry(file).or_insert_with(|| {
                let mut paths = self.sought.files[file].iter();
                paths.any(|below| write.is_to(self.project, session, below))
            });
            let is_firm = found.words >= FIRM_WORDS || found.is_all_of_other;
            let source = if is_same_file {
                Source::SameFile
            } else if is_firm && found.words > 1 && write.manner != Manner::Scripted {
                Source::Moved
            } else {
                continue;
            };
            claims.push(Claim {
                write: *row,
                file,
                source,
                is_firm,
                line: found.line,
                words: found.words,
                manner: write.manner,
            });
        }
        claims
    }

    /// Whether the write brought a sought line in, and that is more than chance.
    fn is_evidence(&self, found: &LineMatch, write: &Write) -> bool {
        let least_words = match write.manner {
            Manner::Replaced if found.is_all_of_other => 1,
            Manner::Written if found.is_all_of_other => 2,
            _ => LEAST_WORDS,
        };
        self.finder.line(found.line)[0].is_marked()
            && found.is_marked_there
            && found.words >= least_words
            && (found.has_start || write.may_start_in_line)
            && (found.has_end || write.may_end_in_line)
    }

    /// Of the claims of a write to another file, those on text that came from there. That file is
    /// at `place`, or else outside the repository.
    fn carried_over(&mut self, claims: Vec<Claim>, place: Option<&str>, time: Time) -> Vec<Claim> {
        let origin = place.and_then(|below| self.surroundings.file(below));
        let origin = origin.map(|tokens| Phrases::of(&tokens));
        let mut earlier = FxHashMap::default();
        let mut carried = Vec::new();
        for mut claim in claims {
            let line = self.finder.line(claim.line);
            let target = self.sought.files[claim.file]
                .last()
                .map_or("", String::as_str);
            let is_draft = place.is_none_or(|below| is_prose(below) && !is_prose(target));
            let is_shown = match &origin {
                _ if is_draft => claim.words == LineMatch::MOST_WORDS,
                // Text that still stands where it was written is a copy here, as a licence is.
                Some(origin) => claim.words >= FIRM_WORDS && !origin.hold(line),
                None => true,
            };
            if !is_shown {
                continue;
            }
            // A plan also quotes the code that is there already.
            let earlier = earlier.entry(claim.file).or_insert_with(|| {
                let tokens = self.surroundings.earlier(target, time);
                tokens.map(|tokens| Phrases::of(&tokens))
            });
            if earlier.as_ref().is_none_or(|earlier| !earlier.hold(line)) {
                claim.source = if is_draft {
                    Source::Draft
                } else {
                    Source::Moved
                };
                carried.push(claim);
            }
        }
        carried
    }
}

fn is_prose(path: &str) -> bool {
    path.ends_with(".md")
}
