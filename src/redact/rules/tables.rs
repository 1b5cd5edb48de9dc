//! Columns under a telling heading: CSV, TSV, Markdown, and what databases and CLIs print.

use std::ops::Range;

use crate::redact::judge::{Form, is_credential};
use crate::redact::lines::{Break, Line, after_line_number, line_start};
use crate::redact::names::{self, Hint, words};
use crate::redact::span::Span;
use crate::redact::syntax::{
    Quote, after, after_any, backslashes, byte, contains_any, is_any, is_word, skip_blanks,
};

/// A header is no longer than this on either side of its telling word.
const MAX_HEADER: usize = 512;
const MAX_HEADING_WORDS: usize = 4;
/// Headings which show that the rows are accounts, so that even a plain word is a password.
const ACCOUNT_HEADINGS: &[&str] = &["user", "login", "email", "account", "host", "url"];
const STATES: &[&str] = &["enabled", "disabled", "same", "generated", "auto"];
const BARS: &[&str] = &["|", "│", "┃", "║"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Bar,
    Tab,
    Comma,
    Semicolon,
    /// Two spaces or more.
    Gap,
}

impl Separator {
    /// In the order of trust: a cell between bars may hold commas.
    const ALL: [Self; 5] = [
        Self::Bar,
        Self::Tab,
        Self::Comma,
        Self::Semicolon,
        Self::Gap,
    ];

    /// The position past this separator, if it stands at `at`.
    fn end(self, text: &[u8], at: usize) -> Option<usize> {
        match (self, text[at]) {
            (Self::Bar, b'|' | 0xe2) => after_any(text, at, BARS),
            (Self::Tab, b'\\') => after(text, at + backslashes(text, at), "t"),
            (Self::Tab, b'\t') | (Self::Comma, b',') | (Self::Semicolon, b';') => Some(at + 1),
            (Self::Gap, b' ') if byte(text, at + 1) == b' ' => {
                Some(at + text[at..].iter().take_while(|&&byte| byte == b' ').count())
            }
            _ => None,
        }
    }
}

struct Table {
    depth: usize,
    separator: Separator,
    has_line_numbers: bool,
    /// What each heading says of its column.
    hints: Vec<Option<Hint>>,
    form: Form,
}

/// Masks the telling columns of the table whose header holds a name that ends at `name_end`.
/// Gives how far it read.
pub(super) fn columns(text: &[u8], name_end: usize, spans: &mut Vec<Span>) -> usize {
    if !ends_heading(text, name_end) {
        return name_end;
    }
    let (end, found) = header_end(text, name_end);
    let Some(found) = found else {
        return end;
    };
    let Some(table) = Table::under(text, end, found) else {
        return end;
    };
    let mut read = end;
    let mut next = Some(found.next);
    while let Some(start) = next {
        let line = Line::at(text, start, table.depth);
        let row = table.without_margin(text, line.range.clone());
        if !is_rule(&text[row.clone()]) {
            let mut cells = cells(text, row, table.separator);
            // A data frame numbers its rows in a column without a heading.
            if table.separator == Separator::Gap && cells.len() == table.hints.len() + 1 {
                cells.remove(0);
            }
            if cells.len() != table.hints.len() {
                break;
            }
            table.mask_row(text, cells, spans);
        }
        read = line.range.end;
        next = line.next;
    }
    read
}

/// Whether a name is the last word of a cell, a number or a remark aside.
fn ends_heading(text: &[u8], name_end: usize) -> bool {
    let end = after(text, name_end, " value").unwrap_or(name_end);
    byte(text, end) != b' ' || !byte(text, end + 1).is_ascii_alphabetic()
}

/// Reads on for as long as the line could be a header, which in code is seldom far.
fn header_end(text: &[u8], name_end: usize) -> (usize, Option<Break>) {
    let mut at = name_end;
    while at < name_end + MAX_HEADER {
        if let Some(found) = Break::at(text, at) {
            return (at, Some(found));
        }
        match byte(text, at) {
            b'\\' => at += backslashes(text, at) + 1,
            other if is_in_heading(other) || b"|,;\t\"".contains(&other) => at += 1,
            _ => break,
        }
    }
    (at, None)
}

fn is_in_heading(byte: u8) -> bool {
    is_word(byte) || b" #/.*`()".contains(&byte) || !byte.is_ascii()
}

