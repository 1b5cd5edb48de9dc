//! Names that have moved, for the callers that have not.
#![allow(dead_code, unused_imports)]

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::SessionFilter;
pub use crate::agents::moved_roots;
pub use crate::config::context::roots;
use crate::config::settings::Settings;
use crate::model::SessionHash;
use crate::platform::Environment;

pub mod project {
    pub use crate::platform::git::project_of as resolve;
}

impl SessionFilter {
    pub fn new(
        env: &Environment,
        settings: &Settings,
        forgotten: HashSet<SessionHash>,
        directories: BTreeSet<PathBuf>,
    ) -> Self {
        Self::with(settings.exclusions(env), forgotten, directories)
    }
}
