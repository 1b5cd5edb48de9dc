//! One call of a command hook: a payload on stdin, and an answer on stdout or none.
//!
//! All work happens on other threads, so that nothing which hangs or panics can hold up the host.

pub mod payload;

use std::io::{BufRead, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use crossbeam_channel::{Receiver, bounded};
use serde::de::IgnoredAny;
use serde_json::Value;

use self::payload::Host;
use super::injector::{self, HookEvent, Listener};
use super::resident::Resident;
use super::traces;
use crate::config::context::Context;
use crate::model::SessionId;
use crate::normalize::json::Json;
use crate::pipeline::client;
use crate::platform::Environment;
use crate::query::ViewReader;
use crate::text::without_half_pairs;

/// Under half of the shortest timeout that a host gives a hook.
const DEADLINE: Duration = Duration::from_secs(2);
/// An answer that is ready later than this before the deadline is not noted as told.
const DELIVERY: Duration = Duration::from_millis(100);
/// A running indexer only has to hear of the call, so its reply is not worth a wait.
const VISIT_PATIENCE: Duration = Duration::from_millis(5);
/// Hosts cut tool output far below this.
const PAYLOAD_BYTES: usize = 64 << 20;

/// An error is only for stderr: the caller exits with 0 all the same.
pub fn run(agent: &str) -> Result<()> {
    let deadline = Instant::now() + DEADLINE;
    let host = Host::ALL
        .into_iter()
        .find(|host| host.agent() == agent)
        .with_context(|| {
            format!(
                "There is no hook for \"{agent}\". Name one of {}.",
                Host::ALL.map(Host::agent).join(", ")
            )
        })?;
    let called = in_background(move || {
        // Read first: a host may take a closed pipe for a failure.
        let payload = read_payload(std::io::stdin().lock());
        let context = Context::load(Environment::of_this_process()?)?;
        traces::mark_run(&context.data, host.agent(), injector::now());
        anyhow::Ok((payload?, client::is_running(&context.data), context))
    });
    let (payload, was_running, context) = called
        .recv_deadline(deadline)
        .ok()
        .context("No payload came in time.")??;
    let visitor = context.clone();
    let visited = in_background(move || client::visit(&visitor));
    let reply =
        in_background(move || answer(host, &context, &payload, was_running, deadline - DELIVERY))
            .recv_deadline(deadline);
    if let Ok(Ok(Some(reply))) = &reply {
        writeln!(std::io::stdout(), "{reply}")?;
    }
    let _ = if was_running {
        visited.recv_timeout(VISIT_PATIENCE)
    } else {
        visited.recv_deadline(deadline)
    };
    reply
        .ok()
        .context("No answer was ready in time.")?
        .map(drop)
}

fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = bounded(1);
    // Without a thread the sender is dropped, which the receiver sees at once.
    let _ = thread::Builder::new().spawn(move || drop(sender.send(work())));
    receiver
}

fn answer(
    host: Host,
    context: &Context,
    payload: &Value,
    was_running: bool,
    deadline: Instant,
) -> Result<Option<String>> {
    let Some(moment) = host.moment(payload) else {
        return Ok(None);
    };
    // The digest comes once, so it is worth a moment that it knows of the last session.
    if !was_running && matches!(moment, HookEvent::Start) {
        let resident = Resident::new();
        resident.begin_catch_up(context);
        resident.wait(context, deadline - DEADLINE / 2);
    }
    let listener = Listener {
        session: SessionId::new(
            host.agent(),
            payload["session_id"]
                .some()
                .context("The payload has no session_id.")?,
        ),
        cwd: payload["cwd"]
            .owned()
            .unwrap_or_else(|| context.env.cwd.to_string_lossy().into_owned()),
        last_record: None,
    };
    let advice = injector::advise(context, &listener, moment, ViewReader::open)?;
    let is_news = Instant::now() < deadline && advice.deliver(&context.data, &listener.session);
    Ok(advice
        .text()
        .filter(|_| is_news)
        .map(|text| host.reply(payload["hook_event_name"].text(), text)))
}

/// Reads up to the end of one JSON object, since a host may leave stdin open.
fn read_payload(mut input: impl BufRead) -> Result<Value> {
    let mut bytes = Vec::new();
    loop {
        let length = input
            .fill_buf()
            .inspect(|chunk| bytes.extend_from_slice(chunk))?
            .len();
        input.consume(length);
        ensure!(bytes.len() <= PAYLOAD_BYTES, "The payload is too large.");
        let is_unfinished =
            || serde_json::from_slice::<IgnoredAny>(&bytes).is_err_and(|error| error.is_eof());
        if length == 0 || bytes.trim_ascii_end().ends_with(b"}") && !is_unfinished() {
            break;
        }
    }
    serde_json::from_str(&without_half_pairs(&String::from_utf8_lossy(&bytes)))
        .context("The payload is not JSON")
}
