//! Following one Reasonix process through its sessions, and answering its intercepts.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use tokio::time::Instant;

use super::wire::{self, Screen};
use super::{AGENT, messages, opened};
use crate::hooks::injector::{self, Advice, HookEvent, Listener};
use crate::hooks::resident::Resident;
use crate::hooks::rpc::{Call, Peer, within};
use crate::hooks::traces::{self, InjectionState};
use crate::model::{SessionId, Time};
use crate::normalize::formats::reasonix::typed;
use crate::normalize::json::Json;
use crate::store::DataDir;

/// Reasonix's shortest timeout, for an intercept that names none.
const USUAL_TIMEOUT_MS: u64 = 5000;
const LONGEST_TIMEOUT_MS: u64 = 60_000;
/// The part of the host's timeout that an answer may take.
const SHARE_OF_TIMEOUT: f64 = 0.4;
/// For writing down what was told, which takes well under a millisecond on a healthy disk.
const NOTING_PATIENCE: Duration = Duration::from_millis(500);

pub struct Conversation {
    resident: Arc<Resident>,
    started: Time,
    listener: Listener,
    /// Reasonix has said which session this is. Until then the listener's id is a guess.
    is_named: bool,
    has_prompted: bool,
    /// What was appended to a prompt. Whose prompt it was, Reasonix says only afterwards.
    unsettled: Option<(DataDir, Advice)>,
}

impl Conversation {
    pub fn new(resident: &Arc<Resident>, workspace: Option<&str>) -> Self {
        let started = injector::now();
        let session = SessionId::new(
            AGENT,
            &format!("unnamed-{}-{}", started.0, std::process::id()),
        );
        let listener = Listener {
            session,
            cwd: workspace.unwrap_or(".").to_owned(),
            last_record: None,
        };
        let resident = Arc::clone(resident);
        Self {
            resident,
            started,
            listener,
            is_named: false,
            has_prompted: false,
            unsettled: None,
        }
    }

    /// The payload's replacement, if there is anything to add.
    pub async fn intercept(
        &mut self,
        peer: &Peer,
        screen: &Screen,
        call: &mut Call,
    ) -> Result<Option<Value>> {
        let timeout = call.params["timeoutMillis"]
            .as_u64()
            .filter(|timeout| *timeout > 0)
            .unwrap_or(USUAL_TIMEOUT_MS);
        let allowed =
            Duration::from_millis(timeout.min(LONGEST_TIMEOUT_MS)).mul_f64(SHARE_OF_TIMEOUT);
        let deadline = call.received + allowed;
        let point = call.params["event"].text().to_owned();
        if point == "agent.before_start" {
            self.turn_begins(call.params["payload"]["sessionId"].some())
                .await;
            return Ok(None);
        }
        self.settle().await;
        if point == "compaction.complete" {
            let advice = self
                .advise(deadline, || Some(HookEvent::Compacted { can_speak: false }))
                .await?;
            self.deliver(advice).await;
            return Ok(None);
        }
        let mut payload = wire::payload(peer, &mut call.params, deadline).await?;
        ensure!(payload.is_object(), "The payload is not an object.");
        let (shown, cwd) = (payload.clone(), self.listener.cwd.clone());
        let (field, gap, text) = match point.as_str() {
            "input.receive" => {
                if !std::mem::replace(&mut self.has_prompted, true) {
                    self.prepare(call.received + allowed / 2, deadline).await?;
                }
                // A skill's body is not the person's question, but it may be the session's first turn.
                let prompt = move || {
                    Some(HookEvent::Prompt(
                        typed(shown["text"].some()?).unwrap_or_default(),
                    ))
                };
                let (data, advice) = self.advise(deadline, prompt).await?;
                if let Some(sessions) = advice.notice {
                    screen.recalled(sessions).await?;
                }
                let text = advice.text();
                self.unsettled = Some((data, advice));
                ("text", "\n\n", text)
            }
            "tool.after" => {
                let advice = self
                    .advise(deadline, move || {
                        Some(HookEvent::AfterTool(messages::tool_use(&shown)))
                    })
                    .await?;
                ("result", "\n", self.deliver(advice).await)
            }
            "compaction.prepare" => {
                self.listener.last_record = None;
                let folded = move || {
                    Some(HookEvent::Compacting(Some(messages::items(
                        shown["messages"].list(),
                        &cwd,
                    ))))
                };
                let (data, advice) = self.advise(deadline, folded).await?;
                self.listener.last_record = advice
                    .record()
                    .map(|record| (injector::now(), record.clone()));
                ("guidance", "\n\n", self.deliver((data, advice)).await)
            }
            _ => return Ok(None),
        };
        let Some(text) = text else { return Ok(None) };
        payload[field] = payload[field]
            .some()
            .map_or_else(|| text.clone(), |own| format!("{own}{gap}{text}"))
            .into();
        Ok(Some(payload))
    }

