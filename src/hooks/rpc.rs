//! JSON-RPC 2.0 on stdin and stdout, one object on each line, in both directions.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Stdout};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::Instant;

use super::json;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const EXPECTED: &str = "Expected one JSON object on each line.";

/// A request, or without an id a notification.
pub struct Call {
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
    /// The caller's clock has been running since then.
    pub received: Instant,
}

pub enum Fault {
    NoSuchMethod,
    InvalidParams(String),
}

/// The program at the other end.
pub struct Peer {
    stdout: Mutex<Stdout>,
    last_id: AtomicU64,
    awaited: Mutex<HashMap<u64, oneshot::Sender<Value>>>,
}

/// Runs `session`, whose calls end when stdin does. Work that is still going on then is dropped.
pub fn serve(
    session: impl AsyncFnOnce(Arc<Peer>, mpsc::UnboundedReceiver<Call>) -> Result<()>,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let ended = runtime.block_on(async {
        let peer = Arc::new(Peer {
            stdout: tokio::io::stdout().into(),
            last_id: 0.into(),
            awaited: Mutex::default(),
        });
        // Unbounded, since a response may be waiting behind any number of calls.
        let (sender, calls) = mpsc::unbounded_channel();
        tokio::spawn(Arc::clone(&peer).listen(sender));
        session(peer, calls).await
    });
    runtime.shutdown_background();
    ended
}

impl Peer {
    async fn listen(self: Arc<Self>, calls: mpsc::UnboundedSender<Call>) -> Result<()> {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            if line.trim_ascii().is_empty() {
                continue;
            }
            match json::decode(&line) {
                Ok(message) if message.is_object() => self.receive(message, &calls).await?,
                Ok(_) => self.refuse(&Value::Null, INVALID_REQUEST, EXPECTED).await?,
                Err(_) => self.refuse(&Value::Null, PARSE_ERROR, EXPECTED).await?,
            }
        }
        // No response can come any more, so nobody should wait for one.
        self.awaited.lock().await.clear();
        Ok(())
    }

    /// Passes on a call, or hands a response to whoever asked for it.
    async fn receive(&self, mut message: Value, calls: &mpsc::UnboundedSender<Call>) -> Result<()> {
        let id = Some(message["id"].take()).filter(|id| !id.is_null());
        if let Value::String(method) = message["method"].take() {
            calls.send(Call {
                id,
                method,
                params: message["params"].take(),
                received: Instant::now(),
            })?;
        } else if let Some(id) = id.and_then(|id| id.as_u64())
            && let Some(asker) = self.awaited.lock().await.remove(&id)
        {
            // The asker may have stopped waiting.
            let _ = asker.send(message["result"].take());
        }
        Ok(())
    }

    async fn send(&self, message: Value) -> Result<()> {
        let mut stdout = self.stdout.lock().await;
        stdout.write_all(format!("{message}\n").as_bytes()).await?;
        Ok(stdout.flush().await?)
    }

    async fn refuse(&self, id: &Value, code: i64, message: &str) -> Result<()> {
        self.send(
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }),
        )
        .await
    }

    /// Answers `call`, unless it is a notification.
    pub async fn answer(&self, call: &Call, answer: Result<Value, Fault>) -> Result<()> {
        let Some(id) = &call.id else { return Ok(()) };
        match answer {
            Ok(result) => {
                self.send(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
                    .await
            }
            Err(Fault::NoSuchMethod) => self.refuse(id, METHOD_NOT_FOUND, "Method not found").await,
            Err(Fault::InvalidParams(why)) => self.refuse(id, INVALID_PARAMS, &why).await,
        }
    }

    /// Sends a request. The receiver gets its result, or null if it failed, and need not be awaited.
    /// Do not cancel the sending itself, which could leave half a line.
    pub async fn ask(&self, method: &str, params: Value) -> Result<oneshot::Receiver<Value>> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = oneshot::channel();
        self.awaited.lock().await.insert(id, sender);
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
            .await?;
        Ok(receiver)
    }
}

/// Runs `work` on another thread. If it panics or is late, that is an error like any other.
pub async fn within<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::time::timeout_at(deadline, tokio::task::spawn_blocking(work)).await;
    done.context("No answer was ready by the deadline.")?
        .context("It crashed.")?
}
