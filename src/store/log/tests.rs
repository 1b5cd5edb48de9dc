//! The log against damage, kills and files from other times.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::guard::{Condition, Guard};
use super::packs::{Location, PackFiles};
use super::{Damaged, Log, format1, keys};
use crate::model::{
    Added, Change, Event, Ledger, Record, RecordKey, Records, Seq, SessionHash, SourceHash, Time,
    digest,
};
use crate::platform::files;
use crate::store::DataDir;
use crate::store::damage::Incident;

const RULES: u32 = 1;
const TIDES: SessionHash = SessionHash(1);
const DOCKS: SessionHash = SessionHash(2);

struct Scratch {
    folder: TempDir,
    data: DataDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let data = DataDir::new(folder.path().join("data"));
        Self { folder, data }
    }

    fn open(&self) -> Log {
        Log::open(&self.data, RULES).unwrap()
    }

    /// Opens the log, reads all of it, and mends it if that shows damage.
    fn open_checked(&self) -> Log {
        let mut log = self.open();
        if let Err(error) = log.verify() {
            assert!(error.is::<Damaged>(), "{error:#}");
            drop(log);
            log = self.open();
            log.verify().unwrap();
        }
        log
    }

    /// One run of the indexer, in which each text is an event and a commit of its own.
    fn write(&self, texts: &[(SessionHash, &str)]) {
        let mut log = self.open();
        for (session, text) in texts {
            log.append(*session, &adding(&[text])).unwrap();
            log.set_cursor(SourceHash(session.0), *session, Some(text))
                .unwrap();
            log.commit().unwrap();
        }
        log.close().unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.data.log().join(name)
    }

    fn back_up(&self, names: &[&str]) {
        for name in names {
            copy(&self.path(name), &self.folder.path().join(name));
        }
    }

    fn restore(&self, names: &[&str]) {
        self.remove(names);
        for name in names {
            copy(&self.folder.path().join(name), &self.path(name));
        }
    }

    fn remove(&self, names: &[&str]) {
        for name in names {
            files::remove(&self.path(name)).unwrap();
        }
    }

    fn reports(&self) -> Vec<String> {
        let incidents = Incident::all(&self.data);
        incidents.iter().map(Incident::describe).collect()
    }
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return vec![path.to_owned()];
    };
    let below = entries.flat_map(|entry| files_below(&entry.unwrap().path()));
    BTreeSet::from_iter(below).into_iter().collect()
}

