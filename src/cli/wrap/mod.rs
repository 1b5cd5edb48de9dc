//! Fitting text to a terminal's columns, with a query's matches marked.

mod breaks;

use std::ops::Range;

use self::breaks::{LongWords, columns_of, rows};
pub use self::breaks::{columns, command};
use crate::cli::app::Style;
use crate::query::search;
use crate::text;

/// One row of a terminal.
pub type Line = Vec<(Style, String)>;

/// Where a row is cut, this much of a word is dropped rather than shown in part.
const DROPPED_BYTES: usize = 16;

/// `text` on one line of exactly `width` columns, cut with `…` or filled with spaces.
pub fn fit(text: &str, width: usize) -> String {
    let line = text::line(&text::printable(text), usize::MAX);
    let line: String = cut(&[(Style::Plain, &line)], width)
        .into_iter()
        .map(|(_, text)| text)
        .collect();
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

/// A printable text with the style of each of its stretches.
#[derive(Default)]
struct Styled {
    text: String,
    /// In order, and with no gap between them.
    stretches: Vec<(Style, Range<usize>)>,
}

impl Styled {
    fn of(spans: &[(Style, &str)]) -> Self {
        let mut styled = Self::default();
        for (style, span) in spans {
            styled.push(*style, &text::printable(span).replace('\t', "    "));
        }
        styled
    }

    fn with_matches(text: &str, style: Style, query: &str) -> Self {
        let text = text::printable(text).replace('\t', "    ");
        let mut styled = Self::default();
        if !query.is_empty() {
            for found in search::highlights(query, &text) {
                styled.push(style, &text[styled.text.len()..found.start]);
                styled.push(Style::Match, &text[found]);
            }
        }
        styled.push(style, &text[styled.text.len()..]);
        styled
    }

    fn push(&mut self, style: Style, text: &str) {
        let start = self.text.len();
        self.text += text;
        self.stretches.push((style, start..self.text.len()));
    }

    fn row(&self, indent: usize, bytes: Range<usize>) -> Line {
        let mut line = Line::new();
        if indent > 0 {
            line.push((Style::Plain, " ".repeat(indent)));
        }
        let passed = self
            .stretches
            .partition_point(|(_, it)| it.end <= bytes.start);
        let stretches = self.stretches[passed..].iter();
        for (style, stretch) in stretches.take_while(|(_, it)| it.start < bytes.end) {
            let part = &self.text[stretch.start.max(bytes.start)..stretch.end.min(bytes.end)];
            if !part.is_empty() {
                line.push((*style, part.to_owned()));
            }
        }
        line
    }

    /// The rest of the text from `start` on one row, cut with `…` if it is wider than `width`.
    fn last_row(&self, start: usize, width: usize) -> Line {
        let rest = &self.text[start..];
        if columns(rest) <= width {
            return self.row(0, start..self.text.len());
        }
        let mut used = 0;
        let mut ends = rest.char_indices().filter(|(_, c)| {
            used += columns_of(*c);
            used >= width
        });
        let (mut end, next) = ends.next().unwrap_or_default();
        if next != ' '
            && let Some(gap) = rest[..end].rfind(' ')
            && end - gap <= DROPPED_BYTES.min(end / 2)
        {
            end = gap;
        }
        let mut line = self.row(0, start..start + rest[..end].trim_end().len());
        if width > 0 {
            line.push((Style::Faint, "…".to_owned()));
        }
        line
    }
}

/// `text` in rows of at most `width` columns.
pub fn lines(text: &str, style: Style, query: &str, width: usize) -> Vec<Line> {
    let styled = Styled::with_matches(text, style, query);
    rows(&styled.text, width, LongWords::Broken)
        .into_iter()
        .map(|(indent, row)| styled.row(indent, row))
        .collect()
}

/// Rows to print. An id or a name that is wider than any row stays whole, so that it can be copied.
pub fn flow(spans: &[(Style, &str)], width: usize) -> Vec<Line> {
    if width == usize::MAX {
        let owned = |(style, text): &(Style, &str)| (*style, (*text).to_owned());
        return vec![spans.iter().map(owned).collect()];
    }
    let mut styled = Styled::of(spans);
    styled.push(Style::Plain, "\n");
    rows(&styled.text, width, LongWords::Whole)
        .into_iter()
        .map(|(indent, row)| styled.row(indent, row))
        .collect()
}

/// One row, cut with `…` if it is wider than `width`.
pub fn cut(spans: &[(Style, &str)], width: usize) -> Line {
    let mut styled = Styled::of(spans);
    styled.text = styled.text.replace('\n', " ");
    styled.last_row(0, width)
}

/// A hit's snippet in at most `height` rows. It starts late enough for its first match to be seen.
pub fn snippet(text: &str, style: Style, query: &str, width: usize, height: usize) -> Vec<Line> {
    let mut text = text::printable(text).into_owned();
    let room = width.saturating_mul(height);
    if let Some(first) = search::highlights(query, &text).first()
        && columns(&text) > room
        && columns(&text[..first.end]) > room / 3 * 2
        // The words of a refused plan must not be shown without that mark.
        && !text.starts_with(search::REFUSED)
    {
        let lead = text::tail(&text[..first.start], width / 4);
        let lead = lead.split_once(' ').map_or(lead, |(_, words)| words);
        text = format!("…{}", &text[first.start - lead.len()..]);
    }
    let styled = Styled::with_matches(&text, style, query);
    let mut lines = Vec::new();
    for (_, row) in rows(&styled.text, width, LongWords::Broken) {
        if lines.len() + 1 >= height {
            lines.push(styled.last_row(row.start, width));
            break;
        }
        lines.push(styled.row(0, row));
    }
    lines
}

/// The words of a line that are marked as matches.
pub fn matched(line: &Line) -> impl Iterator<Item = &str> {
    line.iter()
        .filter(|(style, _)| matches!(style, Style::Match))
        .map(|(_, text)| text.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_fit_and_lose_nothing_but_spaces() {
        let text = "high water 横浜の潮汐表 at\n\n  harbour_master_station ⚠\u{fe0f} e\u{301}bb";
        let bare = |text: &str| text.replace([' ', '\n'], "");
        for width in 4..40 {
            let rows: Vec<_> = rows(text, width, LongWords::Broken)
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
        assert_eq!(fit("横浜の潮汐表", 6), "横浜… ");
        assert_eq!(fit_end("/srv/横浜", 6), "…/横浜");
    }

    fn plain(lines: &[Line]) -> Vec<String> {
        let text = |line: &Line| String::from_iter(line.iter().map(|(_, text)| text.as_str()));
        let rows = lines.iter().map(text);
        rows.map(|row| row.trim_end().to_owned()).collect()
    }

    #[test]
    fn further_rows_hang_under_the_text_and_a_long_path_breaks_at_a_slash() {
        let flowed = |text| plain(&flow(&[(Style::Plain, text)], 21));
        assert_eq!(
            flowed("ran:  make the tide tables again"),
            ["ran:  make the tide", "      tables again"]
        );
        assert_eq!(
            flowed("\n  - see /srv/tides/tables/harbour.csv first\n"),
            [
                "",
                "  - see",
                "    /srv/tides/",
                "    tables/",
                "    harbour.csv first",
                ""
            ]
        );
        let id = "claude-code:5f3a9c1e-77b2";
        assert_eq!(flowed(id), [id]);
    }

    #[test]
    fn a_cut_falls_between_words_and_a_snippet_keeps_its_match() {
        assert_eq!(fit("high water at harbour", 18), "high water at…    ");
        let text = "one two three four five six seven eight nine ten ebb and flood at noon";
        let shown = |text: &str| plain(&snippet(text, Style::Plain, "ebb", 24, 1));
        assert_eq!(shown(text), ["…ten ebb and flood at…"]);
        assert!(shown(&format!("(refused) {text}"))[0].starts_with("(refused)"));
    }

    #[test]
    fn a_continued_command_has_the_same_words() {
        let text = r#"cd '/srv/high  water' && chart --title "ebb and flood" low\ tide now"#;
        for width in 1..text.len() {
            let continued = command(text, width);
            assert!(continued.contains('\n'));
            assert_eq!(continued.replace(" \\\n  ", " "), text);
            assert_eq!(
                shlex::split(&continued.replace("\\\n", "")),
                shlex::split(text)
            );
        }
    }
}
