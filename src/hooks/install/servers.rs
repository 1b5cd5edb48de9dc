//! deja's entry among an agent's MCP servers, whatever the file's syntax.

use std::path::Path;

use anyhow::Result;

use super::edit::json::Document;
use super::edit::{Blanks, NAME, ServerEntry, as_only_server, nested, toml, yaml};
use crate::agents::wiring::Server;

#[derive(Clone, Copy)]
enum Syntax {
    Json,
    Toml,
    Yaml,
}

/// The list of servers in one file.
pub struct Servers<'a> {
    server: &'a Server,
    syntax: Syntax,
}

impl<'a> Servers<'a> {
    pub fn new(server: &'a Server, file: &Path) -> Self {
        let syntax = match file.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Syntax::Toml,
            Some("yaml" | "yml") => Syntax::Yaml,
            _ => Syntax::Json,
        };
        Self { server, syntax }
    }

    pub fn find(&self, text: &str) -> Result<Option<ServerEntry>> {
        match self.syntax {
            Syntax::Toml => toml::find(text, self.server),
            Syntax::Yaml => yaml::find(text, self.server),
            Syntax::Json => self.find_in_json(text),
        }
    }

    fn find_in_json(&self, text: &str) -> Result<Option<ServerEntry>> {
        let (document, mut keys) = self.json(text)?;
        keys.push(NAME);
        let Some(entry) = document.get(&keys) else {
            return Ok(None);
        };
        keys.push("command");
        let mut program = &entry["command"];
        // Some agents list the program and its arguments together.
        if program.is_array() {
            keys.push("0");
            program = &program[0];
        }
        Ok(Some(ServerEntry {
            program: program.as_str().unwrap_or_default().to_owned(),
            span: document.span(&keys).unwrap_or_default(),
            is_off: entry["enabled"] == false || entry["disabled"] == true,
        }))
    }

    pub fn add(&self, text: &str, binary: &str, blanks: &mut Blanks) -> Result<String> {
        let entry = (self.server.entry)(binary);
        match self.syntax {
            Syntax::Toml => toml::add(text, self.server, &entry),
            Syntax::Yaml => yaml::add(text, self.server, &entry, blanks),
            Syntax::Json => {
                let (mut document, at) = self.json(text)?;
                document.set(&at, NAME, &entry, blanks)?;
                Ok(document.text)
            }
        }
    }

    pub fn remove(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        match self.syntax {
            Syntax::Toml => toml::remove(text, self.server),
            Syntax::Yaml => yaml::remove(text, self.server, blanks),
            Syntax::Json => {
                let (mut document, at) = self.json(text)?;
                document.remove(&[&at[..], &[NAME]].concat(), blanks)?;
                Ok(document.text)
            }
        }
    }

    /// The entry as a person would add it.
    pub fn snippet(&self, binary: &str) -> String {
        let entry = (self.server.entry)(binary);
        let whole = nested(self.server.at, as_only_server(self.server, &entry));
        match self.syntax {
            Syntax::Json => whole.to_string(),
            Syntax::Yaml => yaml::render(&whole, 0).join("\n"),
            Syntax::Toml => toml::add("", self.server, &entry)
                .unwrap_or_default()
                .trim_end()
                .to_owned(),
        }
    }

    /// The document, and the keys that lead to its servers.
    fn json(&self, text: &str) -> Result<(Document, Vec<&'static str>)> {
        let document = Document::parse(text, self.server.is_loose)?;
        let keys = match self.server.older_key {
            Some(key) if document.span(&[key]).is_some() => vec![key],
            _ => self.server.at.to_vec(),
        };
        Ok((document, keys))
    }
}
