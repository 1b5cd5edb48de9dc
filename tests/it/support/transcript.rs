//! Writing a Claude Code transcript in a few lines.

use serde_json::{Value, json};

use super::Home;

#[derive(Clone)]
pub struct Transcript {
    id: String,
    began_in: String,
    cwd: String,
    clock: jiff::Timestamp,
    pub lines: Vec<String>,
}

impl Transcript {
    pub fn new(id: &str, cwd: &str) -> Self {
        Self {
            id: id.into(),
            began_in: cwd.into(),
            cwd: cwd.into(),
            clock: jiff::Timestamp::UNIX_EPOCH,
            lines: Vec::new(),
        }
        .at("2026-03-14T09:00:00Z")
    }

    /// Sets the time of the next record. Each later one is a second after the last.
    pub fn at(self, time: &str) -> Self {
        Self {
            clock: time.parse().unwrap(),
            ..self
        }
    }

    /// Sets the directory of the next records. The file stays where the session began.
    pub fn in_directory(self, cwd: &str) -> Self {
        let cwd = cwd.into();
        Self { cwd, ..self }
    }

    pub fn user(self, text: &str) -> Self {
        self.record("user", text.into())
    }

    pub fn assistant(self, text: &str) -> Self {
        self.record("assistant", json!([{ "type": "text", "text": text }]))
    }

    pub fn command(self, command: &str, exit_code: i32, output: &str) -> Self {
        let output = if exit_code == 0 {
            output.to_owned()
        } else {
            format!("Exit code {exit_code}\n{output}")
        };
        self.tool(
            "Bash",
            json!({ "command": command }),
            exit_code != 0,
            &output,
        )
    }

    /// `path` is below the session's directory.
    pub fn edit(self, path: &str, old: &str, new: &str) -> Self {
        let input = json!({ "file_path": format!("{}/{path}", self.cwd), "old_string": old, "new_string": new });
        self.tool("Edit", input, false, "updated")
    }

    /// A call that has no result yet.
    pub fn call(self, name: &str, input: Value) -> Self {
        let id = self.next_call();
        let call = json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]);
        self.record("assistant", call)
    }

    pub fn tool(self, name: &str, input: Value, is_error: bool, output: &str) -> Self {
        let id = self.next_call();
        self.call(name, input).record(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output }]),
        )
    }

    fn next_call(&self) -> String {
        format!("call-{}", self.lines.len())
    }

    fn record(mut self, kind: &str, content: Value) -> Self {
        let record = json!({
            "type": kind, "uuid": format!("{}-{}", self.id, self.lines.len()), "sessionId": self.id, "cwd": self.cwd,
            "timestamp": self.clock.to_string(), "message": { "role": kind, "content": content },
        });
        self.lines.push(format!("{record}\n"));
        self.clock += jiff::SignedDuration::from_secs(1);
        self
    }

    /// The id as deja prints it.
    pub fn session(&self) -> String {
        format!("claude-code:{}", self.id)
    }

    /// Where it lies below the home.
    pub fn path(&self) -> String {
        format!(
            ".claude/projects/{}/{}.jsonl",
            self.began_in
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
            self.id
        )
    }

    /// Writes the whole file.
    pub fn save(self, home: &Home) -> Self {
        home.write(&self.path(), self.lines.concat());
        self
    }
}

/// A short session with a question, a failure, its fix and an answer.
pub fn tides(id: &str) -> Transcript {
    Transcript::new(id, "/srv/tides")
        .user(&format!(
            "Why is the forecast of station {id} an hour late?"
        ))
        .command("cargo test", 101, "assertion failed: peak == noon")
        .edit("src/phase.rs", "local", "utc")
        .command("cargo test", 0, "test result: ok")
        .assistant("The harmonic phases were read as local time. They are UTC now.")
}
