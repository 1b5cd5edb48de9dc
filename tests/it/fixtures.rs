//! Every folder `fixtures/<agent>/<case>/home` reads as its `expected.txt` says, whether it is read
//! at once, grown in steps, or replayed. Each is a test of its own, named in the list at the end.
//! `BLESS=1` writes the expectation.
//!
//! A `.jsonl` or `.md` file grows by lines. `x.sql` becomes the database `x` and grows by statements,
//! one a line. The files in `x.versions/` are saved over `x` in turn.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use rusqlite::types::FromSql;
use serde_json::Value;

use crate::support::{Home, files};

/// Each file grows in at most this many steps.
const STEPS: usize = 8;

/// One change to the home: to the file at a path below it.
enum Step {
    Append(String, String),
    Save(String, Vec<u8>),
    Execute(String, String),
}

impl Step {
    fn take(&self, home: &Home) {
        match self {
            Self::Append(path, lines) => home.append(path, lines),
            Self::Save(path, content) => {
                home.write(path, content);
            }
            Self::Execute(path, sql) => {
                fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
                let database = rusqlite::Connection::open(home.path(path)).unwrap();
                database
                    .execute_batch(&format!("PRAGMA synchronous = OFF; {sql}"))
                    .unwrap();
            }
        }
    }
}

/// Rounds of steps. Files that do not grow are all in the first.
fn rounds(folder: &Path) -> Vec<Vec<Step>> {
    let mut rounds: Vec<Vec<Step>> = (0..STEPS).map(|_| Vec::new()).collect();
    for file in files(folder) {
        let path = file.strip_prefix(folder).unwrap().to_str().unwrap();
        if let Some((path, version)) = path.split_once(".versions/") {
            let round = version.parse::<usize>().unwrap() - 1;
            rounds[round].push(Step::Save(path.into(), fs::read(&file).unwrap()));
        } else if let Some(path) = path.strip_suffix(".sql") {
            for (round, sql) in rounds.iter_mut().zip(portions(&file)) {
                round.push(Step::Execute(path.into(), sql));
            }
        } else if path.ends_with(".jsonl") || path.ends_with(".md") {
            for (round, lines) in rounds.iter_mut().zip(portions(&file)) {
                round.push(Step::Append(path.into(), lines));
            }
        } else {
            rounds[0].push(Step::Save(path.into(), fs::read(&file).unwrap()));
        }
    }
    rounds.retain(|round| !round.is_empty());
    rounds
}

/// A file's lines, in at most [`STEPS`] portions.
fn portions(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let size = lines.len().div_ceil(STEPS).max(1);
    lines.chunks(size).map(<[_]>::concat).collect()
}

/// All that `sessions` and `show` say: each session, and its items in order with their times.
pub fn reading(home: &Home) -> String {
    let mut text = String::new();
    for session in home.sessions() {
        let shown = home.json(&["show", &session]);
        // aider's ids end in a hash of the file's path.
        let name = match session.rsplit_once('-') {
            Some((name, _)) if session.starts_with("aider:") => name,
            _ => &session,
        };
        writeln!(
            text,
            "{name} cwd={} parent={} title={}",
            shown["cwd"], shown["parent"], shown["title"]
        )
        .unwrap();
        let mut items = Vec::new();
        for list in ["turns", "commands", "edits", "tools", "compactions"] {
            items.extend(
                shown[list]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| (list, item)),
            );
        }
        items.sort_by_key(|(_, item)| item["item"].as_u64());
        for (list, item) in items {
            let abandoned = if item["abandoned"] == true {
                "(abandoned) "
            } else {
                ""
            };
            writeln!(
                text,
                "  [{}] {abandoned}{}",
                time_of(item),
                describe(list, item)
            )
            .unwrap();
        }
    }
    text.replace(home.root().to_str().unwrap(), "~")
}

/// Records without a time take their file's, which the test has just written.
fn time_of(item: &Value) -> &str {
    let written = item["time"].as_str().unwrap();
    let age = Timestamp::now().duration_since(written.parse().unwrap());
    if age.abs() < SignedDuration::from_mins(10) {
        "the file's time"
    } else {
        written
    }
}

fn describe(list: &str, item: &Value) -> String {
    match list {
        "turns" => {
            let role = item["role"].as_str().unwrap();
            match item["kind"].as_str() {
                None | Some("plain") => format!("{role}: {}", item["text"]),
                Some(kind) => format!("{role} ({kind}): {}", item["text"]),
            }
        }
        "commands" => format!(
            "command: {} ok={} exit={} {}",
            item["command"], item["ok"], item["exit_code"], item["output"]
        ),
        "edits" => format!(
            "edit: {} ok={} {} -> {}",
            item["path"], item["ok"], item["old"], item["new"]
        ),
        "tools" => format!(
            "tool: {} {} {}",
            item["name"], item["input"], item["output"]
        ),
        _ => format!("compaction: {}", item["summary"]),
    }
}

fn without_times(reading: &str) -> Vec<&str> {
    let lines = reading.lines();
    lines
        .map(|line| line.split_once("] ").map_or(line, |(_, rest)| rest))
        .collect()
}

/// Every `<agent>/<case>` below `root`.
pub fn cases_in(root: &Path) -> Vec<PathBuf> {
    let mut cases = Vec::new();
    for agent in entries(root) {
        cases.extend(entries(&agent).filter(|case| case.join("home").is_dir()));
    }
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path())
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")
}

