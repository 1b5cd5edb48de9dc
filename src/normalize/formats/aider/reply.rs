//! Telling a reply's prose from its edits, in each of aider's edit formats.

use crate::model::Edit;
use crate::normalize::{markup, patch};

const REASONING: &str = "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b";

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// The path that a line holds and nothing else, without the emphasis that models add.
fn lone_path(line: &str) -> Option<&str> {
    let path = line
        .trim()
        .trim_end_matches(':')
        .trim_start_matches('#')
        .trim()
        .trim_matches(['`', '*']);
    let is_sentence =
        path.ends_with(['.', '。']) || path.contains(' ') && !path.contains(['/', '.']);
    (!path.is_empty() && !is_sentence && !is_fence(line)).then_some(path)
}

/// A reply's prose, and the edits that it proposes.
pub fn split(reply: &str, writes_whole_files: bool) -> (String, Vec<Edit>) {
    let reply = markup::without(reply, &[REASONING]);
    let mut prose: Vec<&str> = Vec::new();
    let mut edits: Vec<Edit> = Vec::new();
    let mut lines = reply.lines().peekable();
    while let Some(line) = lines.next() {
        let opens_diff = line.starts_with("```diff")
            && lines.peek().is_some_and(|next| next.starts_with("--- "));
        if patch::opens_with_search_block(line) {
            let body = block(&mut lines, |line| line.starts_with(">>>>>"));
            // A block without a path goes on in the last file.
            let last_file = edits.last().map_or("", |edit| &edit.path);
            let path = take_path_round_fence(&mut prose).unwrap_or(last_file);
            let found = patch::edits(path, &format!("{line}\n{}", body.join("\n")));
            edits.extend(found);
            lines.next_if(|line| is_fence(line));
        } else if line.starts_with("*** Begin Patch") {
            let body = block(&mut lines, |line| line.starts_with("*** End Patch"));
            edits.extend(patch::edits("", &body.join("\n")));
        } else if opens_diff {
            edits.extend(patch::edits("", &block(&mut lines, is_fence).join("\n")));
        } else if writes_whole_files && is_fence(line) {
            let fence = &line[..line.len() - line.trim_start_matches('`').len()];
            let body = block(&mut lines, |line| line.trim_end() == fence);
            match take_path(&mut prose) {
                Some(path) => edits.push(Edit::new(path, None, Some(body.join("\n") + "\n"))),
                None => prose.extend([line].into_iter().chain(body).chain([fence])),
            }
        } else {
            prose.push(line);
        }
    }
    (prose.join("\n"), edits)
}

/// The lines up to the one that ends a block, which is dropped.
fn block<'a>(lines: impl Iterator<Item = &'a str>, is_end: impl Fn(&str) -> bool) -> Vec<&'a str> {
    lines.take_while(|line| !is_end(line)).collect()
}

/// A SEARCH block's path stands before its fence or just inside it.
fn take_path_round_fence<'a>(prose: &mut Vec<&'a str>) -> Option<&'a str> {
    let inside = take_path(prose);
    prose.pop_if(|line| is_fence(line));
    inside.or_else(|| take_path(prose))
}

fn take_path<'a>(prose: &mut Vec<&'a str>) -> Option<&'a str> {
    prose
        .pop_if(|line| lone_path(line).is_some())
        .and_then(lone_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_format_gives_the_file_and_leaves_the_prose() {
        for (is_whole, edit, old, new) in [
            (
                false,
                "a.py\n```python\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE\n```",
                Some("x"),
                "y",
            ),
            (
                false,
                "```python\na.py\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE\n```",
                Some("x"),
                "y",
            ),
            (
                false,
                "```diff\n--- a.py\n+++ a.py\n@@ ... @@\n-x\n+y\n```",
                Some("x"),
                "y",
            ),
            (
                false,
                "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch",
                Some("x"),
                "y",
            ),
            (true, "**a.py**\n````\n```\ny\n````", None, "```\ny\n"),
        ] {
            let expected = Edit {
                path: "a.py".into(),
                old: old.map(Into::into),
                new: Some(new.into()),
                ..Edit::default()
            };
            assert_eq!(
                split(&format!("Renamed it.\n{edit}"), is_whole),
                ("Renamed it.".into(), vec![expected]),
                "{edit}"
            );
        }
    }
}
