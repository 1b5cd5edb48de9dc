//! What can keep an install from working, each with its remedy.

use std::path::PathBuf;

/// It prints as what is wrong, without a final period.
#[derive(Debug, thiserror::Error)]
pub enum WiringProblem {
    /// `target` is what to install again.
    #[error("{fault}")]
    Stale { fault: Staleness, target: String },
    #[error("{0:#}")]
    Unreadable(anyhow::Error),
    #[error("The server is switched off in {}", .0.display())]
    ServerOff(PathBuf),
    #[error("All hooks are switched off in {}", .0.display())]
    HooksOff(PathBuf),
    /// It holds the agent's name.
    #[error("{0} skips hooks until you trust them")]
    HooksUntrusted(&'static str),
    /// It holds the agent's name.
    #[error("{0} has been used since deja was installed in it, but has never run deja's hooks")]
    HooksNeverRan(&'static str),
}

/// What installing again mends.
#[derive(Debug, thiserror::Error)]
pub enum Staleness {
    #[error("deja is missing from {}", .0.display())]
    PartMissing(PathBuf),
    #[error("It starts {0}, which is no longer there")]
    BinaryMoved(String),
    #[error("It uses the data in {}, and this command does not", .0.display())]
    OtherData(PathBuf),
    #[error("The {0} hook is missing")]
    HookMissing(&'static str),
    #[error("Reasonix has no record of the plugin")]
    PluginUnregistered,
    #[error("The plugin's manifest is missing or damaged")]
    ManifestDamaged,
    #[error("Reasonix has switched the plugin off: {0}")]
    PluginRejected(String),
    #[error("The plugin is disabled")]
    PluginDisabled,
}

impl WiringProblem {
    /// A whole sentence.
    pub fn remedy(&self) -> String {
        match self {
            Self::Stale { target, .. } => format!("Run `deja install {target}`."),
            Self::Unreadable(_) => "Mend that file.".to_owned(),
            Self::ServerOff(_) => "Switch it on there.".to_owned(),
            Self::HooksOff(_) => "Switch them on there.".to_owned(),
            Self::HooksNeverRan(name) => format!(
                "{name} most likely started before the install, so restart it. \
                 If that does not help, see whether a project's or an administrator's settings switch its hooks off."
            ),
            Self::HooksUntrusted(_) => "Start it, open /hooks and approve deja's.".to_owned(),
        }
    }

    pub fn with_remedy(&self) -> String {
        format!("{self}. {}", self.remedy())
    }
}
