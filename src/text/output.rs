//! Clipping tool output and edits around what matters, for the views. The log keeps them whole.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::{head, middle_out, tail};

/// The start of output says what ran, and the end how it went.
const EDGE_BYTES: usize = 1024;
/// Room for lines in between that look like trouble.
const TROUBLE_BYTES: usize = 3072;
const TROUBLE_LINE_BYTES: usize = 300;
/// What explains an error stands right under it, or as far down as the end of rustc's first quotation.
const CONTEXT_LINES: usize = 4;
/// No more lines than this could be kept, however much output there is.
const CANDIDATES: usize = 2000;
/// Each side of an edit: enough to recognise the change.
const EDIT_BYTES: usize = 1024;
const GAP: &str = "…\n";

/// One of these is in nearly every line that tells of trouble.
#[rustfmt::skip]
const TROUBLE_WORDS: &[&str] = &[
    "error", "fail", "panic", "fatal", "exception", "undefined", "cannot", "not found", "denied",
    "not ok", "no such", "错误", "✕", "✖", "✗", "×", "●", "━━",
];
/// How the lines start in which tools report an error.
#[rustfmt::skip]
const REPORT_STARTS: &[&str] = &[
    "error", "ERROR", "[ERROR]", "fatal", "panic", "FAIL", "--- FAIL", "(fail)", "[  FAILED",
    "not ok", "E  ", "npm ERR", "npm error", "错误", "✕", "✖", "✗", "×", "●",
];
/// What such a line holds further in.
const REPORT_MARKS: &[&str] = &[" FAILED", " error ", " error:", " ━━", "panicked at"];

static TROUBLE: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(TROUBLE_WORDS)
        .expect("the words are few")
});

/// Which lines of the middle are kept first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It has the shape in which tools report an error.
    Report,
    Context,
    /// It has a word that passing programs log too.
    Mention,
}

/// The start, the end, and the lines between that report trouble.
pub fn clip_output(output: &str) -> String {
    if output.len() <= 2 * EDGE_BYTES + TROUBLE_BYTES {
        return output.to_owned();
    }
    let start = head(output, EDGE_BYTES);
    let start = start
        .rsplit_once('\n')
        .map_or(start, |(whole_lines, _)| whole_lines);
    let end = tail(output, EDGE_BYTES);
    let end = end
        .split_once('\n')
        .map_or(end, |(_, whole_lines)| whole_lines);
    let trouble = trouble(&output[start.len()..output.len() - end.len()]);
    let gap = if trouble.is_empty() { "" } else { GAP };
    format!("{start}\n{GAP}{trouble}{gap}{end}")
}

/// A line that may be kept.
struct Candidate<'a> {
    claim: Claim,
    /// Its place among the candidates.
    order: usize,
    line: &'a str,
}

/// The lines with the best claims that fit in [`TROUBLE_BYTES`], in their own order.
fn trouble(between: &str) -> String {
    let mut candidates = candidates(between);
    // The first error keeps its explanation, however many follow.
    let first_report = candidates
        .iter()
        .position(|candidate| candidate.claim == Claim::Report)
        .unwrap_or(0);
    let first_error = first_report..=first_report + CONTEXT_LINES;
    candidates.sort_unstable_by_key(|candidate| {
        let is_later = !first_error.contains(&candidate.order);
        (is_later, candidate.claim, candidate.order)
    });
    let mut room = TROUBLE_BYTES;
    let mut kept = Vec::new();
    for candidate in candidates {
        if candidate.line.len() < room {
            room -= candidate.line.len() + 1;
            kept.push(candidate);
        }
    }
    kept.sort_unstable_by_key(|candidate| candidate.order);
    kept.iter().flat_map(|kept| [kept.line, "\n"]).collect()
}

