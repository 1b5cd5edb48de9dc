//! What can only be shown from inside: that erased and scrubbed text is in no file, however decoded.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tantivy::schema::Value as _;

use super::Client;
use super::writer::Writer;
use crate::config::context::Context;
use crate::model::{Added, Change, Event, Placement, Record, Records, SessionId, Time};
use crate::platform::Environment;
use crate::query::ViewReader;
use crate::store::log::{Keys, Log};

fn context(home: &Path) -> Context {
    Context::load(Environment::new(
        home,
        home,
        [("DEJA_HOME".into(), "data".into())],
    ))
    .unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The files from which `word` can be had: as they are, unsealed with any key that is left, or as a
/// term or stored document of any segment, deleted or not.
fn holders(context: &Context, word: &str) -> BTreeSet<PathBuf> {
    let holds = |bytes: &[u8]| memchr::memmem::find(bytes, word.as_bytes()).is_some();
    let all = files(context.data.path());
    let beside = |name: &str| {
        all.iter()
            .filter(|file| file.ends_with(name))
            .map(|file| file.parent().unwrap())
            .collect::<Vec<_>>()
    };
    let keys: Vec<_> = beside("keys-a")
        .into_iter()
        .map(|folder| Keys::load(folder).unwrap())
        .collect();
    let mut holders = BTreeSet::new();
    for file in &all {
        let bytes = fs::read(file).unwrap();
        let mut sealed =
            memchr::memmem::find_iter(&bytes, b"\xd3\x1a\x9a\x01").map(|at| &bytes[at..]);
        if holds(&bytes)
            || sealed.any(|sealed| {
                keys.iter()
                    .any(|keys| keys.open(sealed).is_ok_and(|plain| holds(&plain)))
            })
        {
            holders.insert(file.clone());
        }
    }
    for folder in beside("meta.json") {
        let index = tantivy::Index::open_in_dir(folder).unwrap();
        let segments = index.searchable_segments().unwrap();
        for file in all.iter().filter(|file| {
            file.parent() == Some(folder)
                && file.extension().is_some_and(|ending| ending == "store")
        }) {
            let segment = segments
                .iter()
                .find(|segment| file.file_stem().unwrap() == &*segment.id().uuid_string());
            let reader =
                tantivy::SegmentReader::open(segment.expect("no files of an old segment remain"))
                    .unwrap();
            let store = reader.get_store_reader(1).unwrap();
            let mut found = (0..reader.max_doc())
                .map(|doc| store.get::<tantivy::TantivyDocument>(doc).unwrap())
                .any(|document| {
                    document
                        .field_values()
                        .any(|(_, value)| value.as_bytes().is_some_and(holds))
                });
            for (field, _) in index
                .schema()
                .fields()
                .filter(|(_, entry)| entry.is_indexed())
            {
                let inverted = reader.inverted_index(field).unwrap();
                let mut terms = inverted.terms().stream().unwrap();
                while terms.advance() {
                    found |= holds(terms.key());
                }
            }
            holders.extend(found.then(|| file.clone()));
        }
    }
    holders
}

fn line(cwd: &str, text: &str) -> String {
    json!({ "type": "user", "cwd": cwd, "timestamp": "2026-03-14T09:00:00Z", "message": { "content": text } })
        .to_string()
}

#[test]
fn nothing_of_a_forgotten_session_can_be_read_from_any_file() {
    let home = tempfile::tempdir().unwrap();
    let context = context(home.path());
    let save = |path: &str, lines: &[String]| {
        let path = home.path().join(".claude/projects").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.join("\n") + "\n").unwrap();
    };
    let call = |name: &str, input| json!({ "type": "assistant", "message": { "content": [{ "type": "tool_use", "name": name, "input": input }] } });
    let mut lines = vec![
        line("/srv/zqxcwd", "zqxturn"),
        json!({ "type": "custom-title", "customTitle": "zqxtitle" }).to_string(),
        call("Bash", json!({ "command": "zqxcommand" })).to_string(),
        call(
            "Write",
            json!({ "file_path": "zqxpath", "content": "zqxfile" }),
        )
        .to_string(),
    ];
    // Each round leaves replaced documents in a segment that also holds the other session's.
    for round in 0..3 {
        lines.extend(
            (0..700).map(|filler| json!({ "type": "mode", "filler": [round, filler] }).to_string()),
        );
        lines.push(line("/srv/zqxcwd", &format!("zqxround {round}")));
        save("zqxfolder/zqxid.jsonl", &lines);
        save(
            &format!("other/kept{round}.jsonl"),
            &(0..40)
                .map(|n| line("/srv/other", &format!("kelp {n}")))
                .collect::<Vec<_>>(),
        );
        Client::new(&context).index().unwrap();
        if round == 0 {
            // Mending damage keeps copies of the log, the keys and the views.
            fs::write(
                context.data.log().join("sled/conf"),
                "garbage, not a configuration",
            )
            .unwrap();
        }
    }
    let before = holders(&context, "zqx");
    for place in ["log", "views", "folds", "damaged", "traces"] {
        assert!(
            before
                .iter()
                .any(|file| file.iter().any(|name| name == place)),
            "nothing in {place} to begin with: {before:?}"
        );
    }
    Client::new(&context)
        .forget(vec![SessionId::new("claude-code", "zqxid").hashed()])
        .unwrap();
    assert_eq!(holders(&context, "zqx"), BTreeSet::new());
    Client::new(&context).index().unwrap();
    assert_eq!(holders(&context, "zqx"), BTreeSet::new());
    assert_eq!(ViewReader::open(&context.data).unwrap().all().count(), 3);
}

