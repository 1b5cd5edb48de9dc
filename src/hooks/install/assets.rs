//! The files that deja installs whole. Each ends with a line by which deja knows it again.

use super::edit::{NAME, quoted};
use crate::agents::wiring::Plugin;

const MARK: &str = "Written by `deja install`, which replaces it. `deja uninstall` removes it.";
const PLACEHOLDER: &str = "\"__DEJA__\"";

pub fn skill() -> String {
    marked(include_str!("../../../skills/deja-history/SKILL.md"))
}

pub fn command() -> String {
    marked(include_str!("../../../commands/deja.md"))
}

fn marked(markdown: &str) -> String {
    format!("{markdown}\n<!-- {MARK} -->\n")
}

pub fn plugin(plugin: &Plugin, agent: &str, binary: &str) -> String {
    let source = plugin.source.replace("\"__AGENT__\"", &quoted(agent));
    let comment = if plugin.file.ends_with(".py") {
        "#"
    } else {
        "//"
    };
    format!(
        "{}\n{comment} {MARK}\n",
        source.replace(PLACEHOLDER, &quoted(binary))
    )
}

pub fn manifest() -> String {
    format!("name: {NAME}\ndescription: Recall from past sessions\n# {MARK}\n")
}

/// The binary that an installed plugin starts.
pub fn plugin_program(plugin: &Plugin, installed: &str) -> Option<String> {
    let (before_placeholder, _) = plugin.source.split_once(PLACEHOLDER)?;
    let declaration = before_placeholder.lines().last()?;
    let (_, value) = installed.split_once(declaration)?;
    let mut strings = serde_json::Deserializer::from_str(value).into_iter();
    strings.next()?.ok()
}

pub fn is_own(content: &str) -> bool {
    content.contains(MARK)
}
