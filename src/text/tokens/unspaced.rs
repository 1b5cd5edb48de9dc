//! Chinese, Japanese and Korean, whose words cannot be told apart without a dictionary. Every
//! character and every pair is a term, so a word of any length is found.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::{Form, Sense, Token};

/// A single character is here only if few words contain it, since no pair is made across it.
const HAN_STOP: &str = "的 了 吗 嗎 呢 吧 啊 呀 哦 嗯 是 我 你 您 他 她 它 们 們 这 這 那 哪 把 被 也 都 就 很 又 和 与 與 或 请 請 \
    啥 么 麼 什么 什麼 怎么 怎麼 怎样 怎樣 为什么 為什麼 如何 是否 有没有 有沒有 没有 沒有 是不是 这个 這個 那个 那個 哪个 哪個 这些 \
    那些 哪些 这里 那里 哪里 哪裡 这样 那样 一个 一個 一下 一些 一次 可以 能否 应该 應該 已经 已經 还是 還是 还有 但是 因为 因為 \
    所以 如果 然后 然後 或者 以及 而且 之前 以前 之后 之後 后来 後來 当时 當時 现在 現在 上次 刚才 剛才 时候 時候 到底 多少 谢谢 \
    謝謝 好的 帮我 幫我 麻烦 咱们 来着 关于 關於 前回 今回 何故 私 何";
const HAN_COMMON: &str = "问题 問題 解决 解決 修复 修復 修改 修正 添加 增加 追加 使用 需要 继续 繼續 代码 代碼 文件 测试 測試 运行 \
    運行 実行 错误 錯誤 原因 理由 方法 办法 决定 決定 记得 記得 看看 检查 檢查 確認 处理 處理 対応 实现 實現 実装 提交 项目 最后 \
    最後 最终 変更 結局 문제 해결 수정 추가 사용 필요 계속 코드 파일 실행 오류 에러 원인 이유 방법 결정 기억 확인 처리 구현 변경 \
    在 有 不 没 沒 要 会 會 能 用 做 给 給 对 對 为 為 到 从 從 来 來 去 上 下 里 裡 中 个 個 一 再 还 還 过 過 得 地 着 后 後 前 \
    时 時 说 說 看 想 让 讓 加 改 修 好 成 每 等 次 多 直 使 決 件 方 教 願 続";

const KOREAN_STOP: &str = "그 이 저 것 거 수 때 좀 왜 뭐 무엇 무슨 어떤 어떻게 어디 언제 누가 얼마 몇 우리 저희 내 제 나 그리고 그런데 \
    하지만 그래서 그럼 다시 이미 아직 지금 전 이전 예전 지난 지난번 저번 그때 결국 혹시 네 예 응 아니 감사 고마워 좋아 안 못 더 잘 \
    그거 이거 그것 이것 여기 거기 하 해 했 한 할 있 없 되 됐 된 주 줘 대해 위해 때문";
/// Particles and verb endings, which Korean writes onto the word before.
const KOREAN_ENDINGS: &str = "은 는 이 가 을 를 에 의 로 와 과 도 만 으로 에서 에게 부터 까지 보다 처럼 이나 들 요 죠 나요 까요 어요 아요 \
    세요 습니다 습니까 합니다 됩니다 입니다 다 더라 는지 는데 지만 면 고 지 어 서 게 던 기로 하 해 했 한 할 함 하기 되 됐 된 될 었 았 였 \
    줘 주 야 니";

/// The most characters in an entry of any list.
const LONGEST_ENTRY: usize = 3;
type Entry = [char; LONGEST_ENTRY];

fn entry(characters: impl IntoIterator<Item = char>) -> Entry {
    let mut characters = characters.into_iter();
    std::array::from_fn(|_| characters.next().unwrap_or(' '))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    Stop,
    Common,
    KoreanStop,
    KoreanEnding,
}

