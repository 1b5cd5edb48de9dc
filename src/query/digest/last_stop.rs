//! Where the last session on a branch stopped: what it was last asked, what it answered, and what was failing.

use anyhow::Result;

use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Purpose, Safety};
use crate::analysis::statements::{self, Stance};
use crate::model::{Item, Role, Session, Turn};
use crate::query::evidence::citation_on;
use crate::query::reader::ViewReader;
use crate::query::requester::Requester;
use crate::query::search::marks::is_side_branch;
use crate::query::sessions::Listed;
use crate::text;

/// How much of the end of a session is read.
const LAST_ITEMS: u32 = 60;
const QUOTE_BYTES: usize = 170;
const BRIEF_BYTES: usize = 110;
const LAST_SESSIONS: usize = 3;
/// How many of the newest sessions are looked at.
const SESSIONS: usize = 20;

/// A line on the newest of `sessions` that worked on the requester's branch. Work on another branch
/// is another subject.
pub fn line(
    reader: &ViewReader,
    requester: &Requester,
    sessions: &[&Listed],
) -> Result<Option<super::Line>> {
    let recorded_branch = match requester
        .session
        .filter(|own| reader.listed(*own).is_some())
    {
        Some(own) => reader.session(own)?.branch,
        None => None,
    };
    let own_branch = requester.branch.or(recorded_branch.as_deref());
    for (newer, listed) in sessions.iter().take(SESSIONS).enumerate() {
        let session = reader.session(listed.hash)?;
        let is_wanted = match (own_branch, session.branch.as_deref()) {
            (Some(own), Some(other)) => own == other,
            // Without both branches, only the very last work can be taken for this one's.
            (_, other) => newer < LAST_SESSIONS && other.is_none_or(|other| !is_side_branch(other)),
        };
        if !is_wanted {
            continue;
        }
        let Some(Stop { line, quoted }) = describe(reader, requester, listed, &session)? else {
            continue;
        };
        for &ordinal in &quoted {
            if reader.is_item_muted(listed.hash, ordinal)? {
                return Ok(None);
            }
        }
        let grounds = quoted.into_iter().map(|it| (session.id.clone(), it));
        return Ok(Some((line, grounds.collect())));
    }
    Ok(None)
}

struct Stop {
    line: String,
    /// The numbers of the items that it quotes, the answer first.
    quoted: Vec<u32>,
}

/// None if nothing but prompts happened in the session.
fn describe(
    reader: &ViewReader,
    requester: &Requester,
    listed: &Listed,
    session: &Session,
) -> Result<Option<Stop>> {
    // What a session did in another repository stays there.
    let is_here = |ordinal| reader.is_item_in(requester.project, listed.hash, ordinal);
    let mut start = listed.items;
    while start > listed.items.saturating_sub(LAST_ITEMS) && is_here(start - 1)? {
        start -= 1;
    }
    let title = if is_here(0)? { &session.title } else { "" };
    let numbered = (start..).zip(reader.items(listed.hash, start..listed.items)?);
    let (ordinals, items): (Vec<_>, Vec<_>) = numbered.filter(|(_, it)| !it.abandoned).unzip();
    if items.iter().all(Item::is_prompt) {
        return Ok(None);
    }
    let mut requests = items.iter().zip(&ordinals).rev();
    let (asked, asked_in) = requests
        .find_map(|(item, ordinal)| Some((request(item)?, *ordinal)))
        .unwrap_or_else(|| {
            let opening = statements::request(title, BRIEF_BYTES);
            (opening.unwrap_or_else(|| title.to_owned()), 0)
        });
    let mut line = format!(
        "{}. Asked: \"{asked}\"",
        citation_on(&session.id, listed.updated, session.machine.as_deref())
    );
    // "Committed" says less of the work than the report before it.
    let report = before_handing_in(&items).and_then(last_answer);
    let report =
        report.and_then(|(at, report)| Some((at, statements::opening(&report.text, QUOTE_BYTES)?)));
    let (answered_at, said) = match (report, last_answer(&items)) {
        (Some((at, said)), _) => (
            at,
            format!(" Said before it was to commit or push: \"{said}\""),
        ),
        (None, Some((at, answer))) => (at, describe_answer(answer)),
        (None, None) => (items.len() - 1, " No answer yet.".to_owned()),
    };
    line += &said;
    if let Some(check) = failing_check(&items) {
        line += &format!(" {check} was failing.");
    }
    let mut quoted = vec![ordinals[answered_at]];
    quoted.extend((!asked.is_empty()).then_some(asked_in));
    Ok(Some(Stop { line, quoted }))
}

fn request(item: &Item) -> Option<String> {
    if !item.is_prompt() {
        return None;
    }
    statements::task(&item.turn()?.text, BRIEF_BYTES)
}

/// What the model said last and its index, unless a request came after that.
fn last_answer(items: &[Item]) -> Option<(usize, &Turn)> {
    let latest_first = items.iter().enumerate().rev();
    latest_first
        .take_while(|(_, item)| request(item).is_none())
        .filter_map(|(at, item)| Some((at, item.turn()?)))
        .find(|(_, turn)| turn.role == Role::Assistant)
}

/// The items without the last exchanges, if those only committed or pushed.
fn before_handing_in(items: &[Item]) -> Option<&[Item]> {
    let prompts = items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.is_prompt());
    let hands_in = |item: &Item| item.turn().is_some_and(|it| statements::hands_in(&it.text));
    let (first, _) = prompts
        .rev()
        .take_while(|(_, item)| hands_in(item))
        .last()?;
    Some(&items[..first])
}

fn describe_answer(answer: &Turn) -> String {
    let open = statements::statements(answer)
        .into_iter()
        .find(|statement| statement.stance == Stance::Open);
    let bytes = if open.is_some() {
        BRIEF_BYTES
    } else {
        QUOTE_BYTES
    };
    let said = statements::opening(&answer.text, bytes).unwrap_or_default();
    let mut line = format!(" Last said: \"{said}\"");
    if let Some(open) = open
        && !said.contains(&open.text)
    {
        line += &format!(" Open: \"{}\"", text::line(&open.text, BRIEF_BYTES));
    }
    line
}

/// How to name the last check, if it failed. A model is likely to run a command that is named here.
fn failing_check(items: &[Item]) -> Option<String> {
    // After a formatter's run it is not known whether a check still fails.
    let checks_or_tidies = |run: &Run| run.script.work().any(|step| step.purpose <= Purpose::Tidy);
    let run = items
        .iter()
        .rev()
        .filter_map(Item::command)
        .map(Run::of)
        .find(checks_or_tidies)?;
    if run.verdict != Verdict::Failed {
        return None;
    }
    let step = *run.suspects(run.error()).first()?;
    if step.safety != Safety::Harmless {
        return Some("A check".to_owned());
    }
    Some(format!("`{}`", text::line(&step.typed, BRIEF_BYTES / 2)))
}
