//! Where each term of a question occurs, and how much it weighs.

use anyhow::Result;

use super::scope::{FIELDS, Posting, Scope};
use super::spelling;
use super::terms::Term;
use crate::store::index::TextField;

/// Talk is counted in passages of this size, so that rarity does not depend on how long turns are.
const PASSAGE_BYTES: f32 = 200.0;
/// Every history counts as this many passages larger. In a tiny one, a word that occurs twice is
/// then still rare.
const PRIOR_PASSAGES: f32 = 100.0;
/// Output repeats itself, so a use there makes a word less common than a use in talk.
const WORK_USE: f32 = 0.25;
/// Output is found by its rare words. After this many postings the commoner ones only add to what
/// was found.
const WORK_POSTINGS: usize = 4_000;
/// A guess at what was meant counts for less than what was written.
const GUESS: f32 = 0.5;
/// Each correction tries hundreds of words.
const MAX_CORRECTIONS: usize = 2;
/// Up to this many terms, a question is a name that may occur only in output.
const NAME_TERMS: usize = 4;

/// A set of a question's terms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Held(u64);

impl Held {
    pub fn with(self, term: usize) -> Self {
        Self(self.0 | 1 << term)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, term: usize) -> bool {
        self.0 & 1 << term != 0
    }
}

impl FromIterator<usize> for Held {
    fn from_iter<I: IntoIterator<Item = usize>>(terms: I) -> Self {
        terms.into_iter().fold(Self::default(), Self::with)
    }
}

/// One term of a question, with the turns and the other items that hold it.
pub struct Match<'a> {
    pub term: Term,
    pub weight: f32,
    pub talk: Vec<Posting<'a>>,
    pub work: Vec<Posting<'a>>,
    /// It matched only in another spelling.
    pub is_corrected: bool,
}

impl Match<'_> {
    pub fn is_empty(&self) -> bool {
        self.talk.is_empty() && self.work.is_empty()
    }
}

pub struct Matches<'a> {
    pub terms: Vec<Match<'a>>,
    passages: f32,
}

impl<'a> Matches<'a> {
    pub fn in_talk(scope: &Scope<'a>, terms: Vec<Term>) -> Result<Self> {
        Self {
            terms: Vec::new(),
            passages: scope.talk_bytes as f32 / PASSAGE_BYTES + PRIOR_PASSAGES,
        }
        .others_in_talk(scope, terms)
    }

    /// The same for other terms, without looking up again those that are among these.
    pub fn others_in_talk(&self, scope: &Scope<'a>, terms: Vec<Term>) -> Result<Self> {
        let mut matches = Self {
            terms: Vec::new(),
            passages: self.passages,
        };
        for term in terms {
            let known = self
                .terms
                .iter()
                .find(|found| found.term.spellings == term.spellings);
            let talk = match known {
                Some(known) => known.talk.clone(),
                None => scope.postings(TextField::Talk, &term.spellings)?,
            };
            matches.terms.push(Match {
                term,
                weight: 0.0,
                talk,
                work: Vec::new(),
                is_corrected: false,
            });
        }
        matches.weigh();
        Ok(matches)
    }

    /// Adds the matches in commands, output and edits: of every term if `is_thorough`, else of the
    /// rarer ones.
    pub fn and_work(mut self, scope: &Scope<'a>, is_thorough: bool) -> Result<Self> {
        let mut rarest_first: Vec<_> = self.terms.iter_mut().collect();
        rarest_first.sort_by_key(|found| found.talk.len());
        let mut read = 0;
        for found in rarest_first {
            if is_thorough || read < WORK_POSTINGS || found.talk.is_empty() {
                found.work = scope.postings(TextField::Work, &found.term.spellings)?;
                read += found.work.len();
            }
        }
        self.weigh();
        Ok(self)
    }

    /// Lets terms that match nothing match what they start, a near spelling, or in a question
    /// either of their two characters.
    pub fn guess(&mut self, scope: &Scope<'a>) -> Result<()> {
        let is_name = self.terms.len() <= NAME_TERMS;
        let fields: &[TextField] = if is_name { &FIELDS } else { &[TextField::Talk] };
        for (tried, found) in self
            .terms
            .iter_mut()
            .filter(|found| found.is_empty())
            .enumerate()
        {
            let mut spellings = spelling::completed(scope, &found.term)?;
            for &field in fields {
                if spellings.is_empty() && tried < MAX_CORRECTIONS {
                    spellings.extend(spelling::corrected(scope, &found.term, field)?);
                    found.is_corrected = !spellings.is_empty();
                }
            }
            if spellings.is_empty() && !is_name {
                spellings = spelling::characters(&found.term);
            }
            if !spellings.is_empty() {
                found.talk = scope.postings(TextField::Talk, &spellings)?;
                found.work = scope.postings(TextField::Work, &spellings)?;
                found.term.spellings = spellings;
                found.term.share *= GUESS;
            }
        }
        self.weigh();
        Ok(())
    }

    fn weigh(&mut self) {
        for found in &mut self.terms {
            let uses = found.talk.len() as f32 + WORK_USE * found.work.len() as f32;
            found.weight = found.term.share * rarity(self.passages, uses);
        }
    }

    /// The weight of a whole word that the history has never seen: the unit of evidence.
    pub fn rarest(&self) -> f32 {
        rarity(self.passages, 0.0)
    }

    pub fn total(&self) -> f32 {
        self.terms.iter().map(|found| found.weight).sum()
    }

    pub fn among(&self, held: Held) -> impl Iterator<Item = &Match<'a>> {
        self.terms
            .iter()
            .enumerate()
            .filter(move |(at, _)| held.has(*at))
            .map(|(_, found)| found)
    }

    fn weight_of(&self, held: Held) -> f32 {
        self.among(held).map(|found| found.weight).sum()
    }

    /// The part of the question's weight that these terms have.
    pub fn share(&self, held: Held) -> f32 {
        self.weight_of(held) / self.total()
    }

    /// The same as if the question had one more word, so that a question of one is never all held.
    pub fn damped_share(&self, held: Held) -> f32 {
        self.weight_of(held) / (self.total() + self.rarest())
    }

    /// Which of the question's terms a term of a text is.
    pub fn index_of(&self, term: &str) -> Option<usize> {
        self.terms
            .iter()
            .position(|found| found.term.spellings.iter().any(|spelling| spelling == term))
    }
}

fn rarity(passages: f32, uses: f32) -> f32 {
    (passages / (uses + 0.5)).ln_1p()
}
