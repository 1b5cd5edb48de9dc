//! Following a session from directory to directory, and noting what is seen of each.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use memchr::memmem::Finder;

use super::{OpenSession, RecordSink};
use crate::ingest::{Cursor, SessionFilter, Source};
use crate::model::{Placement, Record, Site, digest, path};
use crate::platform::git;

/// The agents that say in each turn where they are all use this key.
static DIRECTORY_KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\"cwd\""));

impl OpenSession {
    /// Takes note of where `record` was written. False if the session is in an excluded directory.
    pub(super) fn follow(
        &mut self,
        record: &Record,
        source: &Source,
        filter: &mut SessionFilter,
    ) -> bool {
        let trail = &mut self.cursor.state.trail;
        let Some(current) = trail.current.as_ref().or(self.cursor.identity.cwd.as_ref()) else {
            return true;
        };
        if may_name_another(&record.json, current)
            && let Some(directory) = source.store.format.identify(record).cwd
            && directory != *current
        {
            trail.current = Some(directory);
            self.is_in_excluded = None;
        }
        if let (Some(directory), None) = (&trail.current, self.is_in_excluded) {
            let site = filter.look_at(directory);
            let exclusion = filter.fingerprint_covering(&site);
            self.is_in_excluded = Some(exclusion.is_some());
            trail.exclusions.extend(exclusion);
            let is_new = self.visited.iter().all(|known| key(known) != key(&site));
            if exclusion.is_none() && site.repository.is_some() && is_new {
                self.visited.push(site);
            }
        }
        self.is_in_excluded != Some(true)
    }
}

impl RecordSink<'_> {
    /// Whether records were left out for an exclusion that has been lifted since.
    pub(super) fn lacks_turns(&self, cursor: &Cursor) -> bool {
        let mut exclusions = cursor.state.trail.exclusions.iter();
        exclusions.any(|exclusion| !self.filter.has_fingerprint(*exclusion))
    }

    /// What is to be seen of the directory in which the session began.
    pub(super) fn own_site(&mut self, placement: &Placement, open: &OpenSession) -> Option<Site> {
        let directory = match &placement.identity.cwd {
            Some(directory) => directory.clone(),
            None => self.filter.directory_named_by(&placement.source)?,
        };
        Some(Site {
            url: open.remote.clone(),
            ..self.filter.look_at(&directory)
        })
    }

    /// The session's own site, and the other checkouts that it came to since the last batch.
    pub(super) fn sites(&self, own: Option<Site>, open: &mut OpenSession) -> Vec<Site> {
        let mut visited = std::mem::take(&mut open.visited);
        visited.retain(|site| own.as_ref().is_none_or(|own| key(own) != key(site)));
        let mut sites: Vec<Site> = own.into_iter().chain(visited).collect();
        for site in &mut sites {
            git::compare_age(site, self.source.stat.modified);
            // The remote was changed before the session was read, if its commit was checked out here.
            if let (Some(repository), Some(url)) = (&mut site.repository, &site.url)
                && let Some(commit) = &open.commit
                && !repository.is_newer
                && !repository.accounts_for(Some(url))
                && git::has_been_at(Path::new(site.project.as_str()), commit)
            {
                repository.add_remote(url);
            }
        }
        sites
    }
}

impl Cursor {
    /// Notes `sites` as logged. Gives back those that tell anything new.
    pub(super) fn update_sites(&mut self, sites: &[Site]) -> Result<Vec<Site>> {
        let mut new = Vec::new();
        // A directory that is gone may still have been found by its slug.
        let is_named = self.project.is_some();
        let tells = |site: &&Site| {
            site.folder.is_some() || site.repository.is_some() || site.url.is_some() || !is_named
        };
        for site in sites.iter().filter(tells) {
            let seen = digest(&[&serde_json::to_vec(&(&site.project, &site.repository))?]);
            let logged = &mut self.state.trail.sites;
            if logged.insert(digest(&[key(site).as_bytes()]), seen) != Some(seen) {
                new.push(site.clone());
            }
        }
        Ok(new)
    }
}

/// A checkout is noted once for all the folders in it, unless one of them is reached by a link.
fn key(site: &Site) -> &str {
    let root = site.repository.as_ref().map(|it| it.root.as_str());
    root.filter(|root| path::relative(root, &site.directory).is_some())
        .unwrap_or(&site.directory)
}

/// Spares nearly all records a second parsing.
fn may_name_another(json: &str, current: &str) -> bool {
    DIRECTORY_KEY.find_iter(json.as_bytes()).any(|at| {
        let rest = json[at + DIRECTORY_KEY.needle().len()..].trim_start_matches([':', ' ']);
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        matches!(values.next(), Some(Ok(directory)) if directory != current)
    })
}
