//! The files that deja installs whole. Each ends with a line by which deja knows it again.

use super::edit::quoted;

const MARK: &str = "Written by `deja install`, which replaces it. `deja uninstall` removes it.";
const PLUGIN: &str = include_str!("opencode-plugin.js");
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

pub fn plugin(binary: &str) -> String {
    format!(
        "{}\n// {MARK}\n",
        PLUGIN.replace(PLACEHOLDER, &quoted(binary))
    )
}

/// The binary that an installed plugin starts.
pub fn plugin_program(installed: &str) -> Option<String> {
    let (before_placeholder, _) = PLUGIN.split_once(PLACEHOLDER)?;
    let declaration = before_placeholder.lines().last()?;
    let (_, value) = installed.split_once(declaration)?;
    let mut strings = serde_json::Deserializer::from_str(value).into_iter();
    strings.next()?.ok()
}

pub fn is_own(content: &str) -> bool {
    content.contains(MARK)
}
