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

pub fn split(reply: &str, writes_whole_files: bool) -> (String, Vec<Edit>) {
    let reply = markup::without(reply, &[REASONING]);
    let (mut prose, mut edits): (Vec<&str>, Vec<Edit>) = Default::default();
    let mut lines = reply.lines().peekable();
    while let Some(line) = lines.next() {
        if patch::opens_with_search_block(line) {
            let body: Vec<_> = lines
                .by_ref()
                .take_while(|line| !line.starts_with(">>>>>"))
                .collect();
            // The path stands before the fence or just inside it; without one, the last file goes on.
            let inner = take_path(&mut prose);
            prose.pop_if(|line| is_fence(line));
            let path = inner
                .or_else(|| take_path(&mut prose))
                .or(edits.last().map(|edit| &*edit.path))
                .unwrap_or("");
            let found = patch::edits(path, &format!("{line}\n{}", body.join("\n")));
            edits.extend(found);
            lines.next_if(|line| is_fence(line));
        } else if line.starts_with("*** Begin Patch") {
            let body: Vec<_> = lines
                .by_ref()
                .take_while(|line| !line.starts_with("*** End Patch"))
                .collect();
            edits.extend(patch::edits("", &body.join("\n")));
        } else if line.starts_with("```diff")
            && lines.peek().is_some_and(|next| next.starts_with("--- "))
        {
            let body: Vec<_> = lines.by_ref().take_while(|line| !is_fence(line)).collect();
            edits.extend(patch::edits("", &body.join("\n")));
        } else if writes_whole_files && is_fence(line) {
            let fence = &line[..line.len() - line.trim_start_matches('`').len()];
            let body: Vec<_> = lines
                .by_ref()
                .take_while(|line| line.trim_end() != fence)
                .collect();
            match take_path(&mut prose) {
                Some(path) => edits.push(Edit {
                    path: path.to_owned(),
                    new: Some(body.join("\n") + "\n"),
                    ..Edit::default()
                }),
                None => prose.extend([line].into_iter().chain(body).chain([fence])),
            }
        } else {
            prose.push(line);
        }
    }
    (prose.join("\n"), edits)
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
