//! deja's entry among an agent's MCP servers, whatever the file's syntax.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::edit::json::Document;
use super::edit::{Blanks, Entry, NAME, toml, yaml};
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

    pub fn find(&self, text: &str) -> Result<Option<Entry>> {
        match self.syntax {
            Syntax::Toml => toml::find(text, self.server),
            Syntax::Yaml => yaml::find(text, self.server),
            Syntax::Json => {
                let (document, at) = self.json(text)?;
                Ok(document.get(&[&at[..], &[NAME]].concat()).map(|entry| {
                    let is_listed = entry["command"].is_array();
                    let below: &[&str] = if is_listed {
                        &[NAME, "command", "0"]
                    } else {
                        &[NAME, "command"]
                    };
                    let program = if is_listed {
                        &entry["command"][0]
                    } else {
                        &entry["command"]
                    };
                    Entry {
                        program: program.as_str().unwrap_or_default().to_owned(),
                        span: document.span(&[&at, below].concat()).unwrap_or_default(),
                        is_off: entry["enabled"] == false || entry["disabled"] == true,
                    }
                }))
            }
        }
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
        let servers = if self.server.is_list {
            json!([entry])
        } else {
            json!({ NAME: entry })
        };
        let whole: Value = self
            .server
            .at
            .iter()
            .rev()
            .fold(servers, |inner, key| json!({ *key: inner }));
        match self.syntax {
            Syntax::Json => whole.to_string(),
            Syntax::Yaml => yaml::render(&whole, 0).join("\n"),
            Syntax::Toml => toml::add("", self.server, &entry)
                .unwrap_or_default()
                .trim_end()
                .to_owned(),
        }
    }

    fn json(&self, text: &str) -> Result<(Document, Vec<&'static str>)> {
        let document = Document::parse(text, self.server.is_loose)?;
        let older = self
            .server
            .older_key
            .filter(|key| document.span(&[key]).is_some());
        Ok((
            document,
            older.map_or_else(|| self.server.at.to_vec(), |key| vec![key]),
        ))
    }
}
