//! Commands that destroy something or switch a safeguard off. Doubt counts as danger.

use super::tools::among;

const ALWAYS: &str = "rm rmdir del rd remove-item rimraf shred dd mkfs truncate unlink kill pkill killall taskkill dropdb reboot shutdown";
const WORDS: &str = "--force --force-with-lease --force-reset --hard --no-verify --delete -delete --accept-data-loss \
                     --insecure --privileged bypasspermissions --break-system-packages --volumes 777 destroy prune purge flushall flushdb db:drop db:reset migrate:fresh";
const SQL: [&str; 6] = ["drop table", "drop database", "drop schema", "truncate ", "delete from", "rmtree("];

/// `words` are those of one program, with whatever wraps it: `sudo`, `xargs`, `docker exec`.
pub fn is_destructive(words: &[String]) -> bool {
    let line = words.join(" ").to_ascii_lowercase();
    let names: Vec<&str> =
        line.split([' ', '\n', ';', '(', '`', '&']).map(|word| word.rsplit('/').next().unwrap_or(word)).collect();
    let has = |list: &str| names.iter().any(|name| among(list, name.split('=').next().unwrap_or(name)));
    let has_flag = |letter: char| {
        words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    let by_git = || {
        has("clean restore filter-branch filter-repo")
            || has("push") && (has_flag('f') || has_flag('d') || words.iter().any(|word| word.starts_with(['+', ':'])))
            || has("checkout switch")
                && (has("-- . --ours --theirs --discard-changes") || has_flag('f') || names_a_file(words))
            || has("branch tag") && (has_flag('D') || has_flag('d') || has_flag('f'))
            || has("stash worktree") && has("drop clear remove")
    };
    has(ALWAYS)
        || has(WORDS)
        || line.contains("--dangerously")
        || SQL.iter().any(|statement| line.contains(statement))
        || has("git") && by_git()
        || has("kubectl helm aws gcloud az gh") && has("delete uninstall")
        || has("docker podman docker-compose") && (has("rmi") || has("down") && has_flag('v'))
        || has("prisma supabase manage.py") && has("reset flush")
        || has("chmod chown") && has_flag('R')
}

fn names_a_file(words: &[String]) -> bool {
    words.last().is_some_and(|word| crate::query::work::errors::is_file(word))
}
