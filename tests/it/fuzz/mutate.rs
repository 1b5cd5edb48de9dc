//! Seeded damage to bytes, and to the JSON in them.

use serde_json::{Value, json};

pub struct Dice(blake3::OutputReader);

impl Dice {
    pub fn new(round: u32) -> Self {
        Self(
            blake3::Hasher::new()
                .update(&round.to_le_bytes())
                .finalize_xof(),
        )
    }

    /// A number below `end`, or 0.
    pub fn below(&mut self, end: usize) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        u32::from_le_bytes(bytes) as usize % end.max(1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Mostly damages the values, since damaged bytes seldom get past the parser.
    pub fn content(&mut self, content: &[u8]) -> Vec<u8> {
        if self.one_in(4) {
            return self.bytes(content);
        }
        if let Ok(mut document) = serde_json::from_slice(content) {
            self.values(&mut document);
            return document.to_string().into_bytes();
        }
        let lines: Vec<_> = content.split(|byte| *byte == b'\n').collect();
        let mut damaged = Vec::new();
        for &own in &lines {
            let line = if self.one_in(10) {
                *self.pick(&lines)
            } else {
                own
            };
            damaged.push(self.line(line));
        }
        damaged.join(&b'\n')
    }

    fn line(&mut self, line: &[u8]) -> Vec<u8> {
        if !self.one_in(3) {
            return line.to_vec();
        }
        let Ok(mut record) = serde_json::from_slice(line) else {
            return self.text(&String::from_utf8_lossy(line)).into_bytes();
        };
        self.values(&mut record);
        record.to_string().into_bytes()
    }

    /// Flips, cuts and splices.
    pub fn bytes(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(4) {
            let at = self.below(bytes.len());
            let from = self.below(bytes.len());
            let end = bytes.len().min(from + self.below(200));
            match self.below(8) {
                _ if bytes.is_empty() => {}
                0 => bytes.truncate(at),
                1 => _ = bytes.drain(from..end),
                2 => bytes = [&bytes[..at], &bytes[from..end], &bytes[at..]].concat(),
                3 => bytes[from..end].fill(*self.pick(b"\0\xff[")),
                _ => bytes[at] ^= 1 << self.below(8),
            }
        }
        bytes
    }

    pub fn values(&mut self, record: &mut Value) {
        for _ in 0..=self.below(3) {
            let mut all = Vec::new();
            pointers(record, String::new(), &mut all);
            let other = record.pointer(self.pick(&all).as_str()).unwrap().clone();
            let value = record.pointer_mut(self.pick(&all).as_str()).unwrap();
            *value = match (value.as_str(), self.below(6)) {
                (Some(text), 0..4) if text.starts_with(['{', '[']) => {
                    String::from_utf8_lossy(&self.content(text.as_bytes())).into()
                }
                (Some(text), 0..3) => self.text(text).into(),
                (_, 0) => other,
                (_, 1) => json!([value.take()]),
                _ => {
                    let odd = json!([
                        null,
                        true,
                        0,
                        -1,
                        1.5,
                        1e300,
                        u64::MAX,
                        i64::MIN,
                        i64::MAX,
                        "",
                        "潮",
                        [],
                        {},
                        [null]
                    ]);
                    self.pick(odd.as_array().unwrap()).clone()
                }
            };
        }
    }

    /// Cuts text or puts a wide character in it, which finds slices at a wrong offset.
    fn text(&mut self, text: &str) -> String {
        let places: Vec<_> = text
            .char_indices()
            .map(|(at, _)| at)
            .chain([text.len()])
            .collect();
        let (before, after) = text.split_at(*self.pick(&places));
        match self.below(5) {
            0 => before.into(),
            1 => after.into(),
            2 => format!("{after}{before}"),
            3 => format!("{before}潮{}", after.chars().skip(1).collect::<String>()),
            _ => format!(
                "{before}{}{after}",
                self.pick(&["\n", "\0", "\"", "<", "İ", "99999999999999999999"])
            ),
        }
    }
}

fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        pointers(
            field,
            format!("{own}/{}", key.replace('~', "~0").replace('/', "~1")),
            all,
        );
    }
    for (at, element) in value.as_array().into_iter().flatten().enumerate() {
        pointers(element, format!("{own}/{at}"), all);
    }
    all.push(own);
}