pub fn cases() -> Vec<PathBuf> {
    cases_in(&root())
}

/// A home in which the case's files have reached their last state.
pub fn home_of(case: &Path) -> Home {
    let home = Home::new();
    for step in rounds(&case.join("home")).iter().flatten() {
        step.take(&home);
    }
    home
}

pub fn is_database(bytes: &[u8]) -> bool {
    bytes.starts_with(b"SQLite format 3")
}

/// Offers each cell of text or bytes to `change`. A change that a constraint forbids is left out.
pub fn change_cells(database: &Path, mut change: impl FnMut(&[u8]) -> Option<Vec<u8>>) {
    let database = rusqlite::Connection::open(database).unwrap();
    database
        .execute_batch("PRAGMA synchronous = OFF; BEGIN")
        .unwrap();
    let sql = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND NOT t.wr AND t.name NOT LIKE 'sqlite%' ORDER BY 1, 2";
    for (table, column) in pairs::<String, String>(&database, sql) {
        for kind in ["text", "blob"] {
            let cells = format!(
                "SELECT rowid, CAST([{column}] AS blob) FROM [{table}] WHERE typeof([{column}]) = '{kind}'"
            );
            for (row, cell) in pairs::<i64, Vec<u8>>(&database, &cells) {
                if let Some(changed) = change(&cell) {
                    let update = format!(
                        "UPDATE [{table}] SET [{column}] = CAST(?1 AS {kind}) WHERE rowid = ?2"
                    );
                    let _ = database.execute(&update, (changed, row));
                }
            }
        }
    }
    let _ = database.execute_batch("COMMIT");
}

fn pairs<A: FromSql, B: FromSql>(database: &rusqlite::Connection, sql: &str) -> Vec<(A, B)> {
    let mut query = database.prepare(sql).unwrap();
    query
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

fn reads_the_same_at_once_in_steps_and_replayed(case: &Path) {
    let at_once = reading(&home_of(case));
    let expectation = case.join("expected.txt");
    if std::env::var_os("BLESS").is_some() {
        fs::write(&expectation, &at_once).unwrap();
    }
    assert!(!at_once.is_empty(), "it has no session");
    assert_eq!(at_once, fs::read_to_string(expectation).unwrap());

    let grown = Home::new();
    for round in rounds(&case.join("home")) {
        for step in round {
            step.take(&grown);
        }
        grown.deja(&["index"]);
    }
    // A record without a time is dated by when it was first seen, so only here may times differ.
    let in_steps = reading(&grown);
    assert_eq!(
        without_times(&in_steps),
        without_times(&at_once),
        "grown in steps"
    );
    grown.deja(&["replay"]);
    assert_eq!(reading(&grown), in_steps, "replayed");
}

/// A test `<agent>::<case>` for each folder. A `_` in a name stands for the folder's `-`.
macro_rules! fixtures {
    ($($agent:ident: $($case:ident)+;)+) => {
        $(mod $agent {
            $(#[test]
            fn $case() {
                let case = super::folder(stringify!($agent), stringify!($case));
                super::reads_the_same_at_once_in_steps_and_replayed(&case);
            })+
        })+

        #[test]
        fn no_folder_is_left_out() {
            let listed = [$($(folder(stringify!($agent), stringify!($case)),)+)+];
            for case in cases() {
                assert!(listed.contains(&case), "add {} to the list", case.display());
            }
        }
    };
}

fn folder(agent: &str, case: &str) -> PathBuf {
    let agent = agent.trim_start_matches("r#").replace('_', "-");
    root().join(agent).join(case.replace('_', "-"))
}

fixtures! {
    aider: launch partly_applied;
    amp: thread;
    ante: events;
    antigravity: steps;
    cherrystudio: moved;
    claude_code: inline outcomes reminders rewound sub_agents;
    clawcode: saved;
    cline: reminded sessions tasks untimed;
    codearts: history;
    codebuddy: quoted_query stores;
    codewhale: journal said_again;
    codex: early items migrated reverted;
    commandcode: migrated;
    r#continue: compacted timed_out;
    copilot: events imported sub_agents;
    copilot_chat: failed_edit patches;
    crush: streamed;
    cursor: late_parent three_stores;
    deepseek: nested_seed upgraded;
    devin: chains;
    droid: retitled;
    gemini: document edited revised;
    gigacode: late_directory;
    gjc: anchors;
    goose: compacted;
    grok: rewound;
    hermes: compacted rewound_copies;
    jetbrains: chats;
    junie: steps sub_agents;
    kilocode: migrated;
    kimchi: children;
    kimi: outlasted resolved_path undone;
    kiro: three_stores two_directories;
    mcode: wrapped;
    mimo: imported;
    muse: framed;
    omnigent: binary_ids;
    omp: retitled;
    openclaw: channel no_details timed_out;
    opencode: files plugin second_schema streamed_and_undone;
    orca: new_epoch revisions;
    pi: returned rewound;
    prime: cells;
    qoder: sidecar;
    qwen: hooks;
    reasonix: early revised_calls rewound rewritten_log sub_agent;
    roo: native tagged;
    senpi: taken_over;
    teleagent: accounts;
    trae: twins;
    vibe: stores;
    zcode: fork;
    zed: saved_whole;
}
