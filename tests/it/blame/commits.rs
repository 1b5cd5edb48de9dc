//! `deja commit`.

use super::*;

#[test]
fn a_squash_names_its_writers_by_their_shares_whatever_its_message_says() {
    let harbour = Harbour::new();
    harbour.git(2, &["switch", "--quiet", "--create", "neaps"]);
    harbour.writes("most", 2, "tide.py", &format!("{DATUM}{BY_HAND}"));
    let own = harbour.commit(2, "Heights");
    harbour.writes("less", 3, "my neap.py", NEAP);
    harbour.commit(3, "Neaps");
    harbour.git(4, &["switch", "--quiet", "main"]);
    harbour.git(4, &["merge", "--quiet", "--squash", "neaps"]);
    harbour.git(4, &["mv", "tide.py", "height.py"]);
    let squash = harbour.commit(4, "Tides\n\nSession: claude-code:less");

    assert_eq!(harbour.authors(&own[..4]), ["most"]);
    assert_eq!(harbour.authors(&squash), ["most", "less"]);
    for hash in [&squash[..4], &squash[..9].to_uppercase(), &squash] {
        let hits = &harbour.home.json(&["search", hash])["hits"];
        assert_eq!(names(hits), ["most", "less"], "{hash}");
    }
    assert_eq!(harbour.authors("HEAD~1"), NOBODY);
}

#[test]
fn a_merge_has_the_writers_of_what_it_brought() {
    let harbour = Harbour::new();
    harbour.git(2, &["switch", "--quiet", "--create", "neaps"]);
    harbour.writes("branch", 2, "neap.py", NEAP);
    harbour.commit(2, "Neaps");
    harbour.git(3, &["switch", "--quiet", "main"]);
    harbour.writes("trunk", 3, "tide.py", DATUM);
    harbour.commit(3, "Heights");
    harbour.git(4, &["merge", "--quiet", "--no-edit", "neaps"]);
    assert_eq!(harbour.authors("main"), ["branch"]);
}

#[test]
fn earlier_commits_formatting_and_bots_are_not_claimed() {
    let harbour = Harbour::new();
    harbour.write("tide.py", BY_HAND);
    let earlier = harbour.commit(2, "Slack water");
    harbour.writes("whole", 3, "tide.py", &format!("{BY_HAND}{DATUM}"));
    let own = harbour.commit(3, "Heights");
    harbour.write(
        "tide.py",
        &format!("{BY_HAND}{DATUM}").replace('(', "(\n    "),
    );
    let formatting = harbour.commit(4, "Format");
    harbour.writes("tried", 5, "pins.txt", "almanac-tables == 4.2.7\n");
    harbour.git(6, &["add", "pins.txt"]);
    harbour.git(
        6,
        &[
            "commit",
            "-qm",
            "Bump",
            "--author",
            "bump[bot] <bot@example.org>",
        ],
    );

    assert_eq!(harbour.authors(&own), ["whole"]);
    for commit in [&earlier, &formatting, "HEAD"] {
        assert_eq!(harbour.authors(commit), NOBODY, "{commit}");
    }
}

#[test]
fn a_commit_that_only_deletes_is_the_deleters() {
    let harbour = Harbour::new();
    harbour.writes("writer", 2, "tide.py", &format!("{DATUM}{NEAP}"));
    harbour.commit(2, "Tides");
    let deleter = harbour.session("deleter", 3, "Drop the unused check for neaps");
    deleter.edit("tide.py", NEAP, "").save(&harbour.home);
    harbour.write("tide.py", DATUM);
    assert_eq!(harbour.authors(&harbour.commit(3, "Less")), ["deleter"]);
}

#[test]
fn the_session_that_ran_the_commit_follows_the_writer_even_after_a_rebase() {
    let harbour = Harbour::new();
    harbour.writes("writer", 2, "tide.py", DATUM);
    let before = harbour.commit(2, "Compute heights");
    let printed = format!("[main {}] Compute heights\n 1 file changed", &before[..7]);
    harbour
        .session("committer", 2, "Commit the tide heights")
        .at("2026-03-02T17:59:58Z")
        .command("git commit -am 'Compute heights'", 0, &printed)
        .save(&harbour.home);
    let reader = harbour.session("reader", 3, "What changed in the harbour lately?");
    reader.command("git log", 0, &printed).save(&harbour.home);
    harbour.git(4, &["commit", "--quiet", "--amend", "--no-edit"]);

    for commit in [&before, "HEAD"] {
        let sessions = &harbour.ask("commit", commit)["sessions"];
        assert_eq!(names(sessions), ["writer", "committer"]);
        assert_eq!(strings(sessions, "evidence"), ["wrote", "committed"]);
    }
    harbour.write("slack.py", BY_HAND);
    assert_eq!(
        harbour.authors(&harbour.commit(5, "Compute heights")),
        NOBODY
    );
}

#[test]
fn a_revision_stays_text_and_each_mistake_is_named() {
    let mut harbour = Harbour::new();
    let fails = |home: &Home, project, revision, words| {
        let ran = home.run(&["commit", "--project", project, "--", revision]);
        assert!(ran.code == Some(1) && ran.stderr.contains(words), "{ran:?}");
    };
    for revision in [
        "absent",
        "--output=leak",
        "HEAD..HEAD",
        "^HEAD",
        "HEAD:README.md",
        "",
    ] {
        fails(&harbour.home, "tides", revision, "names no single commit");
    }
    harbour.home.write("plain/file", "");
    fails(&harbour.home, "plain", "HEAD", "git cannot read");
    harbour.home.variables.clear();
    fails(&harbour.home, "tides", "HEAD", "`git` is not on PATH");
}

#[cfg(unix)]
#[test]
fn a_repositorys_settings_start_no_program() {
    let harbour = Harbour::new();
    harbour.writes("writer", 2, "tide.py", DATUM);
    harbour.write(".gitattributes", "* diff=spy filter=spy\n");
    harbour.commit(2, "Heights");
    harbour.write("tide.py", BY_HAND);
    let trace = harbour.home.path("trace");
    let spy = format!("touch '{}' #", trace.display());
    #[rustfmt::skip]
    let settings = [
        "diff.external", "diff.spy.command", "diff.spy.textconv", "filter.spy.clean", "core.pager", "core.fsmonitor",
    ];
    for setting in settings {
        harbour.git(3, &["config", setting, &spy]);
    }

    assert_eq!(harbour.authors("HEAD"), ["writer"]);
    assert_eq!(harbour.blame("tide.py:2"), NOBODY);
    assert_eq!(
        harbour.ask("file", "tide.py")["changes"][0]["fate"]["fate"],
        "rewritten"
    );
    assert!(!trace.exists());
    harbour.git(3, &["show", "HEAD"]);
    assert!(trace.exists(), "the settings work for git itself");
}
