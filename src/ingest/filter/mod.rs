//! Deciding, before the append, whether a session may enter the log, and in which project it ran.

mod collisions;
mod disguises;
mod exclusions;
mod remembered;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use sha2::{Digest, Sha256};

pub(super) use self::collisions::Claimant;
use self::collisions::{IdCollisions, Lookup};
pub use self::exclusions::Exclusions;
use self::exclusions::{Exclusion, RepositoryKey};
use self::remembered::{Refused, Remembered};
use super::{DirectoryFinder, Source};
use crate::model::{
    Change, Event, Identity, Placement, ProjectId, SessionHash, SessionId, Site, path,
};
use crate::platform::git;

/// Deeper than sub-agents nest, and the end of a circle of parents.
const MAX_ANCESTORS: usize = 64;

pub struct SessionFilter {
    exclusions: Exclusions,
    /// The answers of `exclusions` so far, by directory and recorded remote.
    covered: HashMap<(String, Option<String>), Option<Exclusion>>,
    remembered: Remembered,
    forgotten: HashSet<SessionHash>,
    /// The directories in which sessions are known to have run, by the hex SHA-256 of each.
    directories: HashMap<String, String>,
    /// What was seen of each directory in this pass.
    sites: HashMap<String, Site>,
    finder: Option<DirectoryFinder>,
    /// The parent of each session that was found not to be excluded itself.
    parents: HashMap<SessionId, Option<SessionId>>,
    /// The agents and roots whose sessions have all been [previewed](Self::preview).
    previewed: HashSet<(&'static str, PathBuf)>,
    pub(super) namesakes: IdCollisions,
}

pub(super) enum Verdict {
    Admit,
    Refuse,
    /// It belongs to this forgotten session.
    CoveredBy(SessionHash),
}

/// What tells where a session ran, beside its identity.
#[derive(Clone, Copy, Default)]
pub(super) struct Clues<'a> {
    /// Its path may hold a slug or a hash of the directory.
    pub source: Option<&'a Source>,
    /// The URL of the repository, as the agent recorded it.
    pub remote: Option<&'a str>,
    /// What was seen of the directory.
    pub site: Option<&'a Site>,
}

impl SessionFilter {
    /// `directories` are those in which sessions are known to have run.
    pub fn new(
        exclusions: Exclusions,
        forgotten: HashSet<SessionHash>,
        directories: BTreeSet<PathBuf>,
    ) -> Self {
        let directories = directories.iter().filter_map(|known| known.to_str());
        Self {
            exclusions,
            covered: HashMap::new(),
            remembered: Remembered::default(),
            forgotten,
            directories: directories.map(by_sha256).collect(),
            sites: HashMap::new(),
            finder: None,
            parents: HashMap::new(),
            previewed: HashSet::new(),
            namesakes: IdCollisions::default(),
        }
    }

    /// Keeps refusals in `file`, so that they stand when what showed their reason is gone.
    pub fn remembering_in(mut self, file: PathBuf) -> Self {
        self.remembered = Remembered::load(file, &self.exclusions);
        // An excluded repository stays out when it is moved, though the setting names its old path.
        for (key, reason) in self.exclusions.keys() {
            self.remembered
                .add_refusal(Refused::repository(key), reason, &self.exclusions);
        }
        self
    }

    /// Lets the filter see the sessions that are indexed already.
    pub fn look_up_indexed_with(&mut self, indexed: Lookup) {
        self.namesakes = IdCollisions::among(indexed);
    }

    pub fn has_exclusions(&self) -> bool {
        !self.exclusions.is_empty()
    }

    pub fn excludes(&self, directory: &str) -> bool {
        self.exclusions.covering(directory, None).is_some()
    }

    /// Judges one session that comes from another log, by its events.
    pub fn admits_facts(&mut self, facts: &[Event]) -> bool {
        let mut sites = vec![None];
        let mut placements = Vec::new();
        for fact in facts {
            match &fact.change {
                Change::Placed(placement) => placements.push(placement),
                Change::Seen(site) if self.has_exclusions() => sites.push(Some(&**site)),
                _ => {}
            }
        }
        let mut pairs = placements.into_iter().cartesian_product(sites);
        pairs.all(|(placement, site)| {
            let clues = Clues {
                site,
                ..Clues::default()
            };
            matches!(self.judge(placement, clues), Verdict::Admit)
        })
    }

