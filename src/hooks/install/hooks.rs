//! deja's command hooks in a host's settings: `hooks.<event>[group].hooks[index].command`.

use anyhow::Result;
use serde_json::{Value, json};

use super::binary::{self, Binary};
use super::edit::json::Document;
use super::edit::{Blanks, toml};
use crate::agents::wiring::{Hooks, Shell};

pub struct HookFile<'a> {
    pub hooks: &'a Hooks,
    pub agent: &'a str,
    pub binary: &'a Binary,
}

/// One hook that starts deja.
pub struct Registered {
    pub event: String,
    group: String,
    index: String,
    pub program: String,
    is_alone: bool,
}

impl Registered {
    fn place(&self) -> [&str; 5] {
        ["hooks", &self.event, &self.group, "hooks", &self.index]
    }

    /// Whether Codex's settings record a decision to trust this hook of `file`.
    pub fn is_trusted(&self, file: &str, settings: &str) -> bool {
        let event = snake_case(&self.event);
        let key = format!("{file}:{event}:{}:{}", self.group, self.index);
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
    fn shell(&self) -> Shell {
        if cfg!(windows) {
            self.hooks.windows_shell
        } else {
            Shell::Posix
        }
    }

    pub fn command(&self) -> String {
        // Every Windows shell takes forward slashes, and Git Bash takes nothing else unquoted.
        let program = if cfg!(windows) {
            self.binary.path.replace('\\', "/")
        } else {
            self.binary.path.clone()
        };
        format!(
            "{} hook {}",
            binary::quote(&program, self.shell()),
            self.agent
        )
    }

    pub fn find(&self, document: &Document) -> Vec<Registered> {
        let events = document.get(&["hooks"]).unwrap_or_default();
        let mut found = Vec::new();
        for (event, groups) in events.as_object().into_iter().flatten() {
            for (group, members) in groups.as_array().into_iter().flatten().enumerate() {
                let hooks = members["hooks"]
                    .as_array()
                    .map(Vec::as_slice)
                    .unwrap_or_default();
                for (index, hook) in hooks.iter().enumerate() {
                    let Some(program) = self.program(hook) else {
                        continue;
                    };
                    found.push(Registered {
                        event: event.clone(),
                        group: group.to_string(),
                        index: index.to_string(),
                        program,
                        is_alone: hooks.len() == 1,
                    });
                }
            }
        }
        found
    }

    fn program(&self, hook: &Value) -> Option<String> {
        let written = hook["command"]
            .as_str()?
            .strip_suffix(self.agent)?
            .strip_suffix(" hook ")?;
        binary::unquote(written, self.shell())
            .filter(|program| binary::has_name(program) || self.binary.is(program))
    }

    /// New groups go last, since Codex ties the trust in other hooks to their positions.
    pub fn add(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        let mut document = Document::parse(text, false)?;
        let command = Value::from(self.command());
        let found = self.find(&document);
        for hook in &found {
            document.set(&hook.place(), "command", &command, blanks)?;
        }
        let hook = json!({ "type": "command", "command": command, "timeout": self.hooks.timeout });
        let group = json!({ "hooks": [hook] });
        for event in self.missing_events(&found) {
            document.push(&["hooks", event], &group, blanks)?;
        }
        Ok(document.text)
    }

    pub fn missing_events(&self, found: &[Registered]) -> Vec<&'static str> {
        let mut events = self.hooks.events.to_vec();
        events.retain(|event| !found.iter().any(|hook| hook.event == *event));
        events
    }

    pub fn remove(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        let mut document = Document::parse(text, false)?;
        while let Some(hook) = self.find(&document).pop() {
            let place = hook.place();
            document.remove(if hook.is_alone { &place[..3] } else { &place }, blanks)?;
        }
        Ok(document.text)
    }

    pub fn are_switched_off(&self, document: &Document) -> bool {
        self.hooks
            .off_switch
            .is_some_and(|(place, off)| document.get(place) == Some(off.into()))
    }
}
