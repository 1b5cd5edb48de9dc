//! The lines of a turn without their Markdown.

use crate::analysis::statements::prose;

pub enum Line {
    /// A heading is one too, and ends in a colon.
    Paragraph(String),
    /// Of a list.
    Item(String),
    /// Of a table.
    Row(String),
    /// The start or end of a block of code.
    Code,
    /// The line under the names of a table's columns.
    TableRule,
}

pub fn lines(markdown: &str) -> impl Iterator<Item = Line> {
    let mut is_code = false;
    markdown.lines().map(str::trim).filter_map(move |line| {
        if line.starts_with("```") {
            is_code = !is_code;
            return Some(Line::Code);
        }
        if is_code {
            return None;
        }
        if line.contains(char::is_alphanumeric) {
            return Some(text_line(&prose::plain(line)));
        }
        line.starts_with('|').then_some(Line::TableRule)
    })
}

fn text_line(line: &str) -> Line {
    let line = line.trim_start_matches(['>', ' ']);
    if let Some(heading) = line.trim_start_matches('#').strip_prefix(' ') {
        let heading = prose::bullet(heading).unwrap_or(heading);
        Line::Paragraph(format!("{}:", heading.trim_end_matches([':', '：'])))
    } else if line.starts_with('|') {
        Line::Row(line.trim_matches(['|', ' ']).to_owned())
    } else if let Some(item) = prose::bullet(line) {
        Line::Item(item.to_owned())
    } else {
        Line::Paragraph(line.to_owned())
    }
}
