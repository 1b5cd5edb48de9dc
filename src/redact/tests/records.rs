//! What is particular to JSON: keys as context, escapes, ids and binary bodies.

use super::{before_and_after, expand, nest};
use crate::redact::{json, text};

#[track_caller]
fn assert_masks(template: &str, mask: &str) {
    let (before, after) = before_and_after(template, mask);
    for depth in 0..4 {
        assert_eq!(json(&nest(&before, depth)), nest(&after, depth));
        assert_eq!(json(&nest(&after, depth)), nest(&after, depth));
    }
}

#[test]
fn keys_pairs_and_argument_lists_give_context() {
    for template in [
        r#"{ "password" : "«}a\"b\\»" , "n": 1.50 }"#,
        r#"{"env":{"DB_PASSWORD":"«tulip»","HOME":"/root"}}"#,
        r#"[{"name":"DB_PASSWORD","value":"«tulip»"},{"name":"USER","value":"app"}]"#,
        r#"[{"value":"«tulip»","name":"DB_PASSWORD"}]"#,
        r#"[{"value":"app"},{"name":"DB_PASSWORD"}]"#,
        r#"["psql","--password","«tulip»","shop"]"#,
        r#"["mysql", "-u", "root", "-p«tulip»"]"#,
        r#"["curl","-u","admin:«tulip»"]"#,
        r#"{"密码":"«tulip»"}"#,
        r#"{"prompt":"Enter password: ","reply":"tulip42"}"#,
        r#"{"a":"password='«tulip42»","b":"it's"}"#,
    ] {
        assert_masks(template, "[redacted:password]");
    }
}

#[test]
fn a_numeric_password_becomes_a_string() {
    assert_masks(
        r#"{"password":«{d6}»,"token":12345678}"#,
        r#""[redacted:password]""#,
    );
}

#[test]
fn escapes_hide_nothing_and_keep_their_spelling() {
    assert_masks(
        r#"{"t":"caf\u00e9\n«\u0041KIA{U8}\u0042{U7}»\/"}"#,
        "[redacted:aws-access-key]",
    );
    assert_masks(
        r#"{"t":"redis:\/\/:«a\/{a8}»@db"}"#,
        "[redacted:url-password]",
    );
    assert_masks(
        r#"{"t":"\u5bc6\u7801\u662f«tulip42»\u3002\ud83d"}"#,
        "[redacted:password]",
    );
    assert_masks(
        r#"{"t":"{\u0022pass\u0077ord\u0022:\u0022«tulip»\u0022}"}"#,
        "[redacted:password]",
    );
}

#[test]
fn ids_stay_whatever_they_look_like() {
    for key in [
        "id",
        "uuid",
        "parentUuid",
        "tool_use_id",
        "call_id",
        "sessionId",
        "toolUseID",
    ] {
        assert_masks(
            &format!(r#"{{"{key}":"sk-{{a40}}","valid":"«sk-{{a40}}»"}}"#),
            "[redacted:api-key]",
        );
    }
    assert_masks(
        r#"{"id":"call_1|{b2000}","AccessKeyId":"«AKIA{U16}»"}"#,
        "[redacted:aws-access-key]",
    );
}

#[test]
fn binary_bodies_leave_their_size() {
    assert_masks(
        r#"{"type":"base64","data":"«{b3998}==»"}"#,
        "[binary: 2998 bytes]",
    );
    for template in [
        r#"{"image_url":"data:image/png;base64,«{b80}»"}"#,
        r#"{"text":"see data:application/pdf;base64,«{b80}» here"}"#,
        r#"{"data":"«iVBORw0KGg{b70}»"}"#,
        r#"{"thinking":"hm","signature":"«{b80}»"}"#,
        r#"{"encrypted_content": "«{w80}»"}"#,
        r#"{"signature":"fn total(items: &[Item]) -> Decimal","hex":"{h2000}","sum":"{b80}"}"#,
    ] {
        assert_masks(template, "[binary: 60 bytes]");
    }
    assert_masks(
        r#"{"content":"a{background:url(data:image/png;base64,{b2000})}"}"#,
        "",
    );
    let image = expand("data:image/png;base64,{b2000}");
    assert_eq!(text(&image), image);
}

#[test]
fn long_values_are_masked_to_their_end() {
    assert_masks(r#"{"t":"«sk-ant-{w900}» ok"}"#, "[redacted:anthropic-key]");
    assert_masks(
        r#"{"token":"«{a900}»","t":"TOKEN=«{a900}» ok"}"#,
        "[redacted:token]",
    );
}

#[test]
fn a_truncated_record_is_masked() {
    assert_masks(r#"{"a":[{"password":"«tulip4»"#, "[redacted:password]");
}

#[test]
fn a_body_that_holds_further_opening_lines_is_masked_throughout() {
    assert_masks(
        &"-BEGIN PRIVATE KEY\n«{a40}»\n".repeat(50),
        "[redacted:private-key]",
    );
}

#[test]
fn deep_nesting_needs_no_stack() {
    let (before, after) = before_and_after(r#"{"password":"«tulip»"}"#, "[redacted:password]");
    let open = "[".repeat(200_000);
    assert!(json(&format!("{open}{before}")) == format!("{open}{after}"));
}
