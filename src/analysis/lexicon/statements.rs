//! The words by which a sentence shows what it settles, mostly in English and Chinese.

use super::Words;

pub const DECISION: Words = Words(&[
    "we decided", "we've decided", "we have decided", "i decided", "i've decided",
    "team decided", "the decision is", "we agreed", "settled on", "go with", "going with",
    "went with", "we'll use", "we will use", "i'll use", "we chose", "i chose", "stick with",
    "sticking with", "switched to", "switched from", "switched back", "we now use",
    "we no longer", "we're switching", "we are switching", "we switched", "we use", "we'll keep",
    "change of plan", "决定", "改用", "采用", "选用", "结论", "换成", "改回",
    "不再使用", "不再用",
]);
/// These count only as the first word.
pub const DECISION_OPENING: Words = Words(&[
    "decided", "decision:", "conclusion:", "agreed:", "chose", "switched",
]);
/// These count only in what the person typed, since a pasted plan is full of them.
pub const DECISION_TYPED: Words = Words(&[
    "let's use", "lets use", "let's keep", "let's only", "let's not", "we should use", "we keep",
    "we don't use", "we do not use", "we don't support", "we don't commit", "let's drop",
    "let's switch", "let's move to", "stop using", "switch to", "switch back", "go back to",
    "改为", "改成", "就用", "还是用",
]);
/// After "use", these make an order a choice between ways.
pub const CHOICE: Words = Words(&[
    " instead", " not ", "rather than", " for ",
]);
pub const RULE: Words = Words(&[
    "from now on", "going forward", "as a rule", "in this repo", "in this project", "一律",
    "禁止", "永远", "始终", "以后都", "今后", "统一", "绝不", "永遠", "以後都", "絕不", "今後は",
    "これからは", "앞으로는", "ab jetzt", "ab sofort", "désormais", "dorénavant", "de ahora en adelante",
    "de agora em diante", "впредь",
]);
/// These count only where they open an order: "never push", but not "it never returns".
pub const RULE_ORDER: Words = Words(&["always", "never"]);
pub const CONSTRAINT: Words = Words(&[
    "must", "mustn't", "should not", "shouldn't", "no need", "不要", "别动", "别改",
    "别用", "别删", "别碰", "别再", "不能", "不许", "不准", "不得", "不用",
    "只能", "只改", "只用", "保持", "必须", "务必", "避免",
]);
pub const CONSTRAINT_ORDER: Words = Words(&[
    "don't", "dont", "do not", "keep", "avoid", "leave", "use", "only", "no",
]);
pub const CONSTRAINT_TYPED: Words = Words(&[
    "don't", "do not", "without", "only use", "only change", "only touch", "only edit",
    "use only", "change only", "touch only", "edit only", "make sure", "instead of", "at most",
    "has to", "have to", "needs to stay", "no new",
]);
pub const DEAD_END: Words = Words(&[
    "didn't work", "did not work", "didn't help", "did not help", "doesn't help",
    "does not help", "won't work", "made no difference", "had no effect", "ruled out",
    "dead end", "i reverted", "made it worse", "行不通", "没有效果", "没效果",
    "不起作用", "排除了", "已回滚",
]);
pub const FINDING: Words = Words(&[
    "root cause", "the cause", "caused by", "the problem is", "the problem was", "the issue is",
    "the issue was", "the bug is", "the bug was", "the fix is", "the fix was", "fixed by",
    "turns out", "turned out", "the reason is", "根因", "根本原因", "原因是",
    "原因在于", "问题在于", "问题出在",
]);
pub const OPEN: Words = Words(&[
    "still need", "still needs", "still open", "still to do", "still fails", "still failing",
    "remaining:", "remains to", "todo:", "not yet", "next step", "next steps", "left to do",
    "haven't yet", "还需要", "尚未", "还没", "待办", "下一步", "仍然失败",
]);
pub const REVISION: Words = Words(&[
    "switch", "switched", "reverted", "revert", "replaced", "migrated", "moved", "dropped",
    "changed", "no longer", "anymore", "now use", "now uses", "now runs", "now run", "now lives",
    "now goes", "now stores", "now stored", "is removed", "are removed", "was removed",
    "been removed", "is gone", "instead of", "rather than", "改为", "改成", "不再",
    "替换", "迁移到", "已移除",
]);
pub const REVISION_ORDER: Words = Words(&["replace", "migrate", "move", "drop"]);
/// The words after which an order may start.
pub const BEFORE_ORDER: Words = Words(&[
    "we", "you", "please", "should", "must", "and", "but", "so", "also", "just", "then",
]);

