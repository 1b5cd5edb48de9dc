//! What reading does to a database and to its agent, and exactly what it hands to the log.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use rusqlite::Connection;

use crate::config::context::Context;
use crate::ingest::{
    self, Batch, Cursor, Extent, Found, Message, RecordSink, Scope, Sidecars, Source,
};
use crate::model::{Record, SessionId};
use crate::platform::Environment;

const OPENCODE: &str = ".local/share/opencode/opencode.db";
const WAL_MODE: &str = "PRAGMA journal_mode = WAL;";
const TWO_SESSIONS: &str = r#"
    CREATE TABLE session (id PRIMARY KEY, directory);
    CREATE TABLE message (id PRIMARY KEY, session_id, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
    CREATE INDEX part_session ON part (session_id);
    INSERT INTO session VALUES ('a', '/kiln'), ('b', '/kiln');
    INSERT INTO message SELECT id, id, '{"role":"user"}' FROM session;
    INSERT INTO part SELECT id, id, id, 1, '{"type":"text","text":"bisque"}' FROM session;"#;
const REVISE_B: &str =
    "UPDATE part SET data = replace(data, 'bisque', 'glazed'), time_updated = 2 WHERE id = 'b'";

/// A home with one source, and the cursors that reading it has left.
struct World {
    home: tempfile::TempDir,
    path: PathBuf,
    cursors: HashMap<SessionId, Cursor>,
}

impl World {
    fn new(below: &str) -> Self {
        // Some of these characters mean something in a URI.
        let home = tempfile::Builder::new()
            .prefix("窯 %41#")
            .tempdir()
            .unwrap();
        let path = home.path().join(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        Self {
            home,
            path,
            cursors: HashMap::new(),
        }
    }

    /// The agent's connection, after `sql`. It fails at once where it would have to wait.
    fn agent(&self, sql: &[&str]) -> Connection {
        let agent = Connection::open(&self.path).unwrap();
        agent.busy_timeout(Duration::ZERO).unwrap();
        agent
            .execute_batch(&format!("PRAGMA synchronous = OFF; {}", sql.concat()))
            .unwrap();
        agent
    }

    fn context(&self) -> Context {
        Context::load(Environment::new(self.home.path(), self.home.path(), [])).unwrap()
    }

    fn source(&self) -> Source {
        let mut found = Found::default();
        for root in self.context().roots(&BTreeSet::new(), &BTreeSet::new()) {
            found.scan(&root, &Scope::Everything);
        }
        found.sources.pop().unwrap()
    }

    /// Calls `meanwhile` after each batch, while the database is open.
    fn read_while(&mut self, mut meanwhile: impl FnMut()) -> Result<Vec<Batch>> {
        let source = self.source();
        let known = self.cursors.values().cloned().collect();
        let mut batches = Vec::new();
        let mut filter = self
            .context()
            .session_filter(HashSet::new(), BTreeSet::new());
        let mut send = |message| {
            if let Message::Batch(batch) = message {
                self.cursors
                    .insert(batch.cursor.session.clone(), batch.cursor.clone());
                batches.push(*batch);
            }
            meanwhile();
            true
        };
        RecordSink::run(
            &source,
            known,
            &mut filter,
            &mut Sidecars::default(),
            &mut send,
        )
        .map(|()| batches)
    }

    /// All that goes to the log, by the session's id.
    fn read(&mut self) -> BTreeMap<String, String> {
        let mut sent = BTreeMap::<_, String>::new();
        for Batch {
            cursor,
            placement,
            records,
            ..
        } in self.read_while(|| {}).unwrap()
        {
            *sent.entry(cursor.session.local().to_owned()).or_default() +=
                &format!("{placement:?} {records:?}");
        }
        sent
    }

    /// The files beside the database, with their bytes. Readers and writers alike keep marks in `-shm`.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path.parent().unwrap())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let bytes = |path: &PathBuf| {
            if path.to_string_lossy().ends_with("-shm") {
                Vec::new()
            } else {
                fs::read(path).unwrap()
            }
        };
        paths.map(|path| (path.clone(), bytes(&path))).collect()
    }

    #[track_caller]
    fn assert_read_without_a_trace(&mut self) {
        let files = self.files();
        let stamp = self.source().stamp;
        // Past the tick of the file system's clock, so that any touch shows.
        std::thread::sleep(Duration::from_millis(20));
        assert!(self.read()["b"].contains("bisque"));
        assert_eq!(self.source().stamp, stamp);
        assert!(self.files() == files, "{:?}", self.files().keys());
    }
}

