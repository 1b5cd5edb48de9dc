//! All runs of one form of a command, and which form to recommend.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::stored::{RunColumns, StoredRun};
use crate::model::{SessionId, Time};
use crate::query::evidence;
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::query::render::injection::citation;
use crate::store::index::Row;

#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    pub command: String,
    pub passed: usize,
    pub failed: usize,
    /// When it last ran, whether it passed then, and in which session.
    pub last: Time,
    pub last_passed: bool,
    pub session: SessionId,
    pub destructive: bool,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tally = match (self.passed, self.failed) {
            (0, failed) => format!("never passed, failed {}", counted(failed, "time")),
            (passed, 0) => format!("passed {}", counted(passed, "time")),
            (passed, failed) => format!("passed {}, failed {failed}", counted(passed, "time")),
        };
        let outcome = if self.last_passed { "passed" } else { "failed" };
        let source = citation(&self.session, self.last);
        write!(f, "{}\n  {tally}; last {outcome} {source}", self.command)?;
        if self.destructive {
            f.write_str("; destructive")?;
        }
        Ok(())
    }
}

pub struct Form {
    /// Newest first. There is at least one.
    runs: Vec<Row<RunColumns>>,
    /// It never passed, or failed in two sessions since it last did. One red run is work in
    /// progress.
    pub is_broken: bool,
}

impl Form {
    /// The forms among `rows`, which come newest first. The best is first.
    pub fn gather(reader: &ViewReader, rows: Vec<Row<RunColumns>>) -> Vec<Self> {
        let newest = rows.first().map(|row| row.time).unwrap_or_default();
        let mut forms = Vec::new();
        for runs in evidence::grouped(rows, |row| row.columns.form) {
            let is_broken = match runs.iter().position(|run| run.columns.has_passed) {
                Some(last_pass) => evidence::sessions_in(reader, &runs[..last_pass]) > 1,
                None => true,
            };
            forms.push(Self { runs, is_broken });
        }
        forms.sort_by_cached_key(|form| form.merit(newest));
        forms
    }

    pub fn last(&self) -> &Row<RunColumns> {
        &self.runs[0]
    }

    pub fn last_pass(&self) -> Option<&Row<RunColumns>> {
        self.passes().next()
    }

    fn passes(&self) -> impl Iterator<Item = &Row<RunColumns>> {
        self.runs.iter().filter(|run| run.columns.has_passed)
    }

    pub fn is_narrow(&self) -> bool {
        self.last().columns.is_narrow
    }

    pub fn is_harmless(&self) -> bool {
        self.last().columns.is_harmless
    }

    pub fn is_muted(&self, reader: &ViewReader) -> bool {
        self.runs.iter().any(|run| reader.is_row_muted(run))
    }

    pub fn sessions(&self, reader: &ViewReader) -> usize {
        evidence::sessions_in(reader, &self.runs)
    }

    /// Sorts the form to recommend first: one that works, does the whole job, and is the habit of
    /// late. A session's pass counts for less with every week before `newest`.
    pub fn merit(&self, newest: Time) -> impl Ord + use<> {
        const FULL_WEIGHT: i64 = 1_000_000;
        let mut habit = 0;
        for passes in evidence::grouped(self.passes().copied(), |run| run.session) {
            let weeks = newest.0.saturating_sub(passes[0].time.0).max(0) / (7 * Time::DAY);
            habit += FULL_WEIGHT / (1 + weeks).saturating_pow(2);
        }
        let has_passed = self.last_pass().is_some();
        let worth = (has_passed, !self.is_broken, !self.is_narrow(), habit);
        (Reverse(worth), evidence::recency(self.last()))
    }

    pub fn stored(&self, reader: &ViewReader) -> Result<StoredRun> {
        reader.views().body(self.last().address)
    }

    pub fn usage(&self, reader: &ViewReader) -> Result<Usage> {
        let StoredRun { session, form, .. } = self.stored(reader)?;
        let passed = self.passes().count();
        let last = self.last();
        Ok(Usage {
            command: form,
            passed,
            failed: self.runs.len() - passed,
            last: last.time,
            last_passed: last.columns.has_passed,
            session,
            destructive: last.columns.is_destructive,
        })
    }
}
