//! Whether words can be understood away from the conversation in which they were said.

use crate::analysis::shell::among;

/// A clause that starts with one of these speaks of something said before.
const POINTING: &str = "it it's its this that that's these those they they're them same both";
/// Words with which people react to an answer.
const REACTIONS: &str =
    "yes yeah yep no nope ok okay hmm hm ah oh again and but also so then sorry wait";
const ORDINALS: &str = "first second third last other former latter";
const ITEMS: &str = "part one ones option approach point suggestion two";
const CHINESE: [&str; 8] = [
    "第一个方案",
    "第二个方案",
    "第一种",
    "第二种",
    "就这样",
    "那样",
    "上面的",
    "这个方案",
];
const CLAUSE_ENDS: [&str; 8] = [", ", "; ", ": ", " so ", " but ", " because ", "，", "："];

/// The clauses of a sentence, each with where it starts.
pub fn clauses(sentence: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = Some(0);
    std::iter::from_fn(move || {
        let at = start?;
        let rest = &sentence[at..];
        let end = CLAUSE_ENDS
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
    let is_idiom = || {
        words
            .get(1)
            .is_some_and(|next| among("repo repository project codebase team turns turned", next))
    };
    words
        .first()
        .is_some_and(|first| among(POINTING, first) && !is_idiom())
        || words
            .last()
            .is_some_and(|last| among("this that these those", last))
        || picks_from_a_list(clause)
}

/// Whether the text speaks of one of several things that an earlier turn listed.
pub fn picks_from_a_list(text: &str) -> bool {
    let is_label = |word: &str| word.len() == 1 && word != "a" && word != "i";
    let picks = |pair: &[String]| {
        among(ORDINALS, &pair[0]) && among(ITEMS, &pair[1])
            || among("option approach point item address", &pair[0])
                && (is_label(&pair[1]) || pair == ["option", "a"])
            || pair[0] == "the" && among("others above former latter", &pair[1])
            || among("this that", &pair[0]) && among("one approach", &pair[1])
            || pair[0] == "like" && among("this that", &pair[1])
    };
    words(text).windows(2).any(picks) || CHINESE.iter().any(|mark| text.contains(mark))
}

/// Whether a prompt carries on from the answer before it, and does not say what the task is.
pub fn is_follow_up(prompt: &str) -> bool {
    let first = clauses(prompt).next().map_or(prompt, |(_, clause)| clause);
    words(first)
        .first()
        .is_some_and(|word| among(REACTIONS, word))
        || points_back(first)
}

/// Whether the clause asks for a piece of work, which is over once it is done.
pub fn asks_for_work(clause: &str) -> bool {
    let opening = words(clause)
        .into_iter()
        .take(4)
        .collect::<Vec<_>>()
        .join(" ");
    [
        "i'd like to ",
        "i would like to ",
        "i want to ",
        "can you ",
        "could you ",
        "help me ",
    ]
    .iter()
    .any(|start| opening.starts_with(start))
}

/// Whether a prompt of a few words asks for something, and is no greeting, nod or slash command.
pub fn is_short_task(prompt: &str) -> bool {
    const SMALL_TALK: &str = "hi hello hey good thanks thank continue resume go keep carry sounds looks are 你好 您好 继续 好的 谢谢";
    let words = words(prompt.trim_end_matches(['。', '！', '？']));
    let is_phrase = words.len() > 1 || !prompt.is_ascii() && prompt.chars().count() > 2;
    let is_small_talk = words.first().is_some_and(|first| among(SMALL_TALK, first));
    let is_nod = is_follow_up(prompt) || words.len() == 2 && among(POINTING, &words[1]);
    is_phrase && !is_small_talk && !is_nod && !prompt.starts_with('/')
}
