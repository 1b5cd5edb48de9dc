//! Hooks and plugins in the hosts that do not keep them as Claude Code does.

use serde_json::{Value, json};

use super::settings::installed;
use super::{read, read_json, refusal, round_trip};
use crate::support::{DEJA, Home};

#[test]
fn kimis_hooks_join_those_of_its_toml() {
    for (text, others) in [
        ("", 0),
        ("hooks = [] # none\n\n[models.a]\nb = 1\n", 0),
        ("hooks = [{ event = 'Stop', command = 'date' }]\n", 1),
        (
            "[[hooks]]\nevent = 'Stop'\ncommand = 'date'\n\n[loop]\n# end\n",
            1,
        ),
    ] {
        for text in installed("kimi-auto", ".kimi-code/config.toml", text) {
            let settings: Value = toml_edit::de::from_str(&text).unwrap();
            let hooks = settings["hooks"].as_array().unwrap();
            assert_eq!(hooks.len(), 5 + others, "{text}");
            let hook = hooks
                .iter()
                .find(|hook| hook["event"] == "UserPromptSubmit")
                .unwrap();
            assert!(hook["command"].as_str().unwrap().ends_with(" hook kimi"));
            // Any other key makes Kimi refuse the file.
            assert_eq!(hook.as_object().unwrap().len(), 3);
        }
    }
    let home = Home::new();
    home.write(".kimi-code/config.toml", "[hooks]\na = 1\n");
    assert!(refusal(&home, &["install", "kimi-auto"]).contains("`hooks` is not a list"));
}

#[test]
fn cursors_hooks_get_a_version_that_stays_while_others_need_it() {
    for text in [
        "",
        "{}\n",
        "{\n  \"version\": 1,\n  \"hooks\": { \"postToolUse\": [{ \"command\": \"date\" }] }\n}\n",
    ] {
        for text in installed("cursor-auto", ".cursor/hooks.json", text) {
            let settings: Value = serde_json::from_str(&text).unwrap();
            assert_eq!(settings["version"], 1);
            let hook = settings["hooks"]["postToolUse"]
                .as_array()
                .unwrap()
                .last()
                .unwrap();
            assert!(hook["command"].as_str().unwrap().ends_with(" hook cursor"));
        }
    }
    let home = Home::new();
    home.deja(&["install", "cursor-auto"]);
    let mut settings = read_json(&home, ".cursor/hooks.json");
    settings["hooks"]["stop"] = json!([{ "command": "date" }]);
    home.write(".cursor/hooks.json", settings.to_string());
    home.deja(&["uninstall", "cursor"]);
    let left = json!({ "version": 1, "hooks": { "stop": [{ "command": "date" }] } });
    assert_eq!(read_json(&home, ".cursor/hooks.json"), left);
}

#[test]
fn droids_hooks_go_where_they_hide_none_of_the_persons() {
    let own = json!({ "SessionStart": [{ "hooks": [{ "type": "command", "command": "date" }] }] });
    for (file, content, events) in [
        (".factory/settings.json", json!({ "hooks": own }), "/hooks"),
        (".factory/hooks.json", own.clone(), ""),
        (".factory/hooks/hooks.json", own.clone(), ""),
    ] {
        let home = Home::new();
        home.write(file, content.to_string());
        let settings: Value = serde_json::from_str(&round_trip(&home, "droid-auto", file)).unwrap();
        let groups = &settings.pointer(events).unwrap()["SessionStart"];
        assert_eq!(groups.as_array().unwrap().len(), 2, "{settings}");
    }
}

#[test]
fn hermes_has_the_plugin_enabled_however_its_list_is_written() {
    for (text, expected) in [
        ("model: m\n", "plugins:\n  enabled:\n    - deja"),
        (
            "plugins: {} # none\nmodel: m\n",
            "plugins: # none\n  enabled:\n    - deja\nmodel",
        ),
        (
            "plugins:\n    disabled:\n    - b\n",
            "plugins:\n    enabled:\n      - deja\n    disabled:",
        ),
        (
            "plugins:\n  enabled:\nmodel: m\n",
            "  enabled:\n    - deja\nmodel",
        ),
        ("plugins:\n  enabled: []\n", "  enabled: [deja]"),
        (
            "plugins:\n  enabled: [ a, b ] # mine\n",
            "  enabled: [deja, a, b ] # mine",
        ),
        (
            "plugins:\n  enabled:\n  - a\n  b: 1\n",
            "  enabled:\n  - deja\n  - a\n",
        ),
    ] {
        for text in installed("hermes-auto", ".hermes/config.yaml", text) {
            assert!(text.replace('\r', "").contains(expected), "{text}");
        }
    }
    let home = Home::new();
    home.write(".hermes/config.yaml", "plugins: {enabled: [a]}\n");
    assert!(
        refusal(&home, &["install", "hermes-auto"]).contains("`plugins` is written on one line")
    );
}

#[test]
fn hermes_keeps_another_programs_plugin_and_nothing_of_dejas() {
    let home = Home::new();
    home.deja(&["install", "hermes-auto"]);
    home.write(
        ".hermes/plugins/deja/__pycache__/__init__.cpython-311.pyc",
        "",
    );
    home.deja(&["uninstall", "hermes"]);
    assert!(!home.path(".hermes").exists());

    let settings = "plugins:\n  enabled: [deja]\n";
    home.write(".hermes/config.yaml", settings);
    home.write(".hermes/plugins/deja/__init__.py", "# another");
    assert!(refusal(&home, &["install", "hermes-auto"]).contains("--force"));
    round_trip(&home, "hermes", ".hermes/config.yaml");
    assert_eq!(read(&home, ".hermes/config.yaml"), settings);
}

#[test]
fn a_fork_gets_the_plugin_under_its_own_id() {
    for (agent, file) in [
        ("kilocode", ".config/kilo/plugins/deja.js"),
        ("pi", ".pi/agent/extensions/deja.js"),
        ("senpi", ".senpi/agent/extensions/deja.js"),
    ] {
        let plugin = round_trip(&Home::new(), &format!("{agent}-auto"), file);
        assert!(
            plugin.contains(&format!(
                "DEJA = {}\nconst AGENT = \"{agent}\"",
                json!(DEJA)
            )),
            "{plugin}"
        );
    }
}
