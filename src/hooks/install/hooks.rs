//! deja's command hooks in a host's settings, in each [`HookLayout`].

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::binary::{self, Binary};
use super::command_line;
use super::edit::json::Document;
use super::edit::{Blanks, toml};
use crate::agents::wiring::{HookLayout, Hooks, Shell};
use crate::normalize::json::Json;

/// The field that [`HookLayout::Lists`] needs. It is in [`Blanks`] if deja added it.
const VERSION: &str = "version";

pub struct HookFile<'a> {
    pub hooks: &'a Hooks,
    pub agent: &'a str,
    pub binary: &'a Binary,
    pub path: &'a Path,
}

/// One hook that starts deja.
pub struct Registered {
    pub event: String,
    pub program: String,
    /// Only [`HookLayout::Groups`] has one.
    group: Option<Group>,
    index: usize,
}

#[derive(Clone, Copy)]
struct Group {
    index: usize,
    size: usize,
}

impl Registered {
    /// Whether Codex's settings record a decision to trust this hook of `file`.
    pub fn is_trusted(&self, file: &str, settings: &str) -> bool {
        let event = snake_case(&self.event);
        let group = self.group.map_or(0, |group| group.index);
        let key = format!("{file}:{event}:{group}:{}", self.index);
        let Ok(settings) = toml::parse(settings) else {
            return false;
        };
        let keys = ["hooks", "state", &key, "trusted_hash"];
        keys.iter()
            .try_fold(settings.as_item(), |item, key| item.get(key))
            .is_some()
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

impl HookFile<'_> {
    /// The fields that start deja.
    fn launch(&self) -> Value {
        if cfg!(windows) {
            // Every Windows shell takes forward slashes, and Git Bash takes nothing else unquoted.
            let program = self.binary.path.replace('\\', "/");
            command_line::fields(&program, self.agent, self.hooks.windows_shell)
        } else {
            command_line::fields(&self.binary.path, self.agent, Shell::Posix)
        }
    }

    /// For the person to read.
    pub fn command(&self) -> String {
        let launch = self.launch();
        let words = [&launch["command"]]
            .into_iter()
            .chain(launch["args"].list());
        words.map(Json::text).collect::<Vec<_>>().join(" ")
    }

    /// The keys that lead to the events.
    fn root(&self) -> &'static [&'static str] {
        match self.hooks.bare_file {
            Some(name) if self.path.ends_with(name) => &[],
            _ => &["hooks"],
        }
    }

    pub fn find(&self, text: &str) -> Result<Vec<Registered>> {
        if self.hooks.layout != HookLayout::Tables {
            return Ok(self.find_in(&Document::parse(text, false)?));
        }
        let listed = toml::hooks::all(text)?;
        let found = listed
            .iter()
            .enumerate()
            .filter_map(|(index, hook)| self.registered(hook["event"].text(), None, index, hook));
        Ok(found.collect())
    }

    fn find_in(&self, document: &Document) -> Vec<Registered> {
        let events = document.get(self.root()).unwrap_or_default();
        let mut found = Vec::new();
        for (event, members) in events.fields() {
            for (position, member) in members.list().iter().enumerate() {
                found.extend(self.registered(event, None, position, member));
                let hooks = member["hooks"].list();
                let group = Group {
                    index: position,
                    size: hooks.len(),
                };
                for (index, hook) in hooks.iter().enumerate() {
                    found.extend(self.registered(event, Some(group), index, hook));
                }
            }
        }
        found
    }

    fn registered(
        &self,
        event: &str,
        group: Option<Group>,
        index: usize,
        hook: &Value,
    ) -> Option<Registered> {
        let program = command_line::program(hook, self.agent)?;
        let is_own = binary::has_name(&program) || self.binary.is(&program);
        is_own.then(|| Registered {
            event: event.to_owned(),
            program,
            group,
            index,
        })
    }

    /// The keys of a hook in a JSON file.
    fn place(&self, hook: &Registered) -> Vec<String> {
        let mut place: Vec<_> = self.root().iter().map(|key| key.to_string()).collect();
        place.push(hook.event.clone());
        if let Some(group) = hook.group {
            place.extend([group.index.to_string(), "hooks".to_owned()]);
        }
        place.push(hook.index.to_string());
        place
    }

    /// New hooks go last, since Codex ties the trust in other hooks to their positions.
    pub fn add(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        let found = self.find(text)?;
        let launch = self.launch();
        if self.hooks.layout == HookLayout::Tables {
            return self.add_tables(text, &found, launch["command"].text());
        }
        let mut document = Document::parse(text, false)?;
        let mut entry = json!({ "type": "command" });
        for (key, value) in launch.fields() {
            entry[key] = value.clone();
        }
        entry["timeout"] = self.hooks.timeout.into();
        for hook in &found {
            let place = self.place(hook);
            let place: Vec<_> = place.iter().map(String::as_str).collect();
            for (key, value) in launch.fields() {
                document.set(&place, key, value, blanks)?;
            }
            if launch["args"].is_null() {
                document.remove(&[&place[..], &["args"]].concat(), blanks)?;
            }
        }
        if self.hooks.layout == HookLayout::Groups {
            entry = json!({ "hooks": [entry] });
        } else if document.get(&[VERSION]).is_none() {
            document.set(&[], VERSION, &json!(1), blanks)?;
            blanks.insert(VERSION.into(), String::new());
        }
        for event in self.missing_events(&found) {
            document.push(&[self.root(), &[event]].concat(), &entry, blanks)?;
        }
        Ok(document.text)
    }

    fn add_tables(&self, text: &str, found: &[Registered], command: &str) -> Result<String> {
        let mut text = text.to_owned();
        for hook in found {
            text = toml::hooks::set_command(&text, hook.index, command)?;
        }
        for event in self.missing_events(found) {
            let hook = json!({ "event": event, "command": command, "timeout": self.hooks.timeout });
            text = toml::hooks::add(&text, &hook)?;
        }
        Ok(text)
    }

    pub fn missing_events(&self, found: &[Registered]) -> Vec<&'static str> {
        let mut events = self.hooks.events.to_vec();
        events.retain(|event| !found.iter().any(|hook| hook.event == *event));
        events
    }

    pub fn remove(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        if self.hooks.layout == HookLayout::Tables {
            let mut text = text.to_owned();
            for hook in self.find(&text)?.iter().rev() {
                text = toml::hooks::remove(&text, hook.index)?;
            }
            return Ok(text);
        }
        let mut document = Document::parse(text, false)?;
        while let Some(hook) = self.find_in(&document).pop() {
            let place = self.place(&hook);
            let mut place: Vec<_> = place.iter().map(String::as_str).collect();
            if hook.group.is_some_and(|group| group.size == 1) {
                place.truncate(self.root().len() + 2);
            }
            document.remove(&place, blanks)?;
        }
        // Hooks that the person has added since need the version too.
        let others = document.get(self.root()).unwrap_or_default();
        let has_others = others.fields().any(|(_, hooks)| !hooks.list().is_empty());
        if blanks.remove(VERSION).is_some() && !has_others {
            document.remove(&[VERSION], blanks)?;
        }
        Ok(document.text)
    }

    pub fn are_switched_off(&self, text: &str) -> Result<bool> {
        let Some((place, off)) = self.hooks.off_switch else {
            return Ok(false);
        };
        let document = Document::parse(text, false)?;
        let beside_events = [self.root(), place].concat();
        Ok([place, &beside_events]
            .iter()
            .any(|place| document.get(place) == Some(off.into())))
    }
}
