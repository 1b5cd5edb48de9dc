//! JSON-RPC 2.0 on stdin and stdout, one message or batch on each line, in both directions.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use serde::Deserialize;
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
    batch: Option<Arc<Mutex<Batch>>>,
}

/// The responses to calls that came in one list, which go back in one.
struct Batch {
    expected: usize,
    responses: Vec<Value>,
}

/// What one message of the peer turns out to be.
enum Message {
    Call(Call),
    Response {
        id: Value,
        result: Value,
    },
    /// It holds the error to send back.
    Invalid(Value),
}

impl Message {
    fn of(mut message: Value) -> Self {
        let Some(fields) = message.as_object_mut() else {
            return Self::Invalid(error(&Value::Null, INVALID_REQUEST, EXPECTED));
        };
        let id = fields.remove("id");
        if let Some(Value::String(method)) = fields.remove("method") {
            let params = fields.remove("params").unwrap_or_default();
            return Self::Call(Call {
                id,
                method,
                params,
                received: Instant::now(),
                batch: None,
            });
        }
        let id = id.unwrap_or_default();
        if fields.contains_key("result") || fields.contains_key("error") {
            let result = fields.remove("result").unwrap_or_default();
            return Self::Response { id, result };
        }
        Self::Invalid(error(&id, INVALID_REQUEST, "A request needs a method."))
    }

    fn needs_response(&self) -> bool {
        match self {
            Self::Call(call) => call.id.is_some(),
            Self::Response { .. } => false,
            Self::Invalid(_) => true,
        }
    }
}

fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// The id of a request whose other fields cannot be read, such as for being nested too deeply.
fn salvage_id(line: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct Request {
        id: Value,
    }
    serde_json::from_slice(line).map_or(Value::Null, |request: Request| request.id)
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
                Ok(Value::Array(list)) if !list.is_empty() => {
                    self.receive_batch(list, &calls).await?
                }
                Ok(message) => self.receive(Message::of(message), None, &calls).await?,
                Err(_) => {
                    self.send(error(&salvage_id(&line), PARSE_ERROR, EXPECTED))
                        .await?
                }
            }
        }
        // No response can come any more, so nobody should wait for one.
        self.awaited.lock().await.clear();
        Ok(())
    }

    async fn receive_batch(
        &self,
        list: Vec<Value>,
        calls: &mpsc::UnboundedSender<Call>,
    ) -> Result<()> {
        let messages: Vec<_> = list.into_iter().map(Message::of).collect();
        let expected = messages
            .iter()
            .filter(|message| message.needs_response())
            .count();
        let batch = Arc::new(Mutex::new(Batch {
            expected,
            responses: Vec::new(),
        }));
        for message in messages {
            self.receive(message, Some(Arc::clone(&batch)), calls)
                .await?;
        }
        Ok(())
    }

    /// Passes on a call, or hands a response to whoever asked for it.
    async fn receive(
        &self,
        message: Message,
        batch: Option<Arc<Mutex<Batch>>>,
        calls: &mpsc::UnboundedSender<Call>,
    ) -> Result<()> {
        match message {
            Message::Call(call) => calls.send(Call { batch, ..call })?,
            Message::Invalid(error) => self.respond(error, batch.as_deref()).await?,
            Message::Response { id, result } => {
                if let Some(id) = id.as_u64()
                    && let Some(asker) = self.awaited.lock().await.remove(&id)
                {
                    // The asker may have stopped waiting.
                    let _ = asker.send(result);
                }
            }
        }
        Ok(())
    }

    async fn send(&self, message: Value) -> Result<()> {
        let mut stdout = self.stdout.lock().await;
        stdout.write_all(format!("{message}\n").as_bytes()).await?;
        Ok(stdout.flush().await?)
    }

    async fn respond(&self, response: Value, batch: Option<&Mutex<Batch>>) -> Result<()> {
        let Some(batch) = batch else {
            return self.send(response).await;
        };
        let mut batch = batch.lock().await;
        batch.responses.push(response);
        if batch.responses.len() == batch.expected {
            self.send(std::mem::take(&mut batch.responses).into())
                .await?;
        }
        Ok(())
    }

    /// Answers `call`, unless it is a notification.
    pub async fn answer(&self, call: &Call, answer: Result<Value, Fault>) -> Result<()> {
        let Some(id) = &call.id else { return Ok(()) };
        let response = match answer {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(Fault::NoSuchMethod) => error(id, METHOD_NOT_FOUND, "Method not found"),
            Err(Fault::InvalidParams(why)) => error(id, INVALID_PARAMS, &why),
        };
        self.respond(response, call.batch.as_deref()).await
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
