//! Ordering sessions. Counts alone pick the candidates; then the positions of the words in them
//! decide.

use std::cmp::{Ordering, Reverse};

use anyhow::Result;
use itertools::izip;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dates::NamedDate;
use super::matches::Matches;
use super::passage::{self, Occurrence, Passage};
use super::scope::{FIELDS, Posting, Scope};
use super::terms::MAX_TERMS;
use crate::model::SessionHash;
use crate::query::sessions::Listed;
use crate::store::index::{Address, TextField};

/// BM25's usual saturation. Length counts for less than usual, since a long session is many
/// subjects, not a wordy one.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.5;
/// A paragraph of talk; a line or two of output.
pub const TALK_WORDS: u32 = 60;
const WORK_WORDS: u32 = 30;
/// What an item without any match is taken to put between two turns.
const SKIPPED_ITEM_WORDS: u32 = 20;
/// Talk is scored against the best talk, which has to hold this share of the question to count in
/// full.
const FULL_SHARE: f32 = 0.5;
/// The usual length of an exchange's turns that match.
const EXCHANGE_WORDS: f32 = 150.0;
/// What word order and output count for against talk.
const ORDER_WEIGHT: f32 = 0.5;
const WORK_WEIGHT: f32 = 0.5;
/// A named day outweighs all but a much better match.
const DATE_WEIGHT: f32 = 0.8;
/// More than all other parts of a score together.
const NOTE_WEIGHT: f32 = 5.0;
/// The items of a candidate whose positions are read, by field. It bounds the cost of a week-long
/// session.
const READ_ITEMS: [usize; FIELDS.len()] = [40, 3];

pub struct Ranked<'a> {
    pub session: &'a Listed,
    pub score: f32,
    /// The question's terms in its turns, as if those were one text.
    pub talk: Vec<Occurrence>,
    pub in_talk: Option<Passage>,
    pub in_work: Option<Passage>,
}

/// What is known of a session from counts.
struct Tally<'a> {
    session: &'a Listed,
    bm25: f32,
    date_fit: f32,
    /// By field, the items that match, each with the weight of its terms.
    items: [Vec<(f32, Address)>; FIELDS.len()],
}

impl Tally<'_> {
    fn heaviest(&self, field: TextField) -> f32 {
        self.items[field as usize]
            .iter()
            .map(|(weight, _)| *weight)
            .fold(0.0, f32::max)
    }
}

pub struct Ranker<'s, 'a> {
    pub scope: &'s Scope<'a>,
    pub matches: &'s Matches<'a>,
    pub date: Option<&'s NamedDate>,
    /// If there are any, passages are looked for in these items only.
    pub pinned: &'s FxHashSet<Address>,
}

