//! What a process that lives as long as its host does about the indexer: it keeps one running,
//! gives it a moment to catch up before the first answer, and keeps its views open.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::config::context::Context;
use crate::panics::{contain, lock};
use crate::pipeline::Client;
use crate::pipeline::client::{self, Attachment};
use crate::platform::Environment;
use crate::query::ViewReader;
use crate::store::DataDir;

const POLL: Duration = Duration::from_millis(20);
/// An indexer that has not come up by then cannot, as in a read-only home.
const START_PATIENCE: Duration = Duration::from_secs(5);
/// About what is indexed in a second.
const QUICK_BYTES: u64 = 32 << 20;

/// Open views keep their files on the disk, even after `forget` has removed them, for this long at most.
const REFRESH: Duration = Duration::from_secs(2);

pub struct Resident {
    views: Mutex<ViewReader>,
    refresher: Once,
    attachment: Mutex<Attachment>,
    catch_up: Once,
    is_catching_up: AtomicBool,
}

impl Resident {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            views: Mutex::default(),
            refresher: Once::new(),
            attachment: Mutex::default(),
            catch_up: Once::new(),
            is_catching_up: true.into(),
        })
    }

    /// The context, read anew so that a change of settings applies at once. It starts the indexer if need be.
    pub fn context(self: &Arc<Self>) -> Result<Context> {
        let context = Context::load_for_host(Environment::of_this_process()?)?;
        lock(&self.attachment).ensure(&context);
        self.begin_catch_up(&context);
        Ok(context)
    }

    /// Has the indexer read what is on disk now, once it runs.
    pub fn begin_catch_up(self: &Arc<Self>, context: &Context) {
        self.catch_up.call_once(|| {
            let resident = Arc::clone(self);
            let context = context.clone();
            thread::spawn(move || {
                // A panic has to end the wait too.
                contain(|| catch_up(&context));
                resident.is_catching_up.store(false, Ordering::Release);
            });
        });
    }

    /// The newest views. They stay open, since opening those of a large history takes longer than asking them.
    pub fn views(self: &Arc<Self>, data: &DataDir) -> Result<ViewReader> {
        // Windows would not let `forget` remove a file that is open.
        if cfg!(windows) {
            return ViewReader::open(data);
        }
        self.refresher.call_once(|| {
            let resident = Arc::clone(self);
            let data = data.clone();
            thread::spawn(move || {
                loop {
                    thread::sleep(REFRESH);
                    // The next question meets the same failure, and reports it.
                    let _ = resident.refreshed(&data);
                }
            });
        });
        self.refreshed(data)
    }

    fn refreshed(&self, data: &DataDir) -> Result<ViewReader> {
        let mut views = lock(&self.views);
        if let Err(error) = views.refresh(data) {
            *views = ViewReader::default();
            return Err(error);
        }
        Ok(views.clone())
    }

    /// Whether what was on disk when this process started is still being read.
    pub fn is_catching_up(&self) -> bool {
        self.is_catching_up.load(Ordering::Acquire)
    }

    /// Waits for the catch-up until `deadline`. A long pass is not worth any wait.
    pub fn wait(&self, context: &Context, deadline: Instant) {
        let is_long = || {
            client::progress(&context.data)
                .is_some_and(|progress| progress.total.saturating_sub(progress.done) > QUICK_BYTES)
        };
        while self.is_catching_up() && Instant::now() < deadline && !is_long() {
            thread::sleep(POLL);
        }
    }
}

fn catch_up(context: &Context) {
    let began = Instant::now();
    while !client::is_running(&context.data) {
        // Where nothing stays resident, the indexer may have come and gone between two looks.
        if began.elapsed() > START_PATIENCE || client::up_to_date(context).is_some() {
            return;
        }
        thread::sleep(POLL);
    }
    if let Err(error) = Client::new(context).index() {
        tracing::warn!("answers may be stale, since catching up failed: {error:#}");
    }
}
