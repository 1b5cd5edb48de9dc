//! The running indexer's side of the control channel. It has a thread of its own, so that clients
//! come and go while a long pass runs, and a slow client holds up nobody.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use super::Lifetime;
use super::protocol::{self, BUILD, Call, Caller, Purpose, Reply};
use crate::pipeline::enclosure::Enclosure;
use crate::pipeline::indexer::Indexer;
use crate::pipeline::lock::Tenure;
use crate::pipeline::request::{Answer, Request};
use crate::pipeline::survey::Whereabouts;
use crate::platform::channel::{Accepted, Listener};
use crate::platform::process;
use crate::store::DataDir;

/// Time for the last replies to be written before the process ends.
const FAREWELL: Duration = Duration::from_millis(50);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// How often the data directory and the socket are checked to be in place. It takes a few `stat`s.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long the indexer may take to close after a signal. Ending it at any point loses nothing.
const SIGNAL_GRACE: Duration = Duration::from_secs(15);
const CHUNK_BYTES: usize = 256 << 10;
const NEWER_INDEXER: &str =
    "The running indexer is a newer deja. Use that one, or run `deja stop`.";

/// What the control thread tells the indexer.
pub enum Notice {
    Met(Whereabouts),
    Attached,
    Detached,
    Visited,
    Asked(Request, oneshot::Sender<Reply>),
    /// Wakes the indexer, to see that it was told to stop.
    Stopped,
}

/// The indexer's end of the control thread, which runs until this is dropped.
pub struct Control {
    pub notices: Receiver<Notice>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone)]
struct ControlServer {
    data: DataDir,
    tenure: Arc<Tenure>,
    notices: Sender<Notice>,
    stop: Arc<AtomicBool>,
    lifetime: Lifetime,
}

type Client = BufReader<Accepted>;

impl Control {
    pub fn open(indexer: &Indexer, lifetime: Lifetime) -> Result<Self> {
        let data = &indexer.context.data;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener = runtime
            .block_on(async { Listener::bind(data.path()) })
            .with_context(|| {
                let folder = data.path().display();
                format!("Cannot open the control socket in {folder}")
            })?;
        let (sender, notices) = crossbeam_channel::unbounded();
        let server = ControlServer {
            data: data.clone(),
            tenure: Arc::clone(indexer.tenure()),
            notices: sender,
            stop: Arc::clone(&indexer.stop),
            lifetime,
        };
        let (end, ended) = oneshot::channel();
        let thread = std::thread::spawn(move || runtime.block_on(server.serve(listener, ended)));
        Ok(Self {
            notices,
            thread: Some((end, thread)),
        })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        // Requests that were still waiting are told to go elsewhere.
        self.notices = crossbeam_channel::never();
        if let Some((end, thread)) = self.thread.take() {
            drop(end);
            let _ = thread.join();
        }
    }
}

