//! What a tool call means. Agents differ mostly in the names of tools and arguments, so one table
//! serves them all. Names are compared without case, `_` and `-`.

use serde_json::Value;

use super::json::Json;
use super::patch;
use crate::model::{Body, Command, Edit, Tool};

#[rustfmt::skip]
const SHELLS: &[&str] = &[
    "bash", "shell", "localshell", "shellcommand", "powershell", "pwsh", "terminal", "exec", "execcommand", "execshell",
    "executebash", "executecommand", "executepwsh", "runcommand", "runinterminal", "runshellcommand", "runterminalcmd",
    "runterminalcommand", "runterminalcommandv2", "execute", "sysosshell",
];
#[rustfmt::skip]
const EDITORS: &[&str] = &[
    "edit", "editfile", "editfilev2", "editor", "multiedit", "notebookedit", "replace", "replacefilecontent",
    "multireplacefilecontent", "replaceinfile", "replacestringinfile", "multireplacestringinfile", "searchreplace",
    "searchandreplace", "singlefindandreplace", "strreplace", "strreplaceeditor", "texteditor", "write", "writefile",
    "writetofile", "create", "createfile", "createnewfile", "fswrite", "fsappend", "insertcontent", "applydiff",
    "applypatch", "patch", "deletefile", "deleterange", "deletesymbol", "movefile", "sysosedit", "sysoswrite",
];
/// Tools that only look around or keep a list. Their output is the project's text, not its history.
#[rustfmt::skip]
const LOOKERS: &[&str] = &[
    "read", "fsread", "sysosread", "view", "grep", "glob", "ls", "list", "find", "search", "todo", "updatetodo", "updateplan",
    "taskcreate", "taskupdate", "tasklist", "toolsearch", "skill", "enterplanmode", "getmcptools", "getdynamictools",
];

const COMMAND: &[&str] = &["command", "cmd", "commandline"];
#[rustfmt::skip]
const PATH: &[&str] = &[
    "filepath", "path", "targetfile", "absolutepath", "notebookpath", "relativeworkspacepath", "destinationpath", "file",
];
const OLD: &[&str] = &[
    "oldstring",
    "oldstr",
    "oldtext",
    "search",
    "find",
    "before",
    "targetcontent",
];
#[rustfmt::skip]
const NEW: &[&str] = &[
    "newstring", "newstr", "newtext", "replace", "replacementcontent", "content", "contents", "codecontent", "filetext",
    "newsource", "after", "text",
];
const PARTS: &[&str] = &["edits", "replacements", "replacementchunks", "operations"];
const PATCH: &[&str] = &["patch", "patchtext", "input", "diff"];

/// Enough of another tool's arguments to tell what it was asked.
const INPUT_BYTES: usize = 400;
const TO_DO_ENTRIES: usize = 12;

fn plain(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-'))
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

fn argument<'a>(arguments: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let present = arguments
        .as_object()?
        .iter()
        .filter(|(_, value)| !value.is_null());
    let ranked = present.filter_map(|(key, value)| {
        let key = plain(key);
        Some((names.iter().position(|name| *name == key)?, value))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, value)| value)
}

fn string(arguments: &Value, names: &[&str]) -> Option<String> {
    argument(arguments, names)?.as_str().map(str::to_owned)
}

/// The commands, edits or other work that a call stands for. `arguments` may be JSON in a string.
pub fn interpret(name: &str, arguments: &Value) -> Vec<Body> {
    let (tool, arguments) = (plain(name), arguments.decoded());
    if SHELLS.contains(&tool.as_str()) {
        let command = argument(&arguments, COMMAND)
            .map(command_line)
            .unwrap_or_default();
        return vec![Body::Command(Command {
            command,
            ..Command::default()
        })];
    }
    if EDITORS.contains(&tool.as_str()) {
        return edits(&arguments).into_iter().map(Body::Edit).collect();
    }
    if let Some(list) = argument(&arguments, &["todos", "plan"])
        .filter(|_| tool.contains("todo") || tool == "updateplan")
    {
        return vec![Body::Tool(Tool {
            name: Tool::TO_DO.to_owned(),
            input: unfinished(&list.decoded()),
            ..Tool::default()
        })];
    }
    if is_deja(name) || LOOKERS.iter().any(|looker| tool.starts_with(looker)) {
        return Vec::new();
    }
    let values = arguments
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.values());
    let input = values.filter_map(Json::some).collect::<Vec<_>>().join(" ");
    // Masked before it is cut, as a cut could hide a credential from its rule.
    let input = crate::text::line(&crate::redact::text(&input), INPUT_BYTES);
    vec![Body::Tool(Tool {
        name: name.to_owned(),
        input,
        ..Tool::default()
    })]
}

