//! The run of whole sentences to quote from a turn.
//!
//! Sentences that are picked one by one from all over a turn hold as many of its facts, but cannot
//! be understood. So a quote is one stretch, and best starts where a paragraph does.
//!
//! A sentence's worth is in proportion to how often sentences like it held the fact that helped. The
//! factors were fitted on four real histories, and rounded.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::markup::{self, Line};
use crate::analysis::statements::{is_status, prose};
use crate::query::evidence::hash;
use crate::query::search::matches::{Held, Matches};
use crate::text;
use crate::text::tokens::{Form, tokenize_document};

/// Bounds the work for a turn that holds a whole document.
const MAX_SENTENCES: usize = 120;
/// The logarithm of the factor for holding the whole prompt.
const ON_SUBJECT: f32 = 5.0;
/// An answer follows its subject, so this much of a sentence's share passes on to the next.
const CARRIED: f32 = 0.6;
/// A sentence that names something in the code can be acted on. The first factor is for having any
/// code, and the second is raised to the root of the number of identifiers.
const WITH_CODE: f32 = 4.0;
const PER_NAME: f32 = 1.7;
/// A turn opens with its gist. This is the power of a sentence's place by which its worth falls.
const BY_PLACE: f32 = -0.4;
/// A row lacks the names of its columns.
const IN_TABLE: f32 = 0.5;
/// The middle of a list or paragraph lacks its context.
const FROM_MIDDLE: f32 = 0.7;
const FILLER_BYTES: usize = 50;
/// Stands where something is left out.
pub const GAP: &str = " … ";

struct Sentence {
    text: String,
    held: Held,
    /// What it is worth whatever the prompt.
    substance: f32,
    has_names: bool,
    opens_paragraph: bool,
    /// Something that stood just before it is left out.
    follows_gap: bool,
}

impl Sentence {
    /// Whether it is a heading, or announces what follows.
    fn is_lead_in(&self) -> bool {
        self.text.ends_with([':', '：'])
    }

    /// Whether it is short, and has neither a word of the prompt nor a name: "Changes:".
    fn is_filler(&self) -> bool {
        self.text.len() <= FILLER_BYTES && self.held == Held::default() && !self.has_names
    }
}

#[derive(Default)]
pub struct Stretch {
    pub text: String,
    pub worth: f32,
    pub held: Held,
    /// The place of its first sentence in the turn.
    pub start: usize,
    /// The hashes of its sentences.
    sentences: Vec<u64>,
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
    /// The hashes of the sentences that the block has.
    said: FxHashSet<u64>,
}

impl<'m, 'a> Focus<'m, 'a> {
    pub fn on(matches: &'m Matches<'a>) -> Self {
        Self {
            matches,
            said: FxHashSet::default(),
        }
    }

    /// Notes that the block has this stretch.
    pub fn take(&mut self, stretch: &Stretch) {
        self.said.extend(&stretch.sentences);
    }

    fn worths(&self, sentences: &[Sentence]) -> Vec<f32> {
        let mut share = 0.0;
        let worth = |(place, sentence): (usize, &Sentence)| {
            share = self
                .matches
                .damped_share(sentence.held)
                .max(CARRIED * share);
            sentence.substance * (ON_SUBJECT * share).exp() * (1.0 + place as f32).powf(BY_PLACE)
        };
        sentences.iter().enumerate().map(worth).collect()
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
        for line in markup::lines(markdown) {
            let (text, is_item, is_row) = match line {
                Line::Paragraph(text) => (text, false, false),
                Line::Item(text) => (text, true, false),
                Line::Row(text) => (text, true, true),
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
                if held == Held::default() && is_status(text) {
                    continue;
                }
                let mut sentence = Sentence {
                    text: text::line(text, usize::MAX),
                    held,
                    substance: substance(text, names) * if is_row { IN_TABLE } else { 1.0 },
                    has_names: names > 0,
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

    /// That of all those together which a stretch of `bytes` bytes could hold.
    pub fn worth(&self, focus: &Focus<'_, '_>, bytes: usize) -> f32 {
        let each = self.0.iter().zip(focus.worths(&self.0));
        each.filter(|(sentence, _)| sentence.text.len() <= bytes)
            .map(|(_, worth)| worth)
            .sum()
    }

    /// The stretch of at most `bytes` bytes that is worth most, and has nothing that was said. None
    /// if no such sentence is that short.
    pub fn best(&self, focus: &Focus<'_, '_>, bytes: usize) -> Option<Stretch> {
        let worths = focus.worths(&self.0);
        let mut best: Option<(f32, usize, &[Sentence])> = None;
        for start in 0..self.0.len() {
            let stretch = fitting(&self.0[start..], focus, bytes);
            let Some(first) = stretch.first() else {
                continue;
            };
            let mut worth: f32 = worths[start..start + stretch.len()].iter().sum();
            if start > 0 && !first.opens_paragraph {
                worth *= FROM_MIDDLE;
            }
            if best.is_none_or(|(most, ..)| worth > most) {
                best = Some((worth, start, stretch));
            }
        }
        let (worth, start, stretch) = best?;
        let held = stretch.iter().map(|sentence| sentence.held);
        Some(Stretch {
            text: joined(stretch),
            worth,
            held: held.fold(Held::default(), Held::and),
            start,
            sentences: stretch.iter().map(|it| hash(&it.text)).collect(),
        })
    }
}

fn substance(sentence: &str, names: usize) -> f32 {
    // A list of bare names says nothing of any of them.
    let mut outside_code = sentence.split('`').step_by(2);
    let factor = if !outside_code.any(|words| words.contains(char::is_alphabetic)) {
        1.0
    } else if sentence.contains('`') {
        WITH_CODE * PER_NAME.powf((names as f32).sqrt())
    } else {
        PER_NAME.powf((names as f32).sqrt())
    };
    sentence.len() as f32 * factor
}

/// Notes that something is left out here. What announces it says nothing without it.
fn leave_gap(sentences: &mut Vec<Sentence>, follows_gap: &mut bool) {
    while !*follows_gap && let Some(lead_in) = sentences.pop_if(|last| last.is_lead_in()) {
        *follows_gap = lead_in.follows_gap;
    }
    *follows_gap = true;
}

/// The prompt's terms in a text, and the number of its identifiers.
fn terms_in(text: &str, matches: &Matches<'_>) -> (Held, usize) {
    let mut held = Held::default();
    let mut names = 0;
    tokenize_document(text, |token| {
        if let Some(term) = matches.index_of(token.term) {
            held = held.with(term);
        }
        names += usize::from(token.form == Form::Compound);
    });
    (held, names)
}

/// As many of the first sentences as fit and are new, without a lead-in at the end.
fn fitting<'s>(sentences: &'s [Sentence], focus: &Focus<'_, '_>, bytes: usize) -> &'s [Sentence] {
    let mut length = 0;
    let mut end = 0;
    for (at, sentence) in sentences.iter().enumerate() {
        if at > 0 {
            length += separator(&sentences[at - 1], sentence).len();
        }
        length += sentence.text.len();
        if length > bytes || focus.said.contains(&hash(&sentence.text)) {
            break;
        }
        if !sentence.is_lead_in() {
            end = at + 1;
        }
    }
    &sentences[..end]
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