fn copy(from: &Path, to: &Path) {
    for file in files_below(from) {
        let mut target = to.to_owned();
        target.extend(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file, target).unwrap();
    }
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn record(text: &str) -> Record {
    Record {
        json: text.to_owned(),
        ..Record::default()
    }
}

fn event(records: Records) -> Event {
    Event {
        store: "lines".into(),
        written: Time(1),
        change: Change::Records(records),
    }
}

fn adding(texts: &[&str]) -> Event {
    let added = texts.iter().map(|text| Added {
        before: None,
        record: record(text),
    });
    event(Records {
        added: added.collect(),
        ..Records::default()
    })
}

fn revising(key: u32, text: &str) -> Event {
    event(Records {
        revised: vec![(RecordKey(key), record(text))],
        ..Records::default()
    })
}

/// A session's records in order. Those that are withdrawn stand in brackets.
fn texts(log: &mut Log, session: SessionHash) -> Vec<String> {
    let mut ledger = Ledger::default();
    for outline in log.outline(session).unwrap() {
        if let Change::Records(records) = log.read(&outline).unwrap().change {
            ledger.apply(outline.seq, &records, Record::clone);
        }
    }
    let mut texts = Vec::new();
    for (_, entry) in ledger.iter() {
        match entry.lifetime.withdrawn {
            _ if entry.value.kind == Record::MOVED => {}
            Some(_) => texts.push(format!("({})", entry.value.json)),
            None => texts.push(entry.value.json.clone()),
        }
    }
    texts
}

fn cursors(log: &mut Log, session: SessionHash) -> Vec<String> {
    log.cursors(SourceHash(session.0)).unwrap()
}

fn all_events(log: &mut Log) -> Vec<(SessionHash, Seq, Event)> {
    let mut events = Vec::new();
    for session in log.sessions_after(Seq::default()).unwrap() {
        for outline in log.outline(session).unwrap() {
            events.push((session, outline.seq, log.read(&outline).unwrap()));
        }
    }
    events
}

/// Text that does not compress, and depends on `seed` alone.
fn noise(seed: u64, words: u64) -> String {
    let word = |index: u64| digest(&[&seed.to_be_bytes(), &index.to_be_bytes()]);
    (0..words).map(|at| format!("{:x} ", word(at))).collect()
}

#[derive(Clone, Copy, Debug)]
enum Harm {
    FlipBit,
    ZeroPage,
    Truncate,
    Delete,
}

impl Harm {
    /// Gives the bytes that are no longer as they were.
    fn inflict(self, path: &Path, random: u64) -> Vec<u64> {
        let before = fs::read(path).unwrap();
        let used = before.iter().rposition(|byte| *byte != 0).unwrap_or(0) + 1;
        let at = random as usize % used;
        match self {
            Self::FlipBit => edit(path, |bytes| bytes[at] ^= 1 << (random >> 61)),
            Self::ZeroPage => edit(path, |bytes| {
                bytes.chunks_mut(4096).nth(at / 4096).unwrap().fill(0);
            }),
            Self::Truncate => edit(path, |bytes| bytes.truncate(at)),
            Self::Delete => fs::remove_file(path).unwrap(),
        }
        let after = fs::read(path).unwrap_or_default();
        let changed = (0..before.len()).filter(|at| after.get(*at) != before.get(*at));
        changed.map(|at| at as u64).collect()
    }
}

#[test]
fn damage_to_any_file_costs_only_the_packs_that_it_touches() {
    let whole = Scratch::new();
    let written: Vec<_> = (0..24)
        .map(|n| (SessionHash(n % 5), noise(n, 20 + n * 7)))
        .collect();
    for run in written.chunks(8) {
        let run: Vec<_> = run.iter().map(|(id, text)| (*id, text.as_str())).collect();
        whole.write(&run);
    }
    let log = whole.open();
    let packs: Vec<Location> = log.catalog.packs.keys().copied().collect();
    log.close().unwrap();
    let rounds = std::env::var("ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let harms = [Harm::FlipBit, Harm::ZeroPage, Harm::Truncate].repeat(rounds);

    for original in files_below(&whole.data.log()) {
        let name = original.strip_prefix(whole.data.log()).unwrap();
        for (round, harm) in harms.iter().chain(&[Harm::Delete]).enumerate() {
            let scratch = Scratch::new();
            copy(&whole.data.log(), &scratch.data.log());
            if round % 2 == 1 {
                // Then nothing is checked at the open, as when a disk rots without any write.
                let mut guard = Guard::load(&scratch.data.log()).unwrap().unwrap();
                guard.condition = Condition::Open;
                guard.save(&scratch.data.log()).unwrap();
            }
            let random = digest(&[&round.to_be_bytes()]);
            let changed = harm.inflict(&scratch.data.log().join(name), random);
            let is_touched = |pack: &Location| {
                let range = pack.offset..pack.end();
                name.starts_with("packs") && changed.iter().any(|at| range.contains(at))
            };
            let mut expected = BTreeSet::new();
            for (pack, (_, text)) in packs.iter().zip(&written) {
                if !is_touched(pack) {
                    expected.insert(text.clone());
                }
            }

            let mut log = scratch.open_checked();
            let left = (0..5).flat_map(|session| texts(&mut log, SessionHash(session)));
            let case = format!("{harm:?} in {name:?}, round {round}");
            assert!(BTreeSet::from_iter(left) == expected, "{case}");
            let incidents = Incident::all(&scratch.data);
            let reported = incidents.iter().map(|at| at.loss().unwrap().lost_events);
            let lost = (written.len() - expected.len()) as u64;
            assert_eq!(reported.sum::<u64>(), lost, "{case}");
            assert_eq!(log.append(TIDES, &adding(&["more"])).unwrap(), Seq(25));
            log.close().unwrap();
            scratch.open_checked();
            assert_eq!(scratch.reports().len(), incidents.len(), "{case}");
        }
    }
}

#[test]
fn without_sled_and_the_guard_no_event_is_lost_and_none_is_vouched_for() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb"), (TIDES, "flood")]);
    scratch.remove(&["sled", "guard"]);
    let mut log = scratch.open();
    assert_eq!(texts(&mut log, TIDES), ["ebb", "flood"]);
    assert!(log.was_salvaged && cursors(&mut log, TIDES).is_empty());
    assert!(!Incident::all(&scratch.data)[0].lost_nothing());
}

#[test]
fn a_crash_before_sled_keeps_whole_packs_and_drops_the_cursors_that_they_outran() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb"), (DOCKS, "moor")]);
    scratch.back_up(&["sled", "guard"]);
    scratch.write(&[(TIDES, "flood"), (TIDES, "torn")]);
    scratch.restore(&["sled", "guard"]);
    edit(&scratch.path("packs/00000001"), |bytes| {
        bytes.truncate(bytes.len() - 9);
    });
    let mut log = scratch.open();
    assert!(cursors(&mut log, TIDES).is_empty());
    assert_eq!(cursors(&mut log, DOCKS), ["moor"]);
    drop(log);
    scratch.write(&[(TIDES, "slack")]);
    let mut log = scratch.open_checked();
    assert_eq!(texts(&mut log, TIDES), ["ebb", "flood", "slack"]);
    assert!(scratch.reports().is_empty());
}

