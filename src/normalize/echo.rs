//! Recognizing the calls that ask deja itself. What it answers is an echo of history, and would
//! outrank the original.

use crate::model::path;

/// Words after which the next one may be the program.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "doas", "env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf", "command", "exec", "eval", "xargs",
    "watch", "rtk", "npx", "sh", "bash", "zsh", "fish", "pwsh", "powershell", "cmd", "/c", "if", "then", "else", "do",
    "while", "until", "!",
];
/// The subcommands that print history. After one of these `deja` is the program, wherever it stands.
#[rustfmt::skip]
const QUERIES: &[&str] = &[
    "search", "show", "recall", "digest", "fix", "how", "file", "blame", "record", "sessions", "last", "why", "handoff",
    "restore", "recap", "rules", "commit", "hook",
];
/// Options whose value is a directory, package or host, which may well be named deja.
const NAMING_OPTIONS: &[&str] = &["-C", "--project", "--cwd", "--dir", "--prefix"];

/// Hosts name an MCP tool after its server: `mcp__deja__search`, `deja_search`, `mcp-tool:deja/search`.
pub fn is_dejas_tool(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| part == "deja")
}

/// Whether a command line runs deja, directly, behind a wrapper or in a substitution.
pub fn runs_deja(command: &str) -> bool {
    if !command.contains("deja") && !command.contains("DEJA") {
        return false;
    }
    command.split(['&', '|', ';', '\n', '`']).any(|part| {
        let words = words(part);
        asks_deja(&words) || part.split('(').any(starts_with_deja)
    })
}

fn words(text: &str) -> Vec<&str> {
    let is_separator = |c: char| c.is_whitespace() || "\"'(){}[],".contains(c);
    text.split(is_separator)
        .filter(|word| !word.is_empty())
        .collect()
}

fn program(word: &str) -> &str {
    path::file_name(word).trim_end_matches(".exe")
}

fn is_deja(word: &str) -> bool {
    !word.contains('=') && matches!(program(word), "deja" | "$DEJA" | "$deja")
}

fn starts_with_deja(text: &str) -> bool {
    let precedes_program = |word: &&str| {
        WRAPPERS.contains(word)
            || WRAPPERS.contains(&program(word))
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    words(text)
        .into_iter()
        .find(|word| !precedes_program(word))
        .is_some_and(is_deja)
}

fn asks_deja(words: &[&str]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        if !is_deja(word) || at > 0 && NAMING_OPTIONS.contains(&words[at - 1]) {
            return false;
        }
        let subcommand = words[at + 1..].iter().find(|word| !word.starts_with('-'));
        subcommand.is_some_and(|subcommand| QUERIES.contains(subcommand))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deja_is_found_behind_any_wrapper() {
        for command in [
            "deja tides",
            "cd /srv && RUST_LOG=off timeout 20 ~/.cargo/bin/deja tides | head",
            "bash -lc 'deja \"neap tide\"'",
            "echo \"$(deja tides)\"",
            "sudo -u dev deja --json search tides",
            "for word in a b; do \"$DEJA\" $word; done",
            "python3 -c \"run(['deja', 'show', 'a1'])\"",
        ] {
            assert!(runs_deja(command), "{command}");
        }
    }

    #[test]
    fn a_folder_or_package_of_that_name_is_not_deja() {
        for command in [
            "cd deja && cargo test",
            "timeout 60 cargo test -p deja",
            "git -C deja show HEAD",
            "ROOT=/srv/deja make",
            "grep -r deja src",
        ] {
            assert!(!runs_deja(command), "{command}");
        }
    }
}
