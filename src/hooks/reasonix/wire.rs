//! The extension's own requests to Reasonix: large payloads, and lines on the screen.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use crate::hooks::json;
use crate::hooks::rpc::Peer;
use crate::normalize::json::Json;

/// A replacement goes back whole in one frame of at most 8 MiB. The rest is room for what is added.
const PAYLOAD_BYTES: usize = (8 << 20) - (64 << 10);

/// An intercept's payload, fetched page by page if it was too large to come inline.
pub async fn payload(peer: &Peer, params: &mut Value, deadline: Instant) -> Result<Value> {
    let externalized = params["externalized"].list();
    if let Some(content) = externalized
        .iter()
        .find(|content| content["jsonPointer"] == "/payload")
    {
        return Ok(json::decode(&fetch(peer, content, deadline).await?)?);
    }
    let inline = params.get_mut("payload").context("There is no payload.")?;
    Ok(inline.take())
}

async fn fetch(peer: &Peer, content: &Value, deadline: Instant) -> Result<Vec<u8>> {
    let total = content["totalBytes"].as_u64().unwrap_or(0);
    let mut bytes = Vec::new();
    loop {
        ensure!(
            total.max(bytes.len() as u64) <= PAYLOAD_BYTES as u64,
            "The payload is too large to send back."
        );
        let range = json!({ "contentRef": content["contentRef"], "offset": bytes.len() });
        let response = peer.ask("host/content/read", range).await?;
        let page = timeout_at(deadline, response).await??;
        let encoded = page["dataBase64"].some().context("A page is empty.")?;
        BASE64_STANDARD.decode_vec(encoded, &mut bytes)?;
        if page["nextOffset"].is_null() {
            break;
        }
    }
    let is_intact = content["sha256"]
        .some()
        .is_none_or(|sum| sum == hex::encode(Sha256::digest(&bytes)));
    ensure!(is_intact, "The payload does not match its checksum.");
    Ok(bytes)
}

/// What the person sees of deja. Reasonix puts the plugin's name in front.
#[derive(Clone)]
pub struct Screen {
    peer: Arc<Peer>,
    /// The handshake's session, unless the manifest does not allow publishing.
    session: Option<Value>,
}

impl Screen {
    pub fn new(peer: &Arc<Peer>, handshake: &Value) -> Self {
        let is_allowed = handshake["manifest"]["capabilities"]
            .list()
            .iter()
            .any(|capability| capability == "ui");
        Self {
            peer: Arc::clone(peer),
            session: is_allowed.then(|| handshake["session"].clone()),
        }
    }

    pub async fn status(&self, label: &str, progress: Option<f64>) -> Result<()> {
        let mut payload = json!({ "label": label });
        if let Some(progress) = progress {
            payload["progress"] = progress.min(1.0).into();
        }
        self.publish("status", payload).await
    }

    pub async fn recalled(&self, sessions: usize) -> Result<()> {
        let title = format!(
            "recalled {sessions} past session{}",
            if sessions == 1 { "" } else { "s" }
        );
        self.publish("notification", json!({ "title": title }))
            .await
    }

    async fn publish(&self, kind: &str, payload: Value) -> Result<()> {
        let Some(session) = &self.session else {
            return Ok(());
        };
        let params = json!({
            "surfaceId": kind,
            "sessionId": session["sessionId"],
            "generation": session["generation"],
            "kind": kind,
            "payload": payload,
        });
        self.peer.ask("host/ui/publish", params).await?;
        Ok(())
    }
}