impl<'a> Ranker<'_, 'a> {
    /// The best `count` of the sessions that `admits`, best first.
    pub fn best(
        &self,
        count: usize,
        admits: impl Fn(SessionHash) -> bool,
    ) -> Result<Vec<Ranked<'a>>> {
        let mut tallies = self.tally();
        tallies.retain(|tally| {
            admits(tally.session.hash) && tally.items.iter().any(|items| !items.is_empty())
        });
        let best_bm25 = greatest(tallies.iter().map(|tally| tally.bm25));
        let candidates = self.candidates(tallies, best_bm25, count);
        let [talk, work] = FIELDS.map(|field| self.occurrences(field, &candidates));
        let mut talk = talk?;
        let mut work = work?;

        let mut ranked = Vec::new();
        let mut exchanges = Vec::new();
        for tally in &candidates {
            let talk = self.joined(&tally.items[TextField::Talk as usize], &mut talk)?;
            exchanges.push(self.best_exchange(&talk)?);
            let outputs = tally.items[TextField::Work as usize]
                .iter()
                .filter_map(|(_, address)| self.output(&work.remove(address)?));
            let (work_score, in_work) = outputs.rev().max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
            let score = WORK_WEIGHT * work_score.unwrap_or(0.0)
                + ORDER_WEIGHT * passage::order(self.matches, &talk)
                + DATE_WEIGHT * tally.date_fit;
            let in_talk = passage::best(self.matches, &talk, TALK_WORDS);
            ranked.push(Ranked {
                session: tally.session,
                score,
                talk,
                in_talk,
                in_work,
            });
        }
        let strongest = greatest(
            ranked
                .iter()
                .filter_map(|ranked| Some(ranked.in_talk?.strength)),
        );
        let confidence = (strongest / self.matches.total() / FULL_SHARE).min(1.0);
        let best_exchange = greatest(exchanges.iter().copied());
        for (ranked, tally, exchange) in izip!(&mut ranked, &candidates, exchanges) {
            let strength = ranked.in_talk.map_or(0.0, |passage| passage.strength) / strongest;
            let whole_and_passage = (tally.bm25 / best_bm25 + strength) / 2.0;
            ranked.score += confidence * (whole_and_passage + exchange / best_exchange) / 2.0;
            if ranked.session.is_note
                && ranked
                    .in_talk
                    .is_some_and(|passage| self.is_subject_of_note(&passage))
            {
                ranked.score += NOTE_WEIGHT;
            }
        }
        ranked.sort_by(|a, b| best_first((a.score, a.session), (b.score, b.session)));
        Ok(ranked)
    }

    /// A note is short, so two words of it may be all that a question can share with it.
    fn is_subject_of_note(&self, passage: &Passage) -> bool {
        let least = if self.matches.among(passage.held).count() > 1 {
            FULL_SHARE / 2.0
        } else {
            FULL_SHARE
        };
        self.matches.share(passage.held) > least
    }

    fn tally(&self) -> Vec<Tally<'a>> {
        let mean_bytes =
            (self.scope.talk_bytes as f32 / self.scope.sessions.len().max(1) as f32).max(1.0);
        let mut tallies = Vec::new();
        let mut slots = FxHashMap::default();
        // Growing it would cost more than filling it.
        let most = self
            .matches
            .terms
            .iter()
            .map(|found| found.talk.len() + found.work.len())
            .sum::<usize>();
        let mut items =
            FxHashMap::<Address, usize>::with_capacity_and_hasher(most / 2, Default::default());
        let mut counts = FxHashMap::<usize, u32>::default();
        for found in &self.matches.terms {
            for (field, postings) in [
                (TextField::Talk, &found.talk),
                (TextField::Work, &found.work),
            ] {
                for run in postings.chunk_by(|a, b| std::ptr::eq(a.session, b.session)) {
                    let session = run[0].session;
                    let slot = *slots.entry(session.hash).or_insert(tallies.len());
                    if slot == tallies.len() {
                        tallies.push(Tally {
                            session,
                            bm25: 0.0,
                            date_fit: 0.0,
                            items: Default::default(),
                        });
                    }
                    if field == TextField::Talk {
                        *counts.entry(slot).or_default() +=
                            run.iter().map(|posting| posting.count).sum::<u32>();
                    }
                    self.credit_items(&mut tallies[slot], field, run, found.weight, &mut items);
                }
            }
            for (slot, count) in counts.drain() {
                let tally = &mut tallies[slot];
                let count = count as f32;
                let length = 1.0 - LENGTH_EFFECT
                    + LENGTH_EFFECT * tally.session.talk_bytes as f32 / mean_bytes;
                tally.bm25 += found.weight * count / (count + SATURATION * length);
            }
        }
        tallies
    }

    /// Adds a term's weight to those of a session's items that hold it. `indexes` says where in its
    /// tally's list each item is.
    fn credit_items(
        &self,
        tally: &mut Tally<'a>,
        field: TextField,
        postings: &[Posting<'a>],
        weight: f32,
        indexes: &mut FxHashMap<Address, usize>,
    ) {
        let items = &mut tally.items[field as usize];
        for &Posting { address, .. } in postings {
            if !self.pinned.is_empty() && !self.pinned.contains(&address) {
                continue;
            }
            let index = *indexes.entry(address).or_insert(items.len());
            if index == items.len() {
                items.push((0.0, address));
                if let Some(date) = self.date {
                    let time = self.scope.segment(address).time(address.doc);
                    tally.date_fit = tally.date_fit.max(date.fit(time));
                }
            }
            items[index].0 += weight;
        }
    }

    /// The final score as far as counts can tell, with whole items in the place of passages.
    fn candidates(&self, tallies: Vec<Tally<'a>>, best_bm25: f32, count: usize) -> Vec<Tally<'a>> {
        let total = self.matches.total();
        let heaviest = greatest(tallies.iter().map(|tally| tally.heaviest(TextField::Talk)));
        let promise = |tally: &Tally<'_>| {
            let talk = tally.heaviest(TextField::Talk) / heaviest;
            let note = if tally.session.is_note {
                NOTE_WEIGHT * talk.powi(2)
            } else {
                0.0
            };
            let work = (tally.heaviest(TextField::Work) / total).powi(2);
            (tally.bm25 / best_bm25 + talk) / 2.0
                + WORK_WEIGHT * work
                + note
                + DATE_WEIGHT * tally.date_fit
        };
        let mut promising: Vec<_> = tallies
            .into_iter()
            .map(|tally| (promise(&tally), tally))
            .collect();
        keep_first(&mut promising, count, |a, b| {
            best_first((a.0, a.1.session), (b.0, b.1.session))
        });
        let mut candidates: Vec<_> = promising.into_iter().map(|(_, tally)| tally).collect();
        for (items, limit) in candidates
            .iter_mut()
            .flat_map(|tally| tally.items.iter_mut().zip(READ_ITEMS))
        {
            keep_first(items, limit, |a, b| {
                b.0.total_cmp(&a.0)
                    .then_with(|| self.scope.ordinal(a.1).cmp(&self.scope.ordinal(b.1)))
            });
            items.sort_by_cached_key(|(_, address)| self.scope.ordinal(*address));
        }
        candidates
    }

    /// Where the question's terms stand in each of the candidates' items, in order.
    fn occurrences(
        &self,
        field: TextField,
        candidates: &[Tally<'_>],
    ) -> Result<FxHashMap<Address, Vec<Occurrence>>> {
        let mut addresses: Vec<_> = candidates
            .iter()
            .flat_map(|tally| &tally.items[field as usize])
            .map(|(_, address)| *address)
            .collect();
        addresses.sort_unstable_by_key(|address| (address.segment, address.doc));
        let mut occurrences = vec![Vec::new(); addresses.len()];
        for (term, found) in self
            .matches
            .terms
            .iter()
            .enumerate()
            .filter(|(_, found)| !found.is_empty())
        {
            for spelling in &found.term.spellings {
                self.scope
                    .positions(field, spelling, &addresses, |at, positions| {
                        occurrences[at].extend(positions.iter().map(|&position| Occurrence {
                            position,
                            term,
                            address: addresses[at],
                        }));
                    })?;
            }
        }
        for list in &mut occurrences {
            list.sort_by_key(|occurrence| occurrence.position);
        }
        Ok(addresses.into_iter().zip(occurrences).collect())
    }

    /// Lays turns end to end, so that a passage can span them. The work between a prompt and its
    /// answer hardly parts them.
    fn joined(
        &self,
        turns: &[(f32, Address)],
        occurrences: &mut FxHashMap<Address, Vec<Occurrence>>,
    ) -> Result<Vec<Occurrence>> {
        let mut joined = Vec::new();
        let mut start = 0_u32;
        let mut previous = None;
        for &(_, address) in turns {
            let ordinal = self.scope.ordinal(address);
            let inside = occurrences.remove(&address).unwrap_or_default();
            let prompt = self.scope.facts(address).prompt(ordinal);
            if let Some(previous) = previous {
                let most = if prompt <= previous { 1 } else { TALK_WORDS };
                start += ordinal.saturating_sub(previous).saturating_sub(1).min(most)
                    * SKIPPED_ITEM_WORDS;
            }
            joined.extend(inside.iter().map(|occurrence| Occurrence {
                position: start + occurrence.position,
                ..*occurrence
            }));
            start += self
                .scope
                .length(address)?
                .max(inside.last().map_or(0, |last| last.position + 1));
            previous = Some(ordinal);
        }
        Ok(joined)
    }

    /// BM25 of the best exchange: a prompt with all that was said until the next.
    fn best_exchange(&self, talk: &[Occurrence]) -> Result<f32> {
        let mut exchanges = FxHashMap::<u32, (u32, [f32; MAX_TERMS])>::default();
        for turn in talk.chunk_by(|a, b| a.address == b.address) {
            let address = turn[0].address;
            let prompt = self
                .scope
                .facts(address)
                .prompt(self.scope.ordinal(address));
            let (words, counts) = exchanges.entry(prompt).or_default();
            *words += self.scope.length(address)?;
            for occurrence in turn {
                counts[occurrence.term] += 1.0;
            }
        }
        let bm25 = |(words, counts): &(u32, [f32; MAX_TERMS])| {
            let length = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * *words as f32 / EXCHANGE_WORDS;
            let terms = self.matches.terms.iter().zip(counts);
            let parts =
                terms.map(|(found, count)| found.weight * count / (count + SATURATION * length));
            parts.sum::<f32>()
        };
        Ok(exchanges.values().map(bm25).fold(0.0, f32::max))
    }

    /// Output holds a few words of any question, so its share is squared: it counts when it holds
    /// most of one.
    fn output(&self, occurrences: &[Occurrence]) -> Option<(f32, Passage)> {
        let passage = passage::best(self.matches, occurrences, WORK_WORDS)?;
        let share = self.matches.share(passage.held);
        Some((share * (share + passage.order), passage))
    }
}

/// Orders sessions by their scores, and then the newest first. One that only retells another comes
/// after all that do not.
fn best_first((a_score, a): (f32, &Listed), (b_score, b): (f32, &Listed)) -> Ordering {
    let age = |session: &Listed| (Reverse(session.updated), session.hash);
    a.is_retelling
        .cmp(&b.is_retelling)
        .then(b_score.total_cmp(&a_score))
        .then(age(a).cmp(&age(b)))
}

/// Never 0, so that it can divide.
fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN_POSITIVE, f32::max)
}

/// Keeps the first `count` by `order`, in any order.
fn keep_first<T>(list: &mut Vec<T>, count: usize, order: impl FnMut(&T, &T) -> Ordering) {
    if list.len() > count {
        list.select_nth_unstable_by(count, order);
        list.truncate(count);
    }
}
