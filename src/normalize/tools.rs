//! What a tool call means. Agents differ mostly in the names of tools and arguments, so one table
//! serves them all. Names are compared without case, `_` and `-`.

use std::borrow::Cow;

use itertools::Itertools;
use serde_json::Value;

use super::dialog::Question;
use super::json::Json;
use super::{background, echo, patch, shapes};
use crate::model::{Body, Command, Edit, Tool, path};
use crate::{redact, text};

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
#[rustfmt::skip]
const QUESTION_TOOLS: &[&str] = &[
    "askuserquestion", "askuser", "askquestion", "askquestions", "ask", "question", "requestuserinput", "clarify",
];
const PLAN_TOOLS: &[&str] = &["exitplanmode"];
/// Tools that ask how a job in the background is doing.
const JOB_TOOLS: &[&str] = &["taskoutput", "bashoutput", "joboutput", "wait"];
/// Parts of the names of tools that are known to be neither commands nor edits.
#[rustfmt::skip]
const OTHER_TOOLS: &[&str] = &[
    "mcp", "web", "fetch", "browse", "search", "agent", "task", "team", "message", "memory", "image", "plan", "to do",
];
const SHELL_PROGRAMS: &[&str] = &[
    "sh",
    "bash",
    "zsh",
    "dash",
    "fish",
    "pwsh",
    "powershell",
    "cmd",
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
/// Claude Code's, and two of Codex.
const UNSANDBOXED: &[&str] = &[
    "dangerouslydisablesandbox",
    "sandboxpermissions",
    "withescalatedpermissions",
];
const JOB: &[&str] = &["taskid", "bashid", "shellid", "jobid", "jobids"];

/// Enough of another tool's arguments to tell what it was asked.
const INPUT_BYTES: usize = 400;
const TO_DO_ENTRIES: usize = 12;
const TO_DO_ENTRY_BYTES: usize = 200;
const FINISHED: &[&str] = &["completed", "done", "cancelled", "deleted"];

/// A call whose meaning depends on its result or on earlier calls.
pub enum Exchange {
    Questions(Vec<Question>),
    Plan(String),
    /// It asks after these jobs, or after all if it names none.
    Jobs(Vec<String>),
    /// It reads the file that this job's output goes to.
    JobFile(String),
    /// It adds this entry to the to-do list.
    NewTask(String),
    /// It takes the entry with this id off the list.
    FinishedTask(String),
}

impl Exchange {
    pub fn of(name: &str, arguments: &Value) -> Option<Self> {
        match plain(name).as_str() {
            tool if QUESTION_TOOLS.contains(&tool) => {
                let questions = Question::all_in(arguments);
                (!questions.is_empty()).then_some(Self::Questions(questions))
            }
            tool if PLAN_TOOLS.contains(&tool) => {
                Some(Self::Plan(string(arguments, &["plan"]).unwrap_or_default()))
            }
            tool if JOB_TOOLS.contains(&tool) => {
                let jobs = argument(arguments, JOB).map_or(&[][..], shapes::one_or_many);
                Some(Self::Jobs(jobs.iter().filter_map(Json::owned).collect()))
            }
            "read" | "readfile" => {
                let path = argument(arguments, PATH)?.text();
                Some(Self::JobFile(background::job_writing_to(path)?.to_owned()))
            }
            "taskcreate" => Some(Self::NewTask(to_do_entry(&string(
                arguments,
                &["subject"],
            )?))),
            "taskupdate" if FINISHED.contains(&arguments["status"].text()) => {
                Some(Self::FinishedTask(string(arguments, &["taskid"])?))
            }
            _ => None,
        }
    }
}

fn plain(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-'))
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

/// The argument that has the earliest of these names.
fn argument<'a>(arguments: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let ranked = arguments
        .fields()
        .filter(|(_, value)| !value.is_null())
        .filter_map(|(key, value)| {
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
    let tool = plain(name);
    let arguments = arguments.decoded();
    if SHELLS.contains(&tool.as_str()) {
        let command = argument(&arguments, COMMAND).map(command_line);
        return vec![Body::Command(Command {
            leaves_sandbox: argument(&arguments, UNSANDBOXED)
                .is_some_and(|asked| *asked == true || *asked == "require_escalated"),
            ..Command::new(command.unwrap_or_default())
        })];
    }
    if EDITORS.contains(&tool.as_str()) {
        return edits(&arguments).into_iter().map(Body::Edit).collect();
    }
    if (tool.contains("todo") || tool == "updateplan")
        && let Some(list) = argument(&arguments, &["todos", "plan"])
    {
        return vec![to_do_list(unfinished(&list.decoded()))];
    }
    if echo::is_dejas_tool(name) || LOOKERS.iter().any(|looker| tool.starts_with(looker)) {
        return Vec::new();
    }
    let input = arguments
        .fields()
        .filter_map(|(_, value)| value.some())
        .join(" ");
    vec![other(name, &input)]
}

/// A call that is neither a command nor an edit.
pub fn other(name: &str, input: &str) -> Body {
    Body::Tool(Tool {
        name: name.to_owned(),
        input: masked_line(input, INPUT_BYTES),
        ..Tool::default()
    })
}

/// Whether a tool that is neither a command nor an edit is known to be neither.
pub fn is_familiar(name: &str) -> bool {
    let name = plain(name);
    OTHER_TOOLS.iter().any(|part| name.contains(part))
}

/// Text is masked before it is cut, as a cut could hide a credential from its rule.
fn masked_line(text: &str, bytes: usize) -> String {
    text::line(&redact::text(text), bytes)
}

fn to_do_entry(entry: &str) -> String {
    masked_line(entry, TO_DO_ENTRY_BYTES)
}

/// The item that stands for the agent's to-do list, from the entries that are not done.
pub fn to_do_list(entries: impl Iterator<Item = String>) -> Body {
    Body::Tool(Tool {
        name: Tool::TO_DO.to_owned(),
        input: entries.take(TO_DO_ENTRIES).join("\n"),
        ..Tool::default()
    })
}

fn unfinished(list: &Value) -> impl Iterator<Item = String> {
    list.list()
        .iter()
        .filter(|entry| !FINISHED.contains(&entry["status"].text()))
        .filter_map(|entry| string(entry, &["content", "step", "description", "title"]))
        .map(|entry| to_do_entry(&entry))
}

/// A command given as a string or as a list of words, without a `bash -lc` wrapper.
pub fn command_line(command: &Value) -> String {
    let Some(words) = command.as_array() else {
        return command.text().to_owned();
    };
    let words: Vec<&str> = words.iter().map(Json::text).collect();
    match words[..] {
        [program, .., "-c" | "-lc" | "-Command" | "/c", script] if is_shell(program) => {
            script.to_owned()
        }
        _ => shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" ")),
    }
}

fn is_shell(program: &str) -> bool {
    SHELL_PROGRAMS.contains(&path::file_name(program).trim_end_matches(".exe"))
}

fn edits(arguments: &Value) -> Vec<Edit> {
    if arguments["command"] == "view" {
        return Vec::new();
    }
    let path = string(arguments, PATH).unwrap_or_default();
    match parts(arguments) {
        Some(parts) => parts
            .list()
            .iter()
            .flat_map(|part| edits_in_part(&path, part))
            .collect(),
        None => edits_in_part(&path, arguments),
    }
}

/// The list of replacements, if the call makes several.
fn parts(arguments: &Value) -> Option<Cow<'_, Value>> {
    let content = &arguments["content"];
    let parts = match argument(arguments, PARTS) {
        Some(parts) => parts.decoded(),
        None if argument(&content[0], OLD).is_some() => Cow::Borrowed(content),
        None => return None,
    };
    (!parts.list().is_empty()).then_some(parts)
}

/// `path` serves where the part names no file.
fn edits_in_part(path: &str, part: &Value) -> Vec<Edit> {
    let path = string(part, PATH).unwrap_or_else(|| path.to_owned());
    let old = string(part, OLD);
    let new = string(part, NEW);
    let given = part.as_str().or_else(|| argument(part, PATCH)?.as_str());
    let patch = match (given, &old, &new) {
        (Some(patch), _, _) => patch,
        (None, None, Some(new)) if patch::opens_with_search_block(new) => new,
        _ => "",
    };
    let patched = patch::edits(&path, patch);
    if patched.is_empty() {
        vec![Edit::new(path, old, new)]
    } else {
        patched
    }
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
