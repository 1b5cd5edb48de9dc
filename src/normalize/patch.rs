//! Edits that arrive as text: `*** Begin Patch` envelopes, unified diffs and SEARCH/REPLACE blocks.

use super::markup;
use crate::model::Edit;

const ADD_FILE: &str = "*** Add File: ";
const DELETE_FILE: &str = "*** Delete File: ";
const FILE_HEADERS: &[&str] = &["*** Update File: ", ADD_FILE, DELETE_FILE, "*** Move to: "];

/// Whether `line` is a run of `fills` and then `word`, as in `<<<<<<< SEARCH`.
fn is_marker(line: &str, fills: [char; 2], word: &str) -> bool {
    line.trim_end()
        .strip_suffix(word)
        .is_some_and(|fill| fill.len() > 3 && fill.trim_end().trim_matches(fills).is_empty())
}

fn is_search(line: &str) -> bool {
    is_marker(line, ['<', '-'], "SEARCH")
}

pub fn opens_with_search_block(text: &str) -> bool {
    text.trim_start().lines().next().is_some_and(is_search)
}

/// One edit for each hunk or block. `path` serves where the text names no file.
pub fn edits(path: &str, patch: &str) -> Vec<Edit> {
    // The first marker decides, since the changed text may itself hold markers of the other kind.
    let opens_hunk = |line: &str| {
        line.starts_with("@@") || FILE_HEADERS.iter().any(|header| line.starts_with(header))
    };
    if patch
        .lines()
        .take_while(|line| !opens_hunk(line))
        .any(is_search)
    {
        search_blocks(path, patch)
    } else {
        hunks(path, patch)
    }
}

/// The edits of a patch to one file, or else one that only says that the file was changed.
pub fn edits_or_mention(path: &str, patch: &str) -> Vec<Edit> {
    let edits = edits(path, patch);
    if edits.is_empty() {
        vec![Edit::new(path, None, None)]
    } else {
        edits
    }
}

fn edit(path: &str, old: &[&str], new: &[&str]) -> Edit {
    let old = if old.is_empty() {
        None
    } else {
        Some(old.join("\n"))
    };
    Edit::new(path, old, Some(new.join("\n")))
}

fn search_blocks(path: &str, patch: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut lines = patch.lines();
    while lines.any(is_search) {
        let old: Vec<_> = lines
            .by_ref()
            .take_while(|line| line.trim_end() != "=======")
            .collect();
        let new: Vec<_> = lines
            .by_ref()
            .take_while(|line| !is_marker(line, ['>', '+'], "REPLACE"))
            .collect();
        let hints = old
            .iter()
            .take_while(|line| line.starts_with(":start_line:") || **line == "-------")
            .count();
        edits.push(edit(path, &old[hints..], &new));
    }
    edits
}

/// Gathers the lines of one hunk after another.
#[derive(Default)]
struct Hunks<'a> {
    edits: Vec<Edit>,
    path: &'a str,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Hunks<'a> {
    fn add_line(&mut self, line: &'a str) {
        match line.split_at_checked(1) {
            Some(("-", text)) => self.old.push(text),
            Some(("+", text)) => self.new.push(text),
            Some((" ", text)) => {
                self.old.push(text);
                self.new.push(text);
            }
            _ => {}
        }
    }

    fn end_hunk(&mut self) {
        if self.old != self.new {
            self.edits.push(edit(self.path, &self.old, &self.new));
        }
        self.old.clear();
        self.new.clear();
    }
}

fn hunks(path: &str, patch: &str) -> Vec<Edit> {
    let mut hunks = Hunks {
        path,
        ..Hunks::default()
    };
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(named) = markup::strip_any_prefix(line, FILE_HEADERS) {
            hunks.end_hunk();
            hunks.path = named.trim();
            let has_no_lines = lines.peek().is_none_or(|next| next.starts_with("*** "));
            if line.starts_with(ADD_FILE) && has_no_lines {
                hunks.edits.push(edit(hunks.path, &[], &[]));
            } else if line.starts_with(DELETE_FILE) {
                hunks.edits.push(Edit::new(hunks.path, None, None));
            }
        } else if line.starts_with("--- ")
            && let Some(target) = lines.next_if(|next| next.starts_with("+++ "))
        {
            hunks.end_hunk();
            if path.is_empty() {
                hunks.path = file_in_diff(line, target);
            }
        } else if line.starts_with("@@") {
            hunks.end_hunk();
        } else {
            hunks.add_line(line);
        }
    }
    hunks.end_hunk();
    hunks.edits
}

/// The file that the `---` and `+++` lines of a unified diff name.
fn file_in_diff<'a>(source: &'a str, target: &'a str) -> &'a str {
    let line = if target.ends_with("/dev/null") {
        source
    } else {
        target
    };
    let named = markup::before_any(&line["+++ ".len()..], &["\t"]);
    markup::strip_any_prefix(named, &["b/", "a/"]).unwrap_or(named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hunk_goes_to_its_file() {
        let envelope = "*** Begin Patch\n*** Add File: a\n+one\n*** Delete File: b\n*** End Patch";
        let diff = "--- a/c\n+++ b/c\n@@ -1 +1 @@\n keep\n-old\n+new\n--- a/d\n+++ b/d\n@@\n-gone";
        let found: Vec<_> = [envelope, diff]
            .iter()
            .flat_map(|patch| edits("", patch))
            .collect();
        let found: Vec<_> = found
            .iter()
            .map(|edit| (&*edit.path, edit.old.as_deref(), edit.new.as_deref()))
            .collect();
        let expected = [
            ("a", None, Some("one")),
            ("b", None, None),
            ("c", Some("keep\nold"), Some("keep\nnew")),
            ("d", Some("gone"), Some("")),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn markers_in_the_changed_text_are_text() {
        let envelope = "*** Update File: a\n-<<<<<<< SEARCH\n-------- SEARCH\n+x";
        assert_eq!(
            edits("", envelope),
            [edit("a", &["<<<<<<< SEARCH", "------- SEARCH"], &["x"])]
        );
        assert_eq!(
            edits("a", "<<<<<<< SEARCH\n@@\n=======\nx\n>>>>>>> REPLACE"),
            [edit("a", &["@@"], &["x"])]
        );
    }

    #[test]
    fn an_empty_new_file_is_an_edit() {
        let envelope = "*** Begin Patch\n*** Add File: a\n*** Add File: b\n*** End Patch";
        assert_eq!(
            edits("", envelope),
            [edit("a", &[], &[]), edit("b", &[], &[])]
        );
    }
}
