//! Seeded trials on splices of the examples and of JSON's own punctuation.

use serde_json::{Value, json};

use super::kinds::KINDS;
use super::layouts::LAYOUTS;
use super::{Random, before_and_after};
use crate::redact;

const ROUNDS: usize = 3000;
#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "\"", "'", "`", "\\", "\n", "\t", " ", ":", ",", "=", "}", "]", "/", "@", "é", "密码", "😀", "\u{1}", "\\u0041", "\\u0022",
    "\\u00", "password", "password=", "--password", "token: ", "value", "name", "1234567", "mysql", "-p", "cookie", "signature",
    "\x1b[1m", "|", "What is the password?", "printenv API_TOKEN",
];

struct Splicer {
    random: Random,
    examples: Vec<Vec<char>>,
}

impl Splicer {
    fn new() -> Self {
        let kinds = KINDS.iter().map(|row| row.1);
        let examples = kinds
            .chain(LAYOUTS.iter().map(|row| row.0))
            .map(|example| before_and_after(example, "").0.chars().collect())
            .collect();
        Self {
            random: Random(0x9E37_79B9_7F4A_7C15),
            examples,
        }
    }

    fn text(&mut self) -> String {
        let mut text = String::new();
        for _ in 0..=self.random.below(4) {
            let example = &self.examples[self.random.below(self.examples.len())];
            let cut = self.random.below(example.len());
            match self.random.below(6) {
                0 => text.extend(example),
                1 => text.extend(&example[..cut]),
                2 => text.extend(&example[cut..]),
                _ => text.push_str(SCRAPS[self.random.below(SCRAPS.len())]),
            }
        }
        text
    }

    /// A record whose `nested` field holds another, `depth` times over.
    fn record(&mut self, depth: usize) -> String {
        let nested = depth.checked_sub(1).map(|depth| self.record(depth));
        let record = json!({
            "command": self.text(),
            "text": [self.text(), self.text(), 123456],
            "c": {self.text(): self.text()},
            "d": {self.text(): 1234567},
            "nested": nested,
        });
        if self.random.below(2) == 0 {
            record.to_string()
        } else {
            format!("{record:#}")
        }
    }
}

#[test]
fn json_keeps_its_shape_at_every_level() {
    let mut splicer = Splicer::new();
    let mut masker = redact::Masker::default();
    for _ in 0..ROUNDS / 6 {
        let record = splicer.record(2);
        let mut level = masker.json(&record).into_owned();
        assert_eq!(redact::json(&level), level);
        for depth in 0..3 {
            let value: Value = serde_json::from_str(&level)
                .unwrap_or_else(|error| panic!("{error}\n{record}\n{level}"));
            assert_eq!(
                value.as_object().map(|fields| fields.len()),
                Some(5),
                "{record}\n{level}"
            );
            assert_eq!(
                value["text"].as_array().map(Vec::len),
                Some(3),
                "{record}\n{level}"
            );
            assert_eq!(value["nested"].is_string(), depth < 2, "{record}\n{level}");
            level = value["nested"].as_str().unwrap_or_default().to_owned();
        }
    }
}

#[test]
fn masking_any_text_twice_changes_nothing_more() {
    let mut splicer = Splicer::new();
    for _ in 0..ROUNDS {
        let input = splicer.text() + &splicer.text();
        for mask in [redact::text, redact::json] {
            let once = mask(&input);
            assert!(
                matches!(mask(&once), std::borrow::Cow::Borrowed(_)),
                "{input}\n{once}"
            );
        }
    }
}
