//! Reaching the writer from any process: through the running indexer, or by becoming the writer.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;

use super::daemon::protocol::{BUILD, Call, Purpose, Reply};
use super::daemon::{self, Ending, Lifetime};
use super::indexer::Indexer;
use super::lock::WriterLock;
use super::state::{Progress, Shared};
use super::survey::{self, Whereabouts};
use super::{CaughtUp, Request};
use crate::config::context::Context;
use crate::model::{Item, ProjectId, Seq, SessionHash, SessionId};
use crate::platform::channel::{self, Connection};
use crate::platform::cores::spawn_beside;
use crate::platform::process;
use crate::query::ViewReader;
use crate::store::{DataDir, log};

const POLL: Duration = Duration::from_millis(10);
/// How long a host's process keeps trying to attach to an indexer that it started.
const ATTACH_PATIENCE: Duration = Duration::from_secs(600);
const SUCCESSION: Duration = Duration::from_millis(300);
const RESTART_INTERVAL: Duration = Duration::from_secs(5);

/// None if no indexer listens, or it ended before answering.
fn call(context: &Context, purpose: Purpose) -> Option<(Reply, BufReader<Connection>)> {
    let mut connection = BufReader::new(channel::connect(context.data.path()).ok()?);
    let call = Call {
        build: BUILD.clone(),
        whereabouts: Whereabouts::of(&context.env),
        purpose,
    };
    connection
        .get_mut()
        .write_all(format!("{}\n", serde_json::to_string(&call).ok()?).as_bytes())
        .ok()?;
    let mut line = String::new();
    connection.read_line(&mut line).ok()?;
    Some((serde_json::from_str(&line).ok()?, connection))
}

/// Has requests carried out by the writer.
pub struct Client<'a> {
    context: &'a Context,
}

#[allow(dead_code, reason = "callers of `ask` are moving here")]
impl<'a> Client<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context }
    }

    pub fn index(&self) -> Result<CaughtUp> {
        ask(self.context, Request::Index)
    }

    pub fn replay(&self) -> Result<()> {
        ask(self.context, Request::Replay)
    }

    pub fn forget(&self, sessions: Vec<SessionHash>) -> Result<()> {
        ask(self.context, Request::Forget(sessions))
    }

    pub fn allow(&self, session: SessionHash) -> Result<usize> {
        ask(self.context, Request::Allow(session))
    }

    pub fn remember(&self, project: ProjectId, text: String) -> Result<SessionId> {
        ask(self.context, Request::Remember { project, text })
    }

    pub fn unclipped(&self, session: SessionHash) -> Result<Vec<Item>> {
        ask(self.context, Request::Unclipped(session))
    }

    pub fn verify(&self) -> Result<super::Verified> {
        ask(self.context, Request::Verify)
    }
}

/// Has `request` carried out, waiting for its turn. No process is left behind.
pub fn ask<T: DeserializeOwned>(context: &Context, request: Request) -> Result<T> {
    ask_with_progress(context, request, Box::new(|_| {}))
}

/// Catches up with every store.
pub fn index(context: &Context, on_progress: Box<dyn FnMut(Progress)>) -> Result<CaughtUp> {
    ask_with_progress(context, Request::Index, on_progress)
}

fn ask_with_progress<T: DeserializeOwned>(
    context: &Context,
    request: Request,
    on_progress: Box<dyn FnMut(Progress)>,
) -> Result<T> {
    let sent = serde_json::to_value(&request)?;
    let answer = loop {
        if let Some(lock) = WriterLock::try_take(&context.data)? {
            let mut indexer = Indexer::new(context.clone(), lock);
            indexer.on_progress = on_progress;
            let answer = indexer.handle(request);
            let rested = indexer.rest();
            break answer.and_then(|answer| rested.map(|()| answer))?;
        }
        match call(context, Purpose::Ask(sent.clone())) {
            Some((Reply::Done(answer), _)) => break answer,
            Some((Reply::Failed(reason), _)) => bail!(reason),
            Some((Reply::Leaving, _)) | None => std::thread::sleep(POLL),
        }
    };
    Ok(serde_json::from_value(answer)?)
}

/// Has a running indexer write down what it has read, unless it is too busy to do so soon.
pub fn have_scan_saved(context: &Context) {
    const PATIENCE: Duration = Duration::from_secs(2);
    let (context, (done, waiting)) = (context.clone(), crossbeam_channel::bounded::<()>(0));
    if progress(&context.data).is_none()
        && let Ok(request) = serde_json::to_value(Request::SaveScan)
    {
        std::thread::spawn(move || drop((call(&context, Purpose::Ask(request)), done)));
        let _ = waiting.recv_timeout(PATIENCE);
    }
}

/// Whether a process holds the writer lock.
pub fn is_running(data: &DataDir) -> bool {
    WriterLock::is_held(data)
}

/// How far a long pass has come, if one is running.
pub fn progress(data: &DataDir) -> Option<Progress> {
    Some(Progress::load(data)).filter(|progress| progress.total > 0 && is_running(data))
}

