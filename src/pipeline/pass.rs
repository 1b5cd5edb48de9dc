//! One pass over changed sources: a thread reads and masks them while this one logs them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::Sender;

use super::lock::Tenure;
use super::state::{Progress, Shared, SourceFailure};
use super::writer::Writer;
use crate::ingest::{
    Batch, Cursor, FormatDrift, Message, RecordSink, SessionFilter, Sidecars, Source,
};
use crate::model::{Seq, SessionHash};
use crate::panics::contain;
use crate::platform::files;

/// With batches of a megabyte, this bounds the memory between the two threads.
const QUEUED_BATCHES: usize = 8;
/// Cursors are fetched for this many sources at a time.
const SOURCES_AT_ONCE: usize = 1024;
/// The first commit comes early, so that recall works at once; later ones cost less by being rare.
const FIRST_COMMIT: Duration = Duration::from_millis(500);
const MAX_COMMIT_INTERVAL: Duration = Duration::from_secs(8);

pub struct Pass<'a> {
    pub filter: SessionFilter,
    pub stop: Arc<AtomicBool>,
    pub tenure: Arc<Tenure>,
    pub on_progress: &'a dyn Fn(Progress),
}

/// What a pass did. All of it is committed.
#[derive(Default)]
pub struct Passed<'a> {
    /// Each source that was read to its end, or failed.
    pub finished: Vec<(&'a Source, Option<SourceFailure>)>,
    /// Where the sessions ran.
    pub directories: Vec<PathBuf>,
}

/// What the reading thread sends to the logging one.
enum Report<'a> {
    Message(Message),
    Finished(&'a Source, Result<()>),
}

/// The logging thread's state.
struct Logging<'w, 'a> {
    writer: &'w mut Writer,
    progress: Progress,
    last_commit: Instant,
    commit_interval: Duration,
    /// Sessions that belong to a forgotten one, each with that one.
    covered: HashMap<SessionHash, SessionHash>,
    passed: Passed<'a>,
}

impl Pass<'_> {
    pub fn run<'a>(mut self, writer: &mut Writer, sources: &[&'a Source]) -> Result<Passed<'a>> {
        let passed = self.read(writer, sources);
        self.tenure.exit_if_displaced();
        let _ = files::remove(&Progress::path(&writer.data));
        passed
    }

    fn read<'a>(&mut self, writer: &mut Writer, sources: &[&'a Source]) -> Result<Passed<'a>> {
        let mut logging = Logging::new(writer, sources);
        let mut sidecars = Sidecars::default();
        for sources in sources.chunks(SOURCES_AT_ONCE) {
            if self.stop.load(Ordering::Relaxed) {
                break;
            }
            let mut with_cursors = Vec::new();
            for &source in sources {
                with_cursors.push((source, logging.writer.log.cursors(source.hash)?));
            }
            let filter = &mut self.filter;
            let sidecars = &mut sidecars;
            std::thread::scope(|scope| -> Result<()> {
                let (sender, reports) = crossbeam_channel::bounded(QUEUED_BATCHES);
                scope.spawn(move || read_sources(with_cursors, filter, sidecars, &sender));
                for report in reports {
                    if self.stop.load(Ordering::Relaxed) {
                        break;
                    }
                    self.tenure.step();
                    logging.take(report)?;
                    (self.on_progress)(logging.progress);
                }
                Ok(())
            })?;
        }
        self.tenure.step();
        logging.finish()
    }
}

/// It ends early once nobody takes its reports.
fn read_sources<'a>(
    sources: Vec<(&'a Source, Vec<Cursor>)>,
    filter: &mut SessionFilter,
    sidecars: &mut Sidecars,
    reports: &Sender<Report<'a>>,
) {
    let mut send = |message| reports.send(Report::Message(message)).is_ok();
    for (source, cursors) in sources {
        tracing::debug!("reading {}", source.path.display());
        // One bad source never holds up the others, even if it finds a bug.
        let read = contain(|| RecordSink::run(source, cursors, filter, sidecars, &mut send))
            .unwrap_or_else(|| Err(anyhow!("its reader crashed")));
        if reports.send(Report::Finished(source, read)).is_err() {
            return;
        }
    }
}

impl<'w, 'a> Logging<'w, 'a> {
    fn new(writer: &'w mut Writer, sources: &[&Source]) -> Self {
        let progress = Progress {
            done: 0,
            total: sources.iter().map(|source| source.stat.length).sum(),
            is_first: writer.log.head() == Seq::default(),
        };
        if progress.is_first {
            let _ = progress.save(&writer.data);
        }
        Self {
            writer,
            progress,
            last_commit: Instant::now(),
            commit_interval: FIRST_COMMIT,
            covered: HashMap::new(),
            passed: Passed::default(),
        }
    }

    fn take(&mut self, report: Report<'a>) -> Result<()> {
        match report {
            Report::Message(Message::Batch(batch)) => self.log(*batch)?,
            Report::Message(Message::Covered { session, by }) => {
                self.covered.insert(session, by);
            }
            Report::Finished(source, read) => {
                self.progress.done += source.stat.length;
                let failure = read.err().map(|error| failure(source, &error));
                self.passed.finished.push((source, failure));
            }
        }
        if self.last_commit.elapsed() >= self.commit_interval {
            self.writer.commit()?;
            let _ = self.progress.save(&self.writer.data);
            self.commit_interval = (self.commit_interval * 4).min(MAX_COMMIT_INTERVAL);
            self.last_commit = Instant::now();
        }
        Ok(())
    }

    fn log(&mut self, batch: Batch) -> Result<()> {
        if let Some(placement) = &batch.placement {
            let directories = &mut self.passed.directories;
            directories.extend(placement.identity.cwd.as_ref().map(PathBuf::from));
            directories.extend(placement.project.as_ref().map(|it| it.as_str().into()));
        }
        for site in &batch.sites {
            self.passed.directories.push(site.project.as_str().into());
        }
        self.writer.take(batch)
    }

    fn finish(self) -> Result<Passed<'a>> {
        if self.covered.is_empty() {
            self.writer.commit()?;
        } else {
            self.writer.forget(&self.covered)?;
        }
        Ok(self.passed)
    }
}

fn failure(source: &Source, error: &anyhow::Error) -> SourceFailure {
    tracing::debug!("cannot read {}: {error:#}", source.path.display());
    SourceFailure {
        path: source.path.to_string_lossy().into_owned(),
        reason: format!("{error:#}"),
        is_format_drift: error.is::<FormatDrift>(),
    }
}
