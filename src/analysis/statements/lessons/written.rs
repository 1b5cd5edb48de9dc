//! The orders in a file of instructions.

use itertools::Itertools;

use super::{OPENING_BYTES, SENTENCE_BYTES, subject, without_lead_in};
use crate::analysis::lexicon::lessons as lexicon;
use crate::analysis::statements::context;
use crate::analysis::statements::prose::{self, plain};

/// Nobody wraps text narrower than this.
const WRAPPED_BYTES: usize = 55;

/// A rule in a file of instructions.
pub struct WrittenRule {
    /// The heading that it stands under, if the text has that.
    pub heading: Option<String>,
    pub sentence: String,
}

/// The sentences of a Markdown text that give an order.
pub fn written_rules(text: &str) -> Vec<WrittenRule> {
    let mut rules = Vec::new();
    // A single `#` may start a comment in a block of code.
    for (at, part) in format!("\n{text}").split("\n##").enumerate() {
        let (title, body) = part.split_once('\n').unwrap_or((part, ""));
        let heading = (at > 0).then(|| plain(title.trim_matches(['#', ' ', '\r'])));
        let body = unwrapped(&plain(body));
        let orders = prose::all_sentences(&body);
        rules.extend(
            orders
                .filter(|it| is_order(it))
                .map(|sentence| WrittenRule {
                    heading: heading.clone(),
                    sentence: sentence.to_owned(),
                }),
        );
    }
    rules
}

/// `text` with each paragraph and each item of a list on one line.
fn unwrapped(text: &str) -> String {
    let starts_block = |line: &str| {
        line.is_empty() || line.starts_with(['#', '|', '>', '<']) || line.starts_with("```")
    };
    let mut joined = String::new();
    let mut is_open = false;
    for line in text.lines().map(str::trim) {
        let goes_on = is_open && !starts_block(line) && prose::bullet(line).is_none();
        joined.push(if goes_on { ' ' } else { '\n' });
        joined += line;
        // A short line was ended on purpose.
        is_open = !starts_block(line) && line.len() >= WRAPPED_BYTES;
    }
    joined
}

fn is_order(sentence: &str) -> bool {
    let lower = sentence.replace('’', "'").to_lowercase();
    let orders = |clause: &str| {
        let clause = without_lead_in(clause);
        // "Always sorted" and "never returns" describe.
        let describes = match clause.split(' ').next_tuple() {
            Some(("always" | "never", verb)) => {
                verb.ends_with("ed") || verb.ends_with('s') && !verb.ends_with("ss")
            }
            _ => false,
        };
        lexicon::WRITTEN_ORDERS.start(clause) && !describes
    };
    let mut first_clauses =
        context::clauses(&lower).take_while(|(start, _)| *start < OPENING_BYTES);
    let binds = lexicon::BINDING.occur_in(&lower) || first_clauses.any(|(_, it)| orders(it));
    // A long edit has had its middle cut out.
    let is_whole = sentence.len() <= SENTENCE_BYTES
        && !sentence.ends_with([':', '：', '?', '？'])
        && !sentence.contains('…');
    binds && is_whole && !context::points_back(&lower) && subject(sentence).len() > 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentences_of(text: &str) -> Vec<String> {
        written_rules(text)
            .into_iter()
            .map(|rule| rule.sentence)
            .collect()
    }

    #[test]
    fn a_wrapped_sentence_is_read_whole() {
        let text = "- Every reading that leaves the harbour office must carry its\n  datum and unit.\n\
            - Never round tide heights\nNever store local times";
        assert_eq!(
            sentences_of(text),
            [
                "Every reading that leaves the harbour office must carry its datum and unit.",
                "Never round tide heights",
                "Never store local times"
            ]
        );
    }

    #[test]
    fn an_order_is_known_in_other_languages() {
        for order in [
            "潮位表を手で編集してはならない。",
            "Nunca edites las tablas de mareas.",
        ] {
            assert_eq!(sentences_of(order), [order]);
        }
    }
}
