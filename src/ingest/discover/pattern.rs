//! The patterns of a store's files: `projects/*/{id}.jsonl`.

/// The names in a pattern, each with the text that it matched.
pub type Captures = Vec<(&'static str, String)>;

pub const ANY_DEPTH: &str = "**";

pub fn is_literal(segment: &str) -> bool {
    first_wildcard(segment).is_none()
}

fn first_wildcard(segment: &str) -> Option<usize> {
    segment.bytes().position(|byte| matches!(byte, b'*' | b'{'))
}

/// Matches one file or folder name. A wildcard takes as little as it can, and `{name}` never nothing.
pub fn matches(segment: &'static str, name: &str, captures: &mut Captures) -> bool {
    (!name.starts_with('.') || segment.starts_with('.')) && matches_rest(segment, name, captures)
}

fn matches_rest(segment: &'static str, name: &str, captures: &mut Captures) -> bool {
    let Some(wildcard) = first_wildcard(segment) else {
        return segment == name;
    };
    let Some(name) = name.strip_prefix(&segment[..wildcard]) else {
        return false;
    };
    let (label, rest) = split_wildcard(&segment[wildcard..]);
    let mut shortest = usize::from(label.is_some());
    if is_literal(rest) {
        shortest = shortest.max(name.len().saturating_sub(rest.len()));
    }
    for end in shortest..=name.len() {
        if name.is_char_boundary(end) && matches_rest(rest, &name[end..], captures) {
            if let Some(label) = label {
                captures.push((label, name[..end].to_owned()));
            }
            return true;
        }
    }
    false
}

/// The name of the wildcard that `segment` starts with, unless it is `*`, and what follows it.
fn split_wildcard(segment: &'static str) -> (Option<&'static str>, &'static str) {
    match segment[1..].split_once('}') {
        Some((label, rest)) if segment.starts_with('{') => (Some(label), rest),
        _ => (None, &segment[1..]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_captured_and_dot_files_are_not_matched() {
        let mut captures = Captures::new();
        assert!(matches("*_{id}.jsonl", "2026_潮_1.jsonl", &mut captures));
        assert!(!matches("{id}.jsonl", ".hidden.jsonl", &mut captures));
        assert!(!matches("{id}.jsonl", "a.jsonl.bak", &mut captures));
        assert_eq!(captures, [("id", "潮_1".to_owned())]);
    }
}