    /// Follows `/new` and `/clear`. Some versions repeat these events, so only a change of id counts.
    pub async fn event(&mut self, params: &Value) {
        let path = params["payload"]["sessionPath"]
            .text()
            .trim_end_matches(['/', '\\']);
        let id = path
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or(path)
            .trim_end_matches(".jsonl");
        if matches!(params["event"].text(), "session.start" | "session.load") && !id.is_empty() {
            self.settle().await;
            if id != self.listener.session.local() {
                self.listener.last_record = None;
            }
            (self.listener.session, self.is_named) = (SessionId::new(AGENT, id), true);
        }
    }

    /// Notes what the last prompt was given.
    pub async fn settle(&mut self) {
        if let Some(advice) = self.unsettled.take() {
            self.deliver(advice).await;
        }
    }

    async fn turn_begins(&mut self, id: Option<&str>) {
        if let Some(session) = id.map(|id| SessionId::new(AGENT, id)) {
            let before = std::mem::replace(&mut self.listener.session, session.clone());
            // An id that changes unannounced is a fork made by `/rewind`, which has its parent's context.
            if std::mem::replace(&mut self.is_named, true) && before != session {
                self.listener.last_record = None;
                let resident = Arc::clone(&self.resident);
                let inherit = move || {
                    let data = resident.context()?.data;
                    let parents = InjectionState::load(&data, before.hashed());
                    if parents.is_greeted {
                        InjectionState::update(&data, session.hashed(), |told| *told = parents);
                    }
                    Ok(())
                };
                let _ = within(Instant::now() + NOTING_PATIENCE, inherit).await;
            }
        }
        self.settle().await;
    }

    /// Before the first prompt, lets the indexer catch up with what other agents did while it was not running.
    async fn prepare(&mut self, wait_until: Instant, deadline: Instant) -> Result<()> {
        let (resident, started) = (Arc::clone(&self.resident), self.started);
        let guess = within(deadline, move || {
            let context = resident.context()?;
            let guess = opened::session(&context.env, started);
            resident.wait(&context, wait_until.into_std());
            Ok(guess)
        });
        if let Some(id) = guess.await?.filter(|_| !self.is_named) {
            self.listener.session = SessionId::new(AGENT, &id);
        }
        Ok(())
    }

    async fn advise(
        &self,
        deadline: Instant,
        moment: impl FnOnce() -> Option<HookEvent> + Send + 'static,
    ) -> Result<(DataDir, Advice)> {
        let (resident, listener) = (Arc::clone(&self.resident), self.listener.clone());
        within(deadline, move || {
            let context = resident.context()?;
            traces::mark_run(&context.data, AGENT, injector::now());
            let moment = moment().context("The payload is empty.")?;
            let advice =
                injector::advise(&context, &listener, moment, |data| resident.memory(data))?;
            Ok((context.data, advice))
        })
        .await
    }

    /// Notes the advice as told, and gives its text.
    async fn deliver(&self, (data, advice): (DataDir, Advice)) -> Option<String> {
        let (text, session) = (advice.text(), self.listener.session.clone());
        let _ = within(Instant::now() + NOTING_PATIENCE, move || {
            Ok(advice.deliver(&data, &session))
        })
        .await;
        text
    }
}
