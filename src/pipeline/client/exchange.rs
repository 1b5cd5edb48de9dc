//! One call on the control channel.
//!
//! Connecting, writing and reading can all block on an indexer that is suspended, and a named pipe
//! has no timeouts. So a call has a thread of its own, and the caller decides how long to wait.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context as _, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::config::context::Context;
use crate::pipeline::daemon::protocol::{self, BUILD, Call, Purpose, Reply};
use crate::pipeline::survey::Whereabouts;
use crate::platform::channel::{self, Connection};
use crate::store::DataDir;

/// Dropping it hangs up.
pub struct Exchange {
    connection: Arc<OnceLock<Connection>>,
    outcome: Receiver<Result<Option<Reply>>>,
}

pub enum Outcome {
    Replied(Reply),
    /// No indexer listens, or it ended before it had answered.
    NobodyThere,
    Pending,
}

impl Exchange {
    pub fn start(context: &Context, purpose: Purpose) -> Result<Self> {
        let call = Call {
            build: BUILD.clone(),
            whereabouts: Whereabouts::of(&context.env),
            purpose,
        };
        let data = context.data.clone();
        let connection = Arc::new(OnceLock::new());
        let shared = Arc::clone(&connection);
        let (sender, outcome) = crossbeam_channel::bounded(1);
        std::thread::Builder::new().spawn(move || {
            let reply = match channel::connect(data.path()) {
                // With no other owner, the caller gave up before there was anything to hang up.
                Ok(_) if Arc::strong_count(&shared) == 1 => Ok(None),
                Ok(connected) => talk(shared.get_or_init(|| connected), call, &data),
                Err(_) => Ok(None),
            };
            let _ = sender.send(reply);
        })?;
        Ok(Self {
            connection,
            outcome,
        })
    }

    pub fn wait(&self, patience: Duration) -> Result<Outcome> {
        match self.outcome.recv_timeout(patience) {
            Ok(reply) => Ok(reply?.map_or(Outcome::NobodyThere, Outcome::Replied)),
            Err(RecvTimeoutError::Timeout) => Ok(Outcome::Pending),
            Err(RecvTimeoutError::Disconnected) => Ok(Outcome::NobodyThere),
        }
    }

    /// After the reply, waits until the indexer closes the connection.
    pub fn stay(&self) {
        if let Some(mut connection) = self.connection.get() {
            let _ = io::copy(&mut connection, &mut io::sink());
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.get() {
            channel::hang_up(connection);
        }
    }
}

/// None if the connection ends early.
fn talk(connection: &Connection, call: Call, data: &DataDir) -> Result<Option<Reply>> {
    // An indexer that refuses a call may close before it has read all of it. Its reply says why.
    match send(connection, call) {
        Err(error) if !is_hang_up(&error) => return Err(error).context("Cannot call the indexer"),
        _ => {}
    }
    let mut connection = BufReader::new(connection);
    let mut line = String::new();
    if connection.read_line(&mut line).is_err() || !line.ends_with('\n') {
        return Ok(None);
    }
    let mut reply: Reply = serde_json::from_str(&line)
        .context("The running indexer is another version of deja. Use that one")?;
    if let Some(enclosure) = reply.enclosure() {
        let length = enclosure.length();
        match io::copy(&mut connection.take(length), &mut enclosure.receive(data)?) {
            Ok(copied) if copied == length => {}
            Err(error) if !is_hang_up(&error) => {
                return Err(error).context("Cannot take the archive from the indexer");
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(reply))
}

fn send(mut connection: &Connection, mut call: Call) -> io::Result<()> {
    connection.write_all(&protocol::line(&call)?)?;
    if let Some(enclosure) = call.purpose.enclosure() {
        let mut archive = enclosure.rewound()?.take(enclosure.length());
        if io::copy(&mut archive, &mut connection)? < enclosure.length() {
            return Err(io::Error::other("the archive shrank while it was read"));
        }
    }
    Ok(())
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::NotConnected
    )
}
