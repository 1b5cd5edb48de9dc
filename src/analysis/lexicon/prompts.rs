//! The words by which a prompt or query shows what it wants.
//!
//! In the first seven lists, a space stands for the edge of a word.

use super::Words;

/// How people ask where their work stopped.
pub const RESUMING: Words = Words(&[
    " leave off ", " left off ", " where were we ", " what were we ", " what was i ",
    " last session ", " previous session ", "做到哪", "进行到哪", "進行到哪", "前回の続き",
    "どこまで", "어디까지", " на чём мы остановились", " на чем мы остановились",
    " wo waren wir ", " dónde nos quedamos", " où en étions", " onde paramos ",
]);
/// How people point at the work that was just done, without naming it.
pub const POINTING: Words = Words(&[
    " this branch ", " the branch ", " current branch ", " local branch ", " this pr ", " the pr ",
    " this mr ", " the mr ", " pull request ", " merge request ", " this change ", " the change ",
    " these changes ", " the changes ", " my changes ", " local changes ", " recent changes ",
    " last change ", " last commit", " latest commit", " recent commit", " uncommitted ",
    " the diff ", " so far ", " we just ", " you just ", " continue ", " carry on ",
    " keep going ", " previous ", " yesterday ", "刚刚", "剛剛", "刚才", "剛才", "最近", "继续",
    "繼續", "上一个", "上一個", "前一个", "前一個", "个分支", "個分支", "前分支", "さっき", "先ほど",
    "続き", "直前", "このブランチ", "방금", "아까", "계속", "이어서", "이 브랜치", " продолж",
    " этой ветке ", " последний коммит ", " weiter ", " diesem branch ", " letzten commit ",
    " continúa ", " continua ", " esta rama ", " último commit ", " cette branche ",
    " dernier commit ", " devam ",
]);
/// How people refer to other sessions. `before` counts only at the end of a question.
pub const OTHER_TIMES: Words = Words(&[
    " did we ", " didn t we ", " have we ", " haven t we ", " last time ", " previously ",
    " ago ", " remind ", " yesterday ", " last week ", " last month ", " we used to ",
    " ever ", " before  ?", "之前", "以前", "上次", "当时", "當時", "当初", "曾经", "记得",
    "前回", "前に", "지난", "예전", "저번", "전에", "當初", "曾經", "記得", " в прошлый раз", " раньше ",
    " вчера ", " letztes mal ", " damals ", " gestern ", " la última vez ", " ayer ",
    " la dernière fois ", " da última vez ", " ontem ", " geçen sefer ", " daha önce ",
]);
/// How they speak of any past, that of this conversation too.
pub const PAST: Words = Words(&[
    " did ", " didn ", " was ", " wasn ", " were ", " weren ", " had ", " we ve ", " earlier ",
    " remember ", " again ", "是怎麼", "了嗎", "過嗎",
    "后来", "後來", "来着", "了吗", "了没", "过吗", "是怎么",
    "是哪", "たっけ", "ましたか", "でしたか", "だっけ", "たんだ", "たのか",
    "たの？", "했", "었", "였", "았", "됐", "더라",
]);
pub const ASKING: Words = Words(&[
    " what ", " why ", " how ", " where ", " which ", " who ", "?", "？", "什么", "怎么",
    "哪", "吗", "ですか", "ますか", "나요", "까요", "什麼", "怎麼", "嗎", "¿", "؟",
]);
/// A request may be worded as a question.
pub const REQUESTING: Words = Words(&[
    " can you ", " could you ", " would you ", " will you ", " can we ", " could we ",
    " shall we ", " please ", " let s ", "帮我", "幫我", "能不能", "ください",
    "주세요",
]);
/// And a question as a request.
pub const TELLING: Words = Words(&[
    " tell me ", "告诉我", "告訴我", "教えて", "알려",
]);

/// A model's sentence that starts so only says what it will look at next.
pub const NARRATING: Words = Words(&["Let me ", "Now let me ", "让我", "讓我"]);

/// The words of chores that come up in every project. They match well, and history has nothing to
/// add to them.
pub const CHORES: Words = Words(&[
    "git", "branch", "main", "master", "merge", "rebase", "conflict", "resolve", "diff", "stage",
    "stash", "pull", "request", "pr", "review", "open", "description", "message", "build",
    "compile", "lint", "linter", "format", "formatter", "type", "typecheck", "unit",
    "integration", "edge", "case", "coverage", "pass", "refactor", "extract", "rename", "helper",
    "function", "method", "variable", "name", "comment", "clean", "cleanup", "unused", "dead",
    "import", "remove", "delete", "docs", "documentation", "readme", "changelog", "version",
    "bump", "short", "simple", "simplify",
]);

/// The branches that all work returns to. Agents record a detached head as `HEAD`.
pub const TRUNKS: Words = Words(&["main", "master", "trunk", "develop", "dev", "HEAD"]);
/// A number after one of these is that of an issue or a pull request.
pub const BEFORE_NUMBER: Words = Words(&[
    "pr", "mr", "issue", "issues", "pull", "merge_requests", "ticket",
]);
/// What is written like a ticket, as in `UTF-8`, but is none.
pub const NOT_TICKETS: Words = Words(&[
    "AES", "AGPL", "BSD", "CRC", "ECMA", "GMT", "GPL", "GPT", "IEEE", "ISO", "PEP", "RFC", "RSA",
    "SHA", "UTC", "UTF",
]);

/// In "run the tests" the verb tells nothing.
pub const RUN_VERBS: Words = Words(&[
    "run", "execute", "command", "运行", "执行", "跑", "命令",
]);
/// Other words by which people ask for the commands of each purpose.
pub const FOR_TESTS: Words = Words(&["tests", "testing", "测试", "单测"]);
pub const FOR_LINT: Words = Words(&["linter", "linting", "检查"]);
pub const FOR_TYPES: Words = Words(&["types", "type", "check", "类型", "检查"]);
pub const FOR_BUILD: Words = Words(&["compile", "构建", "编译", "打包"]);
pub const FOR_ALL_CHECKS: Words = Words(&["verify", "ci", "检查"]);
pub const FOR_FORMAT_CHECK: Words = Words(&["fmt", "格式"]);
pub const FOR_FORMAT: Words = Words(&["fmt", "formatter", "格式"]);
pub const FOR_INSTALL: Words = Words(&["dependencies", "setup", "安装", "依赖"]);
pub const FOR_RUN: Words = Words(&["start", "launch", "运行", "启动"]);

pub const MONTHS: Words = Words(&[
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
]);
/// After one of these, "May", "march" and "dec" are months.
pub const BEFORE_MONTH: Words = Words(&["in", "during", "last", "early", "late"]);
/// What stemming takes off, so that an unfinished word can be longer than its term.
pub const ENDINGS: Words = Words(&[
    "ing", "ed", "ation", "ization", "ize", "ion", "ment", "ness", "ity", "able", "ance", "ence",
    "ive", "ally", "ly", "ies",
]);
