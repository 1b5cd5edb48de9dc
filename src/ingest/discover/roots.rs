//! From the catalogue's templates and the settings to the directories to look in.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::projects::Projects;
use crate::agents::{self, Agent, Location, Store};
use crate::config::settings::Settings;
use crate::platform::Environment;

const PROJECT: &str = "<project>";
const CONFIG: &[&str] = &[
    "${XDG_CONFIG_HOME:-~/.config}",
    "~/Library/Application Support",
    "${APPDATA:-~/AppData/Roaming}",
];
const DATA: &[&str] = &[
    "${XDG_DATA_HOME:-~/.local/share}",
    "~/Library/Application Support",
    "${LOCALAPPDATA:-~/AppData/Local}",
    "${APPDATA:-~/AppData/Roaming}",
];

/// A directory, which need not exist, in which one store may keep transcripts.
#[derive(Clone)]
pub struct Root {
    pub agent: &'static Agent,
    pub store: &'static Store,
    pub location: &'static Location,
    pub path: PathBuf,
    /// It lies in a project, whose path must not be written anywhere that `forget` does not reach.
    pub in_project: bool,
    /// The project whose sessions it holds, where the agent's own list or settings say so.
    pub(crate) owner: Option<PathBuf>,
    pub(crate) projects: Arc<Projects>,
}

/// A root as it is remembered, or told to the indexer by a process with other variables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RootName {
    pub agent: String,
    pub store: String,
    pub location: usize,
    pub path: PathBuf,
}

/// The roots that this process has only because of its variables. They need not exist yet.
pub fn moved_roots(env: &Environment) -> BTreeSet<RootName> {
    let (bare, mut moved) = (Environment::new(&env.home, &env.cwd, []), BTreeSet::new());
    for (agent, store) in
        agents::agents().flat_map(|agent| agent.stores.iter().map(move |store| (agent, store)))
    {
        for (location, templates) in store
            .locations
            .iter()
            .map(|location| location.roots)
            .enumerate()
        {
            for template in templates
                .iter()
                .filter(|template| template.contains(['$', '<']) && !template.starts_with(PROJECT))
            {
                let usual = expand(template, &bare);
                let paths = expand(template, env)
                    .into_iter()
                    .filter(|path| !usual.contains(path) && path.to_str().is_some());
                moved.extend(paths.map(|path| RootName {
                    agent: agent.id.into(),
                    store: store.name.into(),
                    location,
                    path,
                }));
            }
        }
    }
    moved
}

/// Every root: from the catalogue, the settings, what is `remembered`, and the known `projects`.
pub fn roots(
    env: &Environment,
    settings: &Settings,
    remembered: &BTreeSet<RootName>,
    projects: &BTreeSet<PathBuf>,
) -> Vec<Root> {
    let own = settings
        .projects
        .iter()
        .map(|path| env.path(path))
        .chain([env.home.clone()]);
    let projects = Arc::new(Projects::new(projects.iter().cloned().chain(own).collect()));
    let (bare, mut roots) = (Environment::new(&env.home, &env.cwd, []), Vec::new());
    for agent in agents::agents() {
        let configured: Vec<_> = settings
            .roots
            .get(agent.id)
            .into_iter()
            .flatten()
            .map(|path| env.path(path))
            .collect();
        // An agent's stores mostly share one list, which is read once.
        let mut lists = HashMap::new();
        for store in agent.stores {
            for (index, location) in store.locations.iter().enumerate() {
                let is_here = |name: &&RootName| {
                    name.agent == agent.id && name.store == store.name && name.location == index
                };
                let mut fixed: BTreeSet<PathBuf> = remembered
                    .iter()
                    .filter(is_here)
                    .map(|name| name.path.clone())
                    .collect();
                let owners = owners(
                    location
                        .owned
                        .map(|owned| owned(env, &projects.all))
                        .unwrap_or_default(),
                );
                let mut in_projects: BTreeSet<_> = owners.keys().cloned().collect();
                if let Some(listed) = location.listed {
                    in_projects.extend(
                        lists
                            .entry(listed as usize)
                            .or_insert_with(|| listed(env))
                            .iter()
                            .cloned(),
                    );
                }
                fixed.extend(configured.iter().cloned());
                for template in location.roots {
                    match template
                        .strip_prefix(PROJECT)
                        .map(|rest| rest.trim_start_matches('/'))
                    {
                        Some(rest) => in_projects.extend(
                            projects
                                .all
                                .iter()
                                .chain(&configured)
                                .map(|project| project.join(rest)),
                        ),
                        // The usual place is read as well, since a variable may be set in one shell only.
                        None => fixed.extend(
                            [env, &bare]
                                .into_iter()
                                .flat_map(|env| expand(template, env)),
                        ),
                    }
                }
                let paths = fixed
                    .iter()
                    .map(|path| (path, false))
                    .chain(in_projects.difference(&fixed).map(|path| (path, true)));
                roots.extend(paths.map(|(path, in_project)| Root {
                    agent,
                    store,
                    location,
                    path: path.components().collect(),
                    in_project,
                    owner: owners.get(path).cloned().flatten(),
                    projects: Arc::clone(&projects),
                }));
            }
        }
    }
    roots
}

