//! The words by which a sentence shows that it settles something, in English and Chinese.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::analysis::shell::among;
use crate::model::Role;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// One way was chosen.
    Decision,
    /// The person wants it so beyond the task at hand.
    Rule,
    /// The person limits the task at hand.
    Constraint,
    /// Something was tried in vain.
    DeadEnd,
    /// A cause was found.
    Finding,
    Open,
    /// Something was changed, which matters if it had been decided otherwise.
    Revision,
}

#[derive(Clone, Copy)]
enum Cue {
    Of(Stance, Option<Role>),
    /// Counts only where it opens an order: "never push", but not "it never returns".
    Order(Stance),
    /// Counts only as the first word.
    Opening(Stance),
    /// Counts only in what the person typed: a pasted plan is full of these.
    Typed(Stance),
    /// The sentence supposes, announces a step, or retells what deja recalled.
    Unsettled(Option<Role>),
}

const USER: Option<Role> = Some(Role::User);
const ASSISTANT: Option<Role> = Some(Role::Assistant);

const CUES: &[(Cue, &str)] = &[
    (
        Cue::Of(Stance::Decision, None),
        "we decided|we've decided|we have decided|i decided|i've decided|team decided|the decision is|we agreed|settled on|\
         go with|going with|went with|we'll use|we will use|i'll use|we chose|i chose|stick with|sticking with|switched to|\
         switched from|switched back|we now use|we no longer|we're switching|we are switching|we switched|we use|we'll keep|\
         change of plan|决定|改用|采用|选用|结论|换成|改回|不再使用|不再用",
    ),
    (
        Cue::Opening(Stance::Decision),
        "decided|decision:|conclusion:|agreed:|chose|switched",
    ),
    (
        Cue::Typed(Stance::Decision),
        "let's use|lets use|let's keep|let's only|let's not|we should use|we keep|we don't use|we do not use|\
         we don't support|we don't commit|let's drop|let's switch|let's move to|stop using|switch to|switch back|go back to|anymore|改为|改成|就用|还是用",
    ),
    (Cue::Order(Stance::Rule), "always|never"),
    (
        Cue::Of(Stance::Rule, USER),
        "from now on|going forward|as a rule|in this repo|in this project|一律|禁止|永远|始终|以后都|今后|统一|绝不",
    ),
    (
        Cue::Order(Stance::Constraint),
        "don't|dont|do not|keep|avoid|leave|use|only|no",
    ),
    (
        Cue::Of(Stance::Constraint, USER),
        "must|mustn't|should not|shouldn't|no need|不要|别动|别改|别用|别删|别碰|别再|不能|不许|不准|不得|不用|只能|只改|只用|保持|必须|务必|避免",
    ),
    (
        Cue::Typed(Stance::Constraint),
        "don't|do not|without|only use|only change|only touch|only edit|use only|change only|touch only|\
         edit only|make sure|instead of|at most|has to|have to|needs to stay|no new",
    ),
    (
        Cue::Of(Stance::DeadEnd, None),
        "didn't work|did not work|didn't help|did not help|doesn't help|does not help|won't work|made no difference|\
         had no effect|ruled out|dead end|i reverted|made it worse|行不通|没有效果|没效果|不起作用|排除了|已回滚",
    ),
    (
        Cue::Of(Stance::Finding, ASSISTANT),
        "root cause|the cause|caused by|the problem is|the problem was|the issue is|the issue was|the bug is|the bug was|\
         the fix is|the fix was|fixed by|turns out|turned out|the reason is|根因|根本原因|原因是|原因在于|问题在于|问题出在",
    ),
    (
        Cue::Of(Stance::Open, None),
        "still need|still needs|still open|still to do|still fails|still failing|remaining:|remains to|todo:|not yet|\
         next step|next steps|left to do|haven't yet|还需要|尚未|还没|待办|下一步|仍然失败",
    ),
    (
        Cue::Of(Stance::Revision, None),
        "switch|switched|reverted|revert|replaced|migrated|moved|dropped|changed|no longer|now use|now uses|\
         now runs|now run|now lives|now goes|now stores|now stored|is removed|are removed|was removed|been removed|is gone|\
         instead of|rather than|改为|改成|不再|替换|迁移到|已移除",
    ),
    (Cue::Order(Stance::Revision), "replace|migrate|move|drop"),
    (
        Cue::Unsettled(None),
        "maybe|perhaps|what if|vs|versus|should we|could we|we could|can we|not sure|wonder|wondering|也许|要不要|是否|还没决定",
    ),
    (
        Cue::Unsettled(USER),
        "i don't know|i don't think|i don't see|i don't understand|i don't remember|never mind|i might|i suppose|\
         i guess|能不能",
    ),
    (
        Cue::Unsettled(ASSISTANT),
        "let me|if you|if we|might|probably|likely|would you|not caused by|fix is complete|fix is done|deja|recalled|\
         past session|previous session|earlier session|prior session|according to|让我|可能|如果|之前的会话|历史记录",
    ),
];

