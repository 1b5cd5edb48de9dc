//! The run of whole sentences to quote from a turn.
//!
//! Sentences that are picked one by one from all over a turn hold as many of its facts, but cannot
//! be understood. So a quote is one stretch, and best starts where a paragraph does.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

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
/// What a word of the prompt counts for when an earlier quote has it too.
const SAID_AGAIN: f32 = 0.3;
/// A turn opens with its gist, and the middle of a list or paragraph lacks its context.
const FROM_START: f32 = 1.3;
const FROM_MIDDLE: f32 = 0.8;
const FILLER_BYTES: usize = 50;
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

    /// Whether it is short, and has neither a word of the prompt nor a name: "Done.", "Summary:".
    fn is_filler(&self) -> bool {
        self.text.len() <= FILLER_BYTES && self.held == Held::default() && self.names.is_empty()
    }
}

#[derive(Default)]
pub struct Stretch {
    pub text: String,
    pub worth: f32,
    pub held: Held,
    names: Vec<String>,
}

impl Stretch {
    /// A piece of a text that has no sentences, or none that is short enough.
    pub fn cut(text: String, matches: &Matches<'_>) -> Self {
        Self {
            held: terms_in(&text, matches).0,
            text,
            ..Self::default()
        }
    }
}

/// What quotes are chosen for: the prompt's words, and whatever the block does not say yet.
pub struct Focus<'m, 'a> {
    pub matches: &'m Matches<'a>,
    said: Held,
    names: FxHashSet<String>,
}

impl<'m, 'a> Focus<'m, 'a> {
    pub fn on(matches: &'m Matches<'a>) -> Self {
        Self {
            matches,
            said: Held::default(),
            names: FxHashSet::default(),
        }
    }

    /// Notes that the block has this stretch.
    pub fn take(&mut self, stretch: &Stretch) {
        self.said = self.said.and(stretch.held);
        self.names.extend(stretch.names.iter().cloned());
    }

    fn worth(&self, stretch: &[Sentence]) -> f32 {
        let held = held_in(stretch);
        let mut weight = 0.0;
        for (term, found) in self.matches.terms.iter().enumerate() {
            if held.has(term) {
                weight += found.weight * if self.said.has(term) { SAID_AGAIN } else { 1.0 };
            }
        }
        let new_names = names_in(stretch).filter(|name| !self.names.contains(*name));
        BASE_WORTH
            + weight / (self.matches.total() + self.matches.rarest())
            + NAME_WORTH * (new_names.count() as f32).sqrt()
    }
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
        let mut sentences: Vec<Sentence> = Vec::new();
        let mut follows_gap = false;
        for line in lines(markdown) {
            let (text, is_item) = match line {
                Line::Text { text, is_item } => (text, is_item),
                Line::Code => {
                    leave_gap(&mut sentences, &mut follows_gap);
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
                    leave_gap(&mut sentences, &mut follows_gap);
                    continue;
                }
                let (held, names) = terms_in(text, matches);
                let mut sentence = Sentence {
                    text: text::line(text, usize::MAX),
                    held,
                    names,
                    opens_paragraph: at == 0 && !is_item,
                    follows_gap: std::mem::take(&mut follows_gap),
                };
                // A heading that only announces another is not needed.
                if sentence.is_lead_in()
                    && let Some(outer) = sentences.pop_if(|it| it.is_lead_in() && it.is_filler())
                {
                    sentence.follows_gap |= outer.follows_gap;
                }
                sentences.push(sentence);
            }
        }
        Ok(Self(sentences))
    }

    /// All of them, as one line.
    pub fn whole(&self) -> String {
        joined(&self.0)
    }

    pub fn each(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|sentence| sentence.text.as_str())
    }

    /// The stretch of at most `bytes` bytes that says most about the prompt. None if no sentence
    /// is that short.
    pub fn best(&self, focus: &Focus<'_, '_>, bytes: usize) -> Option<Stretch> {
        let mut best: Option<(f32, &[Sentence])> = None;
        let gist = self.0.iter().position(|it| !it.is_filler()).unwrap_or(0);
        for start in 0..self.0.len() {
            let stretch = fitting(&self.0[start..], bytes);
            let Some(first) = stretch.first() else {
                continue;
            };
            let start_factor = if start <= gist {
                FROM_START
            } else if first.opens_paragraph {
                1.0
            } else {
                FROM_MIDDLE
            };
            let worth = start_factor * focus.worth(stretch);
            if best.is_none_or(|(most, _)| worth > most) {
                best = Some((worth, stretch));
            }
        }
        let (worth, stretch) = best?;
        Some(Stretch {
            text: joined(stretch),
            worth,
            held: held_in(stretch),
            names: names_in(stretch).cloned().collect(),
        })
    }
}

/// Notes that something is left out here. What announces it says nothing without it.
fn leave_gap(sentences: &mut Vec<Sentence>, follows_gap: &mut bool) {
    while !*follows_gap && let Some(lead_in) = sentences.pop_if(|last| last.is_lead_in()) {
        *follows_gap = lead_in.follows_gap;
    }
    *follows_gap = true;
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

fn held_in(stretch: &[Sentence]) -> Held {
    let held = stretch.iter().map(|sentence| sentence.held);
    held.fold(Held::default(), Held::and)
}

fn names_in(stretch: &[Sentence]) -> impl Iterator<Item = &String> {
    stretch.iter().flat_map(|sentence| &sentence.names).unique()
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
    let line = line.trim_start_matches(['>', ' ']);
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
