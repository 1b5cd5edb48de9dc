//! The words by which a demand, a correction or a trap is told from the talk around it.

use super::Words;

/// What stands before the verb of a demand.
pub const ASKING: Words = Words(&[
    "can you ", "can we ", "could you ", "could we ", "would you ", "please ", "let's ", "lets ",
    "do we need to ", "should we ", "forget to ", "make sure to ", "remember to ", "you should ", "you need to ", "请", "請", "记得", "記得",
]);
/// Orders that say how to work, and need no such word before them.
pub const ORDERING: Words = Words(&["use ", "using ", "add ", "write ", "update ", "用", "使用"]);
/// Verbs that all ask for the thing itself.
pub const SUPPLYING: Words = Words(&["add", "write", "update"]);
/// How a sentence ends that puts the agent right, where the verb comes last.
pub const CORRECTING_AT_END: Words = Words(&[
    "ないでください", "ないで下さい", "ないで", "やめてください", "지 마세요", "지 마", "지 말아 주세요",
]);
/// How a clause starts that puts the agent right.
pub const CORRECTING: Words = Words(&[
    "don't ", "dont ", "do not ", "never ", "always ", "stop ", "avoid ", "no more ", "no ",
    "you forgot ", "i told you ", "we don't ", "we never ", "we always ", "不要", "别", "別",
    "不用", "不能", "不准", "nunca ", "não use ", "não faça ", "niemals ", "никогда ",
]);
/// With one of these, the person asks for a second look.
pub const VERIFYING: Words = Words(&[
    "check ", "review ", "verify ", "make sure", "ensure", "确认", "確認", "确保", "確保", "检查", "檢查",
]);
/// After that, one of these leads to what must not be found.
pub const DENYING: Words = Words(&[" not ", "n't ", " no ", "没有", "沒有", "不会", "不會"]);
pub const ASKING_WHY: Words = Words(&["why ", "为什么", "為什麼", "為何"]);
/// With one of these, an order names what it replaces.
pub const REPLACING: Words = Words(&[" instead", " not ", "rather than", "而不是"]);
/// What may stand before such a clause.
pub const LEADING_IN: Words = Words(&["please ", "again ", "also ", "and ", "just ", "but ", "请", "請"]);
/// These start like a correction, and are none.
pub const IDIOMS: Words = Words(&[
    "no idea", "no wait", "no problem", "no worries", "no need", "no i ", "never mind",
    "don't worry", "don't know", "don't think", "stop here", "stop for ", "stop and ", "别的", "別的",
]);