/// The words after which an order may start.
const BEFORE_ORDER: &str = "we you please should must and but so also just then";

/// The automaton, and the meaning of each of its patterns.
static FINDER: LazyLock<Option<(AhoCorasick, Vec<Cue>)>> = LazyLock::new(|| {
    let (cues, patterns): (Vec<_>, Vec<_>) = CUES
        .iter()
        .flat_map(|(cue, list)| list.split('|').map(|words| (*cue, words)))
        .unzip();
    Some((crate::text::finder(patterns)?, cues))
});

fn cues(text: &str) -> impl Iterator<Item = (usize, Cue)> {
    FINDER.iter().flat_map(move |(finder, cues)| {
        let is_letter = |at: Option<usize>| {
            at.and_then(|at| text.as_bytes().get(at))
                .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"-_`".contains(byte))
        };
        let is_whole = move |found: &aho_corasick::Match| {
            !text[found.range()].is_ascii()
                || !is_letter(found.start().checked_sub(1)) && !is_letter(Some(found.end()))
        };
        finder
            .find_overlapping_iter(text)
            .filter(is_whole)
            .map(|found| (found.start(), cues[found.pattern().as_usize()]))
    })
}

pub fn has_any(text: &str) -> bool {
    text.contains('’') || cues(text).any(|(_, cue)| !matches!(cue, Cue::Unsettled(_)))
}

pub fn stance(sentence: &str, role: Role, is_typed: bool) -> Option<Stance> {
    if sentence
        .trim_end_matches('*')
        .ends_with(['?', '？', ':', '：', '吗', '呢'])
    {
        return None;
    }
    let (sentence, mut stances) = (
        sentence.replace('’', "'").replace("**", "").to_lowercase(),
        Vec::new(),
    );
    for (at, cue) in cues(&sentence) {
        let before = sentence[..at].trim_end();
        let opens_order = before.is_empty()
            || before.ends_with([',', ':', ';'])
            || before
                .rsplit(' ')
                .next()
                .is_some_and(|word| among(BEFORE_ORDER, word));
        match cue {
            Cue::Unsettled(by) if by.is_none_or(|by| by == role) => return None,
            Cue::Of(stance, by) if by.is_none_or(|by| by == role) => stances.push(stance),
            Cue::Opening(stance) if before.is_empty() => stances.push(stance),
            // "I don't get it" limits nothing.
            Cue::Typed(Stance::Constraint)
                if before.rsplit(' ').next() == Some("i") && !sentence.contains("n't want") => {}
            Cue::Typed(stance) if is_typed => stances.push(stance),
            // The steps of a plan move and replace things all the time.
            Cue::Order(Stance::Revision) if !is_typed => {}
            // "No," answers a question, and further into a sentence "no" and "only" mostly describe.
            Cue::Order(_) if sentence[at..].starts_with("no,") => {}
            Cue::Order(_) if !before.is_empty() && sentence[at..].starts_with("only ") => {}
            Cue::Order(_)
                if !before.is_empty() && !is_typed && sentence[at..].starts_with("no ") => {}
            Cue::Order(stance) if role == Role::User && opens_order => {
                let is_choice = is_typed
                    && sentence[at..].starts_with("use ")
                    && [" instead", " not ", "rather than", " for "]
                        .iter()
                        .any(|mark| sentence.contains(mark));
                stances.push(if is_choice { Stance::Decision } else { stance });
            }
            _ => {}
        }
    }
    stances.into_iter().min()
}

/// Whether a sentence says that something is now otherwise than it was.
pub fn tells_of_change(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    cues(&sentence).any(|(_, cue)| matches!(cue, Cue::Of(Stance::Revision, _)))
        || "change of plan|anymore|actually|after all|stop using|drop|mov|switch|back to|n't use|改|换|不要"
            .split('|')
            .any(|mark| sentence.contains(mark))
}
