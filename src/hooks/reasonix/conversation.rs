//! Following one Reasonix process through its sessions, and answering its intercepts.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use tokio::time::Instant;

use super::wire::{self, Screen};
use super::{AGENT, messages, opened};
use crate::config::context::Context;
use crate::hooks::exclusion;
use crate::hooks::injector::{self, Advice, HookEvent, Listener};
use crate::hooks::resident::Resident;
use crate::hooks::rpc::{Call, Peer, within};
use crate::hooks::traces::{self, InjectionKind, InjectionState};
use crate::model::{SessionId, Time};
use crate::normalize::json::Json;
use crate::normalize::prompt::request;

/// Reasonix's shortest timeout, for an intercept that names none.
const USUAL_TIMEOUT_MS: u64 = 5000;
const LONGEST_TIMEOUT_MS: u64 = 60_000;
/// The part of the host's timeout that an answer may take.
const SHARE_OF_TIMEOUT: f64 = 0.4;
/// For writing down what was told, which takes well under a millisecond on a healthy disk.
const NOTING_PATIENCE: Duration = Duration::from_millis(500);
/// Reasonix 2 moves a result of over 32 KiB to a file and shows the model only its head. This leaves
/// room for the status that it puts in front.
const WHOLE_RESULT_BYTES: usize = 30 << 10;

pub struct Conversation {
    resident: Arc<Resident>,
    /// By the system's clock, since it is compared with the times of files.
    started: Time,
    listener: Listener,
    /// Reasonix has said which session this is. Until then the listener's id is a guess.
    is_named: bool,
    /// Its sessions are `.jsonl` files, so it is Reasonix 2, which keeps only the head of a large result.
    cuts_tail: bool,
    has_prompted: bool,
    /// What was appended to a prompt. Whose prompt it was, Reasonix says only afterwards.
    unsettled: Option<Decision>,
}

/// Advice, with the context in which it was decided.
struct Decision {
    context: Context,
    advice: Advice,
}

impl Conversation {
    pub fn new(resident: &Arc<Resident>, workspace: Option<&str>) -> Self {
        let started = Time::from(SystemTime::now());
        let unnamed = format!("unnamed-{}-{}", started.0, std::process::id());
        let cwd = workspace.unwrap_or(".").to_owned();
        Self {
            resident: Arc::clone(resident),
            started,
            listener: Listener::new(SessionId::new(AGENT, &unnamed), cwd),
            is_named: false,
            cuts_tail: false,
            has_prompted: false,
            unsettled: None,
        }
    }

    pub fn workspace(&self) -> &str {
        &self.listener.cwd
    }

    /// The payload's replacement, if there is anything to add.
    pub async fn intercept(
        &mut self,
        peer: &Peer,
        screen: &Screen,
        call: &mut Call,
    ) -> Result<Option<Value>> {
        let allowed = time_allowed(&call.params);
        let deadline = call.received + allowed;
        let point = call.params["event"].text().to_owned();
        if point == "agent.before_start" {
            if let Some(id) = call.params["payload"]["sessionId"].some() {
                self.turn_begins(SessionId::new(AGENT, id)).await;
            }
            self.settle().await;
            return Ok(None);
        }
        self.settle().await;
        if point == "compaction.complete" {
            let event = |_: &Context| HookEvent::Compacted { can_speak: false };
            let decision = self.advise(deadline, event).await?;
            self.deliver(decision).await;
            return Ok(None);
        }

        let payload = wire::payload(peer, &mut call.params, deadline).await?;
        ensure!(payload.is_object(), "The payload is not an object.");
        match point.as_str() {
            "input.receive" => {
                if !self.has_prompted {
                    self.has_prompted = true;
                    self.prepare(call.received + allowed / 2, deadline).await?;
                }
                self.prompt(payload, screen, deadline).await
            }
            "tool.after" => self.after_tool(payload, deadline).await,
            "compaction.prepare" => self.guide_summary(payload, deadline).await,
            _ => Ok(None),
        }
    }

    async fn prompt(
        &mut self,
        payload: Value,
        screen: &Screen,
        deadline: Instant,
    ) -> Result<Option<Value>> {
        let prompt = payload["text"]
            .owned()
            .context("The payload has no text.")?;
        // A skill's body is not the person's question, but it may be the session's first turn.
        let event =
            move |_: &Context| HookEvent::Prompt(request(AGENT, &prompt).unwrap_or_default());
        let decision = self.advise(deadline, event).await?;
        if let Some(sessions) = decision.advice.notice {
            screen.recalled(sessions).await?;
        }
        let text = decision.advice.text();
        self.unsettled = Some(decision);
        Ok(text.map(|text| appended(payload, "text", "\n\n", &text)))
    }

    async fn after_tool(&self, payload: Value, deadline: Instant) -> Result<Option<Value>> {
        let tool = messages::tool_use(&payload);
        let output_bytes = tool.output.len();
        let mut decision = self
            .advise(deadline, |_| HookEvent::AfterTool(tool))
            .await?;
        let text = decision.advice.text();
        if output_bytes + text.as_ref().map_or(0, String::len) > WHOLE_RESULT_BYTES {
            if self.cuts_tail {
                self.hold(decision).await;
                return Ok(None);
            }
            // Reasonix 1 keeps the tail, so the line is worth adding. But a host may not have said which it is.
            decision.advice.leave_untold();
        }
        self.deliver(decision).await;
        Ok(text.map(|text| appended(payload, "result", "\n", &text)))
    }