impl Table {
    /// The table whose header ends at `end`, if the line reads as one.
    fn under(text: &[u8], end: usize, found: Break) -> Option<Self> {
        let start = line_start(text, end, found.depth, 2 * MAX_HEADER)?;
        let mut table = Self {
            depth: found.depth,
            separator: Separator::Bar,
            has_line_numbers: after_line_number(text, start).is_some(),
            hints: Vec::new(),
            form: Form::Loose,
        };
        let header = table.without_margin(text, start..end);
        let is_in_header = |&byte: &u8| is_in_heading(byte) || b"|,;\t\"\\".contains(&byte);
        if !text[header.clone()].iter().all(is_in_header) {
            return None;
        }
        let separates = |separator: &Separator| cells(text, header.clone(), *separator).len() > 1;
        match Separator::ALL.into_iter().find(separates) {
            Some(separator) => table.separator = separator,
            None => {
                // A single column is told from a word on a line of its own by the rule under it.
                let below = Line::at(text, found.next, found.depth).range;
                if !is_rule(&text[table.without_margin(text, below)]) {
                    return None;
                }
            }
        }
        // A list in code has a space after each comma, and its next line is more code.
        let may_be_code =
            table.separator != Separator::Bar && contains_any(&text[header.clone()], &[", ", "; "]);
        for cell in cells(text, header, table.separator) {
            let heading = &text[cell];
            let is_heading = heading.iter().all(|&byte| is_in_heading(byte))
                && words(heading).filter(|word| !word.is_empty()).count() <= 2 * MAX_HEADING_WORDS;
            let is_balanced = heading.contains(&b'(') == heading.contains(&b')');
            let may_be_empty = table.separator == Separator::Bar || table.hints.is_empty();
            if !is_heading || !is_balanced || heading.is_empty() && !may_be_empty {
                return None;
            }
            if !may_be_code && contains_any(heading, ACCOUNT_HEADINGS) {
                table.form = Form::Literal;
            }
            table.hints.push(heading_hint(heading));
        }
        table.hints.iter().any(Option::is_some).then_some(table)
    }

    /// A line without its number, the mark of a diff and its indentation.
    fn without_margin(&self, text: &[u8], line: Range<usize>) -> Range<usize> {
        let mut start = line.start;
        if self.has_line_numbers {
            start = after_line_number(text, start).unwrap_or(start);
        }
        start += usize::from(matches!(byte(text, start), b'+' | b'-'));
        while byte(text, start) == b' ' {
            start += 1;
        }
        start.min(line.end)..line.end
    }

    fn mask_row(&self, text: &[u8], cells: Vec<Range<usize>>, spans: &mut Vec<Span>) {
        for (cell, hint) in cells.into_iter().zip(&self.hints) {
            if let Some(hint) = *hint {
                spans.extend(masked_cell(text, cell, hint, self.form));
            }
        }
    }
}

/// The span of a cell in a telling column, unless it only says something about the credential.
pub(super) fn masked_cell(text: &[u8], cell: Range<usize>, hint: Hint, form: Form) -> Option<Span> {
    let value = &text[cell.clone()];
    let is_one_word = !value.iter().any(|byte| b" \t\\\"".contains(byte));
    let is_remark = after_any(value, 0, &["-", "(", "✅", "❌"]).is_some() && value.len() < 12;
    let form = if hint == Hint::Password {
        form
    } else {
        Form::Loose
    };
    (is_one_word && !is_remark && !is_any(value, STATES) && is_credential(hint, value, form))
        .then(|| Span::value(hint.kind(), cell))
}

fn heading_hint(heading: &[u8]) -> Option<Hint> {
    // A remark in brackets does not change what the column holds.
    let name = heading.split(|&byte| byte == b'(').next()?.trim_ascii();
    if name.split(|&byte| byte == b' ').count() > MAX_HEADING_WORDS {
        return None;
    }
    names::hint_of_label(name)
}

/// A line that only draws a border.
fn is_rule(line: &[u8]) -> bool {
    let draws = |byte: &u8| b"-=+|: ".contains(byte) || matches!(byte, 0xe2 | 0x80..=0xbf);
    line.len() >= 3 && line.iter().all(draws)
}

/// The text of each cell, without the blanks, quotes and Markdown round it.
pub(super) fn cells(text: &[u8], line: Range<usize>, separator: Separator) -> Vec<Range<usize>> {
    let text = &text[..line.end];
    let line_end = line.start + text[line.start..].trim_ascii_end().len();
    let has_quoting = matches!(separator, Separator::Comma | Separator::Semicolon);
    let mut cells = Vec::new();
    let mut start = line.start;
    let mut is_quoted = false;
    let mut at = start;
    while at < line_end {
        match separator.end(text, at) {
            Some(end) if !is_quoted => {
                cells.push(trimmed(text, start..at));
                start = end;
                at = end;
            }
            _ => {
                is_quoted ^= has_quoting && text[at] == b'"';
                at += 1;
            }
        }
    }
    cells.push(trimmed(text, start..line_end.max(start)));
    cells
}

fn trimmed(text: &[u8], cell: Range<usize>) -> Range<usize> {
    let text = &text[..cell.end];
    let mut start = skip_blanks(text, cell.start);
    while byte(text, start) == b' ' {
        start += 1;
    }
    let mut end = start + text[start..].trim_ascii_end().len();
    if let Some(opened) = Quote::at(text, start) {
        let quote = &text[start..opened.end];
        if end - start >= 2 * quote.len() && text[..end].ends_with(quote) {
            end -= quote.len();
            start = opened.end;
        }
    }
    if end - start > 4 && text[start..end].starts_with(b"**") && text[..end].ends_with(b"**") {
        return start + 2..end - 2;
    }
    start..end
}