impl ControlServer {
    async fn serve(self, mut listener: Listener, mut ended: oneshot::Receiver<()>) {
        tokio::spawn(self.clone().leave_on_signal());
        let mut clients = JoinSet::new();
        let mut checks = tokio::time::interval(CHECK_INTERVAL);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok(stream) => _ = clients.spawn(self.clone().attend(stream)),
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                },
                Some(attended) = clients.join_next() => {
                    if let Ok(Err(error)) = attended {
                        tracing::debug!("a client was lost: {error:#}");
                    }
                }
                _ = checks.tick() => self.check_surroundings(&mut listener),
                _ = &mut ended => break,
            }
        }
        drop(listener);
        let _ = tokio::time::timeout(FAREWELL, clients.join_all()).await;
    }

    fn check_surroundings(&self, listener: &mut Listener) {
        self.tenure.exit_if_displaced();
        if listener.is_reachable() {
            return;
        }
        match Listener::bind(self.data.path()) {
            Ok(bound) => {
                tracing::warn!("the control socket was removed, and is made again");
                *listener = bound;
            }
            Err(error) => {
                tracing::warn!("the control socket is gone, so the indexer leaves: {error}");
                self.leave();
            }
        }
    }

    /// An indexer that is stuck would never see that it was told to stop, so it gets a while only.
    async fn leave_on_signal(self) {
        process::termination().await;
        self.leave();
        let _ = tokio::time::timeout(SIGNAL_GRACE, process::termination()).await;
        tracing::warn!("the indexer was ended before it could close the log");
        std::process::exit(1);
    }

    async fn attend(self, stream: Accepted) -> Result<()> {
        let mut client = BufReader::new(stream);
        let mut line = String::new();
        client.read_line(&mut line).await?;
        let Caller { build } = serde_json::from_str(&line)?;
        if build > *BUILD {
            tracing::debug!("a newer deja called, so this indexer leaves");
            return self.send(&mut client, self.leave()).await;
        }
        let Ok(mut call) = serde_json::from_str::<Call>(&line) else {
            let refusal = Reply::Failed(NEWER_INDEXER.into());
            return self.send(&mut client, refusal).await;
        };
        if let Some(enclosure) = call.purpose.enclosure()
            && let Err(error) = self.receive(&mut client, enclosure).await
        {
            let failure = format!("The indexer could not take the archive: {error:#}");
            return self.send(&mut client, Reply::Failed(failure)).await;
        }
        self.tell(Notice::Met(call.whereabouts));
        let reply = match call.purpose {
            _ if self.stop.load(Ordering::Relaxed) => Reply::Leaving,
            Purpose::Stop => self.leave(),
            Purpose::TakeOver if self.lifetime != Lifetime::UntilStopped => self.leave(),
            Purpose::TakeOver => {
                Reply::Failed("`deja watch` is already running. `deja stop` ends it.".into())
            }
            Purpose::Attach => return self.attach(client).await,
            Purpose::Visit => self.tell(Notice::Visited),
            Purpose::Ask(_) if build.version != BUILD.version => {
                Reply::Failed(NEWER_INDEXER.into())
            }
            Purpose::Ask(request) => tokio::select! {
                // A client that gave up has said that nothing was done, so its request is dropped.
                biased;
                _ = client.fill_buf() => return Ok(()),
                reply = self.ask(request) => reply,
            },
        };
        self.send(&mut client, reply).await
    }

    async fn attach(&self, mut client: Client) -> Result<()> {
        let sent = self.send(&mut client, self.tell(Notice::Attached)).await;
        let _ = tokio::io::copy(&mut client, &mut tokio::io::sink()).await;
        self.tell(Notice::Detached);
        sent
    }

    async fn ask(&self, request: Request) -> Reply {
        let (reply, replied) = oneshot::channel();
        self.tell(Notice::Asked(request, reply));
        replied.await.unwrap_or(Reply::Leaving)
    }

    async fn receive(&self, client: &mut Client, enclosure: &mut Enclosure) -> Result<()> {
        let mut rest = client.take(enclosure.length());
        let mut file = enclosure.receive(&self.data)?;
        let mut chunk = vec![0; CHUNK_BYTES];
        while rest.limit() > 0 {
            let length = rest.read(&mut chunk).await?;
            ensure!(length > 0, "it was cut short");
            file.write_all(&chunk[..length])?;
            self.tenure.step();
        }
        Ok(())
    }

    async fn send(&self, client: &mut Client, mut reply: Reply) -> Result<()> {
        client.write_all(&protocol::line(&reply)?).await?;
        let Some(enclosure) = reply.enclosure() else {
            return Ok(());
        };
        let mut file = enclosure.rewound()?;
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let length = file.read(&mut chunk)?;
            if length == 0 {
                return Ok(());
            }
            client.write_all(&chunk[..length]).await?;
            self.tenure.step();
        }
    }

    fn tell(&self, notice: Notice) -> Reply {
        match self.notices.send(notice) {
            Ok(()) => Reply::Done(Answer::Done),
            Err(_) => Reply::Leaving,
        }
    }

    fn leave(&self) -> Reply {
        self.stop.store(true, Ordering::Relaxed);
        self.tell(Notice::Stopped);
        Reply::Leaving
    }
}
