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

static TROUBLE: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let words = "error|fail|panic|fatal|exception|undefined|cannot|not found|denied|not ok|no such|错误|✕|✖|✗|×|●|━━";
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(words.split('|'))
        .ok()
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

fn trouble(between: &str) -> String {
    let (mut claims, mut seen, mut context, mut mentioned) =
        (Vec::new(), FxHashSet::default(), 0, 0);
    for line in between
        .lines()
        .map(|line| head(line, TROUBLE_LINE_BYTES))
        .filter(|line| !line.trim().is_empty())
    {
        let has_word = TROUBLE.as_ref().is_some_and(|words| words.is_match(line));
        let claim = if is_report(line.trim(), has_word) && seen.insert(line) {
            context = CONTEXT_LINES;
            Claim::Report
        } else if context > 0 {
            context -= 1;
            Claim::Context
        } else if has_word && mentioned < TROUBLE_BYTES / 2 && seen.insert(line) {
            mentioned += line.len();
            Claim::Mention
        } else {
            continue;
        };
        claims.push((claim, claims.len(), line));
        if claims.len() == CANDIDATES {
            break;
        }
    }
    // The first error keeps its explanation, however many follow.
    let first = claims
        .iter()
        .position(|(claim, ..)| *claim == Claim::Report)
        .unwrap_or(0);
    claims.sort_unstable_by_key(|(claim, at, _)| {
        (!(first..=first + CONTEXT_LINES).contains(at), *claim, *at)
    });
    let mut room = TROUBLE_BYTES;
    claims.retain(|(.., line)| {
        room.checked_sub(line.len() + 1)
            .map(|left| room = left)
            .is_some()
    });
    claims.sort_unstable_by_key(|(_, at, _)| *at);
    claims.iter().flat_map(|(.., line)| [line, "\n"]).collect()
}

fn is_report(line: &str, has_word: bool) -> bool {
    let starts = "error|ERROR|[ERROR]|fatal|panic|FAIL|--- FAIL|(fail)|[  FAILED|Failed |not ok|E  |npm ERR|npm error|错误|✕|✖|✗|×|●";
    let first = line.split(' ').next().unwrap_or(line);
    let is_place = || {
        first.ends_with(':')
            && first.contains('.')
            && first
                .trim_end_matches([':', ')'])
                .ends_with(|c: char| c.is_ascii_digit())
    };
    let is_reported = || {
        starts
            .split('|')
            .any(|start| line.starts_with(start) && (start != "Failed " || line.ends_with(']')))
            || first.ends_with("Error:")
            || first.ends_with("Exception:")
            || [" FAILED", " error ", " error:", " ━━", "panicked at"]
                .iter()
                .any(|mark| line.contains(mark))
                && !line.starts_with(['[', '('])
    };
    first == "-->"
        || is_place() && first.matches([':', ',']).count() > 2
        || has_word && is_reported()
}

/// Drops the lines that both sides of a long edit start and end with, then shortens each side.
pub fn clip_edit(old: Option<&str>, new: Option<&str>) -> (Option<String>, Option<String>) {
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) if old.len().max(new.len()) > EDIT_BYTES => {
            let lines = |text| str::split_inclusive(text, '\n');
            let same = |(a, b): (&str, &str)| (a == b).then_some(a.len());
            let front: usize = lines(old).zip(lines(new)).map_while(same).sum();
            let (old, new) = (&old[front..], &new[front..]);
            let back: usize = lines(old).rev().zip(lines(new).rev()).map_while(same).sum();
            (
                Some(&old[..old.len() - back]),
                Some(&new[..new.len() - back]),
            )
        }
        sides => sides,
    };
    let shorten = |side| middle_out(side, EDIT_BYTES).into_owned();
    (old.map(shorten), new.map(shorten))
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