/// With one of these, anyone's sentence only supposes.
pub const UNSETTLED: Words = Words(&[
    "maybe", "perhaps", "what if", "vs", "versus", "should we", "could we", "we could", "can we",
    "not sure", "wonder", "wondering", "也许", "要不要", "是否", "还没决定",
]);
pub const UNSETTLED_BY_USER: Words = Words(&[
    "i don't know", "i don't think", "i don't see", "i don't understand", "i don't remember",
    "never mind", "i might", "i suppose", "i guess", "能不能",
]);
/// With one of these, a model supposes, announces a step, or retells what deja recalled.
pub const UNSETTLED_BY_ASSISTANT: Words = Words(&[
    "let me", "if you", "if we", "might", "probably", "likely", "would you", "not caused by",
    "fix is complete", "fix is done", "deja", "recalled", "past session", "previous session",
    "earlier session", "prior session", "according to", "让我", "可能", "如果",
    "之前的会话", "历史记录",
]);
/// With one of these, a model thinks aloud and changes nothing.
pub const MUSING: Words = Words(&[
    "let me ", "might ", "i could ", "if i ", "would you like", "want me to",
]);

/// Wording that says that something no longer holds. It has Japanese and Korean too.
pub const REVERSAL_CLEAR: Words = Words(&[
    "no longer", "anymore", "any more", "revert", "reversed", "reversing", "roll back",
    "rolled back", "rolling back", "switched", "switching to", "switching from", "switch back",
    "abandon", "scrap ", "scrapp", "ditch", "supersede", "moved off", "moving off", "move off",
    "moved away", "moving away", "move away", "went back", "go back to", "going back to",
    "changed my mind", "changed our mind", "change of plan", "second thought", "from now on",
    "stop using", "stopped using", "gave up", "give up on", "undid", "overrule", "改回",
    "换回", "不再", "放弃", "弃用", "回滚", "撤销", "やめ", "廃止", "戻し",
    "戻す", "더 이상", "되돌", "폐기",
]);
/// Wording of a reversal that reports of ordinary changes have too.
pub const REVERSAL_POSSIBLE: Words = Words(&[
    "instead", "rather than", "switch to", "switch from", "replace", "drop ", "dropped",
    "dropping", "removed", "moved to", "moving to", "migrated", "changed to", "undo ", "we now",
    "now use", "actually", "turns out", "turned out", "改成", "改为", "改用", "换成",
    "切り替え", "代わりに", "に変更", "대신", "바꾸", "바꿨", "전환",
]);
/// Stems that tell of a change only where two sentences are known to share a subject.
pub const REVERSAL_HINTED: Words = Words(&[
    "after all", "drop", "mov", "switch", "back to", "n't use", "改", "换", "不要",
]);

