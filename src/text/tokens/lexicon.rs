//! The tokenizer's word lists.

/// Grammar, what an apostrophe leaves over, and politeness.
#[rustfmt::skip]
pub const ENGLISH_STOP: &[&str] = &[
    "a", "about", "above", "after", "again", "against", "ago", "ah", "all", "almost", "along",
    "already", "also", "although", "always", "am", "among", "an", "and", "another", "any",
    "anybody", "anyhow", "anyone", "anything", "anyway", "anywhere", "are", "aren", "around", "as",
    "at", "away", "be", "because", "been", "before", "being", "below", "between", "both", "but",
    "by", "can", "cannot", "could", "couldn", "d", "did", "didn", "do", "does", "doesn", "doing",
    "don", "done", "down", "during", "each", "either", "else", "etc", "even", "ever", "every",
    "everything", "few", "for", "from", "had", "hadn", "has", "hasn", "have", "haven", "having",
    "he", "hello", "her", "here", "hers", "herself", "hey", "hi", "him", "himself", "his", "hmm",
    "how", "however", "i", "if", "in", "instead", "into", "is", "isn", "it", "its", "itself",
    "just", "let", "lets", "ll", "m", "many", "may", "maybe", "me", "might", "mine", "more",
    "most", "much", "must", "my", "myself", "neither", "no", "nor", "not", "now", "of", "off",
    "oh", "ok", "okay", "on", "once", "one", "ones", "only", "onto", "or", "other", "others",
    "our", "ours", "ourselves", "out", "over", "own", "per", "perhaps", "please", "quite",
    "rather", "re", "really", "s", "same", "shall", "she", "should", "shouldn", "since", "so",
    "some", "somebody", "somehow", "someone", "something", "sometimes", "somewhere", "sorry",
    "still", "such", "sure", "t", "than", "thank", "thanks", "that", "the", "their", "theirs",
    "them", "themselves", "then", "there", "these", "they", "this", "those", "though", "through",
    "to", "too", "under", "until", "up", "upon", "us", "ve", "very", "via", "vs", "was", "wasn",
    "we", "well", "were", "weren", "what", "whatever", "when", "whenever", "where", "whether",
    "which", "while", "who", "whom", "whose", "why", "will", "with", "within", "without", "would",
    "wouldn", "yeah", "yep", "yes", "yet", "you", "your", "yours", "yourself",
];

/// What is said about any piece of work, and about remembering it.
#[rustfmt::skip]
pub const ENGLISH_COMMON: &[&str] = &[
    "actually", "add", "ahead", "answer", "ask", "back", "bad", "best", "better", "bug", "call",
    "cause", "change", "check", "choose", "code", "come", "commit", "continue", "correct",
    "create", "current", "decide", "decision", "discuss", "earlier", "end", "error", "exactly",
    "explain", "fail", "file", "find", "fine", "finish", "first", "fix", "get", "give", "go",
    "good", "great", "handle", "happen", "help", "idea", "implement", "issue", "keep", "kind",
    "know", "last", "later", "like", "look", "make", "mean", "mention", "need", "new", "next",
    "nice", "previous", "problem", "proceed", "project", "push", "put", "question", "reason",
    "recall", "remember", "right", "run", "say", "see", "seem", "settle", "show", "solution",
    "solve", "start", "stuff", "summarize", "take", "talk", "tell", "test", "thing", "think",
    "time", "today", "try", "understand", "update", "use", "want", "way", "work", "write", "wrong",
    "yesterday",
];

