//! Things going wrong: killed processes, damaged files, and disks that take no writes.

mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod kills;

use serde_json::Value;

use crate::support::{Home, tides};

/// Sessions that differ from one another, with enough output to take a while.
fn save_history(home: &Home, sessions: usize, commands: usize) {
    for session in 0..sessions {
        let mut transcript = tides(&format!("s{session:02}"));
        for command in 0..commands {
            let hash = blake3::hash(format!("{session} {command}").as_bytes());
            let output = hash.to_hex().replace(['a', 'b'], " ");
            transcript = transcript.command("plot", 0, &output);
        }
        transcript.save(home);
    }
}

/// All that is known of every session, but for where its file is.
fn contents(home: &Home) -> Vec<[Value; 5]> {
    let mut contents = Vec::new();
    for session in home.sessions() {
        let shown = home.json(&["show", &session]);
        let fields = ["session", "cwd", "turns", "commands", "edits"];
        contents.push(fields.map(|field| shown[field].clone()));
    }
    contents
}
