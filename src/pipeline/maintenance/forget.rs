//! Erasing sessions for good. [`super::selection`] decides which.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::{Session, SessionHash};
use crate::panics::lock;
use crate::pipeline::writer::Writer;
use crate::platform::files;
use crate::query::ViewReader;
use crate::store::DataDir;
use crate::store::damage::Incident;

/// Sessions to forget, each with the one that it goes with. A named one goes with itself.
pub type Covered = HashMap<SessionHash, SessionHash>;

/// A session's tie to its parent, or to another copy of itself.
pub(super) struct Link {
    from: SessionHash,
    to: SessionHash,
    is_subagent: bool,
}

impl Link {
    pub(super) fn of(session: &Session) -> Option<Self> {
        let copy = session.supersedes.as_ref().or(session.copy_of.as_ref());
        Some(Self {
            from: session.id.hashed(),
            to: copy.or(session.parent.as_ref())?.hashed(),
            is_subagent: session.parent.is_some(),
        })
    }

    pub(super) fn all_in(views: &ViewReader) -> impl Iterator<Item = Self> {
        views.all().filter_map(|listed| {
            Some(Self {
                from: listed.hash,
                to: listed.link?,
                is_subagent: listed.is_subagent,
            })
        })
    }
}

/// `named` and all that goes with them: sub-agents, and the other copies of a migrated or mirrored session.
pub fn covered(views: &ViewReader, named: &[SessionHash]) -> Covered {
    let mut covered = named.iter().map(|session| (*session, *session)).collect();
    follow(Link::all_in(views), &mut covered);
    covered
}

/// Adds to `covered` every session that `links` tie to one of them.
pub(super) fn follow(links: impl Iterator<Item = Link>, covered: &mut Covered) {
    let mut followers: HashMap<SessionHash, Vec<SessionHash>> = HashMap::new();
    for link in links {
        followers.entry(link.to).or_default().push(link.from);
        // Copies go with each other, so allowing either brings back both.
        if !link.is_subagent {
            followers.entry(link.from).or_default().push(link.to);
        }
    }
    let mut waiting: Vec<_> = covered.keys().copied().collect();
    while let Some(session) = waiting.pop() {
        for follower in followers.remove(&session).unwrap_or_default() {
            covered.insert(follower, session);
            waiting.push(follower);
        }
    }
}

impl Writer {
    /// Once the tombstones are on disk the log's copy is unreadable, and the next start would finish the rest.
    pub fn forget(&mut self, sessions: &Covered) -> Result<()> {
        self.commit()?;
        let mut sessions = sessions.clone();
        if !sessions.is_empty() {
            let incidents = Incident::all(&self.data);
            let kept = incidents.iter().flat_map(Incident::sessions).flatten();
            follow(kept.filter_map(|kept| Link::of(&kept)), &mut sessions);
        }
        self.log.keys().forget(&sessions)?;
        self.finish_erasure()
    }

    pub(crate) fn finish_erasure(&mut self) -> Result<()> {
        let mut sessions = HashSet::new();
        for (session, is_erased) in self.log.keys().tombstones() {
            if !is_erased {
                sessions.insert(session);
            }
        }
        if sessions.is_empty() {
            return Ok(());
        }
        tracing::debug!("erasing {} sessions", sessions.len());
        self.known.clear();
        for session in &sessions {
            self.folds.discard(*session)?;
        }
        let were_in_views = lock(&self.views).erase(&sessions)?;
        lock(&self.views).generation().remove_others()?;
        let incidents = Incident::all(&self.data);
        for incident in &incidents {
            incident.erase(&sessions)?;
        }
        // A session that was never taken in, such as a late sub-agent, has left no trace.
        let were_logged = !self.log.sessions_on_disk().is_disjoint(&sessions);
        if were_in_views || were_logged || !incidents.is_empty() {
            clear_traces(&self.data, &sessions)?;
        }
        self.log.remove_forgotten()?;
        self.log.keys().mark_erased()
    }
}

/// Hooks write here at any moment, so it removes files and never a folder.
fn clear_traces(data: &DataDir, sessions: &HashSet<SessionHash>) -> Result<()> {
    let states = data.injection_states();
    let stays = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let session = u64::from_str_radix(&name, 16).map(SessionHash);
        file.starts_with(&states) && session.is_ok_and(|session| !sessions.contains(&session))
    };
    // A hook may rename a file while the first round is under way.
    remove_files(&data.traces(), &stays)?;
    remove_files(&data.traces(), &stays)
}

fn remove_files(folder: &Path, stays: &impl Fn(&Path) -> bool) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let cannot = || format!("Cannot clear {}", folder.display());
    for entry in fs::read_dir(folder).with_context(cannot)? {
        let entry = entry.with_context(cannot)?;
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_files(&path, stays)?;
        } else if !stays(&path) {
            files::remove(&path).with_context(cannot)?;
        }
    }
    Ok(())
}
