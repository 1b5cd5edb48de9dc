//! Waiting for the writer for as long as it gets on with its job, and no longer.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::exchange::{Exchange, Outcome};
use super::{Client, News};
use crate::pipeline::daemon::protocol::{Purpose, Reply};
use crate::pipeline::pulse::{self, Pulse};
use crate::platform::owner::Process;

const FIRST_POLL: Duration = Duration::from_millis(10);
/// Calls that came faster would themselves make a stuck indexer look busy.
const LAST_POLL: Duration = Duration::from_millis(500);
const REMARK_AFTER: Duration = Duration::from_secs(2);
/// A tool that throttles a process also suspends it, but only for moments.
const SUSPENDED_PATIENCE: Duration = Duration::from_secs(3);
/// Ten missed beats.
const SILENT_PATIENCE: Duration = Duration::from_secs(10);
/// Longer than a slow disk takes to spin up and sync.
const STALLED_PATIENCE: Duration = Duration::from_secs(25);

/// The writer will not answer.
#[derive(Debug, thiserror::Error)]
#[error("{} {}", self.problem(), self.remedy())]
pub struct Stuck {
    how: How,
    pub(super) process: Option<Process>,
}

#[derive(Debug)]
enum How {
    Suspended,
    Silent,
    Stalled,
}

impl Stuck {
    pub fn problem(&self) -> String {
        match self.process {
            Some(process) => format!("The indexer ({process}) {}.", self.how),
            None => format!("The process that holds deja's writer.lock {}.", self.how),
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self.process {
            Some(_) => "`deja stop` ends it, and loses nothing.",
            None => "deja cannot tell which it is. Ending it by hand loses nothing.",
        }
    }
}

impl fmt::Display for How {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Suspended => "is suspended",
            Self::Silent => "does not answer",
            Self::Stalled => "is stuck, and makes no progress",
        })
    }
}

pub struct Waiter<'a> {
    client: &'a Client<'a>,
    began: Instant,
    pulse: Option<Pulse>,
    last_alive: Instant,
    last_progress: Instant,
    has_remarked: bool,
}

impl<'a> Waiter<'a> {
    pub fn new(client: &'a Client<'a>) -> Self {
        let now = Instant::now();
        Self {
            client,
            began: now,
            pulse: Pulse::load(&client.context.data),
            last_alive: now,
            last_progress: now,
            has_remarked: false,
        }
    }

    /// Calls the running indexer and waits for its reply. None if nobody listens.
    pub fn call(&mut self, purpose: Purpose) -> Result<Option<Reply>> {
        let exchange = Exchange::start(self.client.context, purpose)?;
        loop {
            match exchange.wait(self.interval())? {
                Outcome::Replied(reply) => return Ok(Some(reply)),
                Outcome::NobodyThere => return Ok(None),
                Outcome::Pending => self.look()?,
            }
        }
    }

    /// Sleeps a little before the next try.
    pub fn pause(&mut self) -> Result<(), Stuck> {
        self.look()?;
        std::thread::sleep(self.interval());
        Ok(())
    }

    pub fn has_seen_progress(&self) -> bool {
        self.last_progress > self.began
    }

    pub fn interval(&self) -> Duration {
        (self.began.elapsed() / 10).clamp(FIRST_POLL, LAST_POLL)
    }

    /// Takes the writer's pulse, and tells the client's news.
    pub fn look(&mut self) -> Result<(), Stuck> {
        let data = &self.client.context.data;
        let pulse = Pulse::load(data);
        if pulse != self.pulse {
            self.last_alive = Instant::now();
        }
        if pulse.map(|now| now.progress) != self.pulse.map(|before| before.progress) {
            self.last_progress = Instant::now();
        }
        self.pulse = pulse;
        if self.began.elapsed() < REMARK_AFTER {
            return Ok(());
        }

        let process = pulse::writer(data);
        if let Some(how) = self.how_stuck(process) {
            return Err(Stuck { how, process });
        }
        if !self.has_remarked {
            self.has_remarked = true;
            (self.client.tell)(News::Waiting(process));
        }
        if let Some(progress) = super::progress(data) {
            (self.client.tell)(News::Progress(progress));
        }
        Ok(())
    }

    fn how_stuck(&self, process: Option<Process>) -> Option<How> {
        let silence = self.last_alive.elapsed();
        if silence > SUSPENDED_PATIENCE && process.is_some_and(Process::is_suspended) {
            Some(How::Suspended)
        } else if silence > SILENT_PATIENCE {
            Some(How::Silent)
        } else if self.last_progress.elapsed() > STALLED_PATIENCE {
            Some(How::Stalled)
        } else {
            None
        }
    }
}
