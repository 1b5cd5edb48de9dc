//! The run of whole sentences to quote from a turn.
//!
//! Sentences that are picked one by one from all over a turn hold as many of its facts, but cannot
//! be understood. So a quote is one stretch, and best starts where a paragraph does.

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::statements::prose;
use crate::query::search::matches::{Held, Matches};
use crate::text;
use crate::text::tokens::{Form, tokenize_document};

/// Bounds the work for a turn that holds a whole document.
const MAX_SENTENCES: usize = 120;
/// What any stretch is worth, and the root of the number of identifiers in it, in shares of the
/// prompt. A sentence that names something in the code is one that can be acted on.
const BASE_WORTH: f32 = 0.1;
const NAME_WORTH: f32 = 0.1;
/// A turn opens with its gist, and the middle of a list or paragraph lacks its context.
const FROM_START: f32 = 1.3;
const FROM_MIDDLE: f32 = 0.8;
/// The most that stands between two sentences.
const GAP: &str = " … ";

struct Sentence {
    text: String,
    held: Held,
    /// Its identifiers, as terms.
    names: Vec<String>,
    opens_paragraph: bool,
    /// Something that stood just before it is left out.
    follows_gap: bool,
}

impl Sentence {
    /// Whether it is a heading, or announces what follows.
    fn is_lead_in(&self) -> bool {
        self.text.ends_with([':', '：'])
    }
}

pub struct Stretch {
    pub text: String,
    pub worth: f32,
}

/// The sentences of one turn that may be quoted.
pub struct Sentences(Vec<Sentence>);

impl Sentences {
    /// Code, and the sentences that `is_quotable` turns down, are left out.
    pub fn of(
        markdown: &str,
        matches: &Matches<'_>,
        mut is_quotable: impl FnMut(&str) -> Result<bool>,
    ) -> Result<Self> {
        let mut sentences = Vec::new();
        let mut follows_gap = false;
        for line in lines(markdown) {
            let (text, is_item) = match line {
                Line::Text { text, is_item } => (text, is_item),
                Line::Code => {
                    // What announces code says nothing without it.
                    sentences.pop_if(|last: &mut Sentence| !follows_gap && last.is_lead_in());
                    follows_gap = true;
                    continue;
                }
                Line::TableRule => {
                    // The row above it only names the columns.
                    sentences.pop_if(|last: &mut Sentence| last.text.contains('|'));
                    continue;
                }
            };
            for (at, text) in prose::sentences(&text).enumerate() {
                if sentences.len() == MAX_SENTENCES {
                    return Ok(Self(sentences));
                }
                if text.is_empty() || !is_quotable(text)? {
                    follows_gap = true;
                    continue;
                }
                let (held, names) = terms_in(text, matches);
                sentences.push(Sentence {
                    text: text::line(text, usize::MAX),
                    held,
                    names,
                    opens_paragraph: at == 0 && !is_item,
                    follows_gap: std::mem::take(&mut follows_gap),
                });
            }
        }
        Ok(Self(sentences))
    }

    /// All of them, as one line.
    pub fn whole(&self) -> String {
        joined(&self.0)
    }

    /// The stretch of at most `bytes` bytes that says most about the prompt. None if no sentence
    /// is that short.
    pub fn best(&self, matches: &Matches<'_>, bytes: usize) -> Option<Stretch> {
        let mut best: Option<(f32, &[Sentence])> = None;
        for start in 0..self.0.len() {
            let stretch = fitting(&self.0[start..], bytes);
            let Some(first) = stretch.first() else {
                continue;
            };
            let start_factor = if start == 0 {
                FROM_START
            } else if first.opens_paragraph {
                1.0
            } else {
                FROM_MIDDLE
            };
            let worth = start_factor * worth(matches, stretch);
            if best.is_none_or(|(most, _)| worth > most) {
                best = Some((worth, stretch));
            }
        }
        let (worth, stretch) = best?;
        Some(Stretch {
            text: joined(stretch),
            worth,
        })
    }
}

fn terms_in(text: &str, matches: &Matches<'_>) -> (Held, Vec<String>) {
    let mut held = Held::default();
    let mut names = Vec::new();
    tokenize_document(text, |token| {
        if let Some(term) = matches.index_of(token.term) {
            held = held.with(term);
        }
        if token.form == Form::Compound {
            names.push(token.term.to_owned());
        }
    });
    // A list of bare names says nothing of any of them.
    let mut outside_code = text.split('`').step_by(2);
    if !outside_code.any(|words| words.contains(char::is_alphabetic)) {
        names.clear();
    }
    (held, names)
}

/// As many of the first sentences as fit, without a lead-in at the end.
fn fitting(sentences: &[Sentence], bytes: usize) -> &[Sentence] {
    let mut length = 0;
    let mut end = 0;
    for (at, sentence) in sentences.iter().enumerate() {
        if at > 0 {
            length += separator(&sentences[at - 1], sentence).len();
        }
        length += sentence.text.len();
        if length > bytes {
            break;
        }
        if !sentence.is_lead_in() {
            end = at + 1;
        }
    }
    &sentences[..end]
}

fn worth(matches: &Matches<'_>, stretch: &[Sentence]) -> f32 {
    let held = stretch
        .iter()
        .fold(Held::default(), |held, sentence| held.and(sentence.held));
    let weight: f32 = matches.among(held).map(|found| found.weight).sum();
    let names = stretch.iter().flat_map(|sentence| &sentence.names);
    BASE_WORTH
        + weight / (matches.total() + matches.rarest())
        + NAME_WORTH * (names.unique().count() as f32).sqrt()
}

fn joined(sentences: &[Sentence]) -> String {
    let mut line = String::new();
    for (at, sentence) in sentences.iter().enumerate() {
        if at > 0 {
            line += separator(&sentences[at - 1], sentence);
        }
        line += &sentence.text;
    }
    line
}

/// The items of a list have no full stop, so they need something else between them.
fn separator(before: &Sentence, after: &Sentence) -> &'static str {
    if after.follows_gap {
        GAP
    } else if before.text.ends_with(['。', '！', '？', '：', '；']) {
        ""
    } else if before.text.ends_with(['.', '!', '?', ':', ';', ',']) {
        " "
    } else {
        "; "
    }
}

enum Line {
    Text { text: String, is_item: bool },
    Code,
    TableRule,
}

/// The lines of a text without their markup. A heading becomes a lead-in, and a table's row an item.
fn lines(markdown: &str) -> impl Iterator<Item = Line> {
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
    let (text, is_item) = if let Some(heading) = line.trim_start_matches('#').strip_prefix(' ') {
        let heading = prose::bullet(heading).unwrap_or(heading);
        (format!("{}:", heading.trim_end_matches([':', '：'])), false)
    } else if line.starts_with('|') {
        (line.trim_matches(['|', ' ']).to_owned(), true)
    } else if let Some(item) = prose::bullet(line) {
        (item.to_owned(), true)
    } else {
        (line.to_owned(), false)
    };
    Line::Text { text, is_item }
}
