//! Which sessions `deja forget` erases. It never chooses more than was named.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::forget::{self, Covered, Link};
use crate::agents::earlier_id;
use crate::error::UserError;
use crate::model::{ProjectId, Session, SessionHash, SessionId, Time, path};
use crate::platform::files;
use crate::query::ViewReader;
use crate::query::projects::Membership;
use crate::store::DataDir;
use crate::store::damage::Incident;

/// What the person asked to forget: `ids` if there are any, and else all that the rest admits.
pub struct Selection<'a> {
    /// Whole ids, or unique starts.
    pub ids: &'a [String],
    /// An absolute path. It means the project that has, or had, exactly this root, and those of a
    /// project's sessions that ran exactly there.
    pub folder: Option<PathBuf>,
    /// The same for every folder below it.
    pub includes_below: bool,
    pub before: Option<Time>,
}

pub struct Plan {
    /// Oldest first.
    pub erased: Vec<Session>,
    /// Other sessions that hold copies of their turns.
    pub forks: Vec<SessionId>,
    /// Sessions that stay because they only lie below the folder.
    pub left_below: usize,
}

/// The folders in `damaged/` whose sessions cannot be named, so that no selection finds them.
pub fn unsearchable(data: &DataDir) -> Vec<PathBuf> {
    let mut incidents = Incident::all(data);
    incidents.retain(|incident| incident.sessions().is_err());
    let folders = incidents.iter().map(|incident| incident.0.views());
    folders.collect()
}

impl Selection<'_> {
    pub fn plan(&self, data: &DataDir, views: &ViewReader) -> Result<Plan> {
        let mut lost = lost_sessions(data, views);
        let mut named = Vec::new();
        let mut left_below = 0;
        for id in self.ids {
            named.push(find(id, views, &lost)?);
        }
        if self.ids.is_empty() {
            (named, left_below) = self.choose(views, &lost)?;
        }

        let mut covered: Covered = named.into_iter().map(|hash| (hash, hash)).collect();
        let lost_links = lost.values().filter_map(Link::of);
        forget::follow(Link::all_in(views).chain(lost_links), &mut covered);
        let covered: HashSet<_> = covered.into_keys().collect();
        let mut erased = Vec::with_capacity(covered.len());
        for hash in &covered {
            if views.listed(*hash).is_some() {
                erased.push(views.session(*hash)?);
            } else {
                erased.extend(lost.remove(hash));
            }
        }
        erased.sort_unstable_by(|a, b| (a.updated, &a.id).cmp(&(b.updated, &b.id)));
        Ok(Plan {
            forks: forks(views, &erased, &covered)?,
            erased,
            left_below,
        })
    }

    /// The sessions that the folder and the age admit, and how many more lie below the folder.
    fn choose(&self, views: &ViewReader, lost: &Lost) -> Result<(Vec<SessionHash>, usize)> {
        let mut folder = self.folder.as_deref().map(|it| Folder::new(it, views));
        let mut is_folder_known = false;
        let mut chosen = Vec::new();
        let mut left_below = 0;
        for session in views.load_all()?.iter().chain(lost.values()) {
            let relation = match &mut folder {
                Some(folder) => folder.relation(session, views),
                None => Relation::Same,
            };
            is_folder_known |= relation != Relation::Outside;
            match relation {
                Relation::Outside => {}
                _ if !self.is_old_enough(session, views) => {}
                Relation::Below if !self.includes_below => left_below += 1,
                Relation::Below | Relation::Same => chosen.push(session.id.hashed()),
            }
        }
        if let Some(folder) = &self.folder
            && !is_folder_known
        {
            bail!(UserError::new(
                format!(
                    "No session ran in or below {}, so nothing was erased.",
                    folder.display()
                ),
                "Check the spelling. `deja sessions --all` lists what there is."
            ));
        }
        Ok((chosen, left_below))
    }

    fn is_old_enough(&self, session: &Session, views: &ViewReader) -> bool {
        let Some(before) = self.before else {
            return true;
        };
        // A copy that a migration superseded is old, but goes only with the session that carries it on.
        let listed = views.listed(session.id.hashed());
        let is_carried_on = listed.is_some_and(|listed| listed.items > 0 && !listed.is_shown);
        session.updated < before && !is_carried_on
    }
}

/// Sessions that are left only in `damaged/`.
type Lost = HashMap<SessionHash, Session>;

