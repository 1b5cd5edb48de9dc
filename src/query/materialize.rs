//! The list of views. Live indexing and replay both come through here.

use anyhow::Result;

use super::authorship::{Committing, Writes};
use super::commands::Commands;
use super::digest::commit_checks::CommitChecks;
use super::digest::conclusions::Conclusions;
use super::digest::lessons::Lessons;
use super::digest::recurring::RecurringErrors;
use super::digest::written::WrittenRules;
use super::error_fix::ErrorFixes;
use super::file_history::{FileHistory, FileWarnings};
use super::mutes::Mutes;
use super::projects::Sites;
use super::search::Search;
use super::sessions::Sessions;
use super::view::{ItemContext, View};
use crate::model::Session;
use crate::store::index::Document;

/// Every view that stores something. Recall and the compaction record only read what these store.
const VIEWS: &[&dyn View] = &[
    &Sessions,
    &Sites,
    &Search,
    &Mutes,
    &Conclusions,
    &Lessons,
    &WrittenRules,
    &CommitChecks,
    &RecurringErrors,
    &Commands,
    &ErrorFixes,
    &FileHistory,
    &FileWarnings,
    &Writes,
    &Committing,
];

pub fn of_item(context: &ItemContext<'_>) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for view in VIEWS {
        documents.extend(view.of_item(context)?);
    }
    Ok(documents)
}

pub fn of_session(session: &Session) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for view in VIEWS {
        documents.extend(view.of_session(session)?);
    }
    Ok(documents)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use itertools::Itertools;

    use super::*;
    use crate::model::{Body, Item, Outcome, SessionId, Tool, digest};
    use crate::query::testing::{self, answer, command, edit, item, prompt};
    use crate::query::view::SAMPLE_DIGEST;

    /// A session from which every view makes something.
    fn sample() -> Vec<Item> {
        let fetch = Tool {
            name: "fetch".into(),
            input: "tides.example".into(),
            outcome: Outcome::Ran,
            output: "High water at noon".into(),
        };
        vec![
            prompt("Repair the harbour gauge import. Never store heights in feet in gauge.ts."),
            command("cat src/gauge.ts", 0, "return height - datum"),
            command(
                "npx tsc | head",
                0,
                "src/gauge.ts(3,9): error TS2304: Cannot find name 'datum'.",
            ),
            edit("src/gauge.ts", "height - datum", "height - port.datum"),
            command("npm run typecheck", 0, ""),
            command(
                "pytest",
                1,
                "ModuleNotFoundError: No module named 'almanac'",
            ),
            command("pip install almanac", 0, ""),
            command("pytest", 0, "3 passed"),
            command("python chart.py", 127, "bash: python: command not found"),
            command("python3 chart.py", 0, ""),
            command("make", 2, "error: the cache at .tides/index is corrupt"),
            command("rm -rf .tides && make", 0, ""),
            command("npm test && git commit -m gauge", 0, ""),
            edit("AGENTS.md", "", "- Never store a tide's height in feet."),
            item(Body::Tool(fetch)),
            answer(
                "The root cause is that the Dover gauge reports feet. We no longer trust its unit.",
            ),
            item(Body::Compaction("The import works.".into())),
            prompt("我们决定用UTC存储潮汐时间。"),
            Item {
                abandoned: true,
                ..edit("src/port.ts", "name", "title")
            },
        ]
    }

    /// That session, and a mute.
    fn samples() -> [(Session, Vec<Item>); 2] {
        let mute = Tool {
            name: Tool::MUTE.into(),
            input: "0123456789".into(),
            ..Tool::default()
        };
        let own = Session {
            id: SessionId::new(crate::agents::NOTES.id, "mute"),
            ..Session::default()
        };
        [
            (testing::session("sample", &sample()), sample()),
            (own, vec![item(Body::Tool(mute))]),
        ]
    }

    /// What the normalizers make of the fixtures below `folder`. The views hold that too.
    fn expectations(folder: &Path) -> String {
        if let Ok(expected) = fs::read_to_string(folder.join("expected.txt")) {
            return expected.replace("\r\n", "\n");
        }
        let entries = fs::read_dir(folder).into_iter().flatten();
        let paths = entries.map(|entry| entry.unwrap().path()).sorted();
        paths.map(|path| expectations(&path)).collect()
    }

    #[test]
    fn a_change_in_what_the_views_hold_changes_their_version() {
        let documents = samples().map(|(session, items)| testing::documents(&session, &items));
        let fixtures = expectations(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"));
        let found = digest(&[format!("{documents:?}").as_bytes(), fixtures.as_bytes()]);
        assert!(
            found == SAMPLE_DIGEST,
            "The views hold something else now. In src/query/view.rs, raise VERSION and set \
             SAMPLE_DIGEST to {found:#018x}."
        );
    }

    #[test]
    fn the_sample_reaches_every_view() {
        for (number, view) in VIEWS.iter().enumerate() {
            let mut documents = Vec::new();
            for (session, items) in samples() {
                documents.extend(view.of_session(&session).unwrap());
                for context in testing::contexts(&testing::origin(&session), &items) {
                    documents.extend(view.of_item(&context).unwrap());
                }
            }
            assert!(
                !documents.is_empty(),
                "view {number} makes nothing of the sample"
            );
        }
    }
}