static LISTED: LazyLock<FxHashMap<Entry, Vec<List>>> = LazyLock::new(|| {
    let lists = [
        (List::Stop, HAN_STOP),
        (List::Common, HAN_COMMON),
        (List::KoreanStop, KOREAN_STOP),
        (List::KoreanEnding, KOREAN_ENDINGS),
    ];
    let mut listed = FxHashMap::<_, Vec<_>>::default();
    for (list, words) in lists {
        words
            .split(' ')
            .for_each(|word| listed.entry(entry(word.chars())).or_default().push(list));
    }
    listed
});

fn is_in(list: List, word: &[char]) -> bool {
    word.len() <= LONGEST_ENTRY
        && LISTED
            .get(&entry(word.iter().copied()))
            .is_some_and(|lists| lists.contains(&list))
}

pub fn holds(c: char) -> bool {
    matches!(c,
        '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7a3}' // Hangul
        | '\u{3041}'..='\u{309f}' | '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // Kana
        | '々' | '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Emits the tokens of a run of such characters, and gives the number of positions that it takes.
pub fn tokenize(
    run: &str,
    offset: usize,
    first_position: usize,
    emit: &mut impl FnMut(Token<'_>),
) -> usize {
    let (characters, spans) = compose(run, offset);
    let is_stop = grammar(&characters);
    let mut term = String::new();
    for at in 0..characters.len() {
        for (form, end) in [(Form::Pair, at + 2), (Form::Character, at + 1)] {
            let Some(word) = characters.get(at..end) else {
                continue;
            };
            let sense = if is_stop[at..end].contains(&true) {
                Sense::Stop
            } else if is_in(List::Common, word) {
                Sense::Common
            } else {
                Sense::Content
            };
            term.clear();
            term.extend(word);
            emit(Token {
                term: &term,
                position: first_position + at,
                bytes: spans[at].start..spans[end - 1].end,
                form,
                sense,
            });
        }
    }
    characters.len()
}

/// The characters in their usual width and composed, with the bytes of each.
fn compose(run: &str, offset: usize) -> (Vec<char>, Vec<Range<usize>>) {
    let joins_last = |c| {
        matches!(
            c,
            '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}'
        )
    };
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, c) in run.char_indices() {
        let end = offset + at + c.len_utf8();
        match spans.last_mut() {
            Some(last) if joins_last(c) => last.end = end,
            _ => spans.push(offset + at..end),
        }
    }
    let composed = |span: &Range<usize>| {
        run[span.start - offset..span.end - offset]
            .nfkc()
            .next()
            .unwrap_or(' ')
    };
    (spans.iter().map(composed).collect(), spans)
}

/// Which characters are grammar: hiragana, listed words, and the endings of a Korean word.
fn grammar(run: &[char]) -> Vec<bool> {
    let mut is_stop: Vec<_> = run
        .iter()
        .map(|c| matches!(c, '\u{3041}'..='\u{309f}'))
        .collect();
    if matches!(run.last(), Some('\u{ac00}'..='\u{d7a3}')) {
        is_stop[korean_stem(run)..].fill(true);
        return is_stop;
    }
    for at in 0..run.len() {
        let mut ends = (at + 1..=run.len().min(at + LONGEST_ENTRY)).rev();
        if let Some(end) = ends.find(|end| is_in(List::Stop, &run[at..*end])) {
            is_stop[at..end].fill(true);
        }
    }
    is_stop
}

/// The length of a word without its endings; 0 for a stop word or for endings alone, as after a Latin word.
fn korean_stem(mut word: &[char]) -> usize {
    // Many nouns of two syllables end like a particle, so those stay whole unless they are listed.
    const NOUN: usize = 2;
    let mut stem = word.len();
    while !is_in(List::KoreanStop, word) && !is_in(List::KoreanEnding, word) {
        let mut cuts = word.len().saturating_sub(LONGEST_ENTRY).max(1)..word.len();
        let Some(cut) = cuts.find(|cut| is_in(List::KoreanEnding, &word[*cut..])) else {
            return stem;
        };
        if cut >= NOUN || word.len() > NOUN || matches!(word[cut], '은' | '는' | '을' | '를') {
            stem = cut;
        }
        word = &word[..cut];
    }
    if word.len() < stem && !is_in(List::KoreanStop, word) {
        stem
    } else {
        0
    }
}
