use std::fs;

use super::*;
use crate::platform::Environment;

/// A home in which `target` was installed by a binary at `bin/deja`.
fn installed(target: &str) -> (tempfile::TempDir, Context) {
    let home = tempfile::tempdir().unwrap();
    let bin = home.path().join("bin");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink(std::env::current_exe().unwrap(), bin.join("deja")).unwrap();
    let env = Environment::new(
        home.path(),
        home.path(),
        [("PATH".into(), bin.display().to_string())],
    );
    let context = Context::load(env).unwrap();
    install(&context, target);
    (home, context)
}

fn install(context: &Context, target: &str) {
    let mut installer = Installer::new(&context.env).unwrap();
    installer
        .apply(
            &installer
                .plan_install(target.parse().unwrap(), false)
                .unwrap(),
        )
        .unwrap();
}

fn problem(context: &Context) -> String {
    let [wired] = &inspect(context)[..] else {
        panic!("exactly one agent is wired")
    };
    wired
        .problem
        .as_ref()
        .map(WiringProblem::with_remedy)
        .unwrap_or_default()
}

fn rewrite(path: &Path, old: &str, new: &str) {
    fs::write(
        path,
        fs::read_to_string(path).unwrap().replacen(old, new, 1),
    )
    .unwrap();
}

#[test]
fn a_moved_binary_is_told_with_the_install_that_mends_it() {
    for target in [
        "reasonix-auto",
        "reasonix",
        "claude-code-auto",
        "opencode-auto",
        "kimi-auto",
        "hermes-auto",
        "cursor-auto",
        "codex",
        "goose",
    ] {
        let (home, context) = installed(target);
        assert_eq!(problem(&context), "");
        fs::remove_file(home.path().join("bin/deja")).unwrap();
        assert!(
            problem(&context).ends_with(&format!("no longer there. Run `deja install {target}`.")),
            "{target}"
        );
        install(&context, target);
        assert_eq!(problem(&context), "");
    }
}

#[test]
fn what_was_switched_off_removed_or_broken_is_told() {
    let cases = [
        (
            "reasonix-auto",
            ".reasonix/plugin-packages.json",
            "true",
            "false",
            "The plugin is disabled",
        ),
        (
            "claude-code-auto",
            ".claude/settings.json",
            "{",
            "{\"disableAllHooks\":true,",
            "switched off",
        ),
        (
            "claude-code-auto",
            ".claude/settings.json",
            "PreCompact",
            "Stop",
            "The PreCompact hook is missing",
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            "mcpServers",
            "old",
            "deja is missing from",
        ),
        ("cursor", ".cursor/mcp.json", "{", "", "not valid JSON"),
        (
            "goose",
            ".config/goose/config.yaml",
            "true",
            "false",
            "switched off",
        ),
    ];
    for (target, file, old, new, expected) in cases {
        let (home, context) = installed(target);
        rewrite(&home.path().join(file), old, new);
        assert!(
            problem(&context).contains(expected),
            "{}",
            problem(&context)
        );
    }
}

#[test]
fn codex_hooks_are_a_problem_until_each_is_trusted() {
    let (home, context) = installed("codex-auto");
    let settings = home.path().join(".codex/config.toml");
    let hooks = home.path().join(".codex/hooks.json");
    for event in ["session_start", "user_prompt_submit", "post_tool_use"] {
        assert!(problem(&context).contains("/hooks"));
        let trust = format!(
            "[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"sha256:0\"\n",
            hooks.display()
        );
        rewrite(&settings, "", &trust);
    }
    assert_eq!(problem(&context), "");
}
