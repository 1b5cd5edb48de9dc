//! Fitting text to a terminal's columns, with a query's matches marked.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::cli::app::Style;
use crate::query::search;
use crate::text;

/// One row of a terminal.
pub type Line = Vec<(Style, String)>;

/// The emoji selector widens the character before it.
fn columns_of(c: char) -> usize {
    if c == '\u{fe0f}' {
        1
    } else {
        c.width().unwrap_or(0)
    }
}

pub fn columns(text: &str) -> usize {
    text.chars().map(columns_of).sum()
}

/// `text` on one line of exactly `width` columns, cut with `…` or filled with spaces.
pub fn fit(text: &str, width: usize) -> String {
    let mut line = text::line(&text::printable(text), usize::MAX);
    if columns(&line) > width {
        let mut used = 0;
        line.retain(|c| {
            used += columns_of(c);
            used < width
        });
        if width > 0 {
            line.push('…');
        }
    }
    let filling = " ".repeat(width.saturating_sub(columns(&line)));
    line + &filling
}

/// As [`fit`], but it keeps the end, which says most of a path.
pub fn fit_end(text: &str, width: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let backwards = fit(&reversed(&text::printable(text)), width);
    // The filling is now in front, and fitting again moves it behind.
    fit(&reversed(&backwards), width)
}

/// `text` in rows of at most `width` columns.
pub fn lines(text: &str, style: Style, query: &str, width: usize) -> Vec<Line> {
    let text = text::printable(text).replace('\t', "    ");
    let found = if query.is_empty() {
        Vec::new()
    } else {
        search::highlights(query, &text)
    };
    let mut lines = Vec::new();
    for (indent, row) in rows(&text, width) {
        let mut line = Line::new();
        if indent > 0 {
            line.push((Style::Plain, " ".repeat(indent)));
        }
        line.extend(spans(&text, row, style, &found));
        lines.push(line);
    }
    lines
}

/// One row of `text`, cut where the matches in `found` begin and end.
fn spans(text: &str, row: Range<usize>, style: Style, found: &[Range<usize>]) -> Line {
    let mut spans = Line::new();
    let mut done = row.start;
    let mut add_until = |end: usize, style| {
        if let Some(part) = text.get(done..end.min(row.end))
            && !part.is_empty()
        {
            spans.push((style, part.to_owned()));
            done += part.len();
        }
    };
    let passed = found.partition_point(|hit| hit.end <= row.start);
    for hit in found[passed..].iter().take_while(|hit| hit.start < row.end) {
        add_until(hit.start, style);
        add_until(hit.end, Style::Match);
    }
    add_until(row.end, style);
    spans
}

/// The words of a line that are marked as matches.
pub fn matched(line: &Line) -> impl Iterator<Item = &str> {
    line.iter()
        .filter(|(style, _)| matches!(style, Style::Match))
        .map(|(_, text)| text.as_str())
}

/// The indentation and the bytes of each row. A line that is broken keeps its indentation.
fn rows(text: &str, width: usize) -> Vec<(usize, Range<usize>)> {
    let mut rows = Vec::new();
    let mut start = 0;
    for line in text.split_terminator('\n') {
        let indent = (line.len() - line.trim_start_matches(' ').len()).min(width / 2);
        let offset = start + indent;
        for row in breaks(&line[indent..], width - indent) {
            rows.push((indent, offset + row.start..offset + row.end));
        }
        start += line.len() + 1;
    }
    rows
}

/// It breaks after a space or before a wide character, and else within a word.
fn breaks(text: &str, width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    // Where the current row starts, the columns that it has, and the last place where it may break.
    let mut start = 0;
    let mut used = 0;
    let mut gap = 0;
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
        if used + own > width && at > start {
            let end = if gap > start { gap } else { at };
            rows.push(start..end);
            start = end;
            used = columns(&text[end..at]);
        }
        used += own;
        if c == ' ' {
            gap = at + 1;
        }
    }
    if start < text.len() || rows.is_empty() {
        rows.push(start..text.len());
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_fit_and_lose_nothing_but_spaces() {
        let text = "high water 横浜の潮汐表 at\n\n  harbour_master_station ⚠\u{fe0f} e\u{301}bb";
        let bare = |text: &str| text.replace([' ', '\n'], "");
        for width in 4..40 {
            let rows: Vec<_> = rows(text, width)
                .into_iter()
                .map(|(indent, row)| " ".repeat(indent) + &text[row])
                .collect();
            assert!(
                rows.iter().all(|row| columns(row) <= width),
                "{rows:?} in {width}"
            );
            assert_eq!(bare(&rows.concat()), bare(text));
            assert_eq!(columns(&fit(text, width)), width);
        }
        assert_eq!(rows("  high water mark", 14), [(2, 2..13), (2, 13..17)]);
        assert_eq!(fit("横浜の潮汐表", 6), "横浜… ");
        assert_eq!(fit_end("/srv/横浜", 6), "…/横浜");
    }
}
