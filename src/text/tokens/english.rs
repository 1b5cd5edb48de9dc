//! English stems, and the words that say little about a subject.

use std::cell::Cell;
use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sense;

/// Holds nearly every word of running text in under a megabyte. When it is full it starts afresh.
const CACHED_WORDS: usize = 28_000;

/// Grammar, what an apostrophe leaves over, and politeness.
const STOP: &str = "a about above after again against ago ah all almost along already also although always am among an \
    and another any anybody anyhow anyone anything anyway anywhere are aren around as at away be because been before \
    being below between both but by can cannot could couldn d did didn do does doesn doing don done down during each \
    either else etc even ever every everything few for from had hadn has hasn have haven having he hello her here hers \
    herself hey hi him himself his hmm how however i if in instead into is isn it its itself just let lets ll m many \
    may maybe me might mine more most much must my myself neither no nor not now of off oh ok okay on once one ones \
    only onto or other others our ours ourselves out over own per perhaps please quite rather re really s same shall \
    she should shouldn since so some somebody somehow someone something sometimes somewhere sorry still such sure t \
    than thank thanks that the their theirs them themselves then there these they this those though through to too \
    under until up upon us ve very via vs was wasn we well were weren what whatever when whenever where whether which \
    while who whom whose why will with within without would wouldn yeah yep yes yet you your yours yourself";

/// What is said about any piece of work, and about remembering it.
const COMMON: &str = "actually add ahead answer ask back bad best better bug call cause change check choose code come \
    commit continue correct create current decide decision discuss earlier end error exactly explain fail file find \
    fine finish first fix get give go good great handle happen help idea implement issue keep kind know last later \
    like look make mean mention need new next nice previous problem proceed project push put question reason recall \
    remember right run say see seem settle show solution solve start stuff summarize take talk tell test thing think \
    time today try understand update use want way work write wrong yesterday";

/// Forms that no stemmer can relate, each after its base. Those that are also other words are left out.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,draw drew drawn,drive drove driven,eat ate eaten,\
    fall fell fallen,feel felt,find found,fly flew flown,forget forgot forgotten,freeze froze frozen,get got gotten,\
    give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,\
    keep kept,know knew known,lose lost,make made,mean meant,meet met,override overrode overridden,\
    overwrite overwrote overwritten,pay paid,rebuild rebuilt,rerun reran,rewind rewound,rewrite rewrote rewritten,\
    run ran,say said,see saw seen,sell sold,send sent,show shown,sleep slept,speak spoke spoken,spend spent,\
    stick stuck,take took taken,teach taught,tell told,think thought,throw threw thrown,understand understood,\
    write wrote written";

struct Lists {
    stop: FxHashSet<&'static str>,
    common_stems: FxHashSet<String>,
    bases: FxHashMap<&'static str, &'static str>,
}

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    let forms = IRREGULAR
        .split(',')
        .filter_map(|forms| forms.split_once(' '));
    Lists {
        stop: STOP.split(' ').collect(),
        common_stems: COMMON.split(' ').map(stem).collect(),
        bases: forms
            .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
            .collect(),
    }
});

fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::English).stem(word).into_owned()
}

/// The terms of the words that a thread has met, since stemming costs far more than a look-up.
#[derive(Default)]
pub struct Stems {
    /// By a hash of the word, and the terms end to end: a look-up is mostly a wait for memory.
    known: FxHashMap<u64, Known>,
    terms: String,
    plain: String,
}

#[derive(Clone, Copy)]
struct Known {
    start: u32,
    length: u16,
    sense: Sense,
}

impl Stems {
    pub fn with(work: impl FnOnce(&mut Self)) {
        thread_local!(static KEPT: Cell<Stems> = Cell::default());
        // Taken rather than borrowed, so that `work` may tokenize too.
        let mut stems = KEPT.take();
        work(&mut stems);
        KEPT.set(stems);
    }

    /// The term for a word or an identifier as it is written.
    pub fn of(&mut self, word: &str) -> (&str, Sense) {
        let hash = xxhash_rust::xxh3::xxh3_64(word.as_bytes());
        let Known {
            start,
            length,
            sense,
        } = match self.known.get(&hash) {
            Some(known) => *known,
            None => {
                self.plain.clear();
                if word.is_ascii() {
                    self.plain.extend(word.split('_'));
                    self.plain.make_ascii_lowercase();
                } else {
                    self.plain.extend(
                        word.chars()
                            .filter(|c| *c != '_')
                            .flat_map(char::to_lowercase),
                    );
                }
                // Numbers and hashes have no stem, and would crowd the words out.
                if !self.plain.bytes().all(|byte| byte.is_ascii_lowercase()) {
                    return (
                        &self.plain,
                        if self.plain.len() == 1 {
                            Sense::Common
                        } else {
                            Sense::Content
                        },
                    );
                }
                self.learn(hash)
            }
        };
        (&self.terms[start as usize..][..length.into()], sense)
    }

    fn learn(&mut self, hash: u64) -> Known {
        if self.known.len() == CACHED_WORDS {
            self.known.clear();
            self.terms.clear();
        }
        let plain = self.plain.as_str();
        let term = stem(LISTS.bases.get(plain).unwrap_or(&plain));
        let sense = if LISTS.stop.contains(plain) {
            Sense::Stop
        } else if LISTS.common_stems.contains(&term) || term.len() == 1 {
            Sense::Common
        } else {
            Sense::Content
        };
        let known = Known {
            start: self.terms.len() as u32,
            length: term.len() as u16,
            sense,
        };
        self.known.insert(hash, known);
        self.terms.push_str(&term);
        known
    }
}
