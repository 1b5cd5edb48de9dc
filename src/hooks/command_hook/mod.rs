//! One call of a command hook: a payload on stdin, and an answer on stdout or none.
//!
//! All work happens on other threads, so that nothing which hangs or panics can hold up the host.

mod payload;
mod tool_result;

use std::io::{Read, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use serde_json::Value;
use tracing::{debug, warn};

use self::payload::{Host, workspace_roots};
use super::injector::{self, HookEvent, Listener};
use super::resident::Resident;
use super::{json, traces};
use crate::config::context::Context;
use crate::pipeline::client;
use crate::platform::Environment;
use crate::query::ViewReader;

/// Under half of the shortest timeout that a host gives a hook.
const USUAL_TIME_ALLOWED: Duration = Duration::from_secs(2);
/// An answer that is ready later than this before the deadline is not noted as told.
const DELIVERY: Duration = Duration::from_millis(100);
/// A running indexer only has to hear of the call, so its reply is not worth a wait.
const VISIT_PATIENCE: Duration = Duration::from_millis(5);
/// Hosts cut tool output far below this.
const PAYLOAD_BYTES: u64 = 64 << 20;

/// An error is only for stderr: the caller exits with 0 all the same.
pub fn run(agent: &str) -> Result<()> {
    let began = Instant::now();
    let host = Host::named(agent)?;
    let env = Environment::of_this_process()?;
    let allowed = time_allowed(&env);
    let deadline = began + allowed;

    let received = in_background(move || Call::receive(host, env));
    let call = wait_for(&received, deadline).context("No payload came")??;
    let was_running = call.indexer_was_running;
    let context = call.context.clone();
    let visited = in_background(move || {
        if let Err(error) = client::visit(&context) {
            warn!("the indexer cannot be started: {error:#}");
        }
    });

    let answered = in_background(move || call.answer(began + allowed / 2, deadline));
    let reply = wait_for(&answered, deadline).context("No answer was ready");
    if let Ok(Ok(Some(reply))) = &reply {
        writeln!(std::io::stdout(), "{reply}")?;
    }
    // Exiting at once could cut the start of an indexer short.
    let _ = if was_running {
        visited.recv_timeout(VISIT_PATIENCE)
    } else {
        visited.recv_deadline(deadline)
    };
    reply??;
    Ok(())
}

fn time_allowed(env: &Environment) -> Duration {
    let Some(written) = env.variable("DEJA_HOOK_DEADLINE_MS") else {
        return USUAL_TIME_ALLOWED;
    };
    match written.parse::<u32>() {
        Ok(milliseconds) => Duration::from_millis(milliseconds.into()),
        Err(_) => {
            warn!("DEJA_HOOK_DEADLINE_MS is ignored, since it is not a number of milliseconds");
            USUAL_TIME_ALLOWED
        }
    }
}

fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = bounded(1);
    // Without a thread the sender is dropped, which the receiver sees at once.
    let _ = thread::Builder::new().spawn(move || {
        let _ = sender.send(work());
    });
    receiver
}

#[derive(Debug, thiserror::Error)]
enum Unfinished {
    #[error("the deadline passed")]
    Late,
    #[error("the work crashed")]
    Crashed,
}

fn wait_for<T>(work: &Receiver<T>, deadline: Instant) -> Result<T, Unfinished> {
    work.recv_deadline(deadline).map_err(|error| match error {
        RecvTimeoutError::Timeout => Unfinished::Late,
        RecvTimeoutError::Disconnected => Unfinished::Crashed,
    })
}

struct Call {
    host: Host,
    payload: Value,
    context: Context,
    indexer_was_running: bool,
}

impl Call {
    fn receive(host: Host, env: Environment) -> Result<Self> {
        // Read first: a host may take a closed pipe for a failure.
        let payload = json::read_one(std::io::stdin().lock().take(PAYLOAD_BYTES));
        let context = Context::load_for_host(env)?;
        if !payload
            .as_ref()
            .is_ok_and(|payload| host.is_borrowed(payload))
        {
            traces::mark_run(&context, host.agent);
        }
        let payload = payload.context("The payload is not JSON of at most 64 MiB")?;
        ensure!(payload.is_object(), "The payload is not a JSON object.");
        Ok(Self {
            host,
            payload,
            indexer_was_running: client::is_running(&context.data),
            context,
        })
    }

    /// What to print, if anything.
    fn answer(&self, catch_up_until: Instant, deadline: Instant) -> Result<Option<String>> {
        if self.host.is_borrowed(&self.payload) {
            debug!(
                "silent: Cursor runs this hook of another agent; `deja install cursor-auto` gives it its own"
            );
            return Ok(None);
        }
        if workspace_roots(&self.payload).any(|root| self.context.excludes(root)) {
            debug!("silent: a folder of the workspace is excluded");
            return Ok(None);
        }
        let Some(event) = self.host.event(&self.payload) else {
            return Ok(None);
        };
        let listener = self.host.listener(&self.payload, &self.context.env)?;
        // The digest comes once, so it is worth a moment that it knows of the last session.
        if !self.indexer_was_running && self.opens_session(&event, &listener) {
            let resident = Resident::new();
            resident.begin_catch_up(&self.context);
            resident.wait(&self.context, catch_up_until);
        }
        let advice = injector::advise(&self.context, &listener, event, |data| {
            let views = ViewReader::open_for(data, &self.context.env, listener.cwd.as_ref())?;
            // The process is about to end, which unmaps a large history's files faster.
            std::mem::forget(views.clone());
            Ok(views)
        })?;
        if !self.host.hears(&self.payload) {
            debug!("silent: the host drops this hook's answer, so it waits for another");
            advice.hold(&self.context, &listener);
            return Ok(None);
        }
        if Instant::now() + DELIVERY >= deadline {
            debug!("silent: the answer was ready too close to the deadline");
            return Ok(None);
        }
        if !advice.deliver(&self.context, &listener) {
            return Ok(None);
        }
        Ok(advice
            .text()
            .map(|text| self.host.reply(&self.payload, text)))
    }

    fn opens_session(&self, event: &HookEvent, listener: &Listener) -> bool {
        match event {
            HookEvent::Start => true,
            HookEvent::Prompt(_) => {
                !self.host.takes_text_at_start() && !listener.is_greeted(&self.context.data)
            }
            _ => false,
        }
    }
}
