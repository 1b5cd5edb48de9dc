//! Starting the indexer, keeping it running, checking on it and ending it.

use std::process::Command;
use std::sync::LazyLock;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::Client;
use super::exchange::{Exchange, Outcome};
use super::waiting::{Stuck, Waiter};
use crate::config::context::Context;
use crate::pipeline::daemon::protocol::{BUILD, Purpose, Reply};
use crate::pipeline::daemon::{self, Lifetime};
use crate::pipeline::indexer::Indexer;
use crate::pipeline::lock::WriterLock;
use crate::pipeline::pulse;
use crate::pipeline::request::Request;
use crate::platform::owner::Process;
use crate::platform::process;
use crate::store::DataDir;

const POLL: Duration = Duration::from_millis(50);
/// For a call that is only a courtesy, so that its caller goes on without the reply.
const SHORT_PATIENCE: Duration = Duration::from_secs(2);
/// How long a stuck indexer gets to end after each signal.
const SIGNAL_PATIENCE: Duration = Duration::from_secs(3);
/// How long a host's process keeps trying to attach to an indexer that it started.
const ATTACH_PATIENCE: Duration = Duration::from_secs(600);
/// An indexer that hands over has a successor within this time. One that was stopped stays so.
const SUCCESSION: Duration = Duration::from_millis(300);
const RESTART_INTERVAL: Duration = Duration::from_secs(5);

/// Whether a process holds the writer lock.
pub fn is_running(data: &DataDir) -> bool {
    WriterLock::is_held(data)
}

/// Whether the writer is known to be suspended. Finding out takes no wait.
pub fn is_suspended(data: &DataDir) -> bool {
    pulse::writer(data).is_some_and(Process::is_suspended)
}

impl Client<'_> {
    /// Runs the indexer in this process. One that is only needed by clients gives way to any other.
    pub fn watch(&self, lifetime: Lifetime, report: &dyn Fn(&str)) -> Result<()> {
        LazyLock::force(&BUILD);
        let purpose = match lifetime {
            Lifetime::UntilStopped => Purpose::TakeOver,
            Lifetime::WhileNeeded { .. } => Purpose::Attach,
        };
        let mut waiter = Waiter::new(self);
        loop {
            if let Some(lock) = WriterLock::try_take(&self.context.data)? {
                return daemon::run(Indexer::new(self.context.clone(), lock), lifetime, report);
            }
            match waiter.call(purpose.clone())? {
                Some(Reply::Done(_)) => return Ok(()),
                Some(Reply::Failed(reason)) => bail!(reason),
                Some(Reply::Leaving) | None => waiter.pause()?,
            }
        }
    }

    /// Ends the running indexer and waits for it. False if there was none.
    pub fn stop(&self) -> Result<bool> {
        let data = &self.context.data;
        if !is_running(data) {
            return Ok(false);
        }
        if let Err(error) = self.ask_to_stop() {
            let Some(process) = error.downcast_ref().and_then(|stuck: &Stuck| stuck.process) else {
                return Err(error);
            };
            end_by_signal(data, process)?;
        }
        Ok(true)
    }

    fn ask_to_stop(&self) -> Result<()> {
        let mut waiter = Waiter::new(self);
        while is_running(&self.context.data) {
            waiter.call(Purpose::Stop)?;
            waiter.pause()?;
        }
        Ok(())
    }

    /// Waits until a running indexer has answered or has shown progress, or is known to be [`Stuck`].
    pub fn check(&self) -> Result<()> {
        let mut waiter = Waiter::new(self);
        while is_running(&self.context.data) && !waiter.has_seen_progress() {
            let exchange = Exchange::start(self.context, Purpose::Ask(Request::SaveScan))?;
            while !waiter.has_seen_progress() {
                match exchange.wait(waiter.interval())? {
                    Outcome::Replied(Reply::Done(_) | Reply::Failed(_)) => return Ok(()),
                    Outcome::Replied(Reply::Leaving) | Outcome::NobodyThere => break,
                    Outcome::Pending => waiter.look()?,
                }
            }
            waiter.pause()?;
        }
        Ok(())
    }

    /// Has a running indexer write down what it has read, unless it is too busy to do so soon.
    pub fn have_scan_saved(&self) -> Result<()> {
        let data = &self.context.data;
        if is_running(data) && !is_suspended(data) && super::progress(data).is_none() {
            Exchange::start(self.context, Purpose::Ask(Request::SaveScan))?.wait(SHORT_PATIENCE)?;
        }
        Ok(())
    }
}

