//! Every folder `fixtures/<agent>/<case>/home` reads as its `expected.txt` says, whether it is read
//! at once, grown in steps, or replayed. `BLESS=1` writes the expectation; `FIXTURE=<agent>` picks one.
//!
//! A `.jsonl` or `.md` file grows by lines. `x.sql` becomes the database `x` and grows by statements,
//! one a line. The files in `x.versions/` are saved over `x` in turn.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::FromSql;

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
            Self::Save(path, content) => _ = home.write(path, content),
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
        let path = file
            .strip_prefix(folder)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let parts = || {
            let text = fs::read_to_string(&file).unwrap();
            let lines: Vec<_> = text.split_inclusive('\n').collect();
            lines
                .chunks(lines.len().div_ceil(STEPS).max(1))
                .map(<[_]>::concat)
                .enumerate()
                .collect::<Vec<_>>()
        };
        if let Some((path, version)) = path.split_once(".versions/") {
            rounds[version.parse::<usize>().unwrap() - 1]
                .push(Step::Save(path.into(), fs::read(&file).unwrap()));
        } else if let Some(path) = path.strip_suffix(".sql") {
            parts()
                .into_iter()
                .for_each(|(round, sql)| rounds[round].push(Step::Execute(path.into(), sql)));
        } else if path.ends_with(".jsonl") || path.ends_with(".md") {
            parts()
                .into_iter()
                .for_each(|(round, lines)| rounds[round].push(Step::Append(path.clone(), lines)));
        } else {
            rounds[0].push(Step::Save(path, fs::read(&file).unwrap()));
        }
    }
    rounds.retain(|round| !round.is_empty());
    rounds
}

/// All that `sessions` and `show` say, but for times, which some stores take from the file.
pub fn reading(home: &Home) -> String {
    let mut text = String::new();
    for session in home.sessions() {
        let shown = home.json(&["show", &session]);
        // aider's ids end in a hash of the file's path.
        let session = session
            .rsplit_once('-')
            .filter(|_| session.starts_with("aider:"))
            .map_or(&*session, |(id, _)| id);
        writeln!(
            text,
            "{session} cwd={} parent={} title={}",
            shown["cwd"], shown["parent"], shown["title"]
        )
        .unwrap();
        for turn in shown["turns"].as_array().unwrap() {
            let abandoned = if turn["abandoned"] == true {
                " (abandoned)"
            } else {
                ""
            };
            writeln!(
                text,
                "  {}{abandoned}: {}",
                turn["role"].as_str().unwrap(),
                turn["text"]
            )
            .unwrap();
        }
        for call in shown["commands"].as_array().unwrap() {
            writeln!(
                text,
                "  command: {} ok={} exit={} {}",
                call["command"], call["ok"], call["exit_code"], call["output"]
            )
            .unwrap();
        }
        for edit in shown["edits"].as_array().unwrap() {
            writeln!(
                text,
                "  edit: {} ok={} {} -> {}",
                edit["path"], edit["ok"], edit["old"], edit["new"]
            )
            .unwrap();
        }
    }
    text.replace(home.root().to_str().unwrap(), "~")
}

/// Every `<agent>/<case>` below `root`.
pub fn cases_in(root: &Path) -> Vec<PathBuf> {
    let folders = |path: &Path| {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let agents = folders(root)
        .into_iter()
        .filter(|agent| std::env::var("FIXTURE").map_or(true, |only| agent.ends_with(only)));
    let mut cases: Vec<_> = agents
        .flat_map(|agent| folders(&agent))
        .filter(|case| case.join("home").is_dir())
        .collect();
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

pub fn cases() -> Vec<PathBuf> {
    cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"))
}

/// A home in which the case's files have reached their last state.
pub fn home_of(case: &Path) -> Home {
    let home = Home::new();
    rounds(&case.join("home"))
        .iter()
        .flatten()
        .for_each(|step| step.take(&home));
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

#[test]
fn each_fixture_reads_the_same_at_once_in_steps_and_replayed() {
    for case in cases() {
        let (rounds, name) = (rounds(&case.join("home")), case.display());
        let read = reading(&home_of(&case));
        if std::env::var_os("BLESS").is_some() {
            fs::write(case.join("expected.txt"), &read).unwrap();
        }
        assert!(!read.is_empty(), "{name} has no session");
        assert_eq!(
            read,
            fs::read_to_string(case.join("expected.txt")).unwrap(),
            "{name}"
        );

        let grown = Home::new();
        for round in &rounds {
            round.iter().for_each(|step| step.take(&grown));
            grown.deja(&["index"]);
        }
        assert_eq!(reading(&grown), read, "{name}, grown in steps");
        grown.deja(&["replay"]);
        assert_eq!(reading(&grown), read, "{name}, replayed");
    }
}
