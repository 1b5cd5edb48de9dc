//! Edits that name lines by anchors. The call has the new lines, and only the result has the old.

use serde_json::Value;

use crate::model::{Body, Edit, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Transcript, patch};

/// Writes an edit for each file in `input`. False if that is in neither of the anchored forms.
pub fn by_anchors(id: &str, input: &str, out: &mut Transcript) -> bool {
    let is_bare = input.trim_start().starts_with('§');
    let mut files: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in input.lines() {
        let path = if is_bare {
            line.strip_prefix('§')
        } else {
            tagged_path(line)
        };
        if let Some(path) = path {
            files.push((path.trim(), Vec::new()));
        } else if let Some((_, new_lines)) = files.last_mut() {
            if !is_bare {
                new_lines.extend(line.strip_prefix('+'));
            } else if !line.starts_with(['≔', '«', '»']) {
                new_lines.push(line);
            }
        }
    }
    // The result's diff does not say which of several files it is of, so `finish` has to know.
    if files.len() > 1 {
        out.mark(&several_files(id));
    }
    let edit = |(path, new): &(&str, Vec<&str>)| Edit::new(*path, None, Some(new.join("\n")));
    out.edits(id, files.iter().map(edit).collect());
    !files.is_empty()
}

/// The path in `[path#TAG]`.
fn tagged_path(line: &str) -> Option<&str> {
    let inside = line.trim_end().strip_prefix('[')?.strip_suffix(']')?;
    let (path, _tag) = inside.rsplit_once('#')?;
    Some(path)
}

fn several_files(id: &str) -> String {
    format!("several files in {id}")
}

/// Settles an edit that succeeded, and gives one without old text what the result has.
pub fn finish(id: &str, details: &Value, out: &mut Transcript) {
    let is_of_one_file = !out.has_mark(&several_files(id));
    let mut edits = match out.called(id) {
        Some(Body::Edit(edit)) if edit.old.is_none() && is_of_one_file => {
            in_result(details["path"].some().unwrap_or(&edit.path), details)
        }
        _ => Vec::new(),
    };
    let further = edits.split_off(edits.len().min(1));
    if !edits.is_empty() {
        out.edits(id, edits);
    }
    out.result(id, Outcome::Passed, "");
    if !further.is_empty() {
        out.edited(further, Outcome::Passed);
    }
}

/// The edits that a result gives, as two texts or as a diff with line numbers.
fn in_result(path: &str, details: &Value) -> Vec<Edit> {
    if let Some(new) = details["newText"].as_str() {
        return vec![Edit::new(
            path,
            details["oldText"].owned(),
            Some(new.to_owned()),
        )];
    }
    let mut unified = String::new();
    let mut next = 0;
    for line in details["diff"].text().lines() {
        let Some((sign, number, text)) = numbered(line) else {
            unified += "@@\n";
            continue;
        };
        // A gap in the old file's numbers starts a new hunk.
        if sign != "+" {
            if next < number {
                unified += "@@\n";
            }
            next = number.saturating_add(1);
        }
        unified.extend([sign, text, "\n"]);
    }
    patch::edits(path, &unified)
}

/// A line such as `-2|old`.
fn numbered(line: &str) -> Option<(&str, u64, &str)> {
    let (sign, rest) = line.split_at_checked(1)?;
    let (number, text) = rest.split_once('|')?;
    Some((sign, number.trim().parse().ok()?, text))
}
