//! Clipping edits around what changed, for the views. The log keeps them whole.

use super::middle_out;

/// Each side of an edit: enough to recognise the change.
const EDIT_BYTES: usize = 1024;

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
    fn a_long_edit_keeps_the_lines_that_differ() {
        let same = "unchanged\n".repeat(500);
        let old = format!("{same}ebb\n{same}");
        let new = format!("{same}flood\n{same}");
        assert_eq!(
            clip_edit(Some(&old), Some(&new)),
            (Some("ebb\n".into()), Some("flood\n".into()))
        );
    }
}
