//! Where a text breaks into rows.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::text;

const BULLETS: [&str; 6] = ["- ", "* ", "• ", "✓ ", "✗ ", "! "];
/// A longer command fills a screen however it is broken.
const CONTINUED_BYTES: usize = 2000;

/// The emoji selector widens the character before it.
pub fn columns_of(c: char) -> usize {
    if c == '\u{fe0f}' {
        1
    } else {
        c.width().unwrap_or(0)
    }
}

pub fn columns(text: &str) -> usize {
    text.chars().map(columns_of).sum()
}

/// What becomes of a word that is wider than a row, and has no slash or the like to break after.
#[derive(Clone, Copy, PartialEq)]
pub enum LongWords {
    Broken,
    Whole,
}

/// The indentation and the bytes of each row.
pub fn rows(text: &str, width: usize, long_words: LongWords) -> Vec<(usize, Range<usize>)> {
    let mut rows = Vec::new();
    let mut start = 0;
    for line in text.split_terminator('\n') {
        let margin = margin(line, width);
        let indent = columns(&line[..margin]);
        let offset = start + margin;
        let parts = breaks(&line[margin..], width - indent, long_words);
        for (number, part) in parts.into_iter().enumerate() {
            let bytes = offset + part.start..offset + part.end;
            if number == 0 {
                rows.push((0, start..bytes.end));
            } else if columns(&text[bytes.clone()]) > width - indent {
                rows.push((0, bytes));
            } else {
                rows.push((indent, bytes));
            }
        }
        start += line.len() + 1;
    }
    rows
}

/// The bytes at a line's start that its further rows stay clear of: its indentation, and then a
/// bullet, or a label that two spaces set off.
fn margin(line: &str, width: usize) -> usize {
    let skip_spaces = |from: usize| line.len() - line[from..].trim_start_matches(' ').len();
    let indent = skip_spaces(0);
    let body = &line[indent..];
    let label = match BULLETS.iter().find(|bullet| body.starts_with(**bullet)) {
        Some(bullet) => Some(bullet.len()),
        None => text::head(body, width / 2).find("  "),
    };
    let labelled = label.map(|label| skip_spaces(indent + label));
    labelled
        .filter(|end| columns(&line[..*end]) <= width / 3)
        .unwrap_or(indent.min(width / 2))
}

/// It breaks after a space or before a wide character.
fn breaks(text: &str, width: usize, long_words: LongWords) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    // Where the current row starts, the columns that it has, and the last place where it may break.
    let mut start = 0;
    let mut used = 0;
    let mut gap = 0;
    // The last place where a word that has to be broken comes apart by itself.
    let mut seam = 0;
    for (at, c) in text.char_indices() {
        let own = columns_of(c);
        if c == ' ' && used >= width {
            rows.push(start..at);
            start = at + 1;
            used = 0;
            continue;
        }
        if own > 1 {
            gap = at;
        }
        while used + own > width && at > start {
            let end = match long_words {
                _ if gap > start => gap,
                _ if seam > start => seam,
                LongWords::Whole => break,
                LongWords::Broken => at,
            };
            rows.push(start..end);
            start = end;
            used = columns(&text[end..at]);
        }
        used += own;
        match c {
            ' ' => gap = at + 1,
            '/' | ',' | '&' | '|' | ';' if used > width / 4 => seam = at + 1,
            _ => {}
        }
    }
    if start < text.len() || rows.is_empty() {
        rows.push(start..text.len());
    }
    rows
}

/// A shell command that is continued with backslashes, at spaces outside of quotes.
pub fn command(text: &str, width: usize) -> String {
    const CONTINUATION: &str = " \\\n  ";
    // A comment or a here-document would take a backslash for text.
    if columns(text) <= width || text.contains(['\n', '#']) || text.len() > CONTINUED_BYTES {
        return text.to_owned();
    }
    let mut continued = String::new();
    let mut start = 0;
    let mut used = 0;
    let gaps = text.match_indices(' ').map(|(at, _)| at);
    for end in gaps.chain([text.len()]) {
        let word = &text[start..end];
        if end < text.len() && shlex::split(word).is_none() {
            continue;
        }
        if start > 0 && used + columns(word) + "  \\".len() > width {
            continued += CONTINUATION;
            used = 2;
        } else if start > 0 {
            continued.push(' ');
            used += 1;
        }
        continued += word;
        used += columns(word);
        start = end + 1;
    }
    continued
}
