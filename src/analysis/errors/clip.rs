//! Clipping long output around its errors, for the views. The log keeps it whole.

use rustc_hash::FxHashSet;

use super::lines::{is_report, mentions_error};
use crate::text::{head, tail};

/// The start of output says what ran, and the end how it went.
const EDGE_BYTES: usize = 1024;
/// Room for lines in between that look like trouble.
const TROUBLE_BYTES: usize = 3072;
const TROUBLE_LINE_BYTES: usize = 300;
/// What explains an error stands right under it, or as far down as the end of rustc's first
/// quotation.
const CONTEXT_LINES: usize = 4;
/// No more lines than this could be kept, however much output there is.
const CANDIDATES: usize = 2000;
pub(super) const GAP: &str = "…\n";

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

/// The lines of `between` with the best claims to its room, in their order.
fn trouble(between: &str) -> String {
    let claims = claims(between);
    // The first error keeps its explanation, however many follow.
    let first = claims
        .iter()
        .position(|(claim, _)| *claim == Claim::Report)
        .unwrap_or(0);
    let first_error = first..=first + CONTEXT_LINES;
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by_key(|at| (!first_error.contains(at), claims[*at].0));

    let mut room = TROUBLE_BYTES;
    let mut kept = Vec::new();
    for at in order {
        let (_, line) = claims[at];
        if let Some(left) = room.checked_sub(line.len() + 1) {
            room = left;
            kept.push(at);
        }
    }
    kept.sort_unstable();
    kept.into_iter()
        .flat_map(|at| [claims[at].1, "\n"])
        .collect()
}

fn claims(between: &str) -> Vec<(Claim, &str)> {
    let mut claims = Vec::new();
    let mut seen = FxHashSet::default();
    let mut context_left = 0;
    let mut mentioned_bytes = 0;
    for line in between.lines() {
        let line = head(line, TROUBLE_LINE_BYTES);
        if line.trim().is_empty() {
            continue;
        }
        if is_report(line.trim()) && seen.insert(line) {
            context_left = CONTEXT_LINES;
            claims.push((Claim::Report, line));
        } else if context_left > 0 {
            context_left -= 1;
            claims.push((Claim::Context, line));
        } else if mentioned_bytes < TROUBLE_BYTES / 2 && mentions_error(line) && seen.insert(line) {
            mentioned_bytes += line.len();
            claims.push((Claim::Mention, line));
        }
        if claims.len() == CANDIDATES {
            break;
        }
    }
    claims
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
}