/// Forms that no stemmer can relate, each with its base. Those that are also other words are left
/// out.
#[rustfmt::skip]
pub const ENGLISH_IRREGULAR: &[(&str, &str)] = &[
    ("became", "become"), ("began", "begin"), ("begun", "begin"), ("broke", "break"),
    ("broken", "break"), ("brought", "bring"), ("built", "build"), ("bought", "buy"),
    ("caught", "catch"), ("children", "child"), ("chose", "choose"), ("chosen", "choose"),
    ("came", "come"), ("drew", "draw"), ("drawn", "draw"), ("drove", "drive"), ("driven", "drive"),
    ("ate", "eat"), ("eaten", "eat"), ("fell", "fall"), ("fallen", "fall"), ("felt", "feel"),
    ("found", "find"), ("flew", "fly"), ("flown", "fly"), ("forgot", "forget"),
    ("forgotten", "forget"), ("froze", "freeze"), ("frozen", "freeze"), ("got", "get"),
    ("gotten", "get"), ("gave", "give"), ("given", "give"), ("went", "go"), ("gone", "go"),
    ("goes", "go"), ("grew", "grow"), ("grown", "grow"), ("hung", "hang"), ("heard", "hear"),
    ("hid", "hide"), ("hidden", "hide"), ("held", "hold"), ("indices", "index"), ("kept", "keep"),
    ("knew", "know"), ("known", "know"), ("lost", "lose"), ("made", "make"), ("meant", "mean"),
    ("met", "meet"), ("overrode", "override"), ("overridden", "override"),
    ("overwrote", "overwrite"), ("overwritten", "overwrite"), ("paid", "pay"),
    ("rebuilt", "rebuild"), ("reran", "rerun"), ("rewound", "rewind"), ("rewrote", "rewrite"),
    ("rewritten", "rewrite"), ("ran", "run"), ("said", "say"), ("saw", "see"), ("seen", "see"),
    ("sold", "sell"), ("sent", "send"), ("shown", "show"), ("slept", "sleep"), ("spoke", "speak"),
    ("spoken", "speak"), ("spent", "spend"), ("stuck", "stick"), ("took", "take"),
    ("taken", "take"), ("taught", "teach"), ("told", "tell"), ("thought", "think"),
    ("threw", "throw"), ("thrown", "throw"), ("understood", "understand"), ("wrote", "write"),
    ("written", "write"),
];

/// Russian grammar, with `е` for `ё`.
#[rustfmt::skip]
pub const RUSSIAN_STOP: &[&str] = &[
    "а", "без", "бы", "был", "была", "были", "было", "быть", "в", "вам", "вас", "во", "вот", "все",
    "вы", "где", "да", "для", "до", "его", "ее", "если", "есть", "еще", "же", "за", "зачем", "и",
    "из", "или", "им", "их", "к", "как", "какая", "какие", "какой", "когда", "кто", "ли", "мне",
    "можно", "мы", "на", "нам", "нас", "не", "нет", "но", "ну", "о", "об", "он", "она", "они",
    "оно", "от", "по", "под", "пожалуйста", "почему", "при", "про", "с", "со", "так", "там", "то",
    "тоже", "тут", "ты", "у", "уже", "чем", "что", "чтобы", "эта", "эти", "это", "этот", "я",
];

#[rustfmt::skip]
pub const ARABIC_STOP: &[&str] = &[
    "في", "من", "إلى", "الى", "على", "عن", "مع", "هذا", "هذه", "ذلك", "تلك", "التي", "الذي", "هو",
    "هي", "نحن", "أنا", "انا", "ما", "ماذا", "لماذا", "كيف", "متى", "أين", "هل", "لا", "لم", "لن",
    "أن", "ان", "إن", "أو", "او", "و", "ثم", "قد", "كان", "كانت",
];

/// German grammar that is no word or usual abbreviation in English. It also shows that a text is
/// German.
#[rustfmt::skip]
pub const GERMAN_STOP: &[&str] = &[
    "aber", "auch", "auf", "bitte", "dass", "dem", "der", "diese", "dieser", "dieses", "ein",
    "eine", "einem", "einen", "einer", "eines", "haben", "ich", "ist", "kann", "kein", "keine",
    "nach", "nicht", "noch", "oder", "sich", "sie", "sind", "und", "vom", "von", "warum", "weil",
    "welche", "wenn", "werden", "wie", "wir", "wird", "wurde", "wurden", "zum", "zur",
];

/// German grammar that English text holds too, though seldom twice.
#[rustfmt::skip]
pub const GERMAN_HINTS: &[&str] = &[
    "bei", "das", "den", "des", "die", "im", "mit", "zu",
];

#[rustfmt::skip]
pub const GERMAN_ENDINGS: &[&str] = &[
    "ungen", "dung", "lung", "rung", "tung", "keit", "keiten", "heit", "heiten", "schaft", "iert",
    "ieren", "liche", "lichen",
];

/// Turkish grammar, without accents. It also shows that a text is Turkish.
#[rustfmt::skip]
pub const TURKISH_STOP: &[&str] = &[
    "ama", "bir", "bunu", "cok", "daha", "degil", "gibi", "hangi", "icin", "ile", "lutfen",
    "nasil", "neden", "nerede", "olarak", "sonra", "veya",
];

#[rustfmt::skip]
pub const TURKISH_HINTS: &[&str] = &[
    "bu", "mi", "ne", "ve", "yok",
];

#[rustfmt::skip]
pub const TURKISH_ENDINGS: &[&str] = &[
    "iyor", "uyor", "lari", "leri", "larda", "lerde", "lardan", "lerden", "larin", "lerin", "ecek",
    "acak", "medi", "madi",
];

