//! How people and models say that something no longer holds.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

const CLEAR: &str = "no longer,anymore,any more,revert,reversed,reversing,roll back,rolled back,rolling back,switched,\
    switching to,switching from,switch back,abandon,scrap ,scrapp,ditch,supersede,moved off,moving off,move off,\
    moved away,moving away,move away,went back,go back to,going back to,changed my mind,changed our mind,\
    change of plan,second thought,from now on,stop using,stopped using,gave up,give up on,undid,overrule,\
    改回,换回,不再,放弃,弃用,回滚,撤销,やめ,廃止,戻し,戻す,더 이상,되돌,폐기";
const POSSIBLE: &str = "instead,rather than,switch to,switch from,replace,drop ,dropped,dropping,removed,moved to,\
    moving to,migrated,changed to,undo ,we now,now use,actually,turns out,turned out,\
    改成,改为,改用,换成,切り替え,代わりに,に変更,대신,바꾸,바꿨,전환";

/// Thinking aloud changes nothing.
const MUSING: [&str; 6] = [
    "let me ",
    "might ",
    "i could ",
    "if i ",
    "would you like",
    "want me to",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reversal {
    /// Wording that reports of ordinary changes have too.
    Possible,
    Clear,
}

static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(CLEAR.split(',').chain(POSSIBLE.split(',')))
        .ok()
});

pub fn is_musing(text: &str) -> bool {
    let text = text.to_lowercase();
    MUSING.iter().any(|cue| text.contains(cue))
}

impl Reversal {
    pub fn in_text(text: &str) -> Option<Self> {
        let is_clear = |cue: &str| {
            CLEAR
                .split(',')
                .any(|clear| clear.eq_ignore_ascii_case(cue))
        };
        let cues = CUES.as_ref()?.find_iter(text);
        cues.map(|cue| {
            if is_clear(&text[cue.range()]) {
                Self::Clear
            } else {
                Self::Possible
            }
        })
        .max()
    }
}
