//! A thread that compresses and seals large packs, while the writer goes on to the next.

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::seal::Unsealed;

const QUEUED_PACKS: usize = 8;
/// A pack this large is worth handing to another thread.
const BULK_BYTES: usize = 32 << 10;
/// How well transcripts compress, to judge a batch's size before it is sealed.
const USUAL_RATIO: usize = 7;

type Job = (Unsealed, Sender<Result<Vec<u8>>>);

/// Its thread starts with the first large pack, and ends when this is dropped.
#[derive(Default)]
pub struct Sealer(Option<Sender<Job>>);

/// Sealed bytes, now or soon.
pub enum Sealing {
    Done(Vec<u8>),
    Queued {
        sealed: Receiver<Result<Vec<u8>>>,
        plain_bytes: usize,
    },
}

impl Sealer {
    pub fn seal(&mut self, unsealed: Unsealed) -> Result<Sealing> {
        let plain_bytes = unsealed.plain.len();
        if plain_bytes < BULK_BYTES {
            return Ok(Sealing::Done(unsealed.seal()?));
        }
        let (done, sealed) = bounded(1);
        // If the thread has ended, waiting for the result says so.
        let _ = self.0.get_or_insert_with(start).send((unsealed, done));
        Ok(Sealing::Queued {
            sealed,
            plain_bytes,
        })
    }
}

fn start() -> Sender<Job> {
    let (sender, jobs) = bounded::<Job>(QUEUED_PACKS);
    std::thread::spawn(move || {
        for (unsealed, done) in jobs {
            // Nobody waits for a batch that was given up.
            let _ = done.send(unsealed.seal());
        }
    });
    sender
}

impl Sealing {
    pub fn expected_bytes(&self) -> usize {
        match self {
            Self::Done(sealed) => sealed.len(),
            Self::Queued { plain_bytes, .. } => plain_bytes / USUAL_RATIO,
        }
    }

    pub fn wait(self) -> Result<Vec<u8>> {
        match self {
            Self::Done(sealed) => Ok(sealed),
            Self::Queued { sealed, .. } => sealed.recv().context("the sealing thread has ended")?,
        }
    }
}
