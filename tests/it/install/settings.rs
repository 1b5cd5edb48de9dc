//! Settings files as people write them.

use serde_json::{Value, json};

use super::{read, read_json, refusal, round_trip};
use crate::support::{DEJA, Home};

/// The text as it is, with CRLF, with a BOM, and without its last line end.
fn spellings(text: &str) -> [String; 4] {
    [
        text.into(),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end_matches('\n').into(),
    ]
}

/// Each spelling as it is while deja is installed, without a BOM.
#[track_caller]
pub fn installed(target: &str, file: &str, text: &str) -> [String; 4] {
    spellings(text).map(|text| {
        let home = Home::new();
        home.write(file, &text);
        let installed = round_trip(&home, target, file);
        assert_eq!(
            installed.starts_with('\u{feff}'),
            text.starts_with('\u{feff}')
        );
        assert_eq!(
            installed.replace("\r\n", "").contains('\n') && text.contains('\n'),
            text.contains('\n') && !text.contains('\r')
        );
        installed.trim_start_matches('\u{feff}').to_owned()
    })
}

#[test]
fn half_an_emoji_in_a_string_is_no_obstacle() {
    let home = Home::new();
    home.write(".claude.json", r#"{"prompt":"cut \ud83d","mcpServers":{}}"#);
    let installed = round_trip(&home, "claude-code", ".claude.json");
    assert!(
        installed.contains(r"cut \ud83d") && installed.contains("\"deja\""),
        "{installed}"
    );
}

#[test]
fn json_comes_back_byte_for_byte() {
    let texts = [
        "",
        "// nothing yet\n",
        "{}\n",
        "{\n}\n",
        "{ /* later */ }\n",
        "{\n  // later\n}\n",
        "{\"theme\":\"dark\",\"hooks\":{\"AfterTool\":[]}}\n",
        "{ \"mcpServers\": { }, \"hooks\": {} }\n",
        "{\n\t\"a\": 1, // é\n\t\"mcpServers\": {\n\t\t\"b\": {\"url\": \"http://b\"},\n\t},\n\n}\n",
        "{\n    \"hooks\": {\n        \"SessionStart\": [{ \"hooks\": [{ \"command\": \"date\" }] }] // mine\n    }}\n",
    ];
    for text in texts {
        for installed in installed("gemini-auto", ".gemini/settings.json", text) {
            let parsed =
                jsonc_parser::parse_to_ast(&installed, &Default::default(), &Default::default());
            let value = Value::from(parsed.unwrap().value.unwrap());
            assert_eq!(
                value["mcpServers"]["deja"],
                json!({ "command": DEJA, "args": ["mcp"] })
            );
            assert_eq!(value["hooks"]["AfterTool"].as_array().unwrap().len(), 1);
        }
    }
}

#[test]
fn a_new_entry_follows_the_files_indentation_and_leaves_comments_in_place() {
    let [text, ..] = installed(
        "zed",
        ".config/zed/settings.json",
        "{\n\t\"vim_mode\": true // at last\n}\n",
    );
    assert!(
        text.starts_with(
            "{\n\t\"vim_mode\": true, // at last\n\t\"context_servers\": {\n\t\t\"deja\": {\n"
        ),
        "{text}"
    );
}

#[test]
fn toml_comes_back_byte_for_byte() {
    let tables = [
        "",
        "model = 'm' # mine\n\n\n",
        "[mcp_servers.b]\ncommand = \"b\"\n\n[tui]\n# end\n",
        "mcp_servers = {}\n",
        "mcp_servers = {b = { command = \"b\" }}\n",
        "mcp_servers.b.command = \"b\"\n[mcp_servers.c]\n",
    ];
    let lists = [
        "mcp_servers = []\n",
        "mcp_servers = [\n  { name = \"b\" },\n]\n",
        "[[mcp_servers]]\nname = \"b\"\n[tools]\n",
    ];
    let parsed =
        |text: &String| toml_edit::de::from_str::<Value>(text).unwrap()["mcp_servers"].clone();
    for text in tables
        .iter()
        .flat_map(|text| installed("codex", ".codex/config.toml", text))
    {
        assert_eq!(parsed(&text)["deja"]["command"], DEJA);
    }
    for text in lists
        .iter()
        .flat_map(|text| installed("vibe", ".vibe/config.toml", text))
    {
        assert!(
            parsed(&text)
                .as_array()
                .unwrap()
                .iter()
                .any(|server| server["command"] == DEJA),
            "{text}"
        );
    }
}

#[test]
fn yaml_comes_back_byte_for_byte() {
    let cases = [
        (
            "hermes",
            "---\nmodel: m\n",
            "model: m\nmcp_servers:\n  deja:\n    command: ",
        ),
        (
            "hermes",
            "mcp_servers: {} # none\nmodel: m\n",
            "mcp_servers: # none\n  deja:\n",
        ),
        ("hermes", "mcp_servers:\n", "mcp_servers:\n  deja:\n"),
        (
            "hermes",
            "mcp_servers:\n    b:\n        command: b\n\n# the rest\nmodel: m\n",
            "command: b\n    deja:\n",
        ),
        (
            "continue",
            "name: n\nmcpServers:\n- name: b\n  args:\n  - x\nrules: []\n",
            "  - x\n- name: \"deja\"\n  command: ",
        ),
        (
            "continue",
            "name: n\nmcpServers: []\n",
            "mcpServers:\n  - name: \"deja\"\n",
        ),
        (
            "deepseek",
            "# patches\n[]\n",
            "# patches\n- insert:\n    - id: ",
        ),
        (
            "deepseek",
            "- id: b\n  disabled: true\n",
            "true\n- insert:\n",
        ),
    ];
    for (agent, text, expected) in cases {
        let file = match agent {
            "deepseek" => ".dsh/cordis.patch.yml".to_owned(),
            _ => format!(".{agent}/config.yaml"),
        };
        for installed in installed(agent, &file, text) {
            assert!(
                installed.replace('\r', "").contains(expected),
                "{installed}"
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_edited_is_refused_with_the_reason() {
    let cases: [(&str, &str, &[u8], &str); 7] = [
        (
            "claude-code-auto",
            ".claude/settings.json",
            b"{\n\"a\": 1\n\"b\": 2}",
            "line 2",
        ),
        (
            "claude-code-auto",
            ".claude/settings.json",
            b"{\"hooks\": []}",
            "`hooks` is not an object",
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            b"[]",
            "does not hold a JSON object",
        ),
        ("cursor", ".cursor/mcp.json", b"\xff\xfe{\0}\0", "not UTF-8"),
        ("codex", ".codex/config.toml", b"a = 1\nb = \n", "line 2"),
        (
            "hermes",
            ".hermes/config.yaml",
            b"mcp_servers: {b: {command: b}}\n",
            "MCP server yourself",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            b"a: 1\n---\nb: 2\n",
            "line 2",
        ),
    ];
    for (target, file, content, reason) in cases {
        let home = Home::new();
        home.write(file, content);
        let said = refusal(&home, &["install", target]);
        assert!(
            said.contains(reason) && said.contains(file.rsplit('/').next().unwrap()),
            "{said}"
        );
        home.deja(&["uninstall", "--all"]);
    }
}

#[test]
fn one_broken_agent_does_not_stop_the_others() {
    let home = Home::new();
    home.write(".codex/config.toml", "[");
    home.write(".cursor/mcp.json", "{}");
    assert_eq!(home.run(&["install", "--all"]).code, Some(1));
    assert_eq!(
        read_json(&home, ".cursor/mcp.json")["mcpServers"]["deja"]["command"],
        DEJA
    );
}

#[test]
fn what_was_added_after_the_install_survives_the_uninstall() {
    let home = Home::new();
    home.deja(&["install", "qwen-auto", "codex"]);
    let mut settings = read_json(&home, ".qwen/settings.json");
    settings["mcpServers"]["b"] = json!({ "command": "b" });
    settings["hooks"]["SessionStart"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "command": "date" }));
    home.write(".qwen/settings.json", format!("{settings:#}"));
    home.append(
        ".codex/config.toml",
        "\n[mcp_servers.deja.env]\nA = \"1\"\n# mine\n[tui]\nx = 1\n",
    );

    home.deja(&["uninstall", "--all"]);
    let hooks = json!({ "SessionStart": [{ "hooks": [{ "command": "date" }] }] });
    let expected = json!({ "mcpServers": { "b": { "command": "b" } }, "hooks": hooks });
    assert_eq!(read(&home, ".qwen/settings.json"), format!("{expected:#}"));
    assert_eq!(read(&home, ".codex/config.toml"), "# mine\n[tui]\nx = 1\n");
}

#[test]
fn a_moved_binary_changes_the_path_and_nothing_else() {
    let home = Home::new();
    let text = "[mcp_servers.deja]\ncommand = \"/gone/deja\" # here\nargs = [\"mcp\"]\nenv = { A = \"1\" }\n";
    home.write(".codex/config.toml", text);
    let hook = json!({ "hooks": [{ "type": "command", "command": "'/gone away/deja' hook codex", "timeout": 9 }] });
    home.write(
        ".codex/hooks.json",
        json!({ "hooks": { "SessionStart": [hook] } }).to_string(),
    );
    home.deja(&["install", "codex-auto"]);
    assert_eq!(
        read(&home, ".codex/config.toml"),
        text.replace("\"/gone/deja\"", &json!(DEJA).to_string())
    );
    let groups = &read_json(&home, ".codex/hooks.json")["hooks"]["SessionStart"];
    assert_eq!(
        (
            groups.as_array().unwrap().len(),
            &groups[0]["hooks"][0]["timeout"]
        ),
        (1, &json!(9))
    );
    assert!(!groups.to_string().contains("gone away"));
}

#[test]
fn the_file_and_key_that_the_agent_reads_are_the_ones_edited() {
    let [text, ..] = installed(
        "muse",
        ".config/muse/settings.json",
        "{\"mcp_servers\": {}}\n",
    );
    assert!(!text.contains("mcpServers"));
    let [text, ..] = installed("opencode", ".config/opencode/opencode.jsonc", "{}\n");
    assert!(text.contains("\"local\""));
    let [text, ..] = installed(
        "openclaw",
        ".openclaw/openclaw.json",
        "{ mcp: { servers: { b: { command: 'b' } } } }\n",
    );
    assert_eq!(text.matches("servers").count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay_and_a_read_only_file_is_refused() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let home = Home::new();
    let real = home.write("dotfiles/claude.json", "{}\n");
    set_permissions(&real, Permissions::from_mode(0o660)).unwrap();
    symlink("dotfiles/claude.json", home.path(".claude.json")).unwrap();
    assert!(round_trip(&home, "claude-code", "dotfiles/claude.json").contains("deja"));
    assert!(home.path(".claude.json").is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o660);

    set_permissions(&real, Permissions::from_mode(0o444)).unwrap();
    assert!(refusal(&home, &["install", "claude-code"]).contains("read-only"));
    std::fs::remove_file(real).unwrap();
    assert!(round_trip(&home, "claude-code", "dotfiles/claude.json").contains("deja"));
}