/// With one of these, a constraint speaks against something.
pub const REJECTING: Words = Words(&[
    "n't ", "dont ", " not ", "no ", "avoid ", "instead", "must ", "不", "别", "避免",
    "必须", "只",
]);
pub const NEGATIONS: Words = Words(&["not ", "n't", "never", "no ", "不"]);
/// What follows one of these is the reason for a claim, and no part of its subject.
pub const BEFORE_REASON: Words = Words(&[" because ", " since ", " so that ", "因为"]);
/// With one of these, "I'll use …" is a choice. Two lack their first letter, to match either case.
pub const GIVING_REASON: Words = Words(&["ince ", "ecause ", "instead", "rather"]);
/// Words that say that something was settled, and not what.
pub const FRAMING: Words = Words(&[
    "decided", "decision", "conclusion", "agreed", "settled", "go", "going", "went", "use",
    "used", "using", "chose", "stick", "switch", "switched", "back", "longer", "change", "plan",
    "keep", "instead", "always", "never", "root", "cause", "caused", "problem", "issue", "bug",
    "fix", "turns", "reason", "let", "actually", "now", "test", "file", "code", "决定",
    "改用", "采用", "选用", "结论", "换成", "改回", "不再", "使用", "改为",
    "改成", "以后", "今后", "统一", "一律", "原因", "问题",
]);
/// How a heading over a list of decisions ends. The first letter is left out, to match either case.
pub const DECISION_HEADINGS: Words = Words(&["ecisions", "ecisions made", "决策", "决定"]);
/// With one of these, such a heading is over open or pending decisions.
pub const UNDECIDED: Words = Words(&["pen ", "ending ", "待"]);
/// How the sentences start that only lead into an answer.
pub const PREAMBLES: Words = Words(&[
    "Here", "Let me ", "You're right", "You're absolutely",
]);
/// The words in which a model says that it has finished, and that the checks pass.
pub const STATUS: Words = Words(&[
    "done", "complete", "completed", "summary", "pass", "passed", "clean", "green", "succeed",
    "success", "successfully", "verification", "verified", "perfect", "excellent", "lint", "linter",
    "typecheck", "build", "zero", "完成", "完了", "成功", "通过", "通過", "パス", "완료",
]);
/// With one of these, a chore hands finished work in.
pub const HANDING_IN: Words = Words(&[
    "commit", "push", "pr", "提交", "推送", "コミット", "プッシュ", "커밋", "푸시",
]);
/// The other words that such a chore may have.
pub const BESIDE_HANDING_IN: Words = Words(&[
    "open", "create", "make", "draft", "pull", "request", "new", "branch", "main", "remote", "change",
    "go", "ahead", "帮我", "幫我",
]);
/// With one of these, a sentence reports no success and orders no chore.
pub const DENYING: Words = Words(&[
    " not ", "n't ", " dont ", " never ", " cannot ", "不", "未", "没", "沒", "别", "別", "ない", "ません",
    "않", "못",
]);
/// A full stop after one of these ends no sentence.
pub const ABBREVIATIONS: Words = Words(&["e.g", "i.e", "vs", "etc", "."]);
pub const CLAUSE_ENDS: Words = Words(&[
    ", ", "; ", ": ", " so ", " but ", " because ", "，", "：",
]);

/// A clause that starts with one of these speaks of something said before.
pub const POINTING: Words = Words(&[
    "it", "it's", "its", "this", "that", "that's", "these", "those", "they", "they're", "them",
    "same", "both",
]);
/// After one of these it does not: "this repo", "it turns out".
pub const NOT_POINTED_AT: Words = Words(&[
    "repo", "repository", "project", "codebase", "team", "turns", "turned",
]);
pub const DEMONSTRATIVES: Words = Words(&["this", "that", "these", "those"]);
/// Words with which people react to an answer.
pub const REACTIONS: Words = Words(&[
    "yes", "yeah", "yep", "no", "nope", "ok", "okay", "hmm", "hm", "ah", "oh", "again", "and",
    "but", "also", "so", "then", "sorry", "wait",
]);
/// Pairs of words that pick from a list in an earlier turn.
pub const PICKS: &[(Words, Words)] = &[
    (Words(&[
        "first", "second", "third", "last", "other", "former", "latter",
    ]), Words(&[
        "part", "one", "ones", "option", "approach", "point", "suggestion", "two",
    ])),
    (Words(&["the"]), Words(&["others", "above", "former", "latter"])),
    (Words(&["this", "that"]), Words(&["one", "approach"])),
    (Words(&["like"]), Words(&["this", "that"])),
    (Words(&["option"]), Words(&["a"])),
];
/// Words that pick from a list when a letter or digit follows.
pub const BEFORE_LABEL: Words = Words(&[
    "option", "approach", "point", "item", "address",
]);
pub const PICKS_IN_CHINESE: Words = Words(&[
    "第一个方案", "第二个方案", "第一种", "第二种", "就这样", "那样",
    "上面的", "这个方案",
]);
/// After "this", one of these ties a sentence to the work of that day.
pub const OCCASIONS: Words = Words(&[
    "pr", "branch", "task", "time", "change", "commit", "session", "round",
]);
/// How a request for a piece of work starts.
pub const ASKING_FOR_WORK: Words = Words(&[
    "i'd like to ", "i would like to ", "i want to ", "can you ", "could you ", "help me ",
]);
/// How a greeting or a nod starts.
pub const SMALL_TALK: Words = Words(&[
    "hi", "hello", "hey", "good", "thanks", "thank", "continue", "resume", "go", "keep", "carry",
    "sounds", "looks", "are", "你好", "您好", "继续", "好的", "谢谢",
]);
/// With one of these, a constraint asks for an answer before any work, and ends with that answer.
pub const FOR_THE_MOMENT: Words = Words(&[
    "anything yet", "anything,", "anything.", "any changes", "code yet", "先不要", "先别", "先別",
]);
/// After "no", one of these shows a report: "no commit was made".
pub const DESCRIBING: Words = Words(&[" was ", " were "]);
