//! What `deja install` and `deja uninstall` are asked for: `<agent>` or `<agent>-auto`.

use std::fmt::{self, Display};
use std::str::FromStr;

use itertools::Itertools;

use super::places;
use crate::agents::wiring::{self, WIRINGS, Wiring};
use crate::platform::Environment;

const AUTO: &str = "-auto";

#[derive(Clone, Copy)]
pub struct Target {
    pub wiring: &'static Wiring,
    pub automatic: bool,
}

impl Target {
    /// Every agent that can be wired, with automatic recall where it is wanted and to be had.
    pub fn all(automatic: bool) -> impl Iterator<Item = Self> {
        WIRINGS.iter().map(move |wiring| Self {
            wiring,
            automatic: automatic && wiring.automatic.is_some(),
        })
    }

    pub fn is_found(&self, env: &Environment) -> bool {
        places::is_found(self.wiring, env)
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.wiring.agent,
            if self.automatic { AUTO } else { "" }
        )
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (id, automatic) = written
            .strip_suffix(AUTO)
            .map_or((written, false), |id| (id, true));
        let with_recall = Self::all(true).filter(|target| target.automatic).join(", ");
        match (wiring::wiring(id), crate::agents::agent(id)) {
            (Some(wiring), _) if automatic && wiring.automatic.is_none() => Err(format!(
                "{} has no automatic recall, so use `{id}`. These have: {with_recall}",
                wiring.name()
            )),
            (Some(wiring), _) => Ok(Self { wiring, automatic }),
            (None, Some(agent)) => Err(format!(
                "deja reads the sessions of {} but knows no way into it. If it takes MCP servers, give it `deja mcp`",
                agent.name
            )),
            (None, None) => Err(format!(
                "the targets are {with_recall}, {}",
                Self::all(false).join(", ")
            )),
        }
    }
}