#[test]
fn commits_that_sled_has_lost_are_found_in_the_packs() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb")]);
    scratch.back_up(&["sled"]);
    scratch.write(&[(TIDES, "flood")]);
    scratch.restore(&["sled"]);
    let mut log = scratch.open();
    assert_eq!(texts(&mut log, TIDES), ["ebb", "flood"]);
    assert!(cursors(&mut log, TIDES).is_empty());
}

#[test]
fn records_keep_their_numbers_when_a_pack_before_them_is_lost() {
    let scratch = Scratch::new();
    let mut log = scratch.open();
    for event in [
        adding(&["a"]),
        adding(&["b", "c"]),
        adding(&["d", "e", "f"]),
        revising(3, "D"),
    ] {
        log.append(TIDES, &event).unwrap();
    }
    let middle = log.outline(TIDES).unwrap()[1].pack;
    log.close().unwrap();
    edit(&scratch.path("packs/00000001"), |bytes| {
        bytes[middle.offset as usize + 9] ^= 1;
    });
    let mut log = scratch.open();
    assert_eq!(texts(&mut log, TIDES), ["a", "D", "e", "f"]);
    log.append(TIDES, &adding(&["g"])).unwrap();
    log.append(TIDES, &revising(6, "G")).unwrap();
    assert_eq!(texts(&mut log, TIDES), ["a", "D", "e", "f", "G"]);
    assert_eq!(
        scratch.reports(),
        ["The log was damaged, and lost 1 event."]
    );
}

#[test]
fn a_file_that_comes_back_joins_what_was_logged_meanwhile() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "a"), (TIDES, "b")]);
    scratch.back_up(&["packs/00000001"]);
    scratch.remove(&["packs"]);
    let mut log = scratch.open();
    log.append(TIDES, &adding(&["c"])).unwrap();
    log.append(TIDES, &revising(0, "C")).unwrap();
    log.close().unwrap();
    scratch.restore(&["packs/00000001"]);
    assert_eq!(texts(&mut scratch.open(), TIDES), ["(a)", "(b)", "C"]);
    assert_eq!(scratch.reports().len(), 1);
}

#[test]
fn packs_wait_for_their_keys_through_every_rewrite() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb")]);
    scratch.back_up(&keys::COPIES);
    scratch.remove(&["keys-a", "keys-b", "guard"]);
    scratch.write(&[(DOCKS, "moor"), (SessionHash(3), "gone")]);
    let mut log = scratch.open();
    assert!(texts(&mut log, TIDES).is_empty());
    forget(&mut log, SessionHash(3));
    log.scrub(RULES + 1, || |_: &mut Event| {}).unwrap();
    log.close().unwrap();
    assert_eq!(scratch.reports().len(), 1);

    scratch.restore(&["keys-a"]);
    let mut log = scratch.open_checked();
    assert_eq!(texts(&mut log, TIDES), ["ebb"]);
    assert_eq!(texts(&mut log, DOCKS), ["moor"]);
    assert_eq!(log.rules(), RULES, "what came back has yet to be scrubbed");
}

