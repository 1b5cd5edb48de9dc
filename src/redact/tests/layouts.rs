//! Credentials that only the layout round them gives away, each beside a near miss.

use super::{before_and_after, expand, nest};
use crate::redact::{json, text};

#[rustfmt::skip]
pub(super) const LAYOUTS: &[(&str, &str)] = &[
    // Colours and zero-width characters.
    ("\x1b[34m\"token\"\x1b[0m: \x1b[32m\"«{a24}»\"\x1b[0m", "\x1b[32mPASS\x1b[0m: \x1b[2mtide.test.ts\x1b[0m"),
    ("PG\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD=«tulip»", "\x1b[1mpassword\x1b[0m: string"),
    ("TOKEN=«{a9}\x1b[31mkey\x1b[0m{a9}»", "TOKEN=\x1b[2m<unset>\x1b[0m"),
    ("saw\x1b[1m«ghp_{a36}»", "saw\x1b[1mghp_example"),
    ("\\x1b[1mpassword\\x1b[0m=«tulip42»", "echo '\\033[1mpassword\\033[0m: required'"),
    ("\x1b]8;;http://a\x1b\\token\x1b]8;;\x1b\\: «{a24}»", "\x1b]8;;http://a\x07token\x1b]8;;\x07: none"),
    ("pass\u{200b}word=«tulip42»", "pass\u{200b}word=None"),
    // Margins.
    ("  8\t- name: SMTP_PASSWORD\n  9\t  value: «tulip»", "  8\t- name: SMTP_PASSWORD\n  9\t  valueFrom: vault"),
    ("k8s/a.yml:8:- name: API_TOKEN\nk8s/a.yml-9-  value: «{a24}»", "a.yml:8:- name: API_TOKEN\na.yml-9-- name: B2"),
    (" - name: DB_PASSWORD\n-  value: «tulip»\n+  value: «tulip42»", " - name: DB_USER\n-  value: app\n+  value: app2024"),
    ("[\"+- name: DB_PASSWORD\",\"+  value: «tulip»\"]", "[\"+password:\",\"+  minLength: 12\"]"),
    // Wrapped lines.
    ("«sk-ant-api03-{w40}»\n«{a60}»\n«x9Kq2Z»\ndone", "{a60}\n{a60}"),
    ("«ghp_{a8}\n{a28}» is it", "ghp_\nis the prefix"),
    ("secret = (\n  \"«{a30}»\"\n  \"«{a30}»\"\n)", "secret = (\n  \"a long and\"\n  \"wrapped message\"\n)"),
    ("TOKEN=«{a30}»\n{h40}\nBUILD={a20}", "TOKEN=\nBUILD={a20}"),
    ("login --token \\\n  «{a24}» \\\n  --yes", "login --token \\\n  \"$TOKEN\""),
    // The next line.
    ("password:\n  «tulip42»", "password:\n  type: string"),
    ("password: |\n  «tulip»\nuser: app", "if not password:\n    \"\"\"Asks again.\"\"\""),
    ("const apiKey =\n  '«{a24}»';", "const apiKey =\n  config.s3.key2;"),
    ("The staging API key:\n\n```\n«{h32}»\n```", "The commit that adds the token:\n\nsrc/auth2.rs"),
    ("пароль:\n«tulip42»", "Password:\nSorry, try again."),
    ("cat > token.txt <<EOF\n«{a24}»\nEOF", "cat > token.txt <<EOF\n$TOKEN\nEOF"),
    ("$ printenv DEPLOY_TOKEN\n«{h32}»", "$ git log -1 --format=%H -- token.rs\n{h40}"),
    ("What is the password?\nA: «tulip42»", "Which password library is it?\nA: argon2id"),
    ("\"Which password?\"=\"«tulip42»\"", "\"Hash the password?\"=\"Yes\""),
    // Fields apart from their name.
    ("{\"smtp_password\": {\"type\": \"string\", \"value\": \"«tulip42»\"}}", "{\"password\": {\"type\": \"string\"}, \"value\": \"tulip42\"}"),
    ("variable \"api_token\" {\n  default = \"«{a24}»\"\n}", "password:\n  type: string\nregion:\n  default: eu-west-12a3"),
    ("<key>ApiToken</key>\n<string>«{a24}»</string>", "<string name=\"password\">Wachtwoord</string>"),
    ("env.SESSION_SECRET ?? '«keyboardcat»'", "user.password || 'unchanged'"),
    ("get(url, auth=('app', '«tulip»'))", "get(url, auth=(user, password))"),
    ("AZURE_PAT=«{l52}»", "let ident_pat = parse_pat2();"),
    ("db:5432:*:app:«tulip»", "src/a.rs:5432:7:error:unused"),
    ("data:\n  url: «{b40}»\n  user: «YXBw»\nkind: Secret", "kind: Secret\n---\nkind: ConfigMap\ndata:\n  mode: fast"),
    // Columns.
    ("user,password,shell\nann,«tulip»,zsh\nbo,\"«tu,lip»\",sh\n\nend,of,it", "add(realm, user, passwd)\nput(realm, user, passwd)"),
    ("  1\tname\ttoken\n  2\tci\t«{a24}»", "name\ttoken\nplus\tPLUS"),
    ("+---+--------+\n| n | secret |\n+---+--------+\n| 1 | «{a24}» |\n+---+", "| Field | Password |\n|--|--|\n| length | twelve |"),
    (" api_key\n--------\n «{h32}»\n(1 row)", " key | value\n-----+---\n {h32} | 1"),
    ("NAME  TOKEN  AGE\nci    «{a24}»  3d", "NAME  TOKEN  AGE\nci    <none>  3d"),
    ("| 用户 | 密码 |\n|-|-|\n| 甲 | `«tulip42»` |", "| 用户 | 密码 |\n|-|-|\n| 甲 | 必填 |"),
    ("INSERT INTO u (name, password, n) VALUES ('a,b', '«tulip»', f(1, 2)),\n('c', '«otter»', 3);", "INSERT INTO u (name, password) VALUES ($1, $2);"),
    ("COPY u (id, api_key) FROM stdin;\n1\t«{a24}»\n\\.", "COPY u (id, api_key) FROM stdin;\n1\t\\N\n\\."),
    // A copy without the name.
    ("token=«Zq81LmT0x7Kd44Pw» so try «Zq81LmT0x7Kd44Pw»", "DB_PASSWORD=$POSTGRES so try postgres"),
];

/// `text` with the kind taken out of each mask.
pub(super) fn without_kinds(text: &str) -> String {
    let mut parts = text.split("[redacted:");
    let mut plain = parts.next().unwrap().to_owned();
    for part in parts {
        plain.push_str("[]");
        plain.push_str(part.split_once(']').unwrap().1);
    }
    plain
}

#[test]
fn each_layout_is_masked_and_each_near_miss_stays_at_any_depth() {
    let mut wrong = Vec::new();
    for &(example, near_miss) in LAYOUTS {
        let near_miss = expand(near_miss);
        for (input, expected) in [
            before_and_after(example, "[]"),
            (near_miss.clone(), near_miss),
        ] {
            for depth in 0..3 {
                let mask = if depth == 0 { text } else { json };
                let masked = mask(&nest(&input, depth)).into_owned();
                if without_kinds(&masked) != nest(&expected, depth) || mask(&masked) != masked {
                    wrong.push(format!("{expected:?}\n  but got {masked:?}"));
                    break;
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
