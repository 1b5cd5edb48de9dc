//! Clipping tool output and edits around what matters, for the views. The log keeps them whole.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{head, line, middle_out, tail};

/// The start of output says what ran, and the end how it went.
const EDGE_BYTES: usize = 1024;
/// Room for lines in between that look like trouble.
const TROUBLE_BYTES: usize = 2048;
const TROUBLE_LINE_BYTES: usize = 300;
/// Each side of an edit: enough to recognise the change.
const EDIT_BYTES: usize = 1024;

static TROUBLE: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let words = ["error", "fail", "panic", "fatal", "exception", "undefined", "cannot", "not found", "denied"];
    AhoCorasick::builder().ascii_case_insensitive(true).build(words).ok()
});

pub fn clip_output(output: &str) -> String {
    if output.len() <= 2 * EDGE_BYTES + TROUBLE_BYTES {
        return output.to_owned();
    }
    let start = head(output, EDGE_BYTES);
    let start = start.rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines);
    let end = tail(output, EDGE_BYTES);
    let end = end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines);
    let mut clipped = format!("{start}\n…\n");
    let limit = clipped.len() + TROUBLE_BYTES;
    let between = &output[start.len()..output.len() - end.len()];
    for trouble in between.lines().filter(|text| TROUBLE.as_ref().is_some_and(|words| words.is_match(text))) {
        if clipped.len() >= limit {
            break;
        }
        clipped += &line(trouble, TROUBLE_LINE_BYTES);
        clipped.push('\n');
    }
    if !clipped.ends_with("…\n") {
        clipped += "…\n";
    }
    clipped + end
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
            (Some(&old[..old.len() - back]), Some(&new[..new.len() - back]))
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
    fn a_long_edit_keeps_the_lines_that_differ() {
        let same = "unchanged\n".repeat(500);
        let (old, new) = (format!("{same}ebb\n{same}"), format!("{same}flood\n{same}"));
        assert_eq!(clip_edit(Some(&old), Some(&new)), (Some("ebb\n".into()), Some("flood\n".into())));
    }
}
