//! How a hook starts `deja hook AGENT` in its host's shell, whatever the binary's path holds.

use serde_json::{Value, json};

use crate::agents::wiring::Shell;
use crate::platform::launch;

/// The fields of a hook that say what it runs.
pub fn fields(program: &str, agent: &str, shell: Shell) -> Value {
    let line = |first_word: &str| format!("{first_word} hook {agent}");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-:".contains(c);
    let call = || line(&format!("& {}", launch::powershell_quote(program)));
    match shell {
        _ if program.chars().all(is_plain) => json!({ "command": line(program) }),
        Shell::Posix => {
            json!({ "command": line(&format!("'{}'", program.replace('\'', r"'\''"))) })
        }
        Shell::Cmd => json!({ "command": line(&format!("\"{program}\"")) }),
        Shell::Pwsh => json!({ "command": call() }),
        Shell::NamedPwsh => json!({ "command": call(), "shell": "powershell" }),
        // Cursor runs these hooks too and knows no `args`, so they are kept for paths that break a shell.
        Shell::Exec if program.chars().all(|c| is_plain(c) || c.is_alphabetic()) => {
            json!({ "command": line(program) })
        }
        Shell::Exec => json!({ "command": program, "args": ["hook", agent] }),
    }
}

/// The inverse of [`fields`], for any shell. None if the hook runs anything else.
pub fn program(hook: &Value, agent: &str) -> Option<String> {
    let command = hook["command"].as_str()?;
    if hook["args"] == json!(["hook", agent]) {
        return Some(command.to_owned());
    }
    let written = command.strip_suffix(agent)?.strip_suffix(" hook ")?;
    let Some(quoted) = written.strip_prefix("& '") else {
        let [word] = <[String; 1]>::try_from(shlex::split(written)?).ok()?;
        return Some(word);
    };
    let mut program = quoted.strip_suffix('\'')?.to_owned();
    for quote in launch::POWERSHELL_QUOTES.chars() {
        program = program.replace(&format!("{quote}{quote}"), &quote.to_string());
    }
    Some(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_form() {
        let path = "C:/Users/Zoë O'Neil/deja.exe";
        let call = "& 'C:/Users/Zoë O''Neil/deja.exe' hook a";
        let expected = [
            (
                Shell::Posix,
                json!({ "command": r"'C:/Users/Zoë O'\''Neil/deja.exe' hook a" }),
            ),
            (
                Shell::Cmd,
                json!({ "command": format!("\"{path}\" hook a") }),
            ),
            (Shell::Pwsh, json!({ "command": call })),
            (
                Shell::NamedPwsh,
                json!({ "command": call, "shell": "powershell" }),
            ),
            (
                Shell::Exec,
                json!({ "command": path, "args": ["hook", "a"] }),
            ),
        ];
        for (shell, hook) in expected {
            assert_eq!(fields(path, "a", shell), hook);
            assert_eq!(program(&hook, "a").as_deref(), Some(path));
            assert_eq!(program(&hook, "b"), None);
            let plain = json!({ "command": "C:/bin/deja.exe hook a" });
            assert_eq!(fields("C:/bin/deja.exe", "a", shell), plain);
        }
        assert_eq!(
            program(&json!({ "command": "nice deja hook a" }), "a"),
            None
        );
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs scripts/test-real --all"]
    fn powershell_starts_the_program_with_its_arguments_and_the_payload() {
        use std::fs::{self, File};
        use std::path::Path;
        use std::process::Command;

        let home = tempfile::tempdir().unwrap();
        let folder = home
            .path()
            .join("Zoë O'Neil’s $tools `and` (more) & [less]");
        fs::create_dir(&folder).unwrap();
        let stand_in = folder.join("deja");
        // A shell in deja's place takes the first argument for a script.
        std::os::unix::fs::symlink("/bin/sh", &stand_in).unwrap();
        fs::write(home.path().join("hook"), "echo \"$1 $(cat)\"").unwrap();
        fs::write(home.path().join("payload"), "{\"prompt\":\"潮\"}").unwrap();

        let hook = fields(stand_in.to_str().unwrap(), "codex", Shell::Pwsh);
        let line = hook["command"].as_str().unwrap();
        let as_cursor_runs_it = format!("Get-Content -Raw payload | & {{ $input | {line} }}");
        let pwsh = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/agents/powershell/bin/pwsh");
        for script in [line, &as_cursor_runs_it] {
            let ran = Command::new(&pwsh)
                .args(["-NoProfile", "-NonInteractive", "-Command", script])
                .env_clear()
                .env("HOME", home.path())
                .env("PATH", "/usr/bin:/bin")
                .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
                .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
                .env("POWERSHELL_UPDATECHECK", "Off")
                .current_dir(home.path())
                .stdin(File::open(home.path().join("payload")).unwrap())
                .output()
                .unwrap();
            let printed = String::from_utf8_lossy(&ran.stdout);
            assert_eq!(printed, "codex {\"prompt\":\"潮\"}\n", "{ran:?}");
        }
    }
}
