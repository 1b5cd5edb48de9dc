//! A session as Markdown. A turn keeps its lists, emphasis and code inside a quotation, but no text
//! of a transcript can leave its quotation or fence, become HTML or load an image.

use super::layout::{command_trouble, file, is_abandoned, speaker, trouble, verb, verdict};
use crate::cli::app::local_time;
use crate::model::{Body, Edit, Item, Session};
use crate::text::{self, printable};
use itertools::Itertools;

pub fn document(session: &Session, items: &[Item]) -> String {
    let facts = [
        Some(session.id.as_str()),
        session.cwd.as_deref(),
        session.branch.as_deref(),
    ];
    let facts = facts.into_iter().flatten().map(literal).join(" · ");
    let mut blocks = vec![
        format!("# {}", prose(&one_line(&session.title))),
        format!("Session {facts}"),
    ];
    for item in items {
        blocks.push(label(session, item));
        let body = body(item);
        if !body.is_empty() {
            blocks.push(body);
        }
    }
    blocks.join("\n\n")
}

fn label(session: &Session, item: &Item) -> String {
    let mut label = match &item.body {
        Body::Turn(turn) => format!(
            "## {} · {}",
            speaker(session, turn.role),
            local_time(item.time)
        ),
        Body::Command(command) => {
            format!(
                "**Command**{}",
                ending(verdict(command), command_trouble(command))
            )
        }
        Body::Edit(edit) => {
            let file = literal(file(session, edit));
            format!(
                "**File {}** {file}{}",
                verb(edit),
                ending(None, trouble(edit.outcome))
            )
        }
        Body::Tool(tool) => format!(
            "**Tool** {}{}",
            literal(&tool.name),
            ending(None, trouble(tool.outcome))
        ),
        Body::Compaction(_) => return "## Compacted".to_owned(),
    };
    if let Some(kind) = item.turn().and_then(|turn| turn.kind.label()) {
        label += &format!(" ({kind})");
    }
    if is_abandoned(item) {
        label += " (abandoned)";
    }
    label
}

/// How a call went, as the end of its label.
fn ending(ok: Option<bool>, trouble: Option<String>) -> String {
    match trouble {
        Some(trouble) => format!(": {trouble}"),
        None if ok == Some(true) => ": passed".to_owned(),
        None => String::new(),
    }
}

fn body(item: &Item) -> String {
    match &item.body {
        Body::Turn(turn) => quotation(&turn.text),
        Body::Command(call) => fence("console", &format!("$ {}\n{}", call.command, call.output)),
        Body::Edit(edit) => fence("diff", &diff(edit)),
        Body::Tool(tool) => fence("text", &format!("{}\n{}", tool.input, tool.output)),
        Body::Compaction(summary) => quotation(summary),
    }
}

fn diff(edit: &Edit) -> String {
    let mut diff = String::new();
    for (sign, side) in [("-", &edit.old), ("+", &edit.new)] {
        for line in printable(side.as_deref().unwrap_or("")).lines() {
            diff.extend([sign, line, "\n"]);
        }
    }
    diff
}

/// A code block, or nothing for no code.
fn fence(language: &str, code: &str) -> String {
    let code = printable(code);
    let fence = backticks_around(&code, 3);
    if code.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}", code.trim_end())
    }
}

/// The text's own code blocks are fenced anew, so that a renderer and this function agree on what is code.
fn quotation(text: &str) -> String {
    let text = printable(text);
    let mut blocks = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let Some((opening, info)) = fence_line(line) else {
            blocks.push(prose(line));
            continue;
        };
        let closes = |line: &&str| {
            fence_line(line).is_some_and(|(run, rest)| run.starts_with(opening) && rest.is_empty())
        };
        let code: Vec<_> = lines.by_ref().take_while(|line| !closes(line)).collect();
        let language = info
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or("");
        blocks.push(fence(language, &code.join("\n")));
    }
    let quoted = |line: &str| format!("> {line}").trim_end().to_owned();
    blocks.join("\n").lines().map(quoted).join("\n")
}

/// The run of backticks or tildes that a line starts with, and what follows it.
fn fence_line(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && (mark == '~' || !rest.contains('`'))).then_some((run, rest.trim()))
}

/// One line of a turn. A code span is kept only where every renderer takes it for one: a table
/// would cut it at `|`, and a bare link would swallow its first backtick.
fn prose(line: &str) -> String {
    let mut written = String::new();
    let mut rest = line;
    let mut is_in_link = false;
    while let Some((before, after)) = rest.split_once('`') {
        written += &escaped(before);
        is_in_link = ends_in_link(before, is_in_link);
        let may_open = !is_in_link && !written.ends_with('`');
        match after.split_once('`') {
            Some((code, following)) if may_open && !code.is_empty() && !code.contains('|') => {
                written.extend(["`", code, "`"]);
                is_in_link = ends_in_link(code, false);
                rest = following;
            }
            _ => {
                written += &escaped("`");
                rest = after;
            }
        }
    }
    written + &escaped(rest)
}

/// Whether the word that is open at the end of `piece` is a bare link. It may have begun before the piece.
fn ends_in_link(piece: &str, began_in_link: bool) -> bool {
    let is_link = |word: &str| word.contains("://") || word.to_ascii_lowercase().contains("www.");
    match piece.rsplit_once(' ') {
        Some((_, word)) => is_link(word),
        None => began_in_link || is_link(piece),
    }
}

fn one_line(text: &str) -> String {
    text::line(&printable(text), usize::MAX)
}

/// A name as a code span.
fn literal(name: &str) -> String {
    let name = one_line(name);
    let marks = backticks_around(&name, 1);
    if marks.len() == 1 {
        format!("`{name}`")
    } else {
        format!("{marks} {name} {marks}")
    }
}

/// A run of at least `least` backticks that is longer than any in `code`.
fn backticks_around(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Character references rather than backslashes, which a bare link would swallow.
fn escaped(text: &str) -> String {
    let mut written = String::new();
    for c in text.chars() {
        match c {
            '<' => written += "&lt;",
            '[' | '`' | '\\' => written += &format!("&#{};", u32::from(c)),
            c => written.push(c),
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn talk_keeps_its_formatting_and_gets_no_html_or_images() {
        assert_eq!(
            quotation("- **use** `Vec<u8>`\n\n<!-- ![x](y)"),
            "> - **use** `Vec<u8>`\n>\n> &lt;!-- !&#91;x](y)"
        );
        assert_eq!(prose("\\`<b>` `a|<i>`"), "&#92;`<b>` &#96;a|&lt;i>&#96;");
        assert_eq!(prose("http://a/`<b>`"), "http://a/&#96;&lt;b>&#96;");
    }

    #[test]
    fn a_link_lasts_to_the_end_of_its_word() {
        assert_eq!(
            prose("WWW.a`x`y`z` `b`"),
            "WWW.a&#96;x&#96;y&#96;z&#96; `b`"
        );
        assert_eq!(prose("`a://b`c`d`"), "`a://b`c&#96;d&#96;");
    }

    #[test]
    fn every_fence_is_closed_and_outlasts_its_content() {
        assert_eq!(
            quotation("  ~~~rust <b>\n```\n<i>"),
            "> ````rust\n> ```\n> <i>\n> ````"
        );
        assert_eq!(
            fence("text", "``\x1b[0m``\n# out"),
            "`````text\n````\n# out\n`````"
        );
    }
}
