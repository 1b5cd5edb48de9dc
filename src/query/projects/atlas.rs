//! The facts from which projects are derived, read from the views and the disk as they are needed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::anchor::{Anchor, Label, hash, stray};
use super::corrections::{self, Action, Correction};
use super::members::Project;
use super::rules::Finding;
use super::stored::{self, SITE, SiteColumns};
use crate::model::{Mark, ProjectId, SessionHash, Site, Time};
use crate::platform::git::{self, Checkout};
use crate::store::index::{Row, Snapshot, Tag};

/// A server may be asked about any number of directories.
const ASKED_SITES: usize = 16;

/// Sites that are placed together, with their sessions.
pub struct Group {
    /// That of the newest session.
    pub site: Site,
    pub sessions: Vec<SessionHash>,
    /// Those of them that passed from one repository to another.
    pub moved: Vec<SessionHash>,
    pub started: Time,
    pub updated: Time,
    key: u64,
    /// Set where one checkout is placed apart from the others with its key.
    top: Option<u64>,
}

impl Group {
    pub fn id(&self) -> (u64, Option<u64>) {
        (self.key, self.top)
    }
}

pub type Groups = Vec<Arc<Group>>;

pub struct Atlas {
    pub views: Snapshot,
    pub home: PathBuf,
    pub corrections: Vec<Correction>,
    /// The directories that were asked about, the latest last. No session need have run in them.
    pub asked: Vec<Site>,
    /// Every project that was given out, by the name under which it was.
    pub named: FxHashMap<ProjectId, Arc<Project>>,
    pub known: Known,
}

/// What has been read or worked out since another directory was asked about.
#[derive(Default)]
pub struct Known {
    by_key: FxHashMap<u64, Groups>,
    by_label: FxHashMap<Label, Groups>,
    on_disk: FxHashMap<String, Site>,
    /// The repositories that were met on the disk.
    pub present: FxHashMap<Mark, Site>,
    /// The worktrees that are gone though an asked repository lists them, each with that one.
    pub listed: Vec<(String, Site)>,
    /// The folders that were searched for a renamed repository.
    pub searched: BTreeSet<PathBuf>,
    /// What each recorded URL has come to.
    pub urls: FxHashMap<Anchor, Finding>,
    pub joins: Option<Vec<BTreeSet<Anchor>>>,
    pub projects: FxHashMap<Anchor, Arc<Project>>,
}

impl Atlas {
    pub fn new(views: &Snapshot, home: PathBuf) -> Result<Self> {
        Ok(Self {
            corrections: corrections::load(views)?,
            views: views.clone(),
            home,
            asked: Vec::new(),
            named: FxHashMap::default(),
            known: Known::default(),
        })
    }

    /// Looks at a directory afresh, and counts it among the facts from now on.
    pub fn ask(&mut self, directory: &str) {
        let site = git::look_at(directory, &self.home);
        if self.asked.last() == Some(&site) {
            return;
        }
        self.asked.retain(|earlier| {
            earlier.top() != site.top() && (site.mark().is_none() || earlier.mark() != site.mark())
        });
        if self.asked.len() >= ASKED_SITES {
            self.asked.remove(0);
        }
        self.asked.push(site);
        self.known = Known::default();
        for site in &self.asked {
            self.known.remember(site);
            let checkout = site.root().and_then(|root| Checkout::at(Path::new(root)));
            for root in checkout.iter().flat_map(Checkout::worktrees) {
                if !root.exists() {
                    let root = root.to_string_lossy().into_owned();
                    self.known.listed.push((root, site.clone()));
                }
            }
        }
    }

    /// What is at a normalized path now.
    pub fn look(&mut self, directory: &str) -> Site {
        if let Some(site) = self.known.on_disk.get(directory) {
            return site.clone();
        }
        let site = git::look_at(directory, &self.home);
        self.known.remember(&site);
        site
    }

    pub fn was(&self, action: Action, anchor: Anchor) -> bool {
        let mut corrections = self.corrections.iter();
        corrections.any(|it| it.action == action && it.anchors.contains(&anchor))
    }

