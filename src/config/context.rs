//! What every command and host starts from: the environment, the settings and the data directory.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::locations::{Locations, StartedBy};
use super::settings::Settings;
use crate::agents;
use crate::ingest::{Root, RootName, RootSearch, SessionFilter};
use crate::model::SessionHash;
use crate::platform::Environment;
use crate::store::DataDir;

#[derive(Clone, Debug)]
pub struct Context {
    pub env: Environment,
    pub settings: Settings,
    pub data: DataDir,
}

impl Context {
    /// For a command that a person typed, and for the indexer.
    pub fn load(env: Environment) -> Result<Self> {
        Self::load_as(env, StartedBy::Person)
    }

    /// For a process that an agent started, which may have withheld the person's variables.
    pub fn load_for_host(env: Environment) -> Result<Self> {
        Self::load_as(env, StartedBy::Host)
    }

    fn load_as(env: Environment, started_by: StartedBy) -> Result<Self> {
        let locations = Locations::of(&env);
        locations.check()?;
        let mut settings = Settings::load(&locations.settings(), &env)?;
        if let Some(other) = locations.other_settings() {
            settings
                .exclude
                .extend(Settings::load(&other, &env)?.exclude);
        }
        let data = DataDir::new(locations.data(started_by));
        locations.learn(!settings.exclude.is_empty());
        Ok(Self {
            env,
            settings,
            data,
        })
    }

    /// The data directory, also when the settings are broken.
    pub fn data_dir(env: &Environment) -> DataDir {
        DataDir::new(Locations::of(env).data(StartedBy::Person))
    }

    pub fn settings_path(env: &Environment) -> PathBuf {
        Locations::of(env).settings()
    }

    /// Makes this process's settings and data those of every process that has no variables to move them.
    pub fn pin_locations(&self) -> Result<()> {
        Locations::of(&self.env).pin(self.data.path())
    }

    /// Undoes [`Self::pin_locations`].
    pub fn unpin_locations(&self) -> Result<()> {
        Locations::of(&self.env).unpin()
    }

    /// Says that the data now holds a decision of the person's, which a second copy would not honour.
    pub fn note_data_in_use(&self) {
        Locations::of(&self.env).learn(true);
    }

    /// The data directory of a process whose host withholds all variables.
    pub fn data_of_hosts(&self) -> PathBuf {
        let bare = Environment::new(&self.env.home, &self.env.cwd, []);
        Locations::of(&bare).data(StartedBy::Host)
    }

    /// Whether the settings exclude `directory`, by whatever link or worktree it is reached.
    pub fn excludes(&self, directory: &str) -> bool {
        let exclusions = self.settings.exclusions(&self.env);
        exclusions.covering(directory, None).is_some()
    }

    /// Decides which sessions enter the log. `directories` are those in which sessions are known to have run.
    pub fn session_filter(
        &self,
        forgotten: HashSet<SessionHash>,
        directories: BTreeSet<PathBuf>,
    ) -> SessionFilter {
        let exclusions = self.settings.exclusions(&self.env);
        SessionFilter::new(exclusions, forgotten, directories)
            .remembering_in(self.data.path().join("remembered"))
    }

    /// Every root: from the agents' rows, the settings, what is `remembered`, and the known `projects`.
    pub fn roots(
        &self,
        remembered: &BTreeSet<RootName>,
        projects: &BTreeSet<PathBuf>,
    ) -> Vec<Root> {
        let Self { env, settings, .. } = self;
        let paths = |written: &[String]| -> Vec<PathBuf> {
            written.iter().map(|path| env.path(path)).collect()
        };
        let mut projects = Vec::from_iter(projects.iter().cloned());
        projects.extend(paths(&settings.projects));
        projects.push(env.home.clone());

        let search = RootSearch::new(env, remembered, projects);
        let mut roots = Vec::new();
        for agent in agents::agents() {
            let configured = settings.roots.get(agent.id).map(|written| paths(written));
            roots.extend(search.roots_of(agent.storage(), &configured.unwrap_or_default()));
        }
        roots
    }
}