/// A call whose file the agent has resolved. The argument may start with `~`, or be relative to another directory.
pub fn interpret_at(path: Option<&str>, name: &str, arguments: &Value) -> Vec<Body> {
    let mut work = interpret(name, arguments);
    if let (Some(path), [Body::Edit(edit)]) = (path, &mut work[..]) {
        path.clone_into(&mut edit.path);
    }
    work
}

/// The entries of a to-do list that are not done, one a line.
fn unfinished(list: &Value) -> String {
    let is_open =
        |entry: &&Value| !matches!(entry["status"].text(), "completed" | "done" | "cancelled");
    let entries = list
        .list()
        .iter()
        .filter(is_open)
        .filter_map(|entry| string(entry, &["content", "step", "description", "title"]));
    entries
        .take(TO_DO_ENTRIES)
        .map(|entry| crate::text::line(&crate::redact::text(&entry), INPUT_BYTES / 2))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Hosts name an MCP tool after its server: `mcp__deja__search`, `deja_search`, `mcp-tool:deja/search`.
fn is_deja(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| part == "deja")
}

/// A command given as a string or as a list of words, without a `bash -lc` wrapper.
pub fn command_line(command: &Value) -> String {
    let Some(words) = command.as_array() else {
        return command.text().to_owned();
    };
    let words: Vec<&str> = words.iter().map(Json::text).collect();
    let is_shell = |program: &str| {
        let name = program
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or(program)
            .trim_end_matches(".exe");
        [
            "sh",
            "bash",
            "zsh",
            "dash",
            "fish",
            "pwsh",
            "powershell",
            "cmd",
        ]
        .contains(&name)
    };
    match words[..] {
        [program, .., "-c" | "-lc" | "-Command" | "/c", script] if is_shell(program) => {
            script.to_owned()
        }
        _ => shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" ")),
    }
}

fn edits(arguments: &Value) -> Vec<Edit> {
    if arguments["command"] == "view" {
        return Vec::new();
    }
    let path = string(arguments, PATH).unwrap_or_default();
    let replacements = arguments
        .get("content")
        .filter(|content| argument(&content[0], OLD).is_some());
    let parts = argument(arguments, PARTS)
        .or(replacements)
        .map(Json::decoded);
    let parts = parts
        .as_deref()
        .map(Json::list)
        .filter(|parts| !parts.is_empty());
    let mut edits = Vec::new();
    for part in parts.unwrap_or(std::slice::from_ref(arguments)) {
        let path = string(part, PATH).unwrap_or_else(|| path.clone());
        let (old, new) = (string(part, OLD), string(part, NEW));
        let patch = part.as_str().or_else(|| argument(part, PATCH)?.as_str());
        let patch = patch.or(new
            .as_deref()
            .filter(|new| old.is_none() && patch::opens_with_search_block(new)));
        match patch
            .map(|patch| patch::edits(&path, patch))
            .filter(|found| !found.is_empty())
        {
            Some(found) => edits.extend(found),
            None => edits.push(Edit {
                path,
                old,
                new,
                ..Edit::default()
            }),
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_of_one_edit_read_alike() {
        let edit = Edit {
            path: "a.rs".into(),
            old: Some("x".into()),
            new: Some("y".into()),
            ..Edit::default()
        };
        for (name, arguments) in [
            (
                "Edit",
                json!({"file_path": "a.rs", "old_string": "x", "new_string": "y"}),
            ),
            (
                "edit",
                json!({"path": "a.rs", "edits": [{"oldText": "x", "newText": "y"}]}),
            ),
            (
                "str_replace",
                json!(r#"{"path": "a.rs", "oldStr": "x", "newStr": "y"}"#),
            ),
            (
                "apply_patch",
                json!("*** Begin Patch\n*** Update File: a.rs\n@@\n-x\n+y\n*** End Patch"),
            ),
            (
                "apply_diff",
                json!({"path": "a.rs", "diff": "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE"}),
            ),
        ] {
            assert_eq!(
                interpret(name, &arguments),
                [Body::Edit(edit.clone())],
                "{name}"
            );
        }
    }

    #[test]
    fn wrappers_reads_and_dejas_own_tools_are_left_out() {
        assert_eq!(
            command_line(&json!(["/bin/bash", "-lc", "make all"])),
            "make all"
        );
        assert_eq!(
            command_line(&json!(["grep", "-c", "two words"])),
            "grep -c 'two words'"
        );
        assert_eq!(interpret("Read", &json!({"file_path": "a.rs"})), []);
        assert_eq!(
            interpret("mcp__deja__search", &json!({"query": "tide"})),
            []
        );
    }
}
