//! The running indexer's exchanges with the sync folder: when they start, and who waits for them.

use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Receiver;
use tokio::sync::oneshot;

use super::protocol::Reply;
use crate::pipeline::indexer::Indexer;
use crate::pipeline::lock::Working;
use crate::pipeline::request::Answer;
use crate::pipeline::sync::courier::{Courier, Errand, Occasion, PATIENCE};
use crate::pipeline::sync::{Exchanged, Pairing};

/// The folder is polled, since a share raises no events. A slow one is polled less often.
const MIN_INTERVAL: Duration = Duration::from_secs(10);
const MAX_INTERVAL: Duration = Duration::from_secs(60);
const INTERVAL_FACTOR: u32 = 20;
/// It leaves time for a first pass over the stores.
const FIRST_DELAY: Duration = Duration::from_secs(1);

pub struct Syncing {
    running: Option<Running>,
    /// None while this machine does not sync.
    next: Option<Instant>,
    /// The clients that wait for the next exchange.
    askers: Vec<oneshot::Sender<Reply>>,
    /// Keeps the pulse going while a client waits, so that it blames the folder and not the indexer.
    pulse: Option<Working>,
}

struct Running {
    courier: Courier,
    began: Instant,
    /// It has had work for the writer, and did not only look at the folder.
    has_worked: bool,
    /// None once the folder is taken to hang.
    last_heard: Option<Instant>,
    askers: Vec<oneshot::Sender<Reply>>,
}

impl Syncing {
    pub fn new() -> Self {
        Self {
            running: None,
            next: Some(Instant::now() + FIRST_DELAY),
            askers: Vec::new(),
            pulse: None,
        }
    }

    /// When [`Self::attend`] has to be called.
    pub fn due(&self) -> Option<Instant> {
        match &self.running {
            Some(running) => Some(running.last_heard? + PATIENCE),
            None => self.next,
        }
    }

    /// Whether an exchange is under way, and getting on.
    pub fn is_busy(&self) -> bool {
        let running = self.running.as_ref();
        running.is_some_and(|running| running.last_heard.is_some())
    }

    pub fn errands(&self) -> Receiver<Errand> {
        match &self.running {
            Some(running) => running.courier.errands.clone(),
            None => crossbeam_channel::never(),
        }
    }

    /// Has `client` told the outcome of an exchange that starts as soon as one can.
    pub fn ask(&mut self, client: oneshot::Sender<Reply>, indexer: &Indexer) {
        self.askers.push(client);
        self.next = Some(Instant::now());
        if let Some(running) = &self.running
            && running.last_heard.is_none()
        {
            tell(&mut self.askers, &Err(running.courier.silence()));
        } else {
            self.pulse = Some(indexer.tenure().begin_work());
        }
    }

    /// Starts an exchange, or stops waiting for one. No second starts while the first hangs, and
    /// none if the `settings` could not be read, since they say what must stay out.
    pub fn attend(&mut self, indexer: &mut Indexer, settings: Result<()>) {
        let Some(running) = &mut self.running else {
            return self.start(indexer, settings);
        };
        // It was the indexer that was busy.
        if let Ok(errand) = running.courier.errands.try_recv() {
            return self.run(errand, indexer);
        }
        running.last_heard = None;
        let silence = Err(running.courier.silence());
        indexer.note_exchange(&silence);
        tell(&mut running.askers, &silence);
        tell(&mut self.askers, &silence);
        self.pulse = None;
    }

    fn start(&mut self, indexer: &mut Indexer, settings: Result<()>) {
        self.next = None;
        if self.askers.is_empty() && matches!(Pairing::load(&indexer.context.data), Ok(None)) {
            return;
        }
        let has_written = std::mem::take(&mut indexer.has_written);
        let occasion = match (self.askers.is_empty(), has_written) {
            (false, _) => Occasion::Asked,
            (true, true) => Occasion::Written,
            (true, false) => Occasion::Routine,
        };
        let pairing = settings.and_then(|()| indexer.pairing());
        match pairing.and_then(|pairing| Courier::start(indexer, pairing, occasion)) {
            Ok(courier) => {
                self.running = Some(Running {
                    courier,
                    began: Instant::now(),
                    has_worked: false,
                    last_heard: Some(Instant::now()),
                    askers: std::mem::take(&mut self.askers),
                });
            }
            Err(error) => {
                let failed = Err(error);
                tell(&mut self.askers, &failed);
                self.finish(&failed, MIN_INTERVAL, indexer);
            }
        }
    }

    pub fn run(&mut self, errand: Errand, indexer: &mut Indexer) {
        if let Some(running) = &mut self.running {
            running.has_worked |= matches!(errand, Errand::Work(_));
        }
        match errand {
            Errand::Work(work) => {
                let _working = indexer.tenure().begin_work();
                // What an exchange writes is no reason for another.
                let has_written = indexer.has_written;
                work(indexer);
                indexer.has_written = has_written;
            }
            // An idle indexer leaves its pulse alone.
            Errand::Alive if self.pulse.is_none() => {}
            Errand::Alive => indexer.tenure().step(),
            Errand::Done(done) => {
                if let Some(mut running) = self.running.take() {
                    let pause = match (running.has_worked, &done) {
                        (false, _) => running.began.elapsed() * INTERVAL_FACTOR,
                        (true, Ok(_)) => MIN_INTERVAL,
                        // A folder that is full must not keep the log open for good.
                        (true, Err(_)) => MAX_INTERVAL,
                    };
                    self.finish(&done, pause, indexer);
                    tell(&mut running.askers, &done);
                }
            }
        }
        if let Some(running) = &mut self.running {
            running.last_heard = Some(Instant::now());
        }
    }

    fn finish(&mut self, done: &Result<Exchanged>, pause: Duration, indexer: &mut Indexer) {
        indexer.note_exchange(done);
        indexer.has_written |= done.is_err();
        if self.askers.is_empty() {
            self.next = Some(Instant::now() + pause.clamp(MIN_INTERVAL, MAX_INTERVAL));
            self.pulse = None;
        } else {
            self.next = Some(Instant::now());
        }
    }
}

fn tell(askers: &mut Vec<oneshot::Sender<Reply>>, done: &Result<Exchanged>) {
    for asker in askers.drain(..) {
        let _ = asker.send(match done {
            Ok(exchanged) => Reply::Done(Answer::Exchanged(*exchanged)),
            Err(error) => Reply::Failed(format!("{error:#}")),
        });
    }
}