fn lost_sessions(data: &DataDir, views: &ViewReader) -> Lost {
    let mut lost = Lost::new();
    for incident in Incident::all(data) {
        for session in incident.sessions().unwrap_or_default() {
            if views.listed(session.id.hashed()).is_none() {
                lost.insert(session.id.hashed(), session);
            }
        }
    }
    lost
}

/// The session with this id, or the only one whose id starts so.
fn find(start: &str, views: &ViewReader, lost: &Lost) -> Result<SessionHash> {
    let is_named = |id: &SessionId| {
        let has_agent = start.contains(':') && id.as_str().starts_with(start);
        has_agent || !start.is_empty() && id.local().starts_with(start)
    };
    let mut named: Vec<_> = lost.values().map(|session| session.id.clone()).collect();
    named.retain(is_named);
    if named.is_empty() {
        return Ok(views.find(start)?.id.hashed());
    }
    let indexed = views.stored_sessions()?.into_iter().map(|it| it.id);
    named.extend(indexed.filter(is_named));
    let is_whole = |id: &SessionId| id.as_str() == start || id.local() == start;
    if named.iter().any(is_whole) {
        named.retain(is_whole);
    }
    match named.as_slice() {
        [only] => Ok(only.hashed()),
        _ => bail!(UserError::new(
            format!("\"{start}\" matches {} sessions.", named.len()),
            "Give more of the id. `deja doctor` names those that are left only in damaged/."
        )),
    }
}

fn forks(
    views: &ViewReader,
    erased: &[Session],
    covered: &HashSet<SessionHash>,
) -> Result<Vec<SessionId>> {
    let mut forks = Vec::new();
    for holder in views.holders_of_copies(covered)? {
        forks.push(views.session(holder)?.id);
    }
    // The log still has what was read of an archive under its earlier id, though no view shows it.
    for earlier in erased.iter().filter_map(|session| earlier_id(&session.id)) {
        if views.listed(earlier.hashed()).is_some() && !covered.contains(&earlier.hashed()) {
            forks.push(earlier);
        }
    }
    forks.sort_unstable();
    forks.dedup();
    Ok(forks)
}

/// Where a session lies, seen from a folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Outside,
    Below,
    Same,
}

/// Compares directories with one folder, both as they are written and with links followed.
struct Folder {
    spellings: Vec<String>,
    /// The sessions of the project that the folder is in.
    project: Membership,
    /// It is the main directory of a clone of that project, and so stands for all of it.
    is_root: bool,
    /// Many sessions share a directory, and following its links takes system calls.
    judged: HashMap<String, Relation>,
}

impl Folder {
    fn new(folder: &Path, views: &ViewReader) -> Self {
        let folder = folder.to_string_lossy();
        let spellings = spellings(&folder);
        let project = views.membership_at(&folder);
        Self {
            is_root: spellings.iter().any(|it| project.has_root(it)),
            spellings,
            project,
            judged: HashMap::new(),
        }
    }

    fn relation(&mut self, session: &Session, views: &ViewReader) -> Relation {
        let hash = session.id.hashed();
        let is_in_project = self.project.has(hash);
        if is_in_project && self.is_root {
            return Relation::Same;
        }
        let mut directories = Vec::from_iter(session.cwd.as_deref());
        directories.extend(session.project.as_ref().map(ProjectId::as_str));
        for site in &session.sites {
            directories.extend([site.directory.as_str(), site.top(), site.project.as_str()]);
        }
        let relations = directories.into_iter().map(|it| self.relation_of(it));
        let relation = relations.max().unwrap_or(Relation::Outside);
        // Another repository that once had the path is not what was named.
        if !is_in_project && views.listed(hash).is_some() {
            return relation.min(Relation::Below);
        }
        relation
    }

    fn relation_of(&mut self, directory: &str) -> Relation {
        if let Some(relation) = self.judged.get(directory) {
            return *relation;
        }
        let mut closest = Relation::Outside;
        for spelling in spellings(directory) {
            for folder in &self.spellings {
                closest = closest.max(match path::relative(folder, &spelling) {
                    None => Relation::Outside,
                    Some("") => Relation::Same,
                    Some(_) => Relation::Below,
                });
            }
        }
        self.judged.insert(directory.to_owned(), closest);
        closest
    }
}

fn spellings(directory: &str) -> Vec<String> {
    // A relative path would be taken from wherever deja happens to run.
    if !path::is_absolute(directory) {
        return Vec::new();
    }
    let mut spellings = vec![path::normalize(directory)];
    spellings.extend(files::canonical(Path::new(directory)));
    spellings
}