/// A single character is here only if few words contain it, since no pair is made across it.
#[rustfmt::skip]
pub const HAN_STOP: &[&str] = &[
    "的", "了", "吗", "嗎", "呢", "吧", "啊", "呀", "哦", "嗯", "是", "我", "你", "您", "他", "她",
    "它", "们", "們", "这", "這", "那", "哪", "把", "被", "也", "都", "就", "很", "又", "和", "与",
    "與", "或", "请", "請", "啥", "么", "麼", "什么", "什麼", "怎么", "怎麼", "怎样", "怎樣",
    "为什么", "為什麼", "如何", "是否", "有没有", "有沒有", "没有", "沒有", "是不是", "这个", "這個",
    "那个", "那個", "哪个", "哪個", "这些", "那些", "哪些", "这里", "那里", "哪里", "哪裡", "这样",
    "那样", "一个", "一個", "一下", "一些", "一次", "可以", "能否", "应该", "應該", "已经", "已經",
    "还是", "還是", "还有", "但是", "因为", "因為", "所以", "如果", "然后", "然後", "或者", "以及",
    "而且", "之前", "以前", "之后", "之後", "后来", "後來", "当时", "當時", "现在", "現在", "上次",
    "刚才", "剛才", "时候", "時候", "到底", "多少", "谢谢", "謝謝", "好的", "帮我", "幫我", "麻烦",
    "咱们", "来着", "关于", "關於", "前回", "今回", "何故", "私", "何",
];

#[rustfmt::skip]
pub const CJK_COMMON: &[&str] = &[
    "问题", "問題", "解决", "解決", "修复", "修復", "修改", "修正", "添加", "增加", "追加", "使用",
    "需要", "继续", "繼續", "代码", "代碼", "文件", "测试", "測試", "运行", "運行", "実行", "错误",
    "錯誤", "原因", "理由", "方法", "办法", "决定", "決定", "记得", "記得", "看看", "检查", "檢查",
    "確認", "处理", "處理", "対応", "实现", "實現", "実装", "提交", "项目", "最后", "最後", "最终",
    "変更", "結局", "문제", "해결", "수정", "추가", "사용", "필요", "계속", "코드", "파일", "실행",
    "오류", "에러", "원인", "이유", "방법", "결정", "기억", "확인", "처리", "구현", "변경", "在",
    "有", "不", "没", "沒", "要", "会", "會", "能", "用", "做", "给", "給", "对", "對", "为", "為",
    "到", "从", "從", "来", "來", "去", "上", "下", "里", "裡", "中", "个", "個", "一", "再", "还",
    "還", "过", "過", "得", "地", "着", "后", "後", "前", "时", "時", "说", "說", "看", "想", "让",
    "讓", "加", "改", "修", "好", "成", "每", "等", "次", "多", "直", "使", "決", "件", "方", "教",
    "願", "続",
];

#[rustfmt::skip]
pub const KOREAN_STOP: &[&str] = &[
    "그", "이", "저", "것", "거", "수", "때", "좀", "왜", "뭐", "무엇", "무슨", "어떤", "어떻게",
    "어디", "언제", "누가", "얼마", "몇", "우리", "저희", "내", "제", "나", "그리고", "그런데",
    "하지만", "그래서", "그럼", "다시", "이미", "아직", "지금", "전", "이전", "예전", "지난",
    "지난번", "저번", "그때", "결국", "혹시", "네", "예", "응", "아니", "감사", "고마워", "좋아",
    "안", "못", "더", "잘", "그거", "이거", "그것", "이것", "여기", "거기", "하", "해", "했", "한",
    "할", "있", "없", "되", "됐", "된", "주", "줘", "대해", "위해", "때문",
];

/// Particles and verb endings, which Korean writes onto the word before.
#[rustfmt::skip]
pub const KOREAN_ENDINGS: &[&str] = &[
    "은", "는", "이", "가", "을", "를", "에", "의", "로", "와", "과", "도", "만", "으로", "에서",
    "에게", "부터", "까지", "보다", "처럼", "이나", "들", "요", "죠", "나요", "까요", "어요", "아요",
    "세요", "습니다", "습니까", "합니다", "됩니다", "입니다", "다", "더라", "는지", "는데", "지만",
    "면", "고", "지", "어", "서", "게", "던", "기로", "하", "해", "했", "한", "할", "함", "하기",
    "되", "됐", "된", "될", "었", "았", "였", "줘", "주", "야", "니",
];