#[test]
fn a_file_that_is_away_during_a_scrub_can_be_read_when_it_is_back() {
    for is_listed in [true, false] {
        let scratch = Scratch::new();
        scratch.write(&[(TIDES, "ebb")]);
        scratch.back_up(&["packs/00000001"]);
        scratch.remove(&["packs"]);
        if !is_listed {
            scratch.remove(&["sled"]);
        }
        scratch.write(&[(TIDES, "flood")]);
        let mut log = scratch.open();
        log.scrub(RULES + 1, || |_: &mut Event| {}).unwrap();
        log.close().unwrap();

        scratch.restore(&["packs/00000001"]);
        let mut log = scratch.open_checked();
        assert_eq!(texts(&mut log, TIDES), ["(ebb)", "flood"]);
        assert_eq!(log.rules(), RULES, "what came back has yet to be scrubbed");
    }
}

#[test]
fn a_damaged_pack_does_not_keep_a_scrub_from_destroying_the_old_key() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb"), (TIDES, "flood")]);
    edit(&scratch.path("packs/00000001"), |bytes| bytes[40] ^= 1);
    let mut log = scratch.open_checked();
    let (old_key, _) = log.keys().of(TIDES).unwrap();
    log.scrub(RULES + 1, || |_: &mut Event| {}).unwrap();
    assert!(log.keys().get(old_key).is_none());
}

fn forget(log: &mut Log, session: SessionHash) {
    let sessions = HashMap::from([(session, session)]);
    log.keys().forget(&sessions).unwrap();
    log.remove_forgotten().unwrap();
    log.keys().mark_erased().unwrap();
}

#[test]
fn an_erasure_that_is_cut_short_is_no_damage_and_frees_its_space_in_the_end() {
    for is_committed in [false, true] {
        let scratch = Scratch::new();
        scratch.write(&[(TIDES, &noise(1, 900)), (DOCKS, "moor")]);
        let mut log = scratch.open();
        log.keys().forget(&HashMap::from([(TIDES, TIDES)])).unwrap();
        if is_committed {
            log.remove_forgotten().unwrap();
        }
        drop(log);
        let mut log = scratch.open();
        forget(&mut log, TIDES);
        assert_eq!(log.verify().unwrap(), 1);
        assert_eq!(cursors(&mut log, DOCKS), ["moor"]);
        assert!(scratch.reports().is_empty() && files::size(&scratch.path("packs")) < 400);
    }
}

#[test]
fn small_appends_are_packed_together_and_a_kill_meanwhile_doubles_nothing() {
    let scratch = Scratch::new();
    let mut log = scratch.open();
    for turn in 0..1500 {
        let text = format!("turn {turn}");
        log.append(SessionHash(turn % 3), &adding(&[&text]))
            .unwrap();
    }
    let events = all_events(&mut log);
    log.close().unwrap();
    scratch.back_up(&["sled", "guard", "packs/00000001"]);
    let mut log = scratch.open();
    log.pack_if_loose().unwrap();
    assert_eq!(log.catalog.packs.len(), 3);
    assert!(all_events(&mut log) == events);
    log.close().unwrap();

    // Killed before the old file was removed, and killed before sled knew of the new one.
    for restored in [&["packs/00000001"][..], &["sled", "guard"]] {
        scratch.restore(restored);
        assert!(all_events(&mut scratch.open_checked()) == events);
    }
    scratch.open().pack_if_loose().unwrap();
    assert_eq!(PackFiles::of(&scratch.data.log()).list().unwrap().len(), 1);
    assert!(scratch.reports().is_empty());
}

