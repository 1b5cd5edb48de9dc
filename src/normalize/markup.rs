//! Cutting hosts' tags and status lines out of text.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::Outcome;

/// The first `<tag …>…</tag>`: all of it, and its inside.
fn element(text: &str, tag: &str) -> Option<(Range<usize>, Range<usize>)> {
    let open = format!("<{tag}");
    let close = format!("</{tag}>");
    let ends_name = |at: &usize| text[at + open.len()..].starts_with(['>', ' ', '\n']);
    let start = memchr::memmem::find_iter(text.as_bytes(), &open).find(ends_name)?;
    let inner = start + text[start..].find('>')? + 1;
    let end = inner + text[inner..].find(&close)?;
    Some((start..end + close.len(), inner..end))
}

/// The inside of the first `<tag>` element.
pub fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    element(text, tag).map(|(_, inner)| &text[inner])
}

/// `text` without any element of these tags.
pub fn without<'a>(text: &'a str, tags: &[&str]) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    for tag in tags {
        let mut kept = String::new();
        let mut from = 0;
        while let Some((all, _)) = element(&text[from..], tag) {
            kept += &text[from..from + all.start];
            from += all.end;
        }
        if from > 0 {
            text = (kept + &text[from..]).into();
        }
    }
    text
}

/// `text` from where the elements of these tags that it opens with end.
pub fn after_leading<'a>(text: &'a str, tags: &[&str]) -> &'a str {
    let mut rest = text.trim_start();
    while let Some(end) = tags.iter().find_map(|tag| leading_element_end(rest, tag)) {
        rest = rest[end..].trim_start();
    }
    rest
}

fn leading_element_end(text: &str, tag: &str) -> Option<usize> {
    text.strip_prefix('<')?.strip_prefix(tag)?;
    let (all, _) = element(text, tag)?;
    (all.start == 0).then_some(all.end)
}

/// Whether `text` opens with a whole element of one of these tags.
pub fn opens_with(text: &str, tags: &[&str]) -> bool {
    after_leading(text, tags).len() < text.trim_start().len()
}

/// What follows the first of `prefixes` that `text` starts with.
pub fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// `text` up to the first place where one of `ends` stands, or all of it.
pub fn before_any<'a>(text: &'a str, ends: &[&str]) -> &'a str {
    let end = ends.iter().filter_map(|end| text.find(end)).min();
    &text[..end.unwrap_or(text.len())]
}

pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    let text = text.trim_start();
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// The exit code that `text` starts with.
pub fn exit_code(text: &str) -> Option<Outcome> {
    let text = text.trim_start();
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '-')
        .unwrap_or(text.len());
    text[..end]
        .parse::<i64>()
        .ok()
        .map(|code| Outcome::Exit(code as i32))
}

/// The exit code after the last `label`, since the output itself may hold an earlier one.
pub fn last_exit_code(text: &str, label: &str) -> Option<Outcome> {
    exit_code(text.rsplit_once(label)?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_elements_of_the_named_tags_go() {
        let text = "<hint id=\"1\">a</hint>\n<hints>b</hints> c <hint>d</hint> <hint>open";
        assert_eq!(without(text, &["hint"]), "\n<hints>b</hints> c  <hint>open");
        assert_eq!(
            after_leading(text, &["hint", "hints"]),
            "c <hint>d</hint> <hint>open"
        );
        assert_eq!(inside(text, "hints"), Some("b"));
        assert_eq!(
            last_exit_code("Exit: 0\nExit: 2.", "Exit:"),
            Some(Outcome::Exit(2))
        );
    }
}
