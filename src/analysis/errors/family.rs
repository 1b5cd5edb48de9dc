//! What errors have in common that differ only in the name or value which they quote.

use super::signature::{is_name, words};
use super::symptom::{Class, Symptom};
use crate::model::digest;

/// With fewer words of its own around the value, a message is one that any program may give.
const TEMPLATE_WORDS: usize = 4;

impl Symptom {
    /// The linter's rule, as a comment that makes an exception from it would name it.
    pub fn rule(&self) -> Option<&str> {
        if !self.is_lint() {
            return None;
        }
        let last = self.line.rsplit(' ').next()?;
        if let Some(rule) = last.strip_prefix('(') {
            let is_rule = rule.starts_with(char::is_alphabetic);
            return rule.strip_suffix(')').filter(|_| is_rule);
        }
        let mut pieces = self.line.split(' ');
        if self.has_rule_code() {
            return pieces.find(|piece| piece.eq_ignore_ascii_case(&self.words[0]));
        }
        let biome_rule = pieces.find(|piece| piece.starts_with("lint/"));
        biome_rule.or(last.contains('-').then_some(last))
    }

    /// The first thing that the message puts in quotes.
    pub fn quoted_value(&self) -> Option<&str> {
        let (start, quote) = self
            .line
            .match_indices(['"', '\'', '`'])
            .find(|(at, _)| self.line[..*at].ends_with(' '))?;
        let (value, _) = self.line[start + 1..].split_once(quote)?;
        (!value.is_empty()).then_some(value)
    }

    /// Equal for the breaches of one rule, and for one message about different values.
    pub fn family(&self) -> Option<u64> {
        if let Some(rule) = self.rule() {
            return Some(digest(&[rule.as_bytes(), self.subrule().as_bytes()]));
        }
        let value = self.quoted_value()?;
        let value_words = words(value);
        let is_specific =
            |words: &[&str]| words.iter().filter(|word| is_name(word)).count() >= TEMPLATE_WORDS;
        let mut template: Vec<_> = self.words.iter().map(String::as_str).collect();
        template.retain(|word| !value_words.iter().any(|quoted| quoted == word));
        // In `cannot sync "a": no route to host`, each caller has put its own words before the cause.
        let (_, after_value) = self.line.split_once(value)?;
        let cause = after_value
            .trim_start_matches(['"', '\'', '`'])
            .strip_prefix(": ");
        let cause = words(cause.unwrap_or_default());
        let cause: Vec<_> = cause.iter().map(String::as_str).collect();
        if is_specific(&cause) {
            template = cause;
        }
        let is_family = match self.class {
            // An operand too many is one mistake whatever it says. Each wrong flag is another.
            Class::Usage => template.contains(&"argument") && !value.starts_with('-'),
            Class::Exception | Class::Message => is_specific(&template),
            _ => false,
        };
        is_family.then(|| digest(&[template.join(" ").as_bytes()]))
    }

    /// The label with which a linter of many rules starts its message. It may be empty.
    fn subrule(&self) -> &str {
        let first = super::gist(&self.line).split(' ').next();
        match first.and_then(|word| word.strip_suffix(':')) {
            Some(label) if !label.contains('.') => label,
            _ => "",
        }
    }
}
