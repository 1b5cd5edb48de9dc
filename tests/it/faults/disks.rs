//! Full and read-only disks, and a system without file watches. They are made in a private
//! namespace, which not every machine allows, so `cargo test -- --ignored` runs them.

use std::process::Command;

use super::{contents, save_history};
use crate::support::{DEJA, Home};

/// Runs a shell script in which `deja` is the binary and mounts are its own.
fn in_namespace(home: &Home, script: &str) -> String {
    let mut command = Command::new("unshare");
    command.args([
        "--map-root-user",
        "--mount",
        "sh",
        "-ec",
        &format!("deja() {{ \"$DEJA\" \"$@\"; }}\nexec 2>&1\n{script}"),
    ]);
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        .env("HOME", home.root())
        .env("DEJA", DEJA);
    let output = command
        .env("DATA", home.data())
        .current_dir(home.root())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_disk_is_named_and_loses_nothing() {
    let undisturbed = Home::new();
    save_history(&undisturbed, 8, 60);
    let whole = contents(&undisturbed);
    for spare_kib in [0, 8, 40, 100, 200, 600, 700, 800] {
        let home = Home::new();
        save_history(&home, 2, 60);
        home.deja(&["index"]);
        save_history(&home, 8, 60);
        let printed = in_namespace(
            &home,
            &format!(
                r#"mv "$DATA" saved; mkdir "$DATA"; mount -t tmpfs -o size=8m none "$DATA"; cp -a saved/. "$DATA"
                deja replay; rm .claude/projects/*/s00.jsonl
                head -c {spare_kib}k /dev/zero > "$DATA/spare"; cat /dev/zero > "$DATA/filler" 2>/dev/null || rm "$DATA/spare"
                deja index || echo "exit $?"; deja sessions
                rm -r saved "$DATA/filler"; cp -a "$DATA" saved; umount "$DATA"; rmdir "$DATA"; mv saved "$DATA""#
            ),
        );
        assert!(printed.contains("claude-code:s00"), "{printed}");
        assert!(
            printed.contains("No space left") && printed.contains("exit 1")
                || spare_kib > 0 && !printed.contains("exit"),
            "{printed}"
        );
        assert_eq!(contents(&home), whole, "{spare_kib} KiB spare");
        home.deja(&["doctor", "--deep"]);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_directory_still_answers() {
    let home = Home::new();
    save_history(&home, 1, 2);
    home.deja(&["index"]);
    save_history(&home, 2, 2);
    let printed = in_namespace(
        &home,
        r#"mount -o bind,ro "$DATA" "$DATA"; deja search harmonic; deja index || echo "exit $?""#,
    );
    for expected in [
        "This may be stale",
        "claude-code:s00",
        "Read-only file system",
        "exit 1",
    ] {
        assert!(printed.contains(expected), "{printed}");
    }
    assert_eq!(home.sessions().len(), 2);
}

#[test]
#[ignore = "needs user namespaces"]
fn without_watches_changes_are_polled_for() {
    let home = Home::new();
    save_history(&home, 2, 2);
    let script = r#"echo 0 > /proc/sys/user/max_inotify_watches; mv .claude later
        "$DEJA" watch & trap 'deja stop' EXIT
        within() { for _ in $(seq 600); do "$@" && return; sleep 0.1; done; false; }
        polls() { deja doctor 2>&1 | grep polling; }; has_read() { deja sessions 2>&1 | grep s01; }
        within test -S "$DATA/control.sock"; within polls; mv later .claude; within has_read"#;
    assert!(in_namespace(&home, script).contains("claude-code:s01"));
}
