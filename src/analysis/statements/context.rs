//! Whether words can be understood away from the conversation in which they were said.

use crate::analysis::lexicon::statements as lexicon;

/// The clauses of a sentence, each with where it starts.
pub fn clauses(sentence: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = Some(0);
    std::iter::from_fn(move || {
        let at = start?;
        let rest = &sentence[at..];
        let end = lexicon::CLAUSE_ENDS
            .iter()
            .filter_map(|mark| Some((rest.find(mark)?, mark.len())))
            .min();
        start = end.map(|(end, mark)| at + end + mark);
        Some((at, end.map_or(rest, |(end, _)| &rest[..end])))
    })
}

fn words(clause: &str) -> Vec<String> {
    let trimmed = clause
        .split_whitespace()
        .map(|word| word.trim_matches(['.', '!', '?', ',', '*', '(', ')', '#']));
    trimmed
        .map(|word| word.replace('’', "'").to_lowercase())
        .collect()
}

/// Whether the clause points at something outside itself: "that is wrong", "go with option 2".
pub fn points_back(clause: &str) -> bool {
    let words = words(clause);
    let is_idiom = words
        .get(1)
        .is_some_and(|second| lexicon::NOT_POINTED_AT.has(second));
    let starts_pointing = lexicon::POINTING.has_any(words.first()) && !is_idiom;
    let ends_pointing = lexicon::DEMONSTRATIVES.has_any(words.last());
    starts_pointing || ends_pointing || picks_from_a_list(clause)
}

/// Whether the text speaks of one of several things that an earlier turn listed.
pub fn picks_from_a_list(text: &str) -> bool {
    let has_pick = words(text)
        .windows(2)
        .any(|pair| is_pick(&pair[0], &pair[1]));
    has_pick || lexicon::PICKS_IN_CHINESE.occur_in(text)
}

fn is_pick(first: &str, second: &str) -> bool {
    let is_label = second.len() == 1 && second != "a" && second != "i";
    let is_listed = lexicon::PICKS
        .iter()
        .any(|(firsts, seconds)| firsts.has(first) && seconds.has(second));
    is_listed || is_label && lexicon::BEFORE_LABEL.has(first)
}

/// Whether the text speaks of the work at hand: "this PR", "do this".
pub fn names_its_occasion(text: &str) -> bool {
    words(text).windows(2).any(|pair| {
        pair[0] == "this" && lexicon::OCCASIONS.has(&pair[1])
            || pair[0] == "do" && lexicon::DEMONSTRATIVES.has(&pair[1])
    })
}

/// Whether a prompt carries on from the answer before it, and does not say what the task is.
pub fn is_follow_up(prompt: &str) -> bool {
    let first = clauses(prompt).next().map_or(prompt, |(_, clause)| clause);
    lexicon::REACTIONS.has_any(words(first).first()) || points_back(first)
}

/// Whether the clause asks for a piece of work, which is over once it is done.
pub fn asks_for_work(clause: &str) -> bool {
    let opening = words(clause)
        .into_iter()
        .take(4)
        .collect::<Vec<_>>()
        .join(" ");
    lexicon::ASKING_FOR_WORK.start(&opening)
}

/// Whether a prompt of a few words asks for something, and is no greeting, nod or slash command.
pub fn is_short_task(prompt: &str) -> bool {
    let words = words(prompt.trim_end_matches(['。', '！', '？']));
    let is_phrase = words.len() > 1 || !prompt.is_ascii() && prompt.chars().count() > 2;
    let is_small_talk = lexicon::SMALL_TALK.has_any(words.first());
    let is_nod = is_follow_up(prompt) || words.len() == 2 && lexicon::POINTING.has(&words[1]);
    is_phrase && !is_small_talk && !is_nod && !prompt.starts_with('/')
}
