use itertools::Itertools;

use super::*;
use crate::model::{Identity, SessionId};

fn event(written: i64, change: Change) -> Event {
    Event {
        store: "lines".into(),
        written: Time(written),
        change,
    }
}

fn placed(written: i64, cwd: Option<&str>, title: Option<&str>) -> Event {
    let placement = Placement {
        session: SessionId::new("claude-code", "a1"),
        identity: Identity {
            cwd: cwd.map(Into::into),
            title: title.map(Into::into),
            ..Identity::default()
        },
        ..Placement::default()
    };
    event(written, Change::Placed(Box::new(placement)))
}

/// Adds a record for each letter, and withdraws the records with these keys.
fn changed(written: i64, letters: &str, withdrawn: &[u32]) -> Event {
    let added = letters.chars().map(|letter| Added {
        before: None,
        record: Record {
            json: letter.into(),
            ..Record::default()
        },
    });
    let records = Records {
        added: added.collect(),
        withdrawn: withdrawn.iter().copied().map(RecordKey).collect(),
        ..Records::default()
    };
    event(written, Change::Records(records))
}

/// The records in order, with withdrawn ones in brackets.
fn spelled(events: &[Event]) -> String {
    let records = History::of(events, "lines").unwrap().records;
    let spell = |held: Held| match held.withdrawn_by {
        Some(_) => format!("({})", held.record.json),
        None => held.record.json,
    };
    records.into_iter().map(spell).collect()
}

fn merged(mut logged: Vec<Event>, archived: &[Event]) -> Vec<Event> {
    logged.extend(lacking(&logged, archived).unwrap());
    assert_eq!(lacking(&logged, archived).unwrap(), [], "the second time");
    logged
}

#[test]
fn whichever_events_are_lost_the_archive_brings_them_back() {
    let archived = [
        placed(1, Some("/srv/tides"), None),
        changed(2, "a", &[]),
        changed(3, "xb", &[]),
        changed(4, "cxd", &[]),
        placed(5, None, Some("Tides")),
        changed(6, "e", &[2]),
        changed(7, "f", &[]),
    ];
    let identity = |events: &[Event]| {
        let facts = History::of(events, "lines").unwrap().facts;
        combined(&placements(&facts)).unwrap().identity
    };
    for kept in archived.iter().cloned().powerset() {
        let mended = merged(kept.clone(), &archived);
        assert_eq!(spelled(&mended), "ax(b)cxdef", "{}", spelled(&kept));
        assert_eq!(identity(&mended), identity(&archived));
    }
}

#[test]
fn a_lost_end_goes_before_what_was_logged_after_the_backup() {
    let archived = [changed(1, "ab", &[]), changed(2, "cd", &[])];
    let logged = vec![archived[0].clone(), changed(3, "ef", &[])];
    assert_eq!(spelled(&merged(logged, &archived)), "abcdef");
}

#[test]
fn an_older_archive_undoes_nothing() {
    let archived = [placed(1, None, Some("Old")), changed(2, "ab", &[])];
    let mut logged = archived.to_vec();
    logged.extend([placed(3, None, Some("New")), changed(4, "c", &[1])]);
    assert_eq!(lacking(&logged, &archived).unwrap(), []);
}

#[test]
fn another_reading_withdraws_nothing_here() {
    let archived = [changed(1, "ab", &[]), changed(2, "c", &[1])];
    assert_eq!(
        spelled(&merged(vec![changed(3, "ab", &[])], &archived)),
        "abc"
    );
}

#[test]
fn a_record_that_other_rules_masked_is_not_doubled() {
    let said = |json: &str| {
        let mut event = changed(1, "a_b", &[]);
        if let Change::Records(records) = &mut event.change {
            records.added[1].record.json = json.into();
        }
        [event]
    };
    let archived = said(r#"{"uuid":"u1","text":"width = [redacted:key] here"}"#);
    let logged = said(r#"{"uuid":"u1","text":"width = 1200px here"}"#);
    assert_eq!(lacking(&logged, &archived).unwrap(), []);
}