#[test]
fn reading_leaves_no_trace_in_any_state_of_the_database() {
    for mode in ["", WAL_MODE] {
        let mut closed = World::new(OPENCODE);
        closed.agent(&[mode, TWO_SESSIONS]);
        closed.assert_read_without_a_trace();
    }

    let mut live = World::new(OPENCODE);
    let _agent = live.agent(&[WAL_MODE, TWO_SESSIONS]);
    assert!(
        !String::from_utf8_lossy(&live.files()[&live.path]).contains("bisque"),
        "it is only in the WAL"
    );
    live.assert_read_without_a_trace();

    // As a killed agent leaves it, and as a backup without the index does.
    for suffixes in [&["", "-wal", "-shm"][..], &["", "-wal"]] {
        let mut left = World::new(OPENCODE);
        for suffix in suffixes {
            let [from, to] =
                [&live, &left].map(|world| format!("{}{suffix}", world.path.display()));
            fs::copy(from, to).unwrap();
        }
        left.assert_read_without_a_trace();
    }
}

#[test]
fn a_writer_goes_on_during_a_read_which_sees_one_moment() {
    let mut world = World::new(OPENCODE);
    let agent = world.agent(&[WAL_MODE, TWO_SESSIONS]);
    let during = world
        .read_while(|| agent.execute_batch(REVISE_B).unwrap())
        .unwrap();
    assert!(
        during[1]
            .records
            .iter()
            .any(|record| record.json.contains("bisque"))
    );
    assert!(world.read()["b"].contains("glazed"));
}

#[test]
fn a_writer_without_a_wal_goes_on_too_and_the_read_gives_way() {
    let mut world = World::new(OPENCODE);
    let agent = world.agent(&[TWO_SESSIONS]);
    let write = || {
        std::thread::sleep(Duration::from_millis(20));
        agent.execute_batch(REVISE_B).unwrap();
    };
    assert!(world.read_while(write).is_err());
    let after = world.read();
    assert!(
        after.keys().eq(["b"]) && after["b"].contains("glazed"),
        "{after:?}"
    );
}

#[test]
fn a_write_that_is_not_committed_is_never_read() {
    let mut world = World::new(OPENCODE);
    let agent = world.agent(&[TWO_SESSIONS, "BEGIN;", REVISE_B]);
    agent.cache_flush().unwrap();
    assert!(world.read_while(|| {}).is_err());
    agent.execute_batch("ROLLBACK").unwrap();
    assert!(world.read()["b"].contains("bisque"));
}

#[test]
fn only_the_session_that_changed_is_read_again() {
    let large = "CREATE TABLE event AS SELECT zeroblob(33 << 20);";
    for size in ["", large] {
        let mut world = World::new(OPENCODE);
        let agent = world.agent(&[size, WAL_MODE, TWO_SESSIONS]);
        assert!(world.read().keys().eq(["a", "b"]));
        agent.execute_batch("CREATE TABLE unrelated (x)").unwrap();
        assert!(world.read().is_empty());
        agent.execute_batch(REVISE_B).unwrap();
        assert!(world.read().keys().eq(["b"]));
        agent
            .execute_batch("INSERT INTO part VALUES ('c', 'a', 'a', 1, '{}')")
            .unwrap();
        assert!(world.read().keys().eq(["a"]));
    }
}

