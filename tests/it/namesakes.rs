//! Unrelated sessions to which their agent gave one id.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::Home;

/// A session `ci` in `project`, on this day of March, whose one prompt is the project's name.
fn save(home: &Home, project: &str, day: u32) -> PathBuf {
    let time = format!("2026-03-{day:02}T09:00:00Z");
    let header =
        json!({"type": "session", "id": "ci", "cwd": home.path(project), "timestamp": time});
    let said = json!({"type": "message", "timestamp": time, "message": {"role": "user", "content": project}});
    fs::create_dir_all(home.path(project)).unwrap();
    home.write(
        &format!(".pi/agent/sessions/{project}/1.jsonl"),
        format!("{header}\n{said}\n"),
    )
}

fn turns(home: &Home) -> Vec<Vec<String>> {
    let mut turns: Vec<_> = home
        .sessions()
        .iter()
        .map(|session| home.turns(session))
        .collect();
    turns.sort();
    turns
}

#[test]
fn they_stay_apart_also_when_the_store_moves_and_resume_by_the_agents_id() {
    for is_read_between in [false, true] {
        let home = Home::new();
        save(&home, "tides", 1);
        if is_read_between {
            home.deja(&["index"]);
        }
        save(&home, "apiary", 1);
        assert_eq!(turns(&home), [["apiary"], ["tides"]]);
        assert_eq!(
            home.json(&["resume", &home.sessions()[1]])["command"],
            json!(["pi", "--session", "ci"])
        );
        fs::rename(home.path(".pi/agent"), home.path("moved")).unwrap();
        home.settings("[roots]\npi = ['~/moved']");
        assert_eq!(turns(&home), [["apiary"], ["tides"]]);
    }
}

#[test]
fn neither_comes_back_once_it_is_forgotten() {
    for (forgotten, left) in [(0, "apiary"), (1, "tides")] {
        let home = Home::new();
        save(&home, "tides", 1);
        home.deja(&["index"]);
        save(&home, "apiary", 2);
        home.deja(&["forget", "--yes", &home.sessions()[forgotten]]);
        save(&home, "tides", 1);
        save(&home, "apiary", 2);
        if forgotten == 0 {
            save(&home, "kiln", 3);
        }
        assert_eq!(turns(&home), [[left]]);
    }
}

#[test]
fn one_whose_file_is_gone_has_moved_only_if_the_other_began_as_early() {
    for (day, sessions) in [(1, 1), (2, 2)] {
        let home = Home::new();
        let before = save(&home, "tides", 1);
        home.deja(&["index"]);
        fs::remove_file(before).unwrap();
        save(&home, "apiary", day);
        assert_eq!(home.sessions().len(), sessions);
    }
}
