//! From a line or a commit to its session, and from a session to what became of its work. These
//! tests run the real `git`.

mod commits;
mod fates;
mod lines;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, strings};

const DATUM: &str = "\
def height_above_datum(reading, port):
    offset = CHART_DATUM[port.code] - port.surge_allowance
    return round(reading.metres - offset, 2)
";
const NEAP: &str = "\
def is_neap(moon, almanac):
    quarter = almanac.nearest_quarter(moon.age_days)
    return abs(quarter.lag_hours) < NEAP_WINDOW
";
const BY_HAND: &str = "\
def slack_water(current, buoy):
    knots = buoy.drift_speed(current.bearing)
    return knots < SLACK_THRESHOLD
";

/// A home with the repository `tides` in it. Things happen there on the days of March 2026:
/// sessions in the morning, commits in the evening.
struct Harbour {
    home: Home,
}

impl Harbour {
    fn new() -> Self {
        let mut home = Home::new();
        let programs = std::env::var("PATH").unwrap();
        home.variables.push(("PATH".into(), programs));
        let harbour = Self { home };
        harbour.write("README.md", "Tides\n");
        harbour.git(1, &["init", "--quiet", "--initial-branch=main"]);
        harbour.commit(1, "Begin");
        harbour
    }

    fn root(&self) -> String {
        self.home.path("tides").to_str().unwrap().to_owned()
    }

    fn write(&self, file: &str, text: &str) {
        self.home.write(&format!("tides/{file}"), text);
    }

    fn remove(&self, file: &str) {
        fs::remove_file(self.home.path("tides").join(file)).unwrap();
    }

    fn git(&self, day: u32, arguments: &[&str]) -> String {
        let time = format!("2026-03-{day:02}T18:00:00Z");
        let mut git: Command = self.home.command_of("git".as_ref(), &["-C", "tides"]);
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]);
        git.env("GIT_AUTHOR_DATE", &time)
            .env("GIT_COMMITTER_DATE", &time);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits everything, and gives the hash.
    fn commit(&self, day: u32, message: &str) -> String {
        self.git(day, &["add", "--all"]);
        self.git(day, &["commit", "--quiet", "--message", message]);
        self.git(day, &["rev-parse", "HEAD"])
    }

    fn session(&self, id: &str, day: u32, task: &str) -> Transcript {
        let start = format!("2026-03-{day:02}T09:00:00Z");
        Transcript::new(id, &self.root()).at(&start).user(task)
    }

    /// A session that writes a whole file, which is then on the disk.
    fn writes(&self, id: &str, day: u32, file: &str, text: &str) {
        let session = self.session(id, day, "Compute the harbour's tide heights");
        self.with_write(session, file, text).save(&self.home);
        self.write(file, text);
    }

    fn with_write(&self, session: Transcript, file: &str, text: &str) -> Transcript {
        let input = json!({ "file_path": format!("{}/{file}", self.root()), "content": text });
        session.tool("Write", input, false, "written")
    }

    #[track_caller]
    fn ask(&self, command: &str, about: &str) -> Value {
        self.home.json(&[command, "--project", "tides", about])
    }

    #[track_caller]
    fn blame(&self, lines: &str) -> Vec<String> {
        names(&self.ask("blame", lines)["changes"])
    }

    #[track_caller]
    fn authors(&self, revision: &str) -> Vec<String> {
        names(&self.ask("commit", revision)["sessions"])
    }
}

/// The sessions of a list, without their agent.
fn names(list: &Value) -> Vec<String> {
    let ids = strings(list, "session").into_iter();
    ids.map(|id| id.replace("claude-code:", "")).collect()
}

const NOBODY: [&str; 0] = [];
