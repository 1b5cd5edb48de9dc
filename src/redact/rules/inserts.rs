//! Columns in SQL that writes rows: `INSERT … VALUES`, and the `COPY` of a dump.

use super::tables::{self, Separator};
use crate::redact::judge::{Form, is_credential};
use crate::redact::lines::{Break, Line, skip_to_text};
use crate::redact::names::Hint;
use crate::redact::span::Span;
use crate::redact::syntax::{LOOKAHEAD, Quote, Value, after, byte, is_word, run_end};

/// No row is read further than this.
const MAX_ROW: usize = 2048;

/// Masks the column whose name ends at `name_end`, if it is in such a statement's list of columns.
pub(super) fn column(text: &[u8], name_end: usize, hint: Hint, spans: &mut Vec<Span>) {
    let list_end = run_end(text, name_end, LOOKAHEAD, |byte| {
        is_word(byte) || b" ,`\"\\\n".contains(&byte)
    });
    let Some(past_list) = after(text, list_end, ")") else {
        return;
    };
    // Columns are counted from the last, since the list was not read from its start.
    let from_last = memchr::memchr_iter(b',', &text[name_end..list_end]).count();
    let keyword = skip_to_text(text, past_list);
    if let Some(end) = after(text, keyword, "values") {
        inserted(text, end, from_last, hint, spans);
    } else if let Some(end) = after(text, keyword, "from stdin;") {
        copied(text, end, from_last, hint, spans);
    }
}

fn inserted(text: &[u8], mut at: usize, from_last: usize, hint: Hint, spans: &mut Vec<Span>) {
    while let Some((starts, end)) = tuple(text, skip_to_text(text, at)) {
        if let Some(&start) = starts.iter().rev().nth(from_last)
            && let Some(value) = Value::at(text, skip_to_text(text, start), None)
            && value.quote.is_some_and(|quote| quote.mark == b'\'')
            && is_credential(hint, value.bytes(text), Form::Literal)
        {
            spans.push(Span::value(hint.kind(), value.whole(text)));
        }
        match after(text, end, ",") {
            Some(next) => at = next,
            None => break,
        }
    }
}

/// Where each value of the tuple at `open` starts, and where the tuple ends.
fn tuple(text: &[u8], open: usize) -> Option<(Vec<usize>, usize)> {
    let first = after(text, open, "(")?;
    let mut starts = vec![first];
    let mut depth = 0;
    let mut is_quoted = false;
    for at in first..text.len().min(first + MAX_ROW) {
        match text[at] {
            b'"' if Quote::at(text, at)?.may_close(text) && !is_quoted => return None,
            b'\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' => depth += 1,
            b')' if depth == 0 => return Some((starts, at + 1)),
            b')' => depth -= 1,
            b',' if depth == 0 => starts.push(at + 1),
            _ => {}
        }
    }
    None
}

fn copied(text: &[u8], line_end: usize, from_last: usize, hint: Hint, spans: &mut Vec<Span>) {
    let Some(found) = Break::at(text, line_end) else {
        return;
    };
    let mut next = Some(found.next);
    while let Some(start) = next {
        let line = Line::at(text, start, found.depth);
        let cells = tables::cells(text, line.range.clone(), Separator::Tab);
        // The rows end with `\.`, and one that holds the next statement is no row.
        let is_statement = memchr::memmem::find(&text[line.range], b"stdin;").is_some();
        if cells.len() < 2 || byte(text, start) == b'\\' || is_statement {
            break;
        }
        if let Some(cell) = cells.into_iter().rev().nth(from_last) {
            spans.extend(tables::masked_cell(text, cell, hint, Form::Literal));
        }
        next = line.next;
    }
}