fn end_by_signal(data: &DataDir, process: Process) -> Result<()> {
    tracing::warn!("the indexer ({process}) is stuck, and is ended by a signal");
    let is_writer = || pulse::writer(data) == Some(process);
    for signal in [Process::terminate, Process::kill] {
        if is_writer() {
            signal(process);
        }
        let sent = Instant::now();
        while is_running(data) && sent.elapsed() < SIGNAL_PATIENCE {
            std::thread::sleep(POLL);
        }
    }
    if is_writer() {
        bail!(
            "The indexer ({process}) cannot be ended. It may be waiting for a disk that is gone."
        );
    }
    Ok(())
}

fn start(context: &Context, arguments: &[&str]) -> Result<()> {
    tracing::debug!("starting `deja {}` in the background", arguments.join(" "));
    // Nobody would see the new process fail for the same reason.
    WriterLock::open_file(&context.data)?;
    let directory = if context.env.cwd.is_dir() {
        &context.env.cwd
    } else {
        &context.env.home
    };
    let mut command = Command::new(process::own_path()?);
    command
        .args(arguments)
        .current_dir(directory)
        .env("DEJA_HOME", context.data.path())
        // Hosts give their servers a private temporary directory, which may not outlive them.
        .env_remove("TMPDIR");
    Ok(process::spawn_detached(command)?)
}

/// For a process that exits at once: keeps the indexer running for a while, and starts it if none
/// runs. It never waits for one to start. Where nothing may stay resident, it starts one catch-up.
pub fn visit(context: &Context) -> Result<()> {
    match Exchange::start(context, Purpose::Visit)?.wait(SHORT_PATIENCE)? {
        Outcome::Replied(Reply::Done(_)) | Outcome::Pending => Ok(()),
        Outcome::NobodyThere if is_running(&context.data) => Ok(()),
        _ if context.settings.background => {
            start(context, &["watch", "--while-needed", "--visited"])
        }
        _ => start(context, &["index"]),
    }
}

/// For a process that lives as long as its host: while it does, an indexer runs.
#[derive(Default)]
pub struct Attachment(Option<JoinHandle<()>>);

impl Attachment {
    /// Attaches on a thread of its own, starting the indexer if need be. Call it again at each sign
    /// of activity: that brings back an indexer that crashed, was stopped or handed over.
    pub fn ensure(&mut self, context: &Context) {
        if self.0.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        let context = context.clone();
        self.0 = Some(std::thread::spawn(move || {
            let attached = if context.settings.background {
                stay_attached(&context)
            } else {
                visit(&context)
            };
            if let Err(error) = attached {
                tracing::warn!("cannot keep an indexer running: {error:#}");
            }
        }));
    }
}

fn stay_attached(context: &Context) -> Result<()> {
    let mut trying_since = Instant::now();
    let mut last_start: Option<Instant> = None;
    while trying_since.elapsed() < ATTACH_PATIENCE {
        let exchange = Exchange::start(context, Purpose::Attach)?;
        if let Outcome::Replied(Reply::Done(_)) = exchange.wait(ATTACH_PATIENCE)? {
            exchange.stay();
            std::thread::sleep(SUCCESSION);
            if !is_running(&context.data) {
                break;
            }
            trying_since = Instant::now();
            continue;
        }
        let may_start = last_start.is_none_or(|last| last.elapsed() >= RESTART_INTERVAL);
        if may_start && !is_running(&context.data) {
            start(context, &["watch", "--while-needed"])?;
            last_start = Some(Instant::now());
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}
