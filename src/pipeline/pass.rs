//! One pass over changed sources: a thread reads and masks them while this one logs them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::state::{Progress, Shared};
use super::writer::Writer;
use crate::ingest::{Message, RecordSink, SessionFilter, Sidecars, Source};
use crate::model::{ProjectId, Seq};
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
    pub gate: SessionFilter,
    pub stop: &'a AtomicBool,
    pub on_progress: &'a mut dyn FnMut(Progress),
}

/// What a pass did. All of it is committed.
#[derive(Default)]
pub struct Passed<'a> {
    /// Each source that was read to its end, or failed for this reason.
    pub finished: Vec<(&'a Source, Option<String>)>,
    /// Where the sessions ran.
    pub directories: Vec<PathBuf>,
}

enum Report<'a> {
    Message(Message),
    Finished(&'a Source, Result<()>),
}

impl Pass<'_> {
    pub fn run<'a>(mut self, writer: &mut Writer, sources: &[&'a Source]) -> Result<Passed<'a>> {
        let passed = self.read(writer, sources);
        let _ = files::remove(&Progress::path(&writer.data));
        passed
    }

    fn read<'a>(&mut self, writer: &mut Writer, sources: &[&'a Source]) -> Result<Passed<'a>> {
        let total = sources.iter().map(|source| source.stat.length).sum();
        let mut progress = Progress {
            done: 0,
            total,
            is_first: writer.log.head() == Seq::default(),
        };
        if progress.is_first {
            let _ = progress.save(&writer.data);
        }
        let (mut interval, mut committed) = (FIRST_COMMIT, Instant::now());
        let (mut sidecars, mut covered, mut passed) =
            (Sidecars::default(), HashMap::new(), Passed::default());
        let goes_on = || !self.stop.load(Ordering::Relaxed);
        for sources in sources.chunks(SOURCES_AT_ONCE).take_while(|_| goes_on()) {
            let cursors: Vec<_> = sources
                .iter()
                .map(|source| writer.log.cursors(source.hash))
                .collect::<Result<_>>()?;
            let (gate, sidecars) = (&mut self.gate, &mut sidecars);
            std::thread::scope(|scope| -> Result<()> {
                let (sender, reports) = crossbeam_channel::bounded(QUEUED_BATCHES);
                scope.spawn(move || {
                    sources.iter().zip(cursors).all(|(source, cursors)| {
                        let mut send = |message| sender.send(Report::Message(message)).is_ok();
                        // One bad source never holds up the others, even if it finds a bug.
                        let read =
                            contain(|| RecordSink::run(source, cursors, gate, sidecars, &mut send));
                        sender
                            .send(Report::Finished(
                                source,
                                read.unwrap_or_else(|| Err(anyhow!("its reader crashed"))),
                            ))
                            .is_ok()
                    })
                });
                for report in reports.into_iter().take_while(|_| goes_on()) {
                    match report {
                        Report::Message(Message::Batch(batch)) => {
                            if let Some(placement) = &batch.placement {
                                let places = [
                                    placement.identity.cwd.as_deref(),
                                    placement.project.as_ref().map(ProjectId::as_str),
                                ];
                                passed
                                    .directories
                                    .extend(places.into_iter().flatten().map(PathBuf::from));
                            }
                            writer.take(*batch)?;
                        }
                        Report::Message(Message::Covered { session, by }) => {
                            _ = covered.insert(session, by)
                        }
                        Report::Finished(source, read) => {
                            progress.done += source.stat.length;
                            (self.on_progress)(progress);
                            passed
                                .finished
                                .push((source, read.err().map(|error| format!("{error:#}"))));
                        }
                    }
                    if committed.elapsed() >= interval {
                        writer.commit()?;
                        let _ = progress.save(&writer.data);
                        (interval, committed) =
                            ((interval * 4).min(MAX_COMMIT_INTERVAL), Instant::now());
                    }
                }
                Ok(())
            })?;
        }
        if covered.is_empty() {
            writer.commit()
        } else {
            writer.forget(&covered)
        }
        .map(|()| passed)
    }
}
