//! `deja install` and `deja uninstall` on people's own files.

mod hosts;
mod reasonix;
mod settings;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{DEJA, Home, Transcript};

const SHARED_SKILL: &str = ".agents/skills/deja-history/SKILL.md";

/// Every file with its text, and every folder.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let mut tree = BTreeMap::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            tree.extend(self::tree(&path));
        }
        tree.insert(
            path.clone(),
            fs::read(path)
                .ok()
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        );
    }
    tree
}

#[track_caller]
fn read(home: &Home, below: &str) -> String {
    fs::read_to_string(home.path(below)).unwrap()
}

#[track_caller]
fn read_json(home: &Home, below: &str) -> Value {
    serde_json::from_str(&read(home, below)).unwrap()
}

/// Installs twice and uninstalls. Gives `file` as it was in between.
#[track_caller]
fn round_trip(home: &Home, target: &str, file: &str) -> String {
    let before = tree(home.root());
    home.deja(&["install", target]);
    let once = tree(home.root());
    let installed = read(home, file);
    home.deja(&["install", target]);
    assert_eq!(
        tree(home.root()),
        once,
        "a second install changed something"
    );
    home.deja(&["uninstall", target]);
    assert_eq!(tree(home.root()), before, "in between:\n{installed}");
    installed
}

/// The stderr of a command that has to fail and change nothing.
#[track_caller]
fn refusal(home: &Home, arguments: &[&str]) -> String {
    let before = tree(home.root());
    let ran = home.run(arguments);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert_eq!(tree(home.root()), before);
    ran.stderr
}

#[test]
fn every_target_installs_into_an_empty_home_and_leaves_it_empty() {
    let home = Home::new();
    let unknown = home.run(&["install", "nobody"]);
    assert_eq!(unknown.code, Some(2));
    let listed = unknown
        .stderr
        .split_once("the targets are ")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap();
    let install = [vec!["install"], listed.split(", ").collect()].concat();
    assert!(install.len() > 50, "{listed}");

    home.deja(&install);
    let once = tree(home.root());
    let again = home.json(&install);
    assert!(
        again["targets"]
            .as_array()
            .unwrap()
            .iter()
            .all(|target| target["changes"] == json!([])),
        "{again}"
    );
    assert_eq!(tree(home.root()), once);
    home.deja(&["uninstall", "--all"]);
    assert_eq!(tree(home.root()), BTreeMap::new());
}

#[test]
fn each_host_gets_its_hooks() {
    let hosts = [
        (
            "claude-code",
            ".claude/settings.json",
            "PostToolUseFailure",
            5,
        ),
        ("codex", ".codex/hooks.json", "PostToolUse", 5),
        ("gemini", ".gemini/settings.json", "BeforeAgent", 5000),
        ("qwen", ".qwen/settings.json", "PostCompact", 5000),
    ];
    for (agent, file, event, timeout) in hosts {
        let settings: Value =
            serde_json::from_str(&round_trip(&Home::new(), &format!("{agent}-auto"), file))
                .unwrap();
        for event in ["SessionStart", event] {
            let hook = &settings["hooks"][event][0]["hooks"][0];
            assert!(
                hook["command"]
                    .as_str()
                    .unwrap()
                    .ends_with(&format!(" hook {agent}")),
                "{hook}"
            );
            assert_eq!(hook["timeout"], timeout);
        }
    }
    let plugin = round_trip(
        &Home::new(),
        "opencode-auto",
        ".config/opencode/plugins/deja.js",
    );
    assert!(plugin.contains(&json!(DEJA).to_string()) && !plugin.contains("__DEJA__"));
}

#[test]
fn auto_wires_the_agents_found_and_indexes_and_uninstall_leaves_the_data() {
    let home = Home::new();
    let session = Transcript::new("s1", "/work/kiln")
        .user("why does the glaze crack")
        .save(&home);
    home.write(".codex/config.toml", "");
    home.write(".cursor/mcp.json", "{}");
    let before = tree(home.root());

    let shown = home.json(&["install", "--auto", "--dry-run"]);
    assert_eq!(tree(home.root()), before);
    let done = home.json(&["install", "--auto"]);
    assert_eq!(shown["targets"], done["targets"]);
    assert_eq!(
        crate::support::strings(&done["targets"], "target"),
        ["claude-code-auto", "codex-auto", "cursor-auto"]
    );
    assert!(
        done["targets"][1]["to_do"][0]
            .as_str()
            .unwrap()
            .contains("/hooks")
    );
    assert!(!read(&home, ".codex/config.toml").contains("trusted_hash"));

    fs::remove_file(home.path(&session.path())).unwrap();
    home.deja(&["uninstall", "--all"]);
    assert_eq!(read(&home, ".cursor/mcp.json"), "{}");
    assert_eq!(home.sessions(), [session.session()]);
}