    /// Newest first. A site with the label brings the others of its group.
    pub fn labelled(&mut self, label: Label) -> Result<Groups> {
        if let Some(groups) = self.known.by_label.get(&label) {
            return Ok(groups.clone());
        }
        let groups = self.tagged(stored::label_tag(label))?;
        self.known.by_label.insert(label, groups.clone());
        Ok(groups)
    }

    /// Newest first.
    pub fn all_groups(&mut self) -> Result<Groups> {
        self.tagged(SITE.tag(&[]))
    }

    /// The site of the newest session that ran in this very directory, or had it as its top.
    pub fn newest_site_at(&self, directory: &str) -> Result<Option<Site>> {
        let tag = stored::label_tag(Label::Anchor(Anchor::path(directory)));
        let rows: Vec<Row> = self.views.rows(tag)?;
        let order = |row: &&Row| (row.time, row.session, row.identity);
        let newest = rows.iter().max_by_key(order);
        newest.map(|row| self.views.body(row.address)).transpose()
    }

    /// None for a site that is in no session of the views.
    pub fn group_of(&mut self, site: &Site) -> Result<Option<Arc<Group>>> {
        let groups = self.with_key(stored::key(site)?)?;
        let with_top = |top| groups.iter().find(|group| group.top == top);
        let own = with_top(Some(hash(site.top())));
        Ok(own.or_else(|| with_top(None)).cloned())
    }

    fn tagged(&mut self, tag: Tag) -> Result<Groups> {
        let addresses = self.views.tagged(tag)?.into_iter();
        let keys = addresses.map(|address| self.views.segment(address).identity(address.doc));
        let keys: Vec<u64> = keys.dedup().unique().collect();
        let mut groups = Vec::new();
        for key in keys {
            groups.extend(self.with_key(key)?);
        }
        groups.sort_unstable_by_key(|group| (Reverse(group.updated), group.id()));
        Ok(groups)
    }

    fn with_key(&mut self, key: u64) -> Result<Groups> {
        if let Some(groups) = self.known.by_key.get(&key) {
            return Ok(groups.clone());
        }
        let rows: Vec<Row<SiteColumns>> = self.views.rows(stored::key_tag(key))?;
        let Some(whole) = self.group(key, None, &rows)? else {
            return Ok(Vec::new());
        };
        // Worktrees that no repository claims by their name may be of different ones.
        let are_unclaimed = stray(&whole.site).is_some()
            && whole.site.url.is_none()
            && self.repository_named_by(&whole.site)?.is_none();
        let is_apart = |row: &Row<SiteColumns>| {
            let path = Anchor::Path(row.columns.top);
            are_unclaimed || self.was(Action::Split, path) || self.was(Action::Join, path)
        };
        let mut groups = Vec::new();
        if rows.iter().any(is_apart) {
            let top = |row: &Row<SiteColumns>| is_apart(row).then_some(row.columns.top);
            for (top, rows) in rows.into_iter().into_group_map_by(top) {
                groups.extend(self.group(key, top, &rows)?);
            }
        } else {
            groups.push(whole);
        }
        self.known.by_key.insert(key, groups.clone());
        Ok(groups)
    }

    fn group(
        &self,
        key: u64,
        top: Option<u64>,
        rows: &[Row<SiteColumns>],
    ) -> Result<Option<Arc<Group>>> {
        let order = |row: &&Row<SiteColumns>| (row.time, row.session, row.columns.top);
        let Some(newest) = rows.iter().max_by_key(order) else {
            return Ok(None);
        };
        let started = rows.iter().map(|row| row.columns.started).min();
        let moved = rows.iter().filter(|row| row.columns.has_moved);
        Ok(Some(Arc::new(Group {
            site: self.views.body(newest.address)?,
            sessions: rows.iter().map(|row| row.session).collect(),
            moved: moved.map(|row| row.session).collect(),
            started: started.unwrap_or_default(),
            updated: newest.time,
            key,
            top,
        })))
    }
}

impl Known {
    fn remember(&mut self, site: &Site) {
        if let Some(mark) = site.mark() {
            self.present.entry(mark).or_insert_with(|| site.clone());
        }
        self.on_disk.insert(site.directory.clone(), site.clone());
    }
}
