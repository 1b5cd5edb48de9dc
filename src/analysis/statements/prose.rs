//! Getting at the sentences of a Markdown text.

use crate::analysis::lexicon::statements as lexicon;

/// The lines that are neither code, tables, quotations nor headings, without their bullets.
pub fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_code = false;
    for line in text.lines().map(str::trim) {
        if line.starts_with("```") {
            is_code = !is_code;
            continue;
        }
        let is_other = line.starts_with(['|', '#', '>', '<', '{', '}', '/', '+', '$']);
        if !is_code && !is_other && !line.is_empty() {
            // Some hosts take a backslash at the end for "more follows".
            let line = line.trim_end_matches(['\\', ' ']);
            lines.push(bullet(line).unwrap_or(line));
        }
    }
    lines
}

/// The sentences of all those lines.
pub fn all_sentences(text: &str) -> impl Iterator<Item = &str> {
    lines(text).into_iter().flat_map(sentences)
}

/// What stands in backticks.
pub fn code_spans(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split('`').skip(1).step_by(2)
}

/// The text of a list's item.
pub fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(". ");
    unnumbered
        .or(line.strip_prefix("- "))
        .or(line.strip_prefix("* "))
}

pub fn sentences(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if line.is_empty() {
            return None;
        }
        let (sentence, rest) = line.split_at(sentence_end(line));
        line = rest;
        Some(sentence.trim())
    })
}

/// Where the first sentence ends. A full stop in an abbreviation, in backticks or in corner brackets
/// ends none.
fn sentence_end(line: &str) -> usize {
    let mut is_code = false;
    let mut is_quoted = false;
    for (at, mark) in line.match_indices(['`', '.', '!', '?', '。', '！', '？', '「', '」']) {
        let end = at + mark.len();
        match mark {
            "`" => is_code = !is_code,
            "「" | "」" => is_quoted = mark == "「",
            "。" | "！" | "？" if !is_quoted => return end,
            "." | "!" | "?"
                if !is_code
                    && line[end..].starts_with(' ')
                    && !lexicon::ABBREVIATIONS.end(&line[..at]) =>
            {
                return end;
            }
            _ => {}
        }
    }
    line.len()
}

/// `text` without emphasis and the addresses of links.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, address)) = rest.split_once("](http")
        && let Some((_, after)) = address.split_once(')')
    {
        plain.push_str(before);
        plain.push(']');
        rest = after;
    }
    plain.push_str(rest);
    // In backticks the stars belong to a pattern or a power.
    let pieces = plain.split_inclusive('`').enumerate();
    pieces
        .map(|(at, piece)| match at % 2 {
            0 => piece.replace("**", ""),
            _ => piece.to_owned(),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_in_code_are_no_emphasis() {
        assert_eq!(
            plain("**Watch `src/**/*.ts`** too"),
            "Watch `src/**/*.ts` too"
        );
    }

    #[test]
    fn a_quoted_mark_ends_no_sentence() {
        let found: Vec<_> = sentences("見出しの「？」を消しました。次は表です。").collect();
        assert_eq!(found, ["見出しの「？」を消しました。", "次は表です。"]);
    }
}
