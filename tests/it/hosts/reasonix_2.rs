//! The store of Reasonix 2, as its source describes it.

use super::*;
use crate::lines::{batch, frames_of, prompt};

const SESSIONS: &str = ".reasonix/projects/-srv-tides/sessions";

fn user(text: &str) -> Value {
    let blocks = "<moon-phase>waxing</moon-phase>\n\n<workspace>\nCurrent workspace: \"/srv/tides\".\n</workspace>\n\n";
    json!({ "role": "user", "content": format!("{blocks}{text}") })
}

fn compact(home: &Home, covered_count: usize, summary: &str) {
    let content = format!("<compaction-summary>\n{summary}\n</compaction-summary>");
    let messages = json!([{ "role": "user", "content": content }]);
    let context = json!({ "projection": { "messages": messages, "covered_count": covered_count } });
    home.write(
        &format!("{SESSIONS}/spring.context.json"),
        context.to_string(),
    );
}

/// The prompts and summaries, in order.
fn story(home: &Home) -> Vec<String> {
    let shown = home.deja(&["show", "reasonix:spring"]);
    let words = shown.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| word.starts_with("step"))
        .skip(1)
        .map(str::to_owned)
        .collect()
}

#[test]
fn compactions_beside_the_transcript_stand_where_they_happened() {
    for is_event_log in [false, true] {
        let home = Home::new();
        let say = |index: usize, text: &str| {
            let append = json!({ "schema_version": 1, "type": "append", "message_index": index, "messages": [user(text)] });
            if is_event_log {
                home.append(
                    &format!("{SESSIONS}/spring.events.jsonl"),
                    format!("{append}\n"),
                );
            } else {
                home.append(
                    &format!("{SESSIONS}/spring.jsonl"),
                    format!("{}\n", user(text)),
                );
            }
        };
        say(0, "step1");
        say(1, "step3");
        compact(&home, 1, "step2");
        assert_eq!(story(&home), ["step1", "step2", "step3"]);
        // Only tool output was trimmed.
        compact(&home, 2, "step2");
        assert_eq!(story(&home), ["step1", "step2", "step3"]);
        compact(&home, 2, "step4");
        say(2, "step5");
        let whole = ["step1", "step2", "step3", "step4", "step5"];
        assert_eq!(story(&home), whole);
        fs::remove_file(home.path(&format!("{SESSIONS}/spring.context.json"))).unwrap();
        assert_eq!(story(&home), whole);
        home.deja(&["replay"]);
        assert_eq!(story(&home), whole);
        assert_eq!(home.turns("reasonix:spring"), ["step1", "step3", "step5"]);
        assert_eq!(home.json(&["show", "reasonix:spring"])["cwd"], "/srv/tides");
    }
}

#[test]
fn an_import_takes_its_originals_place_and_stays_out_once_that_is_forgotten() {
    let id = "0123456789abcdef0123456789abcdef";
    for is_forgotten in [false, true] {
        let home = Home::new();
        home.write(&frames_of(id), batch(&[prompt("Why so late?")]));
        assert_eq!(home.sessions(), [format!("reasonix:{id}")]);
        if is_forgotten {
            home.deja(&["forget", id, "--yes"]);
        }
        // Its meta file is not there yet.
        home.write(
            &format!("{SESSIONS}/v4-{id}.jsonl"),
            format!("{}\n", user("Why so late?")),
        );
        let listed = Vec::from_iter((!is_forgotten).then(|| format!("reasonix:v4-{id}")));
        assert_eq!(home.sessions(), listed);
    }
}