/// Steps that any piece of work has. A prompt of these alone names no task, and asking for them
/// again makes no rule: nobody wants them done unasked.
pub const CHORES: Words = Words(&[
    "commit", "push", "pull", "merge", "rebase", "pr", "request", "branch", "main", "remote",
    "draft", "open", "create", "deploy", "release", "continue", "proceed", "go", "ahead", "start",
    "review", "check", "double", "look", "take", "see", "show", "tell", "explain", "investigate",
    "fix", "address", "implement", "try", "make", "do", "get", "give", "help", "change", "changes",
    "提交", "推送", "合并", "合併", "继续", "繼續", "检查", "檢查", "看看", "修复", "修復", "修正",
    "帮我", "幫我", "开始", "開始",
]);
/// Words that are said of any work, and so show no common subject.
pub const VAGUE: Words = Words(&[
    "use", "add", "write", "update", "need", "want", "keep", "always", "never", "stop", "avoid",
    "instead", "rather", "forgot", "told", "again", "anything", "something", "everything", "thing",
    "file", "code", "new", "now", "yet", "first", "one", "two", "touch", "make", "change", "work",
    "使用", "不要", "不用", "不能", "文件", "代码",
]);
/// Words that are said of any failure.
pub const OF_ANY_FAILURE: Words = Words(&[
    "test", "fail", "failure", "error", "issue", "problem", "warning", "lint", "linter", "build",
    "compile", "compilation", "pass", "fix", "expect", "because", "see", "found", "still", "show",
    "run", "output", "few", "remaining", "missing", "unused", "import", "function", "call",
    "succeed", "clean", "actual", "likely", "line", "エラー",
    "测试", "測試", "失败", "失敗", "错误", "錯誤", "问题", "問題", "编译", "編譯", "需要", "修正",
]);
/// How a sentence starts in which a model announces a step or cheers.
pub const NARRATING: Words = Words(&[
    "let me", "let's", "now ", "i'll", "i need", "i will", "i see", "i can see", "next", "good",
    "great", "perfect", "excellent", "done", "all ", "让我", "讓我", "现在", "現在", "我来", "我來",
]);
/// How such a sentence ends, where the verb comes last.
pub const ANNOUNCING: Words = Words(&["します。", "しました。", "겠습니다."]);
/// With one of these, a model finds that nothing is wrong.
pub const FALSE_ALARM: Words = Words(&[
    "false positive", "false alarm", "stale", "spurious", "误报", "誤報", "假阳性", "假陽性", "誤検知",
    "誤検出", "오탐",
]);
/// With one of these, it finds that the fault is not of this work.
pub const NOT_OURS: Words = Words(&[
    "pre-existing", "preexisting", "unrelated", "not related", "leftover", "无关", "無關", "無関係",
    "既存", "무관",
]);
/// What it says so of.
pub const FAULTS: Words = Words(&[
    "error", "warning", "diagnostic", "fail", "false positive", "错误", "錯誤", "警告", "误报", "誤報",
    "报错", "報錯", "エラー", "오류", "경고",
]);
/// How a clause starts that lays a rule down.
pub const LAYING_DOWN: Words = Words(&[
    "always ", "never ", "we always ", "we never ", "we should always ", "we should never ",
    "you should always ", "you should never ", "we must ", "you must ",
]);
/// With one of these, a decision is meant to hold beyond its task.
pub const FIRM: Words = Words(&[
    "decided", "decision", "we agreed", "agreed:", "settled on", "we chose", "change of plan",
    "we no longer", "决定", "決定", "结论",
]);
/// The same, where the person says it.
pub const FIRM_FROM_USER: Words = Words(&["we use ", "we don't use ", "we do not use ", "we now use "]);
/// With one of these, a sentence gives the reason for an edit.
pub const EXPLAINING: Words = Words(&[
    "because", "otherwise", "on purpose", "deliberately", "intentionally", "root cause", "to avoid",
    "to prevent", "因为", "因為", "否则", "否則", "避免", "原因",
]);
/// How a clause starts that gives an order in a file of instructions.
pub const WRITTEN_ORDERS: Words = Words(&[
    "always ", "never ", "don't ", "do not ", "avoid ", "prefer ", "must ", "siempre ", "sempre ", "nunca ",
    "toujours ", "ne jamais ", "immer ", "niemals ", "всегда ", "никогда ",
]);
/// With one of these, a sentence in such a file binds wherever it stands.
pub const BINDING: Words = Words(&[
    " must ", "必须", "必須", "不要", "不可", "不能", "禁止", "务必", "務必", "一律", "切勿",
    "必ず", "てはならない", "てはいけ", "ないこと", "すること", "반드시", "금지",
]);
/// The files in which agents are given standing instructions, or keep their own notes.
pub const INSTRUCTION_FILES: Words = Words(&[
    "/AGENTS.md", "/CLAUDE.md", "/CLAUDE.local.md", "/GEMINI.md", "/QWEN.md", "/REASONIX.md",
    "/MEMORY.md", "/copilot-instructions.md", "/.cursorrules", "/.clinerules", "/.windsurfrules",
    ".mdc",
]);
/// The folders in which each Markdown file is one.
pub const INSTRUCTION_FOLDERS: Words = Words(&["/.claude/rules/", "/.clinerules/", "/.kiro/steering/"]);
