//! `deja resume --put-back`: the one place where deja writes into an agent's store.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::refusal;
use crate::agents::put_back::{self, Logged, NewFile};
use crate::agents::{self, Agent};
use crate::cli::app::App;
use crate::hooks::exclusion::excludes_session;
use crate::ingest::Root;
use crate::model::{Session, SessionId};
use crate::pipeline::known_roots;
use crate::platform::files;
use crate::redact::SECRET_MASK;

/// Writes whatever is missing of the session's transcript, and gives the files that it made.
/// `session` then names the new transcript.
pub fn run(app: &App, session: &mut Session) -> Result<Vec<PathBuf>> {
    let mut restorer = Restorer {
        app,
        roots: known_roots(&app.context),
        visited: Vec::new(),
        written: Vec::new(),
    };
    restorer.restore(session)?;
    for path in &restorer.written {
        app.remark(format_args!("Put back {}", app.tilde(path)));
    }
    if restorer.written.is_empty() {
        app.remark("The transcript is still there, so nothing was written.");
    } else {
        app.remark(format_args!(
            "It is deja's masked copy: credentials read `{SECRET_MASK}…]`, images are blank, \
             and signed or encrypted reasoning is left out."
        ));
    }
    Ok(restorer.written)
}

struct Restorer<'a> {
    app: &'a App,
    roots: Vec<Root>,
    /// Ends a circle of forks.
    visited: Vec<SessionId>,
    written: Vec<PathBuf>,
}

impl Restorer<'_> {
    fn restore(&mut self, session: &mut Session) -> Result<()> {
        if session.machine.is_none() && is_taken(Path::new(&session.source)) {
            return Ok(());
        }
        let agent = agents::agent(session.id.agent());
        let Some(agent) = agent.filter(|_| put_back::is_possible(session)) else {
            let problem = "deja puts back only the transcripts of Reasonix, Claude Code and Codex, \
                           and no sub-agent's.";
            bail!(refusal(session, problem));
        };
        if excludes_session(&self.app.context, session) {
            bail!("deja's settings exclude the session's directory, so it is not put back.");
        }
        self.visited.push(session.id.clone());
        for logged in self.app.client().logged(session.id.hashed())? {
            self.restore_origin(&logged)?;
            let path = self.restore_store(agent, &logged);
            if let Some(path) = path.context("Cannot put the transcript back")?
                && logged.store == session.store
            {
                session.source = path.to_string_lossy().into_owned();
                session.source_gone = false;
                session.machine = None;
            }
        }
        Ok(())
    }

    /// A fork whose origin is forgotten or excluded goes back with its own turns alone.
    fn restore_origin(&mut self, fork: &Logged) -> Result<()> {
        if let Some(id) = put_back::forked_from(fork)
            && !self.visited.contains(&id)
            && let Ok(mut origin) = self.app.memory()?.session(id.hashed())
            && put_back::is_possible(&origin)
            && !excludes_session(&self.app.context, &origin)
        {
            self.restore(&mut origin)?;
        }
        Ok(())
    }

    /// The path of this store's transcript. None for a store that is not put back.
    fn restore_store(&mut self, agent: &Agent, logged: &Logged) -> Result<Option<PathBuf>> {
        let writer = put_back::writer(agent.id, &logged.store);
        let (Some(write), Some(store)) = (writer, agent.store(&logged.store)) else {
            return Ok(None);
        };
        let env = &self.app.context.env;
        let destination = put_back::destination(store, &logged.source, &self.roots, env)
            .with_context(|| format!("{} is no path of {}'s", logged.source, agent.name))?;
        if !is_taken(&destination.path) {
            for file in write(logged, &destination)? {
                let is_new = create(&file).with_context(|| file.path.display().to_string())?;
                if is_new {
                    self.written.push(file.path);
                }
            }
        }
        Ok(Some(destination.path))
    }
}

/// A link counts even if it leads nowhere.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Makes the file appear whole, and for its owner alone. False if its name is taken.
fn create(file: &NewFile) -> io::Result<bool> {
    let folder = file.path.parent().unwrap_or(Path::new("."));
    files::create_private_dir(folder)?;
    let mut hidden = tempfile::NamedTempFile::new_in(folder)?;
    hidden.write_all(&file.content)?;
    hidden.as_file().sync_all()?;
    match hidden.persist_noclobber(&file.path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}
