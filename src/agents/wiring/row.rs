//! What a row of the wiring table holds.
//!
//! A path is relative to the agent's home, unless it starts with `~` or `$`: then it is a template
//! as in [`Location::roots`](crate::ingest::Location::roots).

use serde_json::Value;

use super::{Automatic, Dialect, Plugin};

/// The skill folder that many agents read. Some report a clash if their own has the same skill.
const SHARED_SKILLS: &str = "~/.agents/skills";

#[derive(Clone, Copy)]
pub struct Wiring {
    pub agent: &'static str,
    /// Templates for the folders of its settings. Each that exists is wired, or else the first.
    pub homes: &'static [&'static str],
    /// On `PATH`, it shows that the agent is there before its first run.
    pub program: Option<&'static str>,
    pub server: Option<Server>,
    /// The folder of skills.
    pub skills: Option<&'static str>,
    /// The file of the slash command.
    pub command: Option<&'static str>,
    pub automatic: Option<Automatic>,
    /// How its hooks' payloads are read.
    pub dialect: Option<Dialect>,
    /// The variable that names the asking session to an MCP server.
    pub session_variable: Option<&'static str>,
    /// What the person has to do by hand. `{deja}` is the binary's path as a JSON string.
    pub by_hand: Option<&'static str>,
}

impl Wiring {
    pub const fn new(agent: &'static str, homes: &'static [&'static str]) -> Self {
        Self {
            agent,
            homes,
            program: None,
            server: None,
            skills: None,
            command: None,
            automatic: None,
            dialect: None,
            session_variable: None,
            by_hand: None,
        }
    }

    pub const fn program(self, program: &'static str) -> Self {
        Self {
            program: Some(program),
            ..self
        }
    }

    pub const fn server(self, server: Server) -> Self {
        Self {
            server: Some(server),
            ..self
        }
    }

    pub const fn skills(self, folder: &'static str) -> Self {
        Self {
            skills: Some(folder),
            ..self
        }
    }

    pub const fn shared_skills(self) -> Self {
        self.skills(SHARED_SKILLS)
    }

    pub const fn command(self, file: &'static str) -> Self {
        Self {
            command: Some(file),
            ..self
        }
    }

    pub const fn automatic(self, automatic: Automatic) -> Self {
        Self {
            automatic: Some(automatic),
            ..self
        }
    }

    pub const fn dialect(self, dialect: Dialect) -> Self {
        Self {
            dialect: Some(dialect),
            ..self
        }
    }

    pub const fn session_variable(self, name: &'static str) -> Self {
        Self {
            session_variable: Some(name),
            ..self
        }
    }

    pub const fn by_hand(self, instructions: &'static str) -> Self {
        Self {
            by_hand: Some(instructions),
            ..self
        }
    }

    pub fn plugin(&self) -> Option<&Plugin> {
        match &self.automatic {
            Some(Automatic::Plugin(plugin)) => Some(plugin),
            _ => None,
        }
    }

    /// The agent's name as people write it.
    pub fn name(&self) -> &'static str {
        crate::agents::agent(self.agent).map_or(self.agent, |agent| agent.name)
    }
}

/// Where and how an agent lists its MCP servers.
#[derive(Clone, Copy)]
pub struct Server {
    /// The first that exists counts, or else the first. The extension tells the syntax.
    pub files: &'static [&'static str],
    /// The keys that lead to the servers.
    pub at: &'static [&'static str],
    /// Used instead where the file has it.
    pub older_key: Option<&'static str>,
    /// deja's entry, given the binary's path.
    pub entry: fn(&str) -> Value,
    /// The servers are a list of entries that name themselves, not a map.
    pub is_list: bool,
    /// The agent reads JSON5.
    pub is_loose: bool,
    /// A file with deja's entry alone would hide or replace the agent's defaults.
    pub must_exist: bool,
}

impl Server {
    pub const fn new(
        files: &'static [&'static str],
        at: &'static [&'static str],
        entry: fn(&str) -> Value,
    ) -> Self {
        Self {
            files,
            at,
            older_key: None,
            entry,
            is_list: false,
            is_loose: false,
            must_exist: false,
        }
    }

    pub const fn older_key(self, key: &'static str) -> Self {
        Self {
            older_key: Some(key),
            ..self
        }
    }

    pub const fn list(self) -> Self {
        Self {
            is_list: true,
            ..self
        }
    }

    pub const fn loose(self) -> Self {
        Self {
            is_loose: true,
            ..self
        }
    }

    pub const fn must_exist(self) -> Self {
        Self {
            must_exist: true,
            ..self
        }
    }
}
