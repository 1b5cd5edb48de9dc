//! From the stores' locations and the settings to the directories to look in.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::projects::Projects;
use super::template::expand;
use crate::ingest::{AgentStorage, Location, Store};
use crate::platform::Environment;

const PROJECT: &str = "<project>";

/// A directory, which need not exist, in which one store may keep transcripts.
#[derive(Clone)]
pub struct Root {
    pub agent: AgentStorage,
    pub store: &'static Store,
    pub location: &'static Location,
    pub path: PathBuf,
    /// It lies in a project, whose path must not be written anywhere that `forget` does not reach.
    pub in_project: bool,
    /// The project whose sessions it holds, where the agent's own list or settings say so.
    pub(crate) owner: Option<PathBuf>,
    pub(crate) projects: Arc<Projects>,
}

impl Root {
    /// A root at `path` for each location of each of an agent's stores.
    pub(crate) fn all_at(agent: AgentStorage, path: &Path) -> impl Iterator<Item = Self> {
        locations(agent).map(move |(store, _, location)| Self {
            agent,
            store,
            location,
            path: path.to_owned(),
            in_project: false,
            owner: None,
            projects: Arc::new(Projects::new(Vec::new())),
        })
    }
}

/// A root as it is remembered, or told to the indexer by a process with other variables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RootName {
    pub agent: String,
    pub store: String,
    pub location: usize,
    pub path: PathBuf,
}

/// Each location of an agent, with its store and its position in that store.
fn locations(
    agent: AgentStorage,
) -> impl Iterator<Item = (&'static Store, usize, &'static Location)> {
    agent.stores.iter().flat_map(|store| {
        let numbered = store.locations.iter().enumerate();
        numbered.map(move |(position, location)| (store, position, location))
    })
}

/// The roots that this process has only because of its variables. They need not exist yet.
pub fn roots_moved_by_variables(agent: AgentStorage, env: &Environment) -> Vec<RootName> {
    let bare = Environment::new(&env.home, &env.cwd, []);
    let mut moved = Vec::new();
    for (store, position, location) in locations(agent) {
        for template in location.roots {
            if !template.contains(['$', '<']) || template.starts_with(PROJECT) {
                continue;
            }
            let usual = expand(template, &bare);
            for path in expand(template, env) {
                // Roots are remembered as JSON, which holds only Unicode.
                if !usual.contains(&path) && path.to_str().is_some() {
                    moved.push(RootName {
                        agent: agent.id.into(),
                        store: store.name.into(),
                        location: position,
                        path,
                    });
                }
            }
        }
    }
    moved
}

/// All that decides where stores are looked for, other than the stores themselves.
pub struct RootSearch<'a> {
    env: &'a Environment,
    /// The usual place is read as well, since a variable may be set in one shell only.
    without_variables: Environment,
    remembered: &'a BTreeSet<RootName>,
    projects: Arc<Projects>,
}

impl<'a> RootSearch<'a> {
    pub fn new(
        env: &'a Environment,
        remembered: &'a BTreeSet<RootName>,
        projects: Vec<PathBuf>,
    ) -> Self {
        Self {
            env,
            without_variables: Environment::new(&env.home, &env.cwd, []),
            remembered,
            projects: Arc::new(Projects::new(projects)),
        }
    }

    /// `configured` are the roots that the settings add for this agent.
    pub fn roots_of(&self, agent: AgentStorage, configured: &[PathBuf]) -> Vec<Root> {
        let mut roots = Vec::new();
        // An agent's stores mostly share one list, which is read once.
        let mut lists = HashMap::new();
        for (store, position, location) in locations(agent) {
            let mut fixed = self.fixed_paths(location);
            fixed.extend(configured.iter().cloned());
            for name in self.remembered {
                if name.agent == agent.id && name.store == store.name && name.location == position {
                    fixed.insert(name.path.clone());
                }
            }

            let owners = self.owners(location);
            let mut in_projects = self.paths_in_projects(location, configured);
            in_projects.extend(owners.keys().cloned());
            if let Some(list) = location.listed {
                let listed = lists.entry(list as usize).or_insert_with(|| list(self.env));
                in_projects.extend(listed.iter().cloned());
            }

            for path in fixed.iter().chain(in_projects.difference(&fixed)) {
                roots.push(Root {
                    agent,
                    store,
                    location,
                    path: path.components().collect(),
                    in_project: !fixed.contains(path),
                    owner: owners.get(path).cloned().flatten(),
                    projects: Arc::clone(&self.projects),
                });
            }
        }
        roots
    }

    fn fixed_paths(&self, location: &Location) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        for template in location.roots {
            if !template.starts_with(PROJECT) {
                paths.extend(expand(template, self.env));
                paths.extend(expand(template, &self.without_variables));
            }
        }
        paths
    }

    fn paths_in_projects(&self, location: &Location, configured: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        for template in location.roots {
            if let Some(below) = template.strip_prefix(PROJECT) {
                let projects = self.projects.all.iter().chain(configured);
                paths.extend(projects.map(|project| project.join(below.trim_start_matches('/'))));
            }
        }
        paths
    }

    /// The roots that the agent's own files name, each with its project. One that several share has none.
    fn owners(&self, location: &Location) -> HashMap<PathBuf, Option<PathBuf>> {
        let mut owners = HashMap::new();
        let Some(list) = location.owned else {
            return owners;
        };
        for (root, project) in list(self.env, &self.projects.all) {
            let owner = owners.entry(root).or_insert_with(|| project.clone());
            if *owner != project {
                *owner = None;
            }
        }
        owners
    }
}
