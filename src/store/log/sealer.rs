//! A thread that compresses and seals large packs, while the writer goes on to the next.

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::seal::Unsealed;

const QUEUED_PACKS: usize = 8;

pub struct Sealer(Sender<(Unsealed, Sender<Result<Vec<u8>>>)>);

pub struct Promise(Receiver<Result<Vec<u8>>>);

impl Sealer {
    /// The thread ends when this is dropped.
    pub fn start() -> Self {
        let (sender, jobs) = bounded(QUEUED_PACKS);
        let sealer = Self(sender);
        std::thread::spawn(move || {
            jobs.into_iter()
                .for_each(|(unsealed, done)| _ = done.send(unsealed.seal()))
        });
        sealer
    }

    pub fn seal(&self, unsealed: Unsealed) -> Promise {
        let (done, promise) = bounded(1);
        let _ = self.0.send((unsealed, done));
        Promise(promise)
    }
}

impl Promise {
    pub fn wait(self) -> Result<Vec<u8>> {
        self.0.recv().context("the sealing thread has ended")?
    }
}
