//! One project wherever it lies. These tests run the real `git`.

mod corrections;
mod following;
mod keeping_out;
mod stores;
mod strangers;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, strings};

const TIDES: &str = "https://example.org/sea/tides.git";
const ORCHARD: &str = "https://example.org/farm/orchard.git";
const TEMPLATE: &str = "https://example.org/studio/starter.git";
const QUESTION: &str = "why was the harbour forecast an hour late after the clock change?";
const ANSWER: &str = "The harbour forecast was an hour late because the harmonic phases were read as \
                      local time after the clock change. We decided to keep the phases in UTC.";
const FAILURE: &str = "error[E0425]: cannot find value `chart_datum` in this scope";

/// A machine. Its folders are named from its home.
struct Machine {
    home: Home,
}

impl Machine {
    fn new() -> Self {
        let mut home = Home::new();
        let programs = std::env::var("PATH").unwrap();
        home.variables.push(("PATH".into(), programs));
        home.variables
            .push(("DEJA_HOOK_DEADLINE_MS".into(), "90000".into()));
        Self { home }
    }

    fn at(&self, folder: &str) -> String {
        let root = self.home.root().canonicalize().unwrap();
        root.join(folder).to_str().unwrap().to_owned()
    }

    #[track_caller]
    fn git(&self, folder: &str, arguments: &[&str]) {
        let mut git = self.home.command_of("git".as_ref(), &["-C", folder]);
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
    }

    /// A repository with a commit that no other has.
    fn repository(&self, folder: &str, origin: Option<&str>) {
        self.git(".", &["init", "--quiet", folder]);
        self.commit(folder);
        if let Some(url) = origin {
            self.git(folder, &["remote", "add", "origin", url]);
        }
    }

    fn commit(&self, folder: &str) {
        let unique = format!("{:?}", std::time::SystemTime::now());
        self.git(folder, &["commit", "--allow-empty", "--message", &unique]);
    }

    fn clone_as(&self, from: &str, folder: &str, origin: &str) {
        self.git(".", &["clone", "--quiet", from, folder]);
        self.git(folder, &["remote", "set-url", "origin", origin]);
    }

    fn worktree(&self, of: &str, folder: &str) {
        self.git(of, &["worktree", "add", "--detach", &self.at(folder)]);
    }

    fn folder(&self, folder: &str) {
        fs::create_dir_all(self.home.path(folder)).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        let to = self.home.path(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::rename(self.home.path(from), to).unwrap();
    }

    fn remove(&self, folder: &str) {
        fs::remove_dir_all(self.home.path(folder)).unwrap();
    }

    /// Copies a folder file by file, as a move to another disk does.
    fn copy(&self, from: &str, to: &str) {
        let (from, to) = (self.home.path(from), self.home.path(to));
        for file in crate::support::files(&from) {
            let copy = to.join(file.strip_prefix(&from).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(&copy, fs::read(&file).unwrap()).unwrap();
            let written = file.metadata().unwrap().modified().unwrap();
            let copy = fs::File::options().write(true).open(copy).unwrap();
            copy.set_modified(written).unwrap();
        }
    }

    /// A session of Claude Code with a fix, an edit and a conclusion.
    fn claude(&self, id: &str, folder: &str) -> Transcript {
        work(id, &self.at(folder)).save(&self.home)
    }

    fn codex(&self, id: &str, folder: &str, url: &str) {
        let header = json!({"id": id, "cwd": self.at(folder), "git": {"repository_url": url}});
        let prompt =
            json!({"type": "user_message", "message": format!("Chart the shoals of {id}.")});
        let line = |kind, payload| json!({"timestamp": "2026-03-14T10:00:00Z", "type": kind, "payload": payload});
        let lines = format!(
            "{}\n{}\n",
            line("session_meta", header),
            line("event_msg", prompt)
        );
        self.home
            .write(&format!(".codex/sessions/rollout-{id}.jsonl"), lines);
    }

    #[track_caller]
    fn index(&self) {
        self.home.deja(&["index"]);
    }

    /// Runs a command with `--project`.
    #[track_caller]
    fn ask(&self, command: &str, folder: &str, words: &[&str]) -> Value {
        let folder = self.at(folder);
        self.home
            .json(&[&[command, "--project", &folder], words].concat())
    }

    /// The agents' own ids of the sessions of a folder's project, sorted.
    #[track_caller]
    fn sessions(&self, folder: &str) -> Vec<String> {
        let mut ids = strings(&self.ask("sessions", folder, &[])["sessions"], "id");
        ids.sort();
        ids
    }

    #[track_caller]
    fn digest(&self, folder: &str) -> String {
        self.ask("digest", folder, &[])["text"].to_string()
    }

    #[track_caller]
    fn projects(&self) -> Vec<Value> {
        let listed = self.home.json(&["projects"]);
        listed["projects"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn import_from(&self, other: &Self) -> String {
        let archive = other.at("history.deja");
        other.index();
        other.home.deja(&["export", &archive]);
        self.home.deja(&["import", &archive])
    }

    /// What a program that is given `input` prints, when it is started in a folder.
    fn piped(&self, arguments: &[&str], folder: &str, input: &str) -> String {
        let mut command = self.home.command(arguments);
        command.current_dir(self.at(folder));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        drop(stdin);
        String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
    }

    /// What a hook adds to [`QUESTION`] in a new session.
    fn hook(&self, session: &str, folder: &str) -> String {
        let payload = json!({
            "hook_event_name": "UserPromptSubmit", "session_id": session,
            "cwd": self.at(folder), "prompt": QUESTION,
        });
        self.piped(&["hook", "claude-code"], folder, &payload.to_string())
    }

    /// Whether each view tells a folder of the work of [`work`]. They must all agree.
    #[track_caller]
    fn is_told(&self, folder: &str) -> bool {
        let file = format!("{}/src/phase.rs", self.at(folder));
        let answers = [
            self.ask("recall", folder, &["--", QUESTION])["text"] != "",
            self.ask("search", folder, &["harmonic"])["hits"] != json!([]),
            self.ask("fix", folder, &["--", FAILURE])["fixes"] != json!([]),
            self.ask("how", folder, &["test"])["commands"] != json!([]),
            self.ask("file", folder, &[&file])["changes"] != json!([]),
        ];
        assert!(answers == [answers[0]; 5], "in {folder}: {answers:?}");
        answers[0]
    }
}

fn work(id: &str, directory: &str) -> Transcript {
    Transcript::new(id, directory)
        .user(&format!(
            "The harbour forecast is an hour late after the clock change, at station {id}."
        ))
        .command("cargo test", 101, FAILURE)
        .edit("src/phase.rs", "+ chart_datum", "+ port.chart_datum")
        .command("cargo test", 0, "test result: ok. 4 passed; 0 failed")
        .assistant(ANSWER)
}
