//! What differs between systems, tried through the binary. `scripts/test-wine` runs the Windows
//! build of it. Every path has a space and a letter outside ASCII.

#[allow(dead_code, unused_imports, reason = "the other tests use the rest")]
#[path = "../it/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{DEJA, Home, Running, Transcript, eventually, files, strings};

const PROJECT: &str = "marée haute";
const QUESTION: &str = "Why are the predicted tide heights at Brest half a metre too low?";
const ANSWER: &str = "The predicted tide heights at Brest were too low because the harmonic table \
                      uses mean sea level. We decided to add the chart datum offset.";

fn project(home: &Home) -> String {
    home.path(PROJECT).display().to_string()
}

fn session(home: &Home, id: &str) -> Transcript {
    Transcript::new(id, &project(home))
        .user(QUESTION)
        .assistant(ANSWER)
}

fn home() -> Home {
    let mut home = Home::named("Zoë Ørsted ");
    home.variables
        .push(("DEJA_HOOK_DEADLINE_MS".into(), "90000".into()));
    home.write(&format!("{PROJECT}/.git/HEAD"), "ref: refs/heads/main\n");
    session(&home, "first").save(&home);
    home
}

fn is_running(home: &Home) -> bool {
    home.json(&["status"])["indexer_running"] == true
}

fn watch(home: &Home) -> Running {
    let indexer = home.start(&["watch"]);
    eventually("the indexer has read the stores", || {
        home.data().join("views/CURRENT").exists() && !home.sessions().is_empty()
    });
    indexer
}

/// Returns only once every handle of the hook's stdout is closed, as hosts do.
fn ask_hook(home: &Home, directory: &Path) -> String {
    let mut hook = home.command(&["hook", "claude-code"]);
    hook.current_dir(directory).stdin(Stdio::piped());
    hook.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = hook.spawn().unwrap();
    let payload = json!({
        "hook_event_name": "UserPromptSubmit", "session_id": "now", "cwd": project(home), "prompt": QUESTION,
    });
    write!(hook.stdin.take().unwrap(), "{payload}").unwrap();
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// `deja reasonix-ext`, after its handshake.
struct Extension {
    process: Running,
    stdout: BufReader<ChildStdout>,
}

impl Extension {
    fn start(home: &Home) -> Self {
        let mut command = home.command(&["reasonix-ext"]);
        command.current_dir(project(home));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Running(command.spawn().unwrap());
        let stdout = BufReader::new(process.0.stdout.take().unwrap());
        let mut extension = Self { process, stdout };
        let handshake = json!({
            "protocolVersion": "2",
            "manifest": { "intercepts": ["input.receive"], "capabilities": ["interceptors"] },
            "session": { "sessionId": "boot", "workspaceRoot": project(home), "generation": 1 },
        });
        extension.call("extension/initialize", handshake);
        extension.send(&json!({ "jsonrpc": "2.0", "method": "extension/initialized" }));
        extension
    }

    fn send(&mut self, frame: &Value) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{frame}").unwrap();
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let lines = (&mut self.stdout).lines();
        let mut frames = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        frames.find(|frame| frame["method"].is_null()).unwrap()
    }

    fn ask(&mut self) -> String {
        let params = json!({ "event": "input.receive", "payload": { "text": QUESTION }, "timeoutMillis": 60_000 });
        self.call("extension/intercept", params).to_string()
    }
}

#[test]
fn history_is_indexed_searched_replayed_and_carried_in_an_archive() {
    let home = home();
    let hits = home.json(&["search", "--project", &project(&home), "harmonic"]);
    assert_eq!(strings(&hits["hits"], "session"), ["claude-code:first"]);
    home.deja(&["replay"]);
    home.deja(&["doctor", "--deep"]);
    let archive = home.path("état civil.deja").display().to_string();
    home.deja(&["export", &archive]);

    let other = Home::named("Zoë Ørsted ");
    other.deja(&["import", &archive]);
    assert_eq!(other.turns("first"), [QUESTION, ANSWER]);
}

#[test]
fn the_indexer_follows_the_stores_and_takes_commands_through_its_channel() {
    let home = home();
    let mut indexer = watch(&home);
    let second = session(&home, "second").save(&home);
    eventually("a new file is read", || home.sessions().len() == 2);

    // Codex keeps its transcript open like this.
    let mut open = File::options()
        .append(true)
        .open(home.path(&second.path()))
        .unwrap();
    let line = second.user("And at Dover?").lines.pop().unwrap();
    open.write_all(line.as_bytes()).unwrap();
    eventually("a new line is read", || home.turns("second").len() == 3);

    let archive = home.path("état civil.deja").display().to_string();
    for command in [&["index"][..], &["replay"], &["export", &archive]] {
        home.deja(command);
    }
    assert!(indexer.0.try_wait().unwrap().is_none());
    assert_eq!(home.json(&["stop"])["stopped"], true);
    assert!(indexer.0.wait().unwrap().success());
}

