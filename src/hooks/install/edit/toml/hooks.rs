//! The list `hooks` of a TOML file, whose members are known by their positions.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use toml_edit::Item;

use super::{add_member, parse, without_member};
use crate::hooks::install::edit::{quoted, splice};

const LIST: &str = "hooks";

/// Each hook's `event` and `command`.
pub fn all(text: &str) -> Result<Vec<Value>> {
    let document = parse(text)?;
    let hooks = (0..).map_while(|index: usize| document.get(LIST)?.get(index));
    let read = |hook: &Item| {
        let field = |name: &str| hook.get(name).and_then(Item::as_str);
        json!({ "event": field("event"), "command": field("command") })
    };
    Ok(hooks.map(read).collect())
}

pub fn add(text: &str, hook: &Value) -> Result<String> {
    let edited = add_member(text, LIST, parse(text)?.get(LIST), true, hook)?;
    ensure!(parse(&edited).is_ok(), "`{LIST}` is not a list");
    Ok(edited)
}

pub fn set_command(text: &str, index: usize, command: &str) -> Result<String> {
    let document = parse(text)?;
    let written = document
        .get(LIST)
        .and_then(|hooks| hooks.get(index)?.get("command"));
    if written.and_then(Item::as_str) == Some(command) {
        return Ok(text.to_owned());
    }
    let span = written
        .and_then(Item::span)
        .context("the hook has no place in the file")?;
    Ok(splice(text, span, &quoted(command)))
}

pub fn remove(text: &str, index: usize) -> Result<String> {
    let document = parse(text)?;
    let hooks = document.get(LIST).context("there are no hooks")?;
    let edited = without_member(
        text,
        hooks,
        hooks.get(index).context("there is no such hook")?,
    )?;
    ensure!(
        parse(&edited).is_ok(),
        "deja's hook has a form that it cannot remove"
    );
    Ok(edited)
}