    async fn guide_summary(&mut self, payload: Value, deadline: Instant) -> Result<Option<Value>> {
        self.listener.last_record = None;
        let summarized = payload["messages"].clone();
        let cwd = self.listener.cwd.clone();
        let event = move |context: &Context| {
            let items = messages::items(summarized.list(), &cwd, context.env.now());
            HookEvent::Compacting(Some(items))
        };
        let decision = self.advise(deadline, event).await?;
        if let Some(record) = decision.advice.of_kind(InjectionKind::Record) {
            self.listener.last_record = Some((decision.context.env.now(), record.clone()));
        }
        let text = decision.advice.text();
        self.deliver(decision).await;
        Ok(text.map(|text| appended(payload, "guidance", "\n\n", &text)))
    }

    /// Follows `/new` and `/clear`. Some versions repeat these events, so only a change of id counts.
    pub async fn event(&mut self, params: &Value) {
        let path = params["payload"]["sessionPath"].text();
        let id = id_in_path(path);
        if id.is_empty() || !matches!(params["event"].text(), "session.start" | "session.load") {
            return;
        }
        self.cuts_tail = path.ends_with(".jsonl");
        self.settle().await;
        if id != self.listener.session.local() {
            self.listener.last_record = None;
        }
        self.listener.session = SessionId::new(AGENT, id);
        self.is_named = true;
    }

    /// Notes what the last prompt was given.
    pub async fn settle(&mut self) {
        if let Some(decision) = self.unsettled.take() {
            self.deliver(decision).await;
        }
    }

    async fn turn_begins(&mut self, session: SessionId) {
        // An id that changes unannounced is a fork made by `/rewind`, which has its parent's context.
        let is_fork = self.is_named && self.listener.session != session;
        let parent = self.listener.session.hashed();
        let fork = session.hashed();
        self.listener.session = session;
        self.is_named = true;
        if !is_fork {
            return;
        }
        self.listener.last_record = None;
        let resident = Arc::clone(&self.resident);
        note(move || {
            let data = resident.context()?.data;
            let inherited = InjectionState::load(&data, parent);
            if inherited.is_greeted {
                InjectionState::update(&data, fork, |state| *state = inherited);
            }
            Ok(())
        })
        .await;
    }

    /// Before the first prompt, lets the indexer catch up with what other agents did while it was not running.
    async fn prepare(&mut self, wait_until: Instant, deadline: Instant) -> Result<()> {
        let resident = Arc::clone(&self.resident);
        let started = self.started;
        let guess = within(deadline, move || {
            let context = resident.context()?;
            let guess = opened::session(&context.env, started);
            resident.wait(&context, wait_until.into_std());
            Ok(guess)
        });
        if let Some(id) = guess.await?
            && !self.is_named
        {
            self.listener.session = SessionId::new(AGENT, &id);
        }
        Ok(())
    }

    /// The event is made on the other thread, since reading a large payload counts against the deadline.
    async fn advise(
        &self,
        deadline: Instant,
        event: impl FnOnce(&Context) -> HookEvent + Send + 'static,
    ) -> Result<Decision> {
        let resident = Arc::clone(&self.resident);
        let listener = self.listener.clone();
        within(deadline, move || {
            let context = resident.context()?;
            traces::mark_run(&context, AGENT);
            let advice = if exclusion::excludes_workspace(&context, &listener.cwd) {
                tracing::debug!("silent: {} is excluded", listener.cwd);
                Advice::default()
            } else {
                injector::advise(&context, &listener, event(&context), |data| {
                    resident.views(data)
                })?
            };
            Ok(Decision { context, advice })
        })
        .await
    }

    /// Keeps the advice for the next tool result or prompt.
    async fn hold(&self, Decision { context, advice }: Decision) {
        let listener = self.listener.clone();
        note(move || {
            advice.hold(&context, &listener);
            Ok(())
        })
        .await;
    }

    /// Notes the advice as told.
    async fn deliver(&self, Decision { context, advice }: Decision) {
        let listener = self.listener.clone();
        note(move || {
            advice.deliver(&context, &listener);
            Ok(())
        })
        .await;
    }
}

/// Writes down what was told, without letting a slow disk hold up the turn.
async fn note(write: impl FnOnce() -> Result<()> + Send + 'static) {
    if let Err(error) = within(Instant::now() + NOTING_PATIENCE, write).await {
        tracing::warn!("what Reasonix was told may be told again: {error:#}");
    }
}

fn time_allowed(intercept: &Value) -> Duration {
    let timeout = match intercept["timeoutMillis"].as_u64() {
        None | Some(0) => USUAL_TIMEOUT_MS,
        Some(timeout) => timeout.min(LONGEST_TIMEOUT_MS),
    };
    Duration::from_millis(timeout).mul_f64(SHARE_OF_TIMEOUT)
}

/// A session is a folder or a `.jsonl` file that is named by its id.
fn id_in_path(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).find(|name| !name.is_empty());
    name.unwrap_or("").trim_end_matches(".jsonl")
}

/// `payload` with `text` at the end of one field. Nothing before it moves, so the prefix cache holds.
fn appended(mut payload: Value, field: &str, gap: &str, text: &str) -> Value {
    payload[field] = match payload[field].some() {
        Some(own) => format!("{own}{gap}{text}").into(),
        None => text.into(),
    };
    payload
}
