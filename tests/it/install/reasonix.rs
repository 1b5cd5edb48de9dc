//! The plugin package, written without Reasonix or handed to it.

use serde_json::{Value, json};

use super::{read_json, refusal, round_trip};
use crate::support::{DEJA, Home};

const MANIFEST: &str = ".reasonix/plugins/deja/reasonix-plugin.json";
const REGISTRY: &str = ".reasonix/plugin-packages.json";

#[test]
fn only_auto_has_the_extension_and_says_what_that_means() {
    let home = Home::new();
    home.write(".reasonix/config.toml", "default_model = \"m\"\n");
    let plain: Value = serde_json::from_str(&round_trip(&home, "reasonix", MANIFEST)).unwrap();
    assert_eq!(
        (
            &plain["contributes"]["mcpServers"]["deja"]["command"],
            plain.get("runtime")
        ),
        (&json!(DEJA), None)
    );

    let said = home.deja(&["install", "reasonix-auto"]);
    assert!(
        said.contains("full trust") && said.contains("--yes"),
        "{said}"
    );
    let runtime = &read_json(&home, MANIFEST)["runtime"];
    assert_eq!(
        (&runtime["command"], &runtime["required"]),
        (&json!(DEJA), &json!(false))
    );
    assert!(
        home.path(".reasonix/plugins/deja/skills/deja-history/SKILL.md")
            .exists()
    );
}

#[test]
fn other_plugins_keep_their_records() {
    let home = Home::new();
    home.write(
        REGISTRY,
        format!(
            "{:#}\n",
            json!({ "version": 1, "plugins": [{ "name": "lint", "enabled": false }] })
        ),
    );
    let registry: Value =
        serde_json::from_str(&round_trip(&home, "reasonix-auto", REGISTRY)).unwrap();
    assert_eq!(
        crate::support::strings(&registry["plugins"], "name"),
        ["lint", "deja"]
    );
}

#[test]
fn another_programs_plugin_is_left_alone_unless_forced() {
    let home = Home::new();
    home.write(
        MANIFEST,
        json!({ "name": "deja", "description": "Something else" }).to_string(),
    );
    let script = home.write(".reasonix/plugins/deja/run.sh", "");
    assert!(refusal(&home, &["install", "reasonix-auto"]).contains("another program"));
    assert!(home.deja(&["uninstall", "--all"]).contains("left alone"));
    assert!(script.exists());

    home.deja(&["install", "reasonix-auto", "--force"]);
    assert!(!script.exists() && read_json(&home, MANIFEST)["runtime"].is_object());
}

#[cfg(unix)]
#[test]
fn reasonix_on_the_path_is_asked_and_its_refusal_is_reported() {
    let mut home = Home::new();
    let program = home.write(
        "bin/reasonix",
        "#!/bin/sh\necho \"no room for $1 $2 $4 $5 $6 $7\" >&2\nexit 1\n",
    );
    std::fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    home.variables
        .push(("PATH".into(), home.path("bin").display().to_string()));
    let before = super::tree(home.root());
    let ran = home.run(&["install", "reasonix-auto"]);
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stderr
            .contains("no room for plugin install --name deja --replace --yes"),
        "{ran:?}"
    );
    home.deja(&["uninstall", "reasonix-auto"]);
    assert_eq!(super::tree(home.root()), before);
}
