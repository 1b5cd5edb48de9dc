//! What the views keep of where each session ran.

use std::borrow::Cow;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::anchor::{Label, hash, name_key, stray};
use super::corrections;
use crate::model::{ProjectId, Session, SessionHash, Site, Time, Worktree, path, quick_digest};
use crate::query::view::{ItemContext, View};
use crate::store::encode;
use crate::store::index::{Columns, Document, Kind, Row, Snapshot, Subject, Tag};

/// The identity of such a document is its site's [`key`].
pub(super) const SITE: Kind = Kind("site");
const UNSEEN: Kind = Kind("unseen");

#[derive(Clone, Copy)]
pub(super) struct SiteColumns {
    /// The hash of the top of the checkout, which the key leaves out.
    pub top: u64,
    pub started: Time,
    pub has_moved: bool,
}

impl Columns for SiteColumns {
    fn pack(self) -> [u64; 4] {
        [self.top, self.started.0 as u64, self.has_moved.into(), 0]
    }

    fn unpack([top, started, has_moved, _]: [u64; 4]) -> Self {
        Self {
            top,
            started: Time(started as i64),
            has_moved: has_moved != 0,
        }
    }
}

/// A directory of which the indexer may yet learn more.
#[derive(Serialize, Deserialize)]
pub enum Unseen {
    /// No repository was seen where the session began.
    Start(Site),
    /// It came here later.
    Visited(Site),
    /// Its transcript lies in folders of these names, and nothing else tells where it ran.
    Named(Vec<String>),
}

pub struct Sites;

impl View for Sites {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        corrections::documents(context)
    }

    fn of_session(&self, session: &Session) -> Result<Vec<Document>> {
        let mut documents = Vec::new();
        for site in sites_of(session).iter() {
            let key = key(site)?;
            let columns = SiteColumns {
                top: hash(site.top()),
                started: session.started,
                has_moved: !session.moves.is_empty(),
            };
            let mut document = Document::new(SITE, session.updated, key)
                .with_tag(key_tag(key))
                .with_columns(columns)
                .with_body(site)?;
            let labels = Label::on(site).into_iter().unique();
            document.tags.extend(labels.map(label_tag));
            documents.push(document);
        }
        for unseen in unseen_of(session) {
            let identity = quick_digest(&[&encode(&unseen)?]);
            documents.push(Document::new(UNSEEN, session.updated, identity).with_body(&unseen)?);
        }
        Ok(documents)
    }
}

/// A session that was read from damaged views has only its project.
pub(super) fn sites_of(session: &Session) -> Cow<'_, [Site]> {
    match &session.project {
        Some(project) if session.sites.is_empty() => {
            let directory = session.cwd.as_deref().unwrap_or(project.as_str());
            vec![Site::unseen(directory, project.clone())].into()
        }
        _ => session.sites.as_slice().into(),
    }
}

/// Equal for sites that the same rules place. An agent may make a worktree for each session, and
/// these must not each cost a look of their own.
pub(super) fn key(site: &Site) -> Result<u64> {
    let facts = match (&site.repository, stray(site)) {
        (Some(found), _) => encode(&(&site.project, found.mark, &found.origin, found.is_newer))?,
        (None, Some(worktree)) => encode(&(worktree.name, worktree.beside))?,
        (None, None) => encode(&(&site.project, site.folder))?,
    };
    let url = site.url.as_deref().unwrap_or_default();
    Ok(quick_digest(&[&facts, url.as_bytes()]))
}

/// The subject of the tags of items that ran in `project`, as their session knew it. Worktrees share
/// one, for the same reason that they share a [`key`].
pub(super) fn subject_of(project: &ProjectId) -> Subject {
    match Worktree::around(project.as_str()) {
        Some(worktree) => Subject::of(&format!("worktrees {}", name_key(worktree.name))),
        None => Subject::of(project.as_str()),
    }
}

/// Gives that subject to the tags that start with `project`.
pub fn file(documents: &mut [Document], project: Option<&ProjectId>) {
    let Some(project) = project else {
        return;
    };
    let (written, filed) = (Subject::of(project.as_str()), subject_of(project));
    for tag in documents.iter_mut().flat_map(|document| &mut document.tags) {
        if tag.subject() == written {
            *tag = tag.about(filed);
        }
    }
}

pub(super) fn key_tag(key: u64) -> Tag {
    SITE.tag(&["key", &key.to_string()])
}

pub(super) fn label_tag(label: Label) -> Tag {
    let (kind, value) = match label {
        Label::Anchor(anchor) => ("anchor", anchor.to_string()),
        Label::Reflog(first) => ("reflog", first.to_string()),
        Label::Within(directory) => ("within", directory.to_string()),
        Label::Named(name) => ("named", name.to_string()),
        Label::WorktreeOf(name) => ("worktree of", name.to_string()),
    };
    SITE.tag(&[kind, &value])
}

fn unseen_of(session: &Session) -> Vec<Unseen> {
    // This disk says nothing of another machine's paths.
    if session.machine.is_some() {
        return Vec::new();
    }
    let Some(start) = session.sites.first() else {
        let names = path::naming_folders(&session.source).map(str::to_owned);
        let names: Vec<_> = names.filter(|name| name != session.id.local()).collect();
        return Vec::from_iter((!names.is_empty()).then_some(Unseen::Named(names)));
    };
    if start.repository.is_some() {
        return Vec::new();
    }
    let mut unseen = vec![Unseen::Start(start.clone())];
    // Ingest has looked at all directories of a session whose first one it found.
    if start.folder.is_none() {
        for directory in &session.directories {
            let site = Site::unseen(directory, ProjectId::new(directory));
            let holds = |known: &Site| {
                known.directory == site.directory
                    || path::relative(known.top(), &site.directory).is_some()
            };
            if !session.sites.iter().any(holds) {
                unseen.push(Unseen::Visited(site));
            }
        }
    }
    unseen
}

/// Each with the sessions that it concerns.
pub(super) fn unseen(views: &Snapshot) -> Result<Vec<(Unseen, Vec<SessionHash>)>> {
    let mut rows: Vec<Row> = views.rows(UNSEEN.tag(&[]))?;
    rows.sort_unstable_by_key(|row| (row.identity, row.session));
    let mut unseen = Vec::new();
    for same in rows.chunk_by(|a, b| a.identity == b.identity) {
        let sessions = same.iter().map(|row| row.session).collect();
        unseen.push((views.body(same[0].address)?, sessions));
    }
    Ok(unseen)
}
