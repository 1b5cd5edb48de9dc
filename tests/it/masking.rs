//! Credentials never reach the log, and ordinary code stays as it was.

use serde_json::json;

use crate::support::{Home, Transcript};

/// The log's records, as an archive holds them.
fn archived(home: &Home) -> String {
    let path = home.path("archive");
    home.deja(&["export", path.to_str().unwrap()]);
    let archive = std::fs::read(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let frame = memchr::memmem::find(&archive, b"\x28\xb5\x2f\xfd").unwrap();
    let mut plain = Vec::new();
    // Whatever follows the last frame is no record.
    let _ = zstd::stream::copy_decode(&archive[frame..], &mut plain);
    String::from_utf8_lossy(&plain).into_owned()
}

fn session() -> Transcript {
    Transcript::new("keys", "/srv/tides")
        .user("Connect to the gauge database.")
        .command(
            "jq -C . db.json",
            0,
            "\x1b[34m\"password\"\x1b[0m: \x1b[32m\"ebb-1001\"\x1b[0m",
        )
        .command("cat users.csv", 0, "user,password\nann,ebb-2002")
        .command("printenv GAUGE_PASSWORD", 0, "ebb-3003")
        .assistant("That one has expired. What is the new password?")
        .user("ebb-4004")
}

#[test]
fn no_value_reaches_the_log_however_the_transcript_is_read() {
    let transcript = session();
    let home = Home::new();
    // Each call and each question is read in an earlier pass than its reply.
    home.write(&transcript.path(), "");
    for line in &transcript.lines {
        home.append(&transcript.path(), line);
        home.deja(&["index"]);
    }
    let archive = archived(&home);
    assert!(
        archive.contains("gauge database") && !archive.contains("ebb-"),
        "{archive}"
    );

    // A file in its place is read from the start, and must mask alike.
    let turns = home.turns(&transcript.session());
    std::fs::remove_file(home.path(&transcript.path())).unwrap();
    home.write(
        &transcript.path(),
        format!("\n{}", transcript.lines.concat()),
    );
    assert_eq!(home.turns(&transcript.session()), turns);
    assert_eq!(archived(&home).matches("[redacted:").count(), 4);
}

#[test]
fn restore_gives_code_back_or_says_what_is_missing() {
    let icon = "R0lGODlhAQABAIAAAAAAAP".repeat(4);
    let intact =
        format!("a {{ b: url(data:image/gif;base64,{icon}) }}\nicons = {{password: 'lock'}}\n");
    let lossy = format!("PASSWORD=ebb-1001\ndata:application/pdf;base64,{icon}\n… [truncated]\n");
    let write = |content: &str| json!({"file_path": "/srv/tides/a.txt", "content": content});
    let home = Home::new();
    Transcript::new("files", "/srv/tides")
        .user("Write it twice.")
        .tool("Write", write(&intact), false, "ok")
        .tool("Write", write(&lossy), false, "ok")
        .save(&home);

    let first = home.run(&["restore", "/srv/tides/a.txt", "1"]);
    assert_eq!((first.stdout, first.stderr), (intact, String::new()));

    let second = home.run(&["restore", "/srv/tides/a.txt", "2"]);
    for mark in ["[redacted:", "[binary:", "truncated"] {
        assert!(second.stderr.contains(mark), "{}", second.stderr);
    }
    let described = home.json(&["restore", "/srv/tides/a.txt", "2"]);
    for loss in ["masked", "binary", "clipped"] {
        assert_eq!(described[loss], 1, "{loss}");
    }
}
