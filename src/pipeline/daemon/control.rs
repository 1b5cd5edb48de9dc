//! The running indexer's side of the control channel. It has a thread of its own, so that clients
//! come and go while a long pass runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::Lifetime;
use super::protocol::{BUILD, Call, Purpose, Reply};
use crate::pipeline::Request;
use crate::pipeline::survey::Whereabouts;
use crate::platform::channel::Listener;
use crate::store::DataDir;

/// Time for the last replies to be written before the process ends.
const FAREWELL: Duration = Duration::from_millis(50);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub enum Notice {
    Met(Whereabouts),
    Attached,
    Detached,
    Visited,
    Asked(Request, oneshot::Sender<Reply>),
    /// Wakes the indexer, to see that it was told to stop.
    Stopped,
}

pub struct Control {
    pub notices: Receiver<Notice>,
    end: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone)]
struct ControlServer {
    notices: Sender<Notice>,
    stop: Arc<AtomicBool>,
    lifetime: Lifetime,
}

impl Control {
    pub fn open(data: &DataDir, stop: Arc<AtomicBool>, lifetime: Lifetime) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async { Listener::bind(data.path()) });
        let listener = listener.with_context(|| {
            format!(
                "Cannot open the control socket in {}",
                data.path().display()
            )
        })?;
        let ((sender, notices), (end, ended)) =
            (crossbeam_channel::unbounded(), oneshot::channel());
        let desk = ControlServer {
            notices: sender,
            stop,
            lifetime,
        };
        Ok(Self {
            notices,
            end: Some((
                end,
                std::thread::spawn(move || runtime.block_on(desk.serve(listener, ended))),
            )),
        })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        // Requests that were still waiting are told to go elsewhere.
        self.notices = crossbeam_channel::never();
        if let Some((end, thread)) = self.end.take() {
            drop(end);
            let _ = thread.join();
        }
    }
}

impl ControlServer {
    async fn serve(self, mut listener: Listener, mut ended: oneshot::Receiver<()>) {
        let mut clients = JoinSet::new();
        let signal = crate::platform::process::termination();
        tokio::pin!(signal);
        loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok(stream) => _ = clients.spawn(self.clone().attend(stream)),
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                },
                Some(_) = clients.join_next() => {}
                () = &mut signal, if !self.stop.load(Ordering::Relaxed) => drop(self.leave()),
                _ = &mut ended => break,
            }
        }
        drop(listener);
        let _ = tokio::time::timeout(FAREWELL, clients.join_all()).await;
    }

    async fn attend(self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Result<()> {
        let (mut stream, mut line) = (BufReader::new(stream), String::new());
        stream.read_line(&mut line).await?;
        let Call {
            build,
            whereabouts,
            purpose,
        } = serde_json::from_str(&line)?;
        let is_attached = matches!(purpose, Purpose::Attach);
        let tell = |notice| {
            self.notices
                .send(notice)
                .map_or(Reply::Leaving, |()| Reply::Done(Value::Null))
        };
        tell(Notice::Met(whereabouts));
        let reply = match purpose {
            Purpose::Stop => self.leave(),
            _ if build > *BUILD || self.stop.load(Ordering::Relaxed) => self.leave(),
            Purpose::TakeOver if self.lifetime != Lifetime::UntilStopped => self.leave(),
            Purpose::TakeOver => {
                Reply::Failed("`deja watch` is already running. `deja stop` ends it.".into())
            }
            Purpose::Attach => tell(Notice::Attached),
            Purpose::Visit => tell(Notice::Visited),
            Purpose::Ask(request) => match serde_json::from_value(request) {
                Ok(request) => {
                    let (reply, replied) = oneshot::channel();
                    tell(Notice::Asked(request, reply));
                    replied.await.unwrap_or(Reply::Leaving)
                }
                Err(_) => Reply::Failed(
                    "The running indexer is a newer deja. Use that one, or run `deja stop`.".into(),
                ),
            },
        };
        let written = stream
            .write_all(format!("{}\n", serde_json::to_string(&reply)?).as_bytes())
            .await;
        if is_attached && matches!(reply, Reply::Done(_)) {
            let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
            tell(Notice::Detached);
        }
        Ok(written?)
    }

    fn leave(&self) -> Reply {
        self.stop.store(true, Ordering::Relaxed);
        self.notices.send(Notice::Stopped).ok();
        Reply::Leaving
    }
}
