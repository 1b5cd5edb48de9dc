use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    tokenize(text, |token| terms.push(token.term.to_owned()));
    terms
}

#[test]
fn an_identifier_gives_its_whole_and_its_parts_in_any_style() {
    assert_eq!(
        terms("maxTideHeight"),
        ["maxtideheight", "max", "tide", "height"]
    );
    assert_eq!(terms("__MAX_TIDE_HEIGHT__"), terms("maxTideHeight"));
    assert_eq!(terms("parseHTTPHeader")[1..], ["pars", "http", "header"]);
    assert_eq!(
        terms("URLs sha256 E0502 utf8Decode")[..5],
        ["url", "sha256", "e0502", "utf8decode", "utf8"]
    );
    assert_eq!(
        terms("src/tide-gauge.rs:12"),
        ["src", "tide", "gaug", "rs", "12"]
    );
}

#[test]
fn forms_of_a_word_are_one_term() {
    for (a, b) in [
        ("Moored", "mooring"),
        ("froze", "freezes"),
        ("Café", "cafe\u{301}"),
        ("ＴｉｄｅＭａｐ１", "tide_map1"),
    ] {
        assert_eq!(terms(a), terms(b));
    }
    assert_eq!(terms("ｹﾞｰｼﾞ"), terms("ゲージ"));
    assert_eq!(terms("\u{1112}\u{1161}\u{11bc}구"), terms("항구"));
}

#[test]
fn data_is_not_cut_into_words() {
    assert_eq!(terms("aGkQz9XbTq2LmPw7RvYcN4eK").len(), 1);
    assert_eq!(terms(&format!("before {} after", "x".repeat(500))).len(), 2);
}

#[test]
fn unspaced_scripts_give_characters_and_pairs() {
    assert_eq!(
        terms("用Rust算潮汐。"),
        ["用", "rust", "算潮", "算", "潮汐", "潮", "汐"]
    );
}

#[test]
fn content_terms_leave_grammar_out() {
    assert_eq!(
        content_terms("Why didn't the buoy drift?"),
        ["buoy", "drift"]
    );
    assert_eq!(content_terms("我们的潮汐是怎么算的？"), ["潮汐", "算"]);
    assert_eq!(
        content_terms("潮位はどうやって計算しましたか"),
        ["潮位", "計算"]
    );
    assert_eq!(
        content_terms("우리가 항구의 조위를 어떻게 계산했었나요"),
        ["항구", "조위", "계산"]
    );
}

/// Whether a document holds, for every word of the query, one of the terms that it asks for.
fn finds(query: &str, document: &str) -> bool {
    let mut held = Vec::new();
    tokenize_document(document, |token| held.push(token.term.to_owned()));
    let mut is_found = true;
    tokenize(query, |token| {
        let mut asked = other_stems(&query[token.bytes]);
        asked.push(token.term.to_owned());
        is_found &= asked.iter().any(|term| held.contains(term));
    });
    is_found
}

#[test]
fn a_word_is_found_in_another_case_or_form() {
    let missed: Vec<_> = [
        ("ПРИЛИВ", "Таблица приливов устарела."),
        ("новая таблица", "Данные лежат в новой таблице."),
        ("ёмкость", "Не хватает емкости."),
        ("سفينة", "وصلت السفينة إلى الميناء"),
        ("الْمِينَاء", "وصلت إلى ميناء جديد"),
        ("ملف", "حذفنا الملفات"),
        ("خادم", "الاتصال بالخادم"),
        ("STRASSE", "Die Straße ist gesperrt."),
        ("Tabelle", "Die Tabellen sind leer."),
        ("Messungen", "Die Messung ist falsch."),
        ("Hafen", "Alle Häfen melden Hochwasser."),
        ("Schluessel", "Der Schlüssel fehlt."),
        ("IŞIK", "ışık yanıyor"),
        ("istanbul", "İSTANBUL limanı"),
        ("dosya", "Dosyaları sildik."),
        ("limanlarda", "Liman kapalı."),
        ("kitap", "Kitabı okudum."),
        ("mooring", "Die Funktion moored ist kaputt."),
    ]
    .into_iter()
    .filter(|(query, document)| !finds(query, document))
    .collect();
    assert_eq!(missed, []);
}

#[test]
fn a_word_is_found_inside_a_sentence_without_spaces() {
    for (query, document) in [
        ("ท่าเรือ", "เรือออกจากท่าเรือตอนน้ำขึ้น"),
        ("น้ำ", "เรือออกจากท่าเรือตอนน้ำขึ้น"),
        ("ພາສາ", "ຂ້ອຍຮຽນພາສາລາວ"),
        ("ភាសា", "ខ្ញុំរៀនភាសាខ្មែរ។"),
        ("စကား", "မြန်မာစကားပြောတယ်။"),
        ("redis", "ใช้redisเก็บข้อมูล"),
    ] {
        assert!(finds(query, document), "{query}");
    }
    assert!(!finds("ทะเล", "เรือออกจากท่าเรือตอนน้ำขึ้น"));
}

#[test]
fn english_documents_get_no_further_terms() {
    let text = "The workers die when the MIT licence check fails, and we've hung.";
    let mut held = Vec::new();
    tokenize_document(text, |token| held.push(token.term.to_owned()));
    assert_eq!(held, terms(text));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tokens_are_in_order_and_point_at_whole_characters(text in "(\\PC|[a-cA-C_ 潮のเก่ـَßıｶﾞ가를\u{301}\u{1161}]){0,60}") {
        let mut last = 0;
        tokenize(&text, |token| {
            assert!(token.position >= last && !token.term.is_empty() && text.get(token.bytes).is_some());
            last = token.position;
        });
    }
}