/// The secrets look like plain words, so that masking cannot be what keeps them out.
#[test]
fn an_agents_own_secrets_never_reach_the_log() {
    let opencode = World::new(OPENCODE);
    opencode.agent(&[
        TWO_SESSIONS,
        "CREATE TABLE credential AS SELECT 'a' AS id, 'a' AS session_id, 'marzipan' AS data;
         ALTER TABLE session ADD share_url DEFAULT 'marzipan';",
    ]);
    let cursor = World::new(".config/Cursor/User/globalStorage/state.vscdb");
    cursor.agent(&[r#"
        CREATE TABLE ItemTable AS SELECT 'cursorAuth/a' AS key, 'marzipan' AS value;
        CREATE TABLE cursorDiskKV AS SELECT * FROM ItemTable;
        INSERT INTO cursorDiskKV VALUES ('composerData:a', '{"text":"marzipan","conversation":[
          {"type":1,"text":"bisque","toolFormerData":{"result":{"afterContentId":"cursorAuth/a"}}}]}');"#]);
    for mut world in [opencode, cursor] {
        let sent = &world.read()["a"];
        assert!(
            sent.contains("bisque") && !sent.contains("marzipan"),
            "{sent}"
        );
    }
}

#[test]
fn output_that_grok_spells_in_numbers_never_reaches_the_log() {
    let mut world = World::new(".grok/sessions/kiln/a/updates.jsonl");
    let line = r#"{"text":"{\"output\":[7]}","rawOutput":{"output":[109, 97],"exit_code":1}}"#;
    fs::write(&world.path, format!("{line}\n")).unwrap();
    let batches = world.read_while(|| {}).unwrap();
    assert_eq!(batches[0].records[0].json, line.replace("109, 97", ""));
}

#[test]
fn a_row_that_cannot_be_decoded_costs_only_itself() {
    let mut world = World::new(OPENCODE);
    let agent = world.agent(&[WAL_MODE, TWO_SESSIONS]);
    let megabyte = zstd::encode_all(&[b' '; 1 << 20][..], 1).unwrap();
    let endless = megabyte.repeat((ingest::MAX_RECORD_BYTES >> 20) + 1);
    for (id, data) in [
        ("1", &endless[..]),
        ("2", &megabyte[..8]),
        ("3", b"{\"torn\xff"),
    ] {
        agent
            .execute("INSERT INTO part VALUES (?1, 'a', 'a', 1, ?2)", (id, data))
            .unwrap();
    }
    let batches = world.read_while(|| {}).unwrap();
    let parts: Vec<_> = batches[0].records[2..]
        .iter()
        .map(|record| (&*record.kind, &*record.json))
        .collect();
    let expected = [
        (Record::SKIPPED, r#""larger than 128 MiB""#),
        (Record::SKIPPED, r#""a damaged zstd frame""#),
        ("part", "\"{\\\"torn\u{fffd}\""),
        ("part", r#"{"type":"text","text":"bisque"}"#),
    ];
    assert_eq!(parts, expected);
}

#[test]
fn a_read_that_is_cut_short_between_a_parent_and_its_subagent_is_done_again_whole() {
    let line = |agent: &str| {
        format!(
            "{}\n",
            serde_json::json!({"type": "assistant.message", "agentId": agent})
        )
    };
    for logged in 1..=3 {
        let mut world = World::new(".copilot/session-state/a/events.jsonl");
        fs::write(&world.path, line("x")).unwrap();
        world.read();
        let mut cursors = world.cursors.clone();
        fs::write(&world.path, line("x") + &line("x")).unwrap();
        let batches = world.read_while(|| {}).unwrap();
        assert!(
            batches
                .iter()
                .map(|batch| (batch.extent, batch.records.len()))
                .eq([0, 1, 0].map(|n| (Extent::Appended, n)))
        );
        cursors.extend(
            batches
                .into_iter()
                .take(logged)
                .map(|batch| (batch.cursor.session.clone(), batch.cursor)),
        );
        world.cursors = cursors;
        let again = world.read_while(|| {}).unwrap();
        let whole = again
            .iter()
            .filter(|batch| batch.extent != Extent::Appended)
            .map(|batch| batch.records.len());
        assert_eq!(whole.sum::<usize>(), if logged < 3 { 2 } else { 0 });
    }
}

#[test]
fn a_source_is_read_again_once_when_its_reader_has_improved() {
    let mut world = World::new(".codex/sessions/rollout-a.jsonl");
    fs::write(
        &world.path,
        "{\"type\":\"session_meta\",\"payload\":{\"id\":\"a\"}}\n",
    )
    .unwrap();
    let read_whole = |world: &mut World| {
        let batches = world.read_while(|| {}).unwrap();
        batches
            .iter()
            .any(|batch| batch.extent != Extent::Appended && batch.placement.is_some())
    };
    assert!(read_whole(&mut world));
    assert!(!read_whole(&mut world));
    for cursor in world.cursors.values_mut() {
        cursor.state.reader_version -= 1;
    }
    assert!(read_whole(&mut world));
    assert!(!read_whole(&mut world));
}

/// A link to itself cannot be entered by anyone, whereas root may read a folder without permissions.
#[cfg(unix)]
#[test]
fn a_root_that_cannot_be_entered_is_reported() {
    let world = World::new(".factory");
    std::os::unix::fs::symlink(&world.path, &world.path).unwrap();
    let mut found: Found = Found::default();
    for root in world.context().roots(&BTreeSet::new(), &BTreeSet::new()) {
        found.scan(&root, &Scope::Everything);
    }
    let reported: Vec<_> = found.unreadable.iter().map(|folder| &folder.path).collect();
    assert_eq!(reported, [&world.path]);
}
