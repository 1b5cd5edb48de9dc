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
        let (path, new) = match is_bare {
            true => (
                line.strip_prefix('§'),
                Some(line).filter(|line| !line.starts_with(['≔', '«', '»'])),
            ),
            false => (tagged_path(line), line.strip_prefix('+')),
        };
        match (path, files.last_mut()) {
            (Some(path), _) => files.push((path.trim(), Vec::new())),
            (None, Some((_, lines))) => lines.extend(new),
            (None, None) => {}
        }
    }
    if files.len() > 1 {
        out.first_time(&several_files(id));
    }
    let edit = |(path, new): &(&str, Vec<&str>)| Edit {
        path: (*path).to_owned(),
        new: Some(new.join("\n")),
        ..Edit::default()
    };
    out.edits(id, files.iter().map(edit).collect());
    !files.is_empty()
}

/// The path in `[path#TAG]`.
fn tagged_path(line: &str) -> Option<&str> {
    Some(
        line.trim_end()
            .strip_prefix('[')?
            .strip_suffix(']')?
            .rsplit_once('#')?
            .0,
    )
}

fn several_files(id: &str) -> String {
    format!("several files in {id}")
}

/// Settles an edit that succeeded, and gives one without old text what the result has.
pub fn finish(id: &str, details: &Value, out: &mut Transcript) {
    let lacking = match out.called(id) {
        Some(Body::Edit(Edit {
            path, old: None, ..
        })) => Some(path.clone()),
        _ => None,
    };
    let lacking = lacking.filter(|_| out.first_time(&several_files(id)));
    let mut edits = lacking
        .map(|path| told(details["path"].some().unwrap_or(&path), details))
        .unwrap_or_default();
    let further = edits.split_off(edits.len().min(1));
    if !edits.is_empty() {
        out.edits(id, edits);
    }
    out.result(id, Outcome::Passed, "");
    if !further.is_empty() {
        out.edits("", further);
        out.result("", Outcome::Passed, "");
    }
}

fn told(path: &str, details: &Value) -> Vec<Edit> {
    if let Some(new) = details["newText"].as_str() {
        return vec![Edit {
            path: path.to_owned(),
            old: details["oldText"].owned(),
            new: Some(new.to_owned()),
            ..Edit::default()
        }];
    }
    let (mut unified, mut next) = (String::new(), 0);
    for line in details["diff"].text().lines() {
        let Some((sign, number, text)) = numbered(line) else {
            unified += "@@\n";
            continue;
        };
        if sign != "+" && std::mem::replace(&mut next, number.saturating_add(1)) < number {
            unified += "@@\n";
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