#[test]
fn sled_is_written_anew_with_its_cursors_once_it_is_mostly_garbage() {
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb"), (DOCKS, "moor")]);
    let mut log = scratch.open();
    fs::write(scratch.path("sled/garbage"), vec![0; 3 << 20]).unwrap();
    log.pack_if_loose().unwrap();
    log.close().unwrap();
    assert!(files::size(&scratch.path("sled")) < 1 << 20);

    // As if killed between moving the old sled away and the new one in.
    fs::rename(scratch.path("sled"), scratch.path("sled.next")).unwrap();
    fs::create_dir(scratch.path("sled.old")).unwrap();
    let mut log = scratch.open_checked();
    assert_eq!(cursors(&mut log, DOCKS), ["moor"]);
    assert!(scratch.reports().is_empty());
}

#[test]
fn a_scrub_that_is_killed_is_done_again() {
    fn shout(event: &mut Event) {
        if let Change::Records(records) = &mut event.change {
            let record = &mut records.added[0].record;
            record.json = record.json.to_uppercase();
        }
    }
    let scratch = Scratch::new();
    scratch.write(&[(TIDES, "ebb"), (DOCKS, "moor")]);
    let mut log = scratch.open();
    let (old_key, _) = log.keys().of(TIDES).unwrap();
    // As far as a scrub gets that is killed after its first session.
    log.keys().replace(TIDES).unwrap();
    let pack = log.outline(TIDES).unwrap()[0].pack;
    log.reseal(TIDES, &[pack], RULES + 1, shout).unwrap();
    log.commit().unwrap();
    drop(log);

    let mut log = Log::open(&scratch.data, RULES + 1).unwrap();
    assert_eq!(log.rules(), RULES);
    log.scrub(RULES + 1, || shout).unwrap();
    assert_eq!(texts(&mut log, TIDES), ["EBB"]);
    assert_eq!(texts(&mut log, DOCKS), ["MOOR"]);
    assert!(log.catalog.packs.len() == 2 && log.keys().get(old_key).is_none());
}

fn of_format1() -> Scratch {
    let scratch = Scratch::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1/log");
    for file in files_below(&stored) {
        let name = file.strip_prefix(&stored).unwrap().with_extension("");
        let target = scratch.data.log().join(name);
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        let bytes = zstd::decode_all(fs::File::open(file).unwrap()).unwrap();
        fs::write(target, bytes).unwrap();
    }
    scratch
}

#[test]
fn a_migration_that_is_killed_after_any_step_ends_the_same() {
    let events = all_events(&mut of_format1().open());
    assert!(events.len() > 6);
    for steps in 1..=format1::STEPS.len() {
        for is_torn in [false, true] {
            let scratch = of_format1();
            for step in &format1::STEPS[..steps] {
                step(&scratch.data).unwrap();
            }
            let packs = scratch.path("packs/00000001");
            if is_torn && packs.exists() && scratch.path("format1").exists() {
                edit(&packs, |bytes| bytes.truncate(bytes.len() / 2));
            }
            let mut log = scratch.open_checked();
            assert!(all_events(&mut log) == events, "{steps} steps");
            assert_eq!(log.keys().tombstones().count(), 1);
            assert!(scratch.reports().is_empty() && !scratch.path("format1").exists());
        }
    }
}

#[test]
fn a_damaged_log_of_format_1_gives_up_every_pack_that_is_whole() {
    let events = all_events(&mut of_format1().open());
    let unguarded = of_format1();
    unguarded.remove(&["guard"]);
    assert!(all_events(&mut unguarded.open()) == events);

    let broken = of_format1();
    fs::write(broken.path("sled/conf"), "garbage, not a configuration").unwrap();
    assert!(all_events(&mut broken.open()) == events);
    assert!(Incident::all(&broken.data)[0].lost_nothing());
}

#[test]
fn a_log_of_format_1_is_left_alone_until_its_keys_are_there() {
    let scratch = of_format1();
    scratch.back_up(&["keys-a"]);
    scratch.remove(&["keys-a", "keys-b", "guard"]);
    assert!(Log::open(&scratch.data, RULES).is_err());
    scratch.restore(&["keys-a"]);
    assert!(all_events(&mut scratch.open()) == all_events(&mut of_format1().open()));
}
