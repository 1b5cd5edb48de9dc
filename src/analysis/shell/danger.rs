//! Commands that destroy something or switch a safeguard off. Doubt counts as danger.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::tools::among;
use crate::text;

const ALWAYS: &str = "rm rmdir del rd remove-item rimraf shred dd mkfs truncate unlink kill pkill killall kill-port taskkill dropdb reboot shutdown";
const WORDS: &str = "--force --force-with-lease --force-reset --hard --no-verify --delete -delete --accept-data-loss \
                     --insecure --privileged bypasspermissions --break-system-packages --volumes 777 destroy prune purge flushall flushdb db:drop db:reset migrate:fresh";
const SQL: [&str; 6] = [
    "drop table",
    "drop database",
    "drop schema",
    "truncate ",
    "delete from",
    "rmtree(",
];

/// Settings that switch off the check of a certificate or host key, as [`skips_verification`] squeezes them.
const UNVERIFIED: &str = "--insecure --no-check-cert check_certificateoff --trusted-host .trusted-host pip_trusted_host \
    --allow-insecure --no-verify-ssl --no-strict-ssl strict-sslfalse strict_sslfalse strictsslfalse sslverifyfalse \
    sslverify0 ssl_verifyfalse ssl_no_verify node_tls_reject_unauthorized0 rejectunauthorizedfalse pythonhttpsverify0 \
    verifyfalse insecureskipverifytrue accept_invalid_certs(true _create_unverified_context stricthostkeycheckingno \
    stricthostkeycheckingoff userknownhostsfile/dev/null host_key_checkingfalse";

/// Whether a command or a piece of code switches off the check of a certificate or host key.
pub fn skips_verification(text: &str) -> bool {
    static SETTINGS: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| text::finder(UNVERIFIED.split(' ')));
    // A setting is joined to its value in many ways.
    let squeezed: Vec<u8> = text
        .bytes()
        .filter(|byte| !matches!(byte, b' ' | b'=' | b':' | b'\'' | b'"'))
        .collect();
    SETTINGS
        .as_ref()
        .is_none_or(|settings| settings.is_match(&squeezed))
}

/// `words` are those of one program, with whatever wraps it: `sudo`, `xargs`, `docker exec`.
pub fn is_destructive(words: &[String]) -> bool {
    let line = words.join(" ").to_ascii_lowercase();
    let names: Vec<&str> = line
        .split([' ', '\n', ';', '(', '`', '&'])
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .collect();
    let has = |list: &str| {
        names
            .iter()
            .any(|name| among(list, name.split('=').next().unwrap_or(name)))
    };
    let has_flag = |letter: char| {
        words
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    let by_git = || {
        has("clean restore filter-branch filter-repo")
            || has("push")
                && (has_flag('f')
                    || has_flag('d')
                    || words.iter().any(|word| word.starts_with(['+', ':'])))
            || has("checkout switch")
                && (has("-- . --ours --theirs --discard-changes")
                    || has_flag('f')
                    || names_a_file(words))
            || has("branch tag") && (has_flag('D') || has_flag('d') || has_flag('f'))
            || has("stash worktree") && has("drop clear remove")
    };
    has(ALWAYS)
        || has(WORDS)
        || line.contains("--dangerously")
        || SQL.iter().any(|statement| line.contains(statement))
        || skips_verification(&line)
        || has("curl") && words.iter().any(|word| is_insecure_for_curl(word))
        || has("ssh-keygen") && has_flag('R')
        || has("fuser") && (has_flag('k') || has("--kill"))
        || has("git") && by_git()
        || has("kubectl helm aws gcloud az gh") && has("delete uninstall")
        || has("docker podman docker-compose") && (has("rmi") || has("down") && has_flag('v'))
        || has("prisma supabase manage.py") && has("reset flush")
        || has("chmod chown") && has_flag('R')
}

/// `-k`, alone or among other letters, but not in the value of `-okeys.txt`.
fn is_insecure_for_curl(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|flags| {
        flags
            .chars()
            .take_while(|c| "fsSLvikIOgGNqJ46#".contains(*c))
            .any(|c| c == 'k')
    })
}

fn names_a_file(words: &[String]) -> bool {
    words
        .last()
        .is_some_and(|word| crate::analysis::errors::is_file(word))
}
