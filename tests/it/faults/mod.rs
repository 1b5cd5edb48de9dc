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
        let output = |command: usize| {
            blake3::hash(format!("{session} {command}").as_bytes())
                .to_hex()
                .replace(['a', 'b'], " ")
        };
        let transcript = (0..commands).fold(tides(&format!("s{session:02}")), |transcript, n| {
            transcript.command("plot", 0, &output(n))
        });
        transcript.save(home);
    }
}

/// All that is known of every session, but for where its file is.
fn contents(home: &Home) -> Vec<[Value; 5]> {
    let shown = home
        .sessions()
        .into_iter()
        .map(|session| home.json(&["show", &session]));
    shown
        .map(|shown| {
            ["session", "cwd", "turns", "commands", "edits"].map(|field| shown[field].clone())
        })
        .collect()
}