fn candidates(between: &str) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    let mut seen = FxHashSet::default();
    let mut context_left = 0;
    let mut mentioned_bytes = 0;
    for line in between.lines() {
        let line = head(line, TROUBLE_LINE_BYTES);
        if line.trim().is_empty() {
            continue;
        }
        let has_word = TROUBLE.is_match(line);
        let is_report = points_at_code(line.trim()) || has_word && reads_as_report(line.trim());
        let claim = if is_report && seen.insert(line) {
            context_left = CONTEXT_LINES;
            Claim::Report
        } else if context_left > 0 {
            context_left -= 1;
            Claim::Context
        } else if has_word && mentioned_bytes < TROUBLE_BYTES / 2 && seen.insert(line) {
            mentioned_bytes += line.len();
            Claim::Mention
        } else {
            continue;
        };
        let order = candidates.len();
        candidates.push(Candidate { claim, order, line });
        if candidates.len() == CANDIDATES {
            break;
        }
    }
    candidates
}

fn first_word(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

/// Whether a line opens with rustc's arrow, or with a file, a line and a column.
fn points_at_code(line: &str) -> bool {
    let first = first_word(line);
    if !first.ends_with(':') {
        return first == "-->";
    }
    let place = first.trim_end_matches([':', ')']);
    first.contains('.')
        && place.ends_with(|c: char| c.is_ascii_digit())
        && first.matches([':', ',']).count() > 2
}

fn reads_as_report(line: &str) -> bool {
    let first = first_word(line);
    let is_logged = line.starts_with(['[', '(']);
    REPORT_STARTS.iter().any(|start| line.starts_with(start))
        || line.starts_with("Failed ") && line.ends_with(']')
        || first.ends_with("Error:")
        || first.ends_with("Exception:")
        || !is_logged && REPORT_MARKS.iter().any(|mark| line.contains(mark))
}

/// Drops the lines that both sides of a long edit start and end with, then shortens each side.
pub fn clip_edit(old: Option<&str>, new: Option<&str>) -> (Option<String>, Option<String>) {
    let shorten = |side| middle_out(side, EDIT_BYTES).into_owned();
    match (old, new) {
        (Some(old), Some(new)) if old.len().max(new.len()) > EDIT_BYTES => {
            let (old, new) = differing_lines(old, new);
            (Some(shorten(old)), Some(shorten(new)))
        }
        _ => (old.map(shorten), new.map(shorten)),
    }
}

fn differing_lines<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let lines = |text| str::split_inclusive(text, '\n');
    let front = equal_bytes(lines(old).zip(lines(new)));
    let old = &old[front..];
    let new = &new[front..];
    let back = equal_bytes(lines(old).rev().zip(lines(new).rev()));
    (&old[..old.len() - back], &new[..new.len() - back])
}

/// The size of the lines before the first pair that differs.
fn equal_bytes<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
    pairs
        .take_while(|(old, new)| old == new)
        .map(|(line, _)| line.len())
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_deep_in_long_output_is_kept() {
        let noise = "compiling a crate\n".repeat(2000);
        let clipped = clip_output(&format!("first\n{noise}error: no such tide\n{noise}last"));
        assert!(clipped.starts_with("first\n") && clipped.ends_with("\nlast"));
        assert!(clipped.contains("\nerror: no such tide\n") && clipped.len() < 3000);
    }

    #[test]
    fn logged_noise_does_not_crowd_out_a_report() {
        let noise: String = (0..500)
            .map(|port| format!("[gauge] reading {port} failed, retrying\n"))
            .collect();
        let report = "tide.go:3:9: declared and not used: ebb\n\tebb := 1\n";
        assert!(clip_output(&format!("{noise}{report}{noise}")).contains(report));
    }

    #[test]
    fn a_long_edit_keeps_the_lines_that_differ() {
        let same = "unchanged\n".repeat(500);
        let (old, new) = (format!("{same}ebb\n{same}"), format!("{same}flood\n{same}"));
        assert_eq!(
            clip_edit(Some(&old), Some(&new)),
            (Some("ebb\n".into()), Some("flood\n".into()))
        );
    }
}