/// Each root's project. A root that several share has none.
fn owners(owned: Vec<(PathBuf, Option<PathBuf>)>) -> HashMap<PathBuf, Option<PathBuf>> {
    let mut owners = HashMap::new();
    for (root, project) in owned {
        owners
            .entry(root)
            .or_insert_with(|| project.clone())
            .take_if(|owner| Some(&*owner) != project.as_ref());
    }
    owners
}

/// The paths that a template stands for. A variable's value is never read as a template.
pub fn expand(template: &str, env: &Environment) -> Vec<PathBuf> {
    let bases = [("<config>", CONFIG), ("<data>", DATA)];
    if let Some((rest, bases)) = bases
        .iter()
        .find_map(|(name, bases)| Some((template.strip_prefix(name)?, bases)))
    {
        return bases
            .iter()
            .flat_map(|base| expand(&format!("{base}{rest}"), env))
            .collect();
    }
    let choice = template
        .match_indices('{')
        .map(|(at, _)| at)
        .find(|at| !template[..*at].ends_with('$'));
    if let Some(at) = choice
        && let Some((choices, rest)) = template[at + 1..].split_once('}')
    {
        return choices
            .split(',')
            .flat_map(|choice| expand(&format!("{}{choice}{rest}", &template[..at]), env))
            .collect();
    }
    substitute(template, env)
        .map(|path| env.path(&path))
        .into_iter()
        .collect()
}

fn substitute(template: &str, env: &Environment) -> Option<String> {
    let Some((before, rest)) = template.split_once("${") else {
        return Some(template.to_owned());
    };
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    let (name, default) = rest[..end]
        .split_once(":-")
        .map_or((&rest[..end], None), |(name, default)| {
            (name, Some(default))
        });
    let value = env
        .variable(name)
        .map(str::to_owned)
        .or_else(|| substitute(default?, env))?;
    Some(format!(
        "{before}{value}{}",
        substitute(&rest[end + 1..], env)?
    ))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn templates_follow_variables_and_choices() {
        let env = Environment::new(
            Path::new("/h"),
            Path::new("/cwd"),
            [("B".into(), "/odd {x,y} ${A}".into())],
        );
        let paths = |template| {
            expand(template, &env)
                .iter()
                .map(|path| path.display().to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(paths("${A:-${B:-~/.b}}/s"), ["/odd {x,y} ${A}/s"]);
        assert_eq!(paths("${A:-~/.a}/{x,y}"), ["/h/.a/x", "/h/.a/y"]);
        assert_eq!(
            paths("<config>/App"),
            [
                "/h/.config/App",
                "/h/Library/Application Support/App",
                "/h/AppData/Roaming/App"
            ]
        );
        assert!(paths("${A}/s").is_empty());
    }
}