#[test]
fn a_hook_starts_an_indexer_that_holds_neither_its_pipes_nor_its_directory() {
    let home = home();
    home.deja(&["index"]);
    let worktree = home.path("à jeter");
    fs::create_dir(&worktree).unwrap();
    assert!(ask_hook(&home, &worktree).contains("chart datum"));

    // Had the hook's caller waited for the indexer, there would be none now.
    eventually("the indexer runs", || is_running(&home));
    fs::remove_dir(&worktree).unwrap();
    session(&home, "second").save(&home);
    eventually("it indexes", || home.sessions().len() == 2);
    assert_eq!(home.json(&["stop"])["stopped"], true);
}

#[test]
fn the_extension_recalls_and_forgetting_succeeds_beside_it() {
    let home = home();
    home.deja(&["index"]);
    let mut extension = Extension::start(&home);
    assert!(extension.ask().contains("chart datum"));
    eventually("the indexer runs", || is_running(&home));

    std::thread::scope(|scope| {
        let forget = scope.spawn(|| home.deja(&["forget", "first", "--yes"]));
        while !forget.is_finished() {
            extension.ask();
            home.run(&["search", "harmonic"]);
        }
    });
    assert!(home.sessions().is_empty());
    drop(extension);
    assert!(!Extension::start(&home).ask().contains("chart datum"));
    home.deja(&["stop"]);
    for file in files(&home.data()) {
        let content = fs::read(&file).unwrap();
        assert!(
            !String::from_utf8_lossy(&content).contains("harmonic"),
            "{file:?}"
        );
    }
}

#[cfg(windows)]
#[test]
fn forgetting_does_not_claim_success_while_a_file_cannot_be_removed() {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_SHARE_READ: u32 = 1;
    let home = home();
    home.deja(&["index"]);
    let mut views = files(&home.data().join("views")).into_iter();
    let store = views.find(|file| file.extension().is_some_and(|it| it == "store"));
    let store = store.unwrap();
    let mut options = File::options();
    let reader = options.read(true).share_mode(FILE_SHARE_READ).open(&store);

    let refused = home.run(&["forget", "first", "--yes"]);
    assert!(refused.stderr.contains("Cannot remove"), "{refused:?}");
    drop(reader.unwrap());
    home.deja(&["replay"]);
    assert!(!store.exists() && home.sessions().is_empty());
}

#[test]
fn installing_names_the_binary_and_uninstalling_gives_the_files_back() {
    let home = home();
    let folder = home.path("mes outils à moi");
    let program = folder.join(Path::new(DEJA).file_name().unwrap());
    fs::create_dir(&folder).unwrap();
    // A copy's handle could leak into another test's child, which would keep it from running.
    if fs::hard_link(DEJA, &program).is_err() {
        fs::copy(DEJA, &program).unwrap();
    }
    let run = |arguments: &[&str]| {
        eventually("the program starts", || {
            let Ok(output) = home.command_of(&program, arguments).output() else {
                return false;
            };
            assert!(output.status.success(), "{output:?}");
            true
        });
    };
    let settings = home.write(
        ".claude/settings.json",
        "{\r\n  \"model\": \"opus\"\r\n}\r\n",
    );
    let before = fs::read(&settings).unwrap();

    run(&["install", "reasonix-auto", "claude-code-auto", "codex-auto"]);
    let is_wired = |file: &PathBuf| {
        fs::read_to_string(file).is_ok_and(|text| text.contains("mes outils à moi"))
    };
    let mut manifests = files(home.root());
    manifests.retain(|file| file.ends_with("reasonix-plugin.json"));
    assert_eq!(manifests.len(), 1);
    let wired = [
        manifests.remove(0),
        settings.clone(),
        home.path(".codex/hooks.json"),
        home.path(".codex/config.toml"),
    ];
    assert!(wired.iter().all(is_wired));

    run(&["uninstall", "--all"]);
    assert!(!wired.iter().any(is_wired));
    assert_eq!(fs::read(&settings).unwrap(), before);
    assert!(!is_running(&home));
}