fn events(session: &SessionId, text: &str) -> [Event; 2] {
    let record = Record {
        json: line("/srv/tides", text),
        ..Record::default()
    };
    let records = Records {
        added: vec![Added {
            before: None,
            record,
        }],
        ..Records::default()
    };
    let placement = Placement {
        session: session.clone(),
        ..Placement::default()
    };
    [
        Change::Placed(Box::new(placement)),
        Change::Records(records),
    ]
    .map(|change| Event {
        store: "lines".into(),
        written: Time(1),
        change,
    })
}

#[test]
fn newer_rules_scrub_what_is_already_logged() {
    let home = tempfile::tempdir().unwrap();
    let (context, session) = (context(home.path()), SessionId::new("claude-code", "a1"));
    let secret = "aB3dE6gH9".repeat(4);
    let mut log = Log::open(&context.data, crate::redact::RULES_VERSION - 1).unwrap();
    events(&session, &format!("use ghp_{secret} now"))
        .iter()
        .for_each(|event| _ = log.append(session.hashed(), event).unwrap());
    log.close().unwrap();
    assert!(!holders(&context, &secret).is_empty());
    Client::new(&context).replay().unwrap();
    assert_eq!(holders(&context, &secret), BTreeSet::new());
    assert!(
        ViewReader::open(&context.data)
            .unwrap()
            .session(session.hashed())
            .unwrap()
            .title
            .starts_with("use [redacted:")
    );
}

#[test]
fn many_small_appends_are_packed_and_read_back_the_same() {
    let home = tempfile::tempdir().unwrap();
    let (context, session) = (context(home.path()), SessionId::new("claude-code", "a1"));
    let mut writer = Writer::open(&context.data, false).unwrap();
    for turn in 0..700 {
        writer
            .append(
                session.hashed(),
                events(&session, &format!("turn {turn}"))[usize::from(turn > 0)..].to_vec(),
                None,
            )
            .unwrap();
        writer.log.commit().unwrap();
    }
    writer.close().unwrap();
    let sled: Vec<_> = files(&context.data.log().join("sled"))
        .iter()
        .flat_map(|file| fs::read(file).unwrap())
        .collect();
    assert!(memchr::memmem::find_iter(&sled, b"\xd3\x1a\x9a\x01").count() < 10);
    let verified = Client::new(&context).verify().unwrap();
    assert_eq!((verified.events, verified.differing), (701, 0));
}