    pub(super) fn judge(&mut self, placement: &Placement, clues: Clues<'_>) -> Verdict {
        let Placement {
            session, identity, ..
        } = placement;
        if self.is_forgotten(session) {
            return Verdict::Refuse;
        }
        if self.has_exclusions() && self.is_excluded(placement, clues) {
            tracing::debug!("a session of {} is excluded", session.agent());
            return Verdict::Refuse;
        }
        let parent = parent_of(session, identity);
        let origins = [&parent, &identity.supersedes, &identity.copy_of];
        for origin in origins.into_iter().flatten() {
            if self.is_forgotten(origin) {
                self.forgotten.insert(session.hashed());
                return Verdict::CoveredBy(origin.hashed());
            }
        }
        Verdict::Admit
    }

    /// Whether the sessions in `source`'s root have to be previewed before this one is judged, because
    /// nothing is known of its parent. It is true once for a root.
    pub(super) fn start_preview(&mut self, placement: &Placement, source: &Source) -> bool {
        if !self.has_exclusions() {
            return false;
        }
        let Some(parent) = parent_of(&placement.session, &placement.identity) else {
            return false;
        };
        let is_known = parent.local() == Identity::UNKNOWN_PARENT
            || self.parents.contains_key(&parent)
            || self.refusal_of(&parent).is_some()
            || self.namesakes.indexed(&parent).is_some();
        !is_known
            && self
                .previewed
                .insert((source.agent.id, source.root.clone()))
    }

    /// Takes note of a session that is yet to be read, for the sake of its sub-agents.
    pub(super) fn preview(&mut self, session: &SessionId, identity: &Identity, clues: Clues<'_>) {
        match self.own_exclusion(session, identity, clues) {
            Some(reason) => self.refuse(session, identity, reason),
            None => {
                self.parents
                    .insert(session.clone(), parent_of(session, identity));
            }
        }
    }

    fn is_excluded(&mut self, placement: &Placement, clues: Clues<'_>) -> bool {
        let Placement {
            session, identity, ..
        } = placement;
        let mut reason = self.own_exclusion(session, identity, clues);
        if reason.is_none()
            && let Some(project) = &placement.project
        {
            reason = self.covering(project.as_str(), None);
        }
        if reason.is_none()
            && let Some(site) = clues.site
        {
            reason = self.covering_site(site);
        }
        let parent = parent_of(session, identity);
        let origins = [&parent, &identity.supersedes, &identity.copy_of];
        for origin in origins.into_iter().flatten() {
            if reason.is_none() {
                reason = self.inherited_exclusion(origin.clone());
            }
        }
        match reason {
            Some(reason) => self.refuse(session, identity, reason),
            None => {
                self.parents.insert(session.clone(), parent);
            }
        }
        reason.is_some()
    }

    /// Why a session is excluded for where it ran itself.
    fn own_exclusion(
        &mut self,
        session: &SessionId,
        identity: &Identity,
        clues: Clues<'_>,
    ) -> Option<Exclusion> {
        let directory = identity.cwd.as_deref();
        let refused = Refused::session(session, directory);
        if let Some(reason) = self.remembered.reason_for(refused) {
            return Some(reason);
        }
        match directory {
            Some(directory) => self.covering(directory, clues.remote),
            None => self.disguised_exclusion(identity, clues.source),
        }
    }

    /// Why a session is excluded whose store names its directory by a slug or a hash at most.
    fn disguised_exclusion(
        &self,
        identity: &Identity,
        source: Option<&Source>,
    ) -> Option<Exclusion> {
        let below_root = source.and_then(|source| source.path.strip_prefix(&source.root).ok());
        let folders = below_root.and_then(Path::parent).into_iter().flatten();
        let mut names = folders
            .filter_map(|name| name.to_str())
            .chain(identity.cwd_sha256.as_deref());
        if let Some(reason) = names.find_map(|name| self.exclusions.disguised_as(name)) {
            return Some(reason);
        }
        // A hash that did not match outranks a last name that does.
        if identity.cwd_sha256.is_some() {
            return None;
        }
        self.exclusions.named(source?.capture("key")?)
    }

