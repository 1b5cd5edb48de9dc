//! What every command and host starts from: the environment, the settings and the data directory.

use std::path::PathBuf;

use anyhow::Result;

use super::settings::Settings;
use crate::platform::Environment;
use crate::store::DataDir;

#[derive(Clone, Debug)]
pub struct Context {
    pub env: Environment,
    pub settings: Settings,
    pub data: DataDir,
}

impl Context {
    pub fn load(env: Environment) -> Result<Self> {
        let data = env
            .variable("DEJA_HOME")
            .map_or_else(|| env.data_home().join("deja"), |home| env.path(home));
        Ok(Self {
            settings: Settings::load(&Self::settings_path(&env))?,
            data: DataDir::new(data),
            env,
        })
    }

    pub fn settings_path(env: &Environment) -> PathBuf {
        env.config_home().join("deja").join("config.toml")
    }
}