/// Does `work`, and meanwhile finds the end of the log, if the log holds all that the stores do. That is
/// judged without opening it.
pub fn with_settled_position<T>(context: &Context, work: impl FnOnce() -> T) -> (T, Option<Seq>) {
    let (working, spare_core) = crossbeam_channel::bounded(0);
    let settled_position = || {
        let head = log::settled_head(&context.data, crate::redact::RULES_VERSION)?;
        // A third thread on two cores would hold up `work`, which cannot be shared out.
        let is_crowded = std::thread::available_parallelism().is_ok_and(|cores| cores.get() <= 2);
        survey::is_unchanged(context, is_crowded.then_some(spare_core)).then_some(head)
    };
    std::thread::scope(|scope| {
        let (settled, done) = (spawn_beside(scope, settled_position), work());
        drop(working);
        (done, settled.ok().and_then(|settled| settled.join().ok()?))
    })
}

/// The views, if they hold all that the stores do.
pub fn up_to_date(context: &Context) -> Option<ViewReader> {
    let (memory, settled) = with_settled_position(context, || ViewReader::open(&context.data));
    memory.ok().filter(|memory| {
        memory
            .views()
            .position()
            .is_some_and(|at| Some(at.applied) == settled)
    })
}

/// Runs the indexer in this process. One that is only needed by clients gives way to any other.
pub fn watch(context: &Context, lifetime: Lifetime, report: &dyn Fn(&str)) -> Result<()> {
    std::sync::LazyLock::force(&BUILD);
    loop {
        if let Some(lock) = WriterLock::try_take(&context.data)? {
            if daemon::run(Indexer::new(context.clone(), lock), lifetime, report)? == Ending::Done {
                return Ok(());
            }
            process::renew();
            continue;
        }
        match call(
            context,
            if lifetime == Lifetime::UntilStopped {
                Purpose::TakeOver
            } else {
                Purpose::Attach
            },
        ) {
            Some((Reply::Done(_), _)) => return Ok(()),
            Some((Reply::Failed(reason), _)) => bail!(reason),
            Some((Reply::Leaving, _)) | None => std::thread::sleep(POLL),
        }
    }
}

/// Ends the running indexer and waits for it. False if there was none.
pub fn stop(context: &Context) -> bool {
    let was_running = is_running(&context.data);
    while is_running(&context.data) {
        call(context, Purpose::Stop);
        std::thread::sleep(POLL);
    }
    was_running
}

fn start(context: &Context, arguments: &[&str]) -> Result<()> {
    WriterLock::check_access(&context.data)?;
    let mut command = Command::new(process::own_path()?);
    // Hosts give their servers a private temporary directory, which may not outlive them.
    command
        .args(arguments)
        .env("DEJA_HOME", context.data.path())
        .env_remove("TMPDIR");
    command.current_dir(if context.env.cwd.is_dir() {
        &context.env.cwd
    } else {
        &context.env.home
    });
    Ok(process::spawn_detached(command)?)
}

/// For a process that exits at once: keeps the indexer running for a while, and starts it if none
/// runs. It never waits for one to start. Where nothing may stay resident, it starts one catch-up.
pub fn visit(context: &Context) -> Result<()> {
    match call(context, Purpose::Visit) {
        Some((Reply::Done(_), _)) => Ok(()),
        None if is_running(&context.data) => Ok(()),
        _ if context.settings.background => {
            start(context, &["watch", "--while-needed", "--visited"])
        }
        _ => start(context, &["index"]),
    }
}

/// For a process that lives as long as its host: while it does, an indexer runs.
#[derive(Default)]
pub struct Attachment(Option<std::thread::JoinHandle<()>>);

impl Attachment {
    /// Attaches on a thread of its own, starting the indexer if need be. Call it again at each sign
    /// of activity: that brings back an indexer that crashed, was stopped or handed over.
    pub fn ensure(&mut self, context: &Context) {
        if self.0.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        let context = context.clone();
        self.0 = Some(std::thread::spawn(move || {
            if !context.settings.background {
                return drop(visit(&context));
            }
            let (mut began, mut started) = (Instant::now(), None::<Instant>);
            while began.elapsed() < ATTACH_PATIENCE {
                if let Some((Reply::Done(_), mut connection)) = call(&context, Purpose::Attach) {
                    let _ = connection.skip_until(b'\n');
                    // One that starts anew or hands over has a successor at once. One that was stopped stays so.
                    std::thread::sleep(SUCCESSION);
                    if !is_running(&context.data) {
                        return;
                    }
                    began = Instant::now();
                    continue;
                }
                if !is_running(&context.data)
                    && started.is_none_or(|started| started.elapsed() >= RESTART_INTERVAL)
                {
                    if start(&context, &["watch", "--while-needed"]).is_err() {
                        return;
                    }
                    started = Some(Instant::now());
                }
                std::thread::sleep(POLL * 5);
            }
        }));
    }
}
