//! A session as Markdown. Talk keeps its lists, emphasis and code inside a quotation, but no text
//! of a transcript can leave its quotation or fence, become HTML or load an image.

use super::layout::{file, speaker, trouble, verb};
use crate::cli::app::local_time;
use crate::model::{Body, Item, Session};
use crate::text::{self, printable};

pub fn document(session: &Session, items: &[Item]) -> String {
    let facts = [
        Some(session.id.as_str()),
        session.cwd.as_deref(),
        session.branch.as_deref(),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten().map(literal)).join(" · ");
    let mut blocks = vec![
        format!("# {}", prose(&one_line(&session.title))),
        format!("Session {facts}"),
    ];
    for item in items {
        let abandoned = if item.abandoned { " (abandoned)" } else { "" };
        let call = |what: &str, ok: Option<bool>, outcome| {
            let verdict =
                trouble(outcome).or_else(|| (ok == Some(true)).then(|| "passed".to_owned()));
            format!(
                "{what}{}{abandoned}",
                verdict.map_or(String::new(), |verdict| format!(": {verdict}"))
            )
        };
        let [label, body] = match &item.body {
            Body::Turn(turn) => {
                let label = format!(
                    "## {} · {}{abandoned}",
                    speaker(session, turn.role),
                    local_time(item.time)
                );
                [label, quotation(&turn.text)]
            }
            Body::Command(command) => [
                call(
                    "**Command**",
                    crate::cli::commands::show::layout::verdict(command),
                    command.outcome,
                ),
                fence(
                    "console",
                    &format!("$ {}\n{}", command.command, command.output),
                ),
            ],
            Body::Edit(edit) => {
                let side = |sign, text: &Option<String>| -> String {
                    printable(text.as_deref().unwrap_or(""))
                        .lines()
                        .map(|line| format!("{sign}{line}\n"))
                        .collect()
                };
                [
                    call(
                        &format!("**File {}** {}", verb(edit), literal(file(session, edit))),
                        None,
                        edit.outcome,
                    ),
                    fence("diff", &(side('-', &edit.old) + &side('+', &edit.new))),
                ]
            }
            Body::Tool(tool) => [
                call(
                    &format!("**Tool** {}", literal(&tool.name)),
                    None,
                    tool.outcome,
                ),
                fence("text", &format!("{}\n{}", tool.input, tool.output)),
            ],
            Body::Compaction(summary) => ["## Compacted".to_owned(), quotation(summary)],
        };
        blocks.extend([label, body].into_iter().filter(|block| !block.is_empty()));
    }
    blocks.join("\n\n")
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
    let (text, mut blocks) = (printable(text), Vec::new());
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
    Vec::from_iter(
        blocks
            .join("\n")
            .lines()
            .map(|line| format!("> {line}").trim_end().to_owned()),
    )
    .join("\n")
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

/// One line of talk. A code span is kept only where every renderer takes it for one: a table would
/// cut it at `|`, and a bare link would swallow its first backtick.
fn prose(line: &str) -> String {
    let (mut written, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once('`') {
        written += &escaped(before);
        let word = written.rsplit(' ').next().unwrap_or("");
        let is_clear = !word.ends_with('`')
            && !word.contains("://")
            && !word.to_ascii_lowercase().contains("www.");
        match after
            .split_once('`')
            .filter(|(code, _)| is_clear && !code.is_empty() && !code.contains('|'))
        {
            Some((code, following)) => (written, rest) = (format!("{written}`{code}`"), following),
            None => (written, rest) = (written + &escaped("`"), after),
        }
    }
    written + &escaped(rest)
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
    "`".repeat(
        code.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .fold(least, usize::max),
    )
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
