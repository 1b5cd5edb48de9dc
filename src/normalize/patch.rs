//! Edits that arrive as text: `*** Begin Patch` envelopes, unified diffs and SEARCH/REPLACE blocks.

use crate::model::Edit;

const FILE_HEADERS: [&str; 4] = [
    "*** Update File: ",
    "*** Add File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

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
    let old = (!old.is_empty()).then(|| old.join("\n"));
    Edit {
        path: path.to_owned(),
        old,
        new: Some(new.join("\n")),
        ..Edit::default()
    }
}

fn search_blocks(path: &str, patch: &str) -> Vec<Edit> {
    let (mut edits, mut lines) = (Vec::new(), patch.lines());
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

fn hunks(path: &str, patch: &str) -> Vec<Edit> {
    let (mut edits, mut path, path_is_given) = (Vec::new(), path, !path.is_empty());
    let (mut old, mut new) = (Vec::new(), Vec::new());
    let mut close = |path: &str, old: &mut Vec<&str>, new: &mut Vec<&str>, deleted: bool| {
        if old != new {
            edits.push(edit(path, old, new));
        } else if deleted {
            edits.push(Edit {
                path: path.to_owned(),
                ..Edit::default()
            });
        }
        old.clear();
        new.clear();
    };
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(named) = FILE_HEADERS
            .iter()
            .find_map(|header| line.strip_prefix(header))
        {
            close(path, &mut old, &mut new, false);
            path = named.trim();
            if line.starts_with("*** Add")
                && lines.peek().is_none_or(|next| next.starts_with("*** "))
            {
                new.push("");
            }
            close(path, &mut old, &mut new, line.starts_with("*** Delete"));
        } else if line.starts_with("--- ")
            && let Some(target) = lines.next_if(|next| next.starts_with("+++ "))
        {
            close(path, &mut old, &mut new, false);
            let named = if target.ends_with("/dev/null") {
                line
            } else {
                target
            };
            let named = named[4..].split('\t').next().unwrap_or("");
            if !path_is_given {
                path = named
                    .strip_prefix("b/")
                    .or(named.strip_prefix("a/"))
                    .unwrap_or(named);
            }
        } else if line.starts_with("@@") {
            close(path, &mut old, &mut new, false);
        } else if let Some(text) = line.strip_prefix('-') {
            old.push(text);
        } else if let Some(text) = line.strip_prefix('+') {
            new.push(text);
        } else if let Some(text) = line.strip_prefix(' ') {
            old.push(text);
            new.push(text);
        }
    }
    close(path, &mut old, &mut new, false);
    edits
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
