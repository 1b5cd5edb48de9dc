//! Running an exchange on a thread of its own, so that a folder which hangs holds up nothing else.
//!
//! The thread never touches the log. It sends the writer [`Errand`]s, and waits for each.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{Exchanged, Pairing, Status, exchange};
use crate::error::UserError;
use crate::panics::contain;
use crate::pipeline::indexer::Indexer;
use crate::pipeline::state::Shared;
use crate::pipeline::writer::Writer;

/// How long the folder may take over one file. It is less than a client's patience with the writer.
pub const PATIENCE: Duration = Duration::from_secs(20);
const STOPPED: &str = "The indexer was stopped during the exchange.";

/// Why an exchange is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// A person waits for it.
    Asked,
    /// The log may have changed since the last.
    Written,
    /// Only the folder may have. If it has not, the log is left closed.
    Routine,
}

pub enum Errand {
    Work(Box<dyn FnOnce(&mut Indexer) + Send>),
    /// The folder has answered.
    Alive,
    Done(Result<Exchanged>),
}

/// The writer's end of an exchange. Dropping it ends the exchange at its next errand.
pub struct Courier {
    pub errands: Receiver<Errand>,
    folder: PathBuf,
}

/// The exchange's end.
pub(super) struct Line(Sender<Errand>);

impl Line {
    pub fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Indexer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = crossbeam_channel::bounded(1);
        let errand = Errand::Work(Box::new(move |indexer| _ = answer.send(work(indexer))));
        self.0.send(errand).ok().context(STOPPED)?;
        answered.recv().ok().context(STOPPED)?
    }

    pub fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|indexer| indexer.write(work))
    }

    pub fn alive(&self) -> Result<()> {
        self.0.send(Errand::Alive).ok().context(STOPPED)
    }
}

impl Courier {
    pub fn start(indexer: &Indexer, pairing: Pairing, occasion: Occasion) -> Result<Self> {
        let (sender, errands) = crossbeam_channel::unbounded();
        let folder = pairing.folder().to_owned();
        let context = indexer.context.clone();
        std::thread::Builder::new().spawn(move || {
            let line = Line(sender);
            let done = contain(|| exchange::run(&context, &pairing, occasion, &line));
            let done = done.unwrap_or_else(|| Err(anyhow!("The exchange crashed.")));
            let _ = line.0.send(Errand::Done(done));
        })?;
        Ok(Self { errands, folder })
    }

    /// What to say once no errand has come for [`PATIENCE`].
    pub fn silence(&self) -> anyhow::Error {
        silence(&self.folder)
    }
}

fn silence(folder: &Path) -> anyhow::Error {
    let problem = format!("The sync folder {} does not answer.", folder.display());
    UserError::new(problem, "Nothing is lost. Try again once it does.").into()
}

/// Does `work` on `folder`, and gives up if that hangs.
pub(super) fn patiently<T: Send + 'static>(
    folder: &Path,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (answer, answered) = crossbeam_channel::bounded(1);
    std::thread::Builder::new().spawn(move || _ = answer.send(work()))?;
    answered
        .recv_timeout(PATIENCE)
        .map_err(|_| silence(folder))?
}

impl Indexer {
    /// One whole exchange, for a writer that has nothing else to do.
    pub(in crate::pipeline) fn exchange(&mut self) -> Result<Exchanged> {
        let courier = Courier::start(self, self.pairing()?, Occasion::Asked)?;
        let done = loop {
            match courier.errands.recv_timeout(PATIENCE) {
                Ok(Errand::Work(work)) => work(self),
                Ok(Errand::Alive) => self.tenure().step(),
                Ok(Errand::Done(done)) => break done,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                    break Err(courier.silence());
                }
            }
        };
        self.note_exchange(&done);
        done
    }

    pub(in crate::pipeline) fn pairing(&self) -> Result<Pairing> {
        match Pairing::load(&self.context.data)? {
            Some(pairing) => Ok(pairing),
            None => bail!(UserError::new(
                "This machine does not sync.",
                "`deja sync DIR` sets that up."
            )),
        }
    }

    /// Keeps the outcome for `status` and `doctor`.
    pub(in crate::pipeline) fn note_exchange(&self, done: &Result<Exchanged>) {
        self.tenure().exit_if_displaced();
        let failure = done.as_ref().err().map(|error| format!("{error:#}"));
        if let Err(error) = Status::update(&self.context.data, |status| status.failure = failure) {
            tracing::warn!("cannot note how the exchange went: {error:#}");
        }
    }
}
