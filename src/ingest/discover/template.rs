//! Templates of directories, as in [`Location::roots`](crate::ingest::Location::roots).

use std::path::PathBuf;

use crate::platform::Environment;

const CONFIG: &[&str] = &[
    "${XDG_CONFIG_HOME:-~/.config}",
    "~/Library/Application Support",
    "${APPDATA:-~/AppData/Roaming}",
];
const DATA: &[&str] = &[
    "${XDG_DATA_HOME:-~/.local/share}",
    "~/Library/Application Support",
    "${LOCALAPPDATA:-~/AppData/Local}",
    "${APPDATA:-~/AppData/Roaming}",
];

/// The paths that a template stands for. A variable's value is never read as a template.
pub fn expand(template: &str, env: &Environment) -> Vec<PathBuf> {
    for (name, bases) in [("<config>", CONFIG), ("<data>", DATA)] {
        if let Some(rest) = template.strip_prefix(name) {
            let expand_base = |base| expand(&format!("{base}{rest}"), env);
            return bases.iter().flat_map(expand_base).collect();
        }
    }
    if let Some((before, choices, after)) = split_at_choice(template) {
        let expand_choice = |choice| expand(&format!("{before}{choice}{after}"), env);
        return choices.split(',').flat_map(expand_choice).collect();
    }
    match substitute(template, env) {
        Some(path) => vec![env.path(&path)],
        None => Vec::new(),
    }
}

/// What lies before, in and after the first `{a,b}`.
fn split_at_choice(template: &str) -> Option<(&str, &str, &str)> {
    let mut braces = template.match_indices('{').map(|(at, _)| at);
    let start = braces.find(|at| !template[..*at].ends_with('$'))?;
    let (choices, after) = template[start + 1..].split_once('}')?;
    Some((&template[..start], choices, after))
}

/// Fills in the variables. None if one is unset and has no default.
fn substitute(template: &str, env: &Environment) -> Option<String> {
    let Some((before, rest)) = template.split_once("${") else {
        return Some(template.to_owned());
    };
    let (inside, after) = split_at_closing_brace(rest)?;
    let (name, default) = match inside.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (inside, None),
    };
    let value = match env.variable(name) {
        Some(value) => value.to_owned(),
        None => substitute(default?, env)?,
    };
    Some(format!("{before}{value}{}", substitute(after, env)?))
}

/// `text` follows an opening brace, and may hold further pairs.
fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '}' if depth == 0 => return Some((&text[..at], &text[at + 1..])),
            '}' => depth -= 1,
            '{' => depth += 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn templates_follow_variables_and_choices() {
        let env = Environment::new(
            Path::new("/h"),
            Path::new("/cwd"),
            [("B".into(), "/odd {x,y} ${A}".into())],
        );
        let paths = |template| {
            expand(template, &env)
                .iter()
                .map(|path| path.display().to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(paths("${A:-${B:-~/.b}}/s"), ["/odd {x,y} ${A}/s"]);
        assert_eq!(paths("${A:-~/.a}/{x,y}"), ["/h/.a/x", "/h/.a/y"]);
        assert_eq!(
            paths("<config>/App"),
            [
                "/h/.config/App",
                "/h/Library/Application Support/App",
                "/h/AppData/Roaming/App"
            ]
        );
        assert!(paths("${A}/s").is_empty());
    }
}