    /// Why `session`, or a session that it is a sub-agent of, is excluded.
    fn inherited_exclusion(&mut self, mut session: SessionId) -> Option<Exclusion> {
        for _ in 0..MAX_ANCESTORS {
            if let Some(reason) = self.refusal_of(&session) {
                return Some(reason);
            }
            if let Some(parent) = self.parents.get(&session) {
                session = parent.clone()?;
                continue;
            }
            // It may have been logged before its directory was excluded.
            let indexed = self.namesakes.indexed(&session)?;
            if let Some(directory) = &indexed.cwd
                && let Some(reason) = self.covering(directory, None)
            {
                return Some(reason);
            }
            session = indexed.parent?;
        }
        None
    }

    fn covering(&mut self, directory: &str, remote: Option<&str>) -> Option<Exclusion> {
        let question = (directory.to_owned(), remote.map(str::to_owned));
        if let Some(answer) = self.covered.get(&question) {
            return *answer;
        }
        let refused = Refused::directory(directory);
        let mut answer = self.exclusions.covering(directory, remote);
        if let Some(reason) = answer {
            self.remembered
                .add_refusal(refused, reason, &self.exclusions);
        } else if !Path::new(directory).exists() {
            answer = self.remembered.reason_for(refused);
        }
        self.covered.insert(question, answer);
        answer
    }

    fn covering_site(&mut self, site: &Site) -> Option<Exclusion> {
        let mut keys = RepositoryKey::around(site).into_iter();
        keys.find_map(|key| self.remembered.reason_for(Refused::repository(key)))
            .or_else(|| self.covering(&site.directory, site.remote()))
    }

    /// Stands for the entry that covers `site`, for as long as that is in the settings.
    pub(super) fn fingerprint_covering(&mut self, site: &Site) -> Option<u64> {
        if !self.has_exclusions() {
            return None;
        }
        let reason = self.covering_site(site)?;
        self.exclusions.fingerprints(reason).next()
    }

    pub(super) fn has_fingerprint(&self, fingerprint: u64) -> bool {
        self.exclusions.with_fingerprint(fingerprint).is_some()
    }

    fn refusal_of(&self, session: &SessionId) -> Option<Exclusion> {
        self.remembered.reason_for(Refused::session(session, None))
    }

    fn refuse(&mut self, session: &SessionId, identity: &Identity, reason: Exclusion) {
        for directory in [identity.cwd.as_deref(), None] {
            let refused = Refused::session(session, directory);
            self.remembered
                .add_refusal(refused, reason, &self.exclusions);
        }
    }

    /// Whether a session with this id was refused, for a reason that is still in the settings.
    pub(super) fn was_excluded(&self, session: &SessionId) -> bool {
        self.refusal_of(session).is_some()
    }

    pub(super) fn is_forgotten(&self, session: &SessionId) -> bool {
        self.forgotten.contains(&session.hashed())
    }

    /// The project of a directory in which a session ran.
    pub(super) fn project(&mut self, directory: &str) -> ProjectId {
        self.directories.extend([by_sha256(directory)]);
        self.look_at(directory).project
    }

    pub(super) fn look_at(&mut self, directory: &str) -> Site {
        let look = || git::look_at(directory, self.exclusions.home());
        let known = self.sites.entry(directory.to_owned());
        known.or_insert_with(look).clone()
    }

    /// The directory whose slug or hash is in the path of a transcript.
    pub(super) fn directory_named_by(&mut self, transcript: &str) -> Option<String> {
        let finder = self.finder.get_or_insert_with(|| {
            let known = self.directories.values().cloned().collect();
            DirectoryFinder::new(self.exclusions.home(), known)
        });
        path::naming_folders(transcript).find_map(|name| finder.named(name))
    }

    pub(super) fn directory_with_sha256(&self, hash: &str) -> Option<String> {
        self.directories.get(hash).cloned()
    }

    pub(super) fn directories(&self) -> impl Iterator<Item = &str> {
        self.directories.values().map(String::as_str)
    }

    pub(super) fn path_marks(&self) -> &BTreeSet<u32> {
        self.remembered.path_marks()
    }

    pub(super) fn remember_path_mark(&mut self, mark: u32) {
        self.remembered.add_path_mark(mark);
    }
}

fn parent_of(session: &SessionId, identity: &Identity) -> Option<SessionId> {
    let parent = identity.parent.as_ref()?;
    Some(SessionId::new(session.agent(), parent))
}

fn by_sha256(directory: &str) -> (String, String) {
    (hex::encode(Sha256::digest(directory)), directory.to_owned())
}