#[test]
fn a_plain_install_adds_no_hooks_and_removes_none() {
    let home = Home::new();
    home.deja(&["install", "claude-code"]);
    assert!(!home.path(".claude/settings.json").exists());
    home.deja(&["install", "claude-code-auto"]);
    let with_hooks = tree(home.root());
    assert!(
        home.deja(&["install", "--all"])
            .contains("Automatic recall stays on")
    );
    assert_eq!(tree(home.root()), with_hooks);
}

#[test]
fn a_shared_skill_goes_with_its_last_user() {
    let home = Home::new();
    home.deja(&["install", "codex", "zed"]);
    home.deja(&["uninstall", "codex"]);
    assert!(read(&home, SHARED_SKILL).starts_with("---"));
    home.deja(&["uninstall", "zed"]);
    assert!(!home.path(".agents").exists());
}

#[test]
fn another_programs_server_and_skill_are_left_alone_unless_forced() {
    let home = Home::new();
    let other = home.write("bin/deja", "");
    home.write(
        ".cursor/mcp.json",
        json!({ "mcpServers": { "deja": { "command": other } } }).to_string(),
    );
    home.write(SHARED_SKILL, "mine");
    assert!(refusal(&home, &["install", "cursor"]).contains("--force"));
    assert!(home.deja(&["uninstall", "cursor"]).contains("left alone"));
    assert!(home.deja(&["install", "zed"]).contains("left out"));
    home.deja(&["uninstall", "zed"]);
    assert_eq!(read(&home, SHARED_SKILL), "mine");

    home.deja(&["install", "cursor", "--force"]);
    assert_eq!(
        read_json(&home, ".cursor/mcp.json")["mcpServers"]["deja"]["command"],
        DEJA
    );
}

#[test]
fn a_relocated_agent_is_wired_there_and_unwired_without_the_variable() {
    let mut home = Home::new();
    home.variables.push((
        "CLAUDE_CONFIG_DIR".into(),
        home.path("work claude").display().to_string(),
    ));
    home.variables.push((
        "DEJA_HOME".into(),
        home.path("memory").display().to_string(),
    ));
    assert!(
        home.deja(&["install", "claude-code-auto"])
            .contains("with or without DEJA_HOME")
    );
    assert_eq!(
        read_json(&home, "work claude/.claude.json")["mcpServers"]["deja"]["command"],
        DEJA
    );
    assert!(!home.path(".claude").exists());
    home.variables.clear();
    home.deja(&["uninstall", "--all"]);
    assert_eq!(tree(home.root()), BTreeMap::new());
}

#[test]
fn manual_wiring_is_explained_and_wrong_targets_are_wrong_calls() {
    let home = Home::new();
    assert!(
        home.deja(&["install", "cherrystudio"])
            .contains(&format!("\"command\":{}", json!(DEJA)))
    );
    for arguments in [
        &["install"][..],
        &["install", "zed-auto"],
        &["install", "zed", "--all"],
        &["uninstall"],
    ] {
        assert_eq!(home.run(arguments).code, Some(2), "{arguments:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_hook_starts_a_binary_whatever_its_path_holds() {
    let mut home = Home::new();
    let folder = home.path("it's \"my\" $HOME `bin` \\;");
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(DEJA, folder.join("deja")).unwrap();
    home.variables
        .push(("PATH".into(), folder.display().to_string()));
    let settings: Value =
        serde_json::from_str(&round_trip(&home, "qwen-auto", ".qwen/settings.json")).unwrap();
    assert_eq!(
        settings["mcpServers"]["deja"]["command"],
        json!(folder.join("deja"))
    );

    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    fs::remove_file(folder.join("deja")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.join("deja")).unwrap();
    // A shell in deja's place takes the first argument for a script.
    home.write("hook", "echo \"$0 for $1\"");
    let ran = std::process::Command::new("/bin/sh")
        .args(["-c", command])
        .current_dir(home.root())
        .output()
        .unwrap();
    assert_eq!(ran.stdout, b"hook for qwen\n", "{ran:?}");
}
