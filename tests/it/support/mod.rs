//! A sealed world for the binary: a temporary home and an empty environment.

mod transcript;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
pub use transcript::{Transcript, tides};

pub const DEJA: &str = env!("CARGO_BIN_EXE_deja");
/// Only ever reached by a test that fails.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Home {
    directory: tempfile::TempDir,
    /// Set for every command.
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A process that is killed when this is dropped.
pub struct Running(pub std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// How many rounds a seeded test runs: `usual`, or what `ROUNDS` says.
pub fn rounds(usual: u32) -> u32 {
    std::env::var("ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

impl Home {
    pub fn new() -> Self {
        Self::named(".tmp")
    }

    /// A home whose folder's name starts with `prefix`.
    pub fn named(prefix: &str) -> Self {
        Self {
            directory: tempfile::TempDir::with_prefix(prefix).unwrap(),
            variables: Vec::new(),
        }
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn path(&self, below: &str) -> PathBuf {
        self.root().join(below)
    }

    pub fn data(&self) -> PathBuf {
        self.path(".local/share/deja")
    }

    pub fn write(&self, below: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, below: &str, content: impl AsRef<[u8]>) {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(content.as_ref())
            .unwrap();
    }

    pub fn settings(&self, toml: &str) {
        self.write(".config/deja/config.toml", toml);
    }

    /// The binary, ready to start in this home.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(Path::new(DEJA), arguments)
    }

    pub fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .env("HOME", self.root())
            .env("TZ", "UTC");
        command
            .env("XDG_DATA_HOME", self.path(".local/share"))
            .env("XDG_CONFIG_HOME", self.path(".config"));
        if cfg!(windows) {
            // Windows finds the home by other names, and starts no program without SystemRoot.
            command.env("USERPROFILE", self.root());
            command.env("LOCALAPPDATA", self.path(".local/share"));
            command.env("APPDATA", self.path(".config"));
            command.env("SystemRoot", std::env::var_os("SystemRoot").unwrap());
        }
        command
            .envs(self.variables.iter().cloned())
            .current_dir(self.root())
            .stdin(Stdio::null());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        Running(
            self.command(arguments)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The stdout of a command that has to succeed.
    #[track_caller]
    pub fn deja(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(
            ran.code,
            Some(0),
            "deja {arguments:?}: {}{}",
            ran.stdout,
            ran.stderr
        );
        ran.stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.deja(&[&arguments[..1], &["--json"], &arguments[1..]].concat()))
            .unwrap()
    }

    /// The ids of all sessions, sub-agents too, sorted.
    #[track_caller]
    pub fn sessions(&self) -> Vec<String> {
        let mut ids = strings(&self.json(&["sessions", "--all"])["sessions"], "session");
        ids.sort();
        ids
    }

    /// The text of each of a session's turns.
    #[track_caller]
    pub fn turns(&self, session: &str) -> Vec<String> {
        strings(&self.json(&["show", session])["turns"], "text")
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // A named pipe leaves no file to tell by.
        if cfg!(windows) || self.data().join("control.sock").exists() {
            self.run(&["stop"]);
        }
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn strings(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|object| object[field].as_str().unwrap().to_owned())
        .collect()
}

/// Waits until `holds`, for what another process does in its own time.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Every file below a folder, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.retain(|path| path.is_file());
    files.sort();
    files
}
