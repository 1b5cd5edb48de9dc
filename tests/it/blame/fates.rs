//! What became of a session's work.

use super::*;

impl Harbour {
    /// That of each change of a file, newest first.
    fn fates(&self, file: &str) -> Vec<String> {
        let changes = self.ask("file", file)["changes"].take();
        let fates = changes.as_array().unwrap().iter();
        fates
            .map(|change| change["fate"]["fate"].as_str().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn work_is_in_the_tree_or_rewritten_or_never_landed() {
    let harbour = Harbour::new();
    harbour.writes("landed", 2, "tide.py", DATUM);
    harbour.commit(2, "Heights");
    assert_eq!(harbour.fates("tide.py"), ["in_tree"]);

    harbour.writes("dropped", 3, "tide.py", &format!("{DATUM}{NEAP}"));
    harbour.git(3, &["restore", "tide.py"]);
    assert_eq!(harbour.fates("tide.py"), ["never_landed", "in_tree"]);

    harbour.write("tide.py", BY_HAND);
    harbour.commit(4, "Slack water instead");
    assert_eq!(harbour.fates("tide.py"), ["never_landed", "rewritten"]);
    let shown = harbour.home.json(&["show", "dropped"]);
    assert_eq!(shown["fate"]["never_landed"], 3);
    let printed = harbour.home.deja(&["file", "tides/tide.py"]);
    assert!(printed.contains("never landed") && printed.contains("since rewritten"));
}

#[test]
fn work_follows_its_branch_and_its_files_new_name() {
    let harbour = Harbour::new();
    harbour.git(2, &["switch", "--quiet", "--create", "neaps"]);
    harbour.writes("branch", 2, "neap.py", NEAP);
    harbour.commit(2, "Neaps");
    harbour.git(3, &["switch", "--quiet", "main"]);
    assert_eq!(harbour.fates("neap.py"), ["on_branch"]);

    harbour.git(3, &["merge", "--quiet", "neaps"]);
    harbour.git(3, &["mv", "neap.py", "moon.py"]);
    assert_eq!(harbour.fates("neap.py"), ["in_tree"]);
    harbour.commit(3, "Rename");
    assert_eq!(harbour.fates("neap.py"), ["in_tree"]);
}

#[test]
fn a_draft_is_no_loss_but_another_sessions_edit_is_a_rewrite() {
    let harbour = Harbour::new();
    let first = harbour.session("first", 2, "Compute the harbour's tide heights");
    let first = harbour.with_write(first, "tide.py", BY_HAND);
    first.edit("tide.py", BY_HAND, DATUM).save(&harbour.home);
    harbour.write("tide.py", DATUM);
    let fate = &harbour.ask("file", "tide.py")["changes"][0]["fate"];
    assert_eq!(
        [&fate["in_tree"], &fate["never_landed"], &fate["rewritten"]],
        [3, 0, 0]
    );

    let second = harbour.session("second", 3, "Tell neap tides instead");
    second.edit("tide.py", DATUM, NEAP).save(&harbour.home);
    harbour.write("tide.py", NEAP);
    assert_eq!(harbour.fates("tide.py"), ["in_tree", "rewritten"]);
}

#[test]
fn without_git_only_the_files_tell() {
    let mut harbour = Harbour::new();
    harbour.writes("gone", 2, "tide.py", DATUM);
    harbour.commit(2, "Heights");
    harbour.writes("kept", 3, "tide.py", NEAP);
    harbour.home.variables.clear();
    assert_eq!(harbour.fates("tide.py"), ["in_tree", "gone"]);
    assert_eq!(harbour.blame("tide.py:2"), ["kept"]);
}
