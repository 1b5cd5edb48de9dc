//! The decision to speak. One passage has to hold enough of the prompt, and enough in itself.

use crate::query::search::matches::Matches;
use crate::query::search::passage::{self, Passage};
use crate::query::search::rank::Ranked;
use crate::text::tokens::{Form, Sense, tokenize};

/// A prompt and its answer, or a few paragraphs.
const PASSAGE_WORDS: u32 = 120;

/// How people refer to the past. The English ones are whole words.
const LOOKING_BACK: &str = " did , didn , was , wasn , were , weren , had , have we , haven t we , we ve , last time ,\
     earlier , previously , ago , remember , remind , yesterday , last week , last month , used to , ever , again ,\
    之前,以前,上次,当时,當時,后来,後來,当初,曾经,记得,来着,了吗,了没,过吗,是怎么,是哪,前回,前に,たっけ,ましたか,でしたか,\
    だっけ,たんだ,たのか,たの？,지난,예전,저번,전에,했,었,였,았,됐,더라";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    /// The part of the prompt's weight that the passage holds. Words that the history has never
    /// seen weigh most, so a new subject fails here.
    share: f32,
    /// The weight of those words, in words never seen. A routine request fails here.
    evidence: f32,
}

impl Bar {
    /// Someone who asks about the past has said that there is something to find, and uses their own words for it.
    const LOOKING_BACK: Self = Self { share: 1.0 / 3.0, evidence: 0.9 };
    const OTHERWISE: Self = Self { share: 0.5, evidence: 1.3 };
    /// Output matches by chance more easily than talk, and nobody paraphrases it.
    const OUTPUT_SHARE: f32 = 0.5;

    pub fn for_prompt(prompt: &str) -> Self {
        let words = prompt.to_lowercase().replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), " ");
        let words = format!(" {words} ");
        if LOOKING_BACK.split(',').any(|cue| words.contains(cue)) { Self::LOOKING_BACK } else { Self::OTHERWISE }
    }

    /// The session's passage that clears the bar, if any. Of two, the one that holds more.
    pub fn cleared_by(self, matches: &Matches<'_>, ranked: &Ranked<'_>) -> Option<Passage> {
        // A note was written to be recalled.
        let bar = if ranked.session.is_note { Self::LOOKING_BACK } else { self };
        let in_talk = passage::best(matches, &ranked.talk, PASSAGE_WORDS);
        let clearing = [(ranked.in_work, bar.share.max(Self::OUTPUT_SHARE)), (in_talk, bar.share)]
            .into_iter()
            .filter_map(|(passage, least)| {
                let (held, share) = passage.map(|passage| (passage.held, matches.share(passage.held)))?;
                let content = matches.among(held).filter(|found| found.term.sense == Sense::Content);
                let evidence = content.map(|found| found.weight).sum::<f32>() / matches.rarest();
                (share >= least && evidence >= bar.evidence).then_some((share, passage?))
            });
        clearing.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, passage)| passage)
    }
}

/// No single word clears a bar, so a prompt without two is not even looked up.
pub fn has_subject(prompt: &str) -> bool {
    let mut words = 0;
    tokenize(prompt, |token| words += usize::from(token.sense == Sense::Content && token.form != Form::Pair));
    words >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_is_lower_for_a_prompt_that_looks_back() {
        for prompt in [
            "Didn't the buoy drift?",
            "the gauge, last time",
            "浮标之前漂过吗",
            "ブイは流されたっけ",
            "부표가 떠내려갔었나요",
        ] {
            assert_eq!(Bar::for_prompt(prompt), Bar::LOOKING_BACK, "{prompt}");
        }
        for prompt in ["Wash the candid buoy", "Paint it every year", "给浮标加个灯"] {
            assert_eq!(Bar::for_prompt(prompt), Bar::OTHERWISE, "{prompt}");
        }
    }
}
