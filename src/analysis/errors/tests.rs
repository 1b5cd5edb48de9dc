use super::*;

fn first(output: &str) -> Symptom {
    Findings::read(output)
        .leading()
        .next()
        .cloned()
        .unwrap_or_else(|| panic!("nothing found in {output}"))
}

/// An error, the same error on another day, and one that only looks like it.
#[rustfmt::skip]
const ERRORS: &[(Class, &str, &str, &str)] = &[
    (Class::Diagnostic, "error[E0425]: cannot find value `ebb` in this scope\n --> src/a.rs:3:5", "error[E0425]: cannot find value `ebb` in this scope\n  --> lib/b.rs:31:9", "error[E0425]: cannot find value `flow` in this scope\n --> src/a.rs:3:5"),
    (Class::Diagnostic, "error[E0308]: mismatched types\n --> a.rs:3:5\n  |\n3 | x\n  | ^ expected `Tide`, found `u8`", "error[E0308]: mismatched types\n --> b.rs:9:1\n  |\n9 | yy\n  | ^^ expected `Tide`, found `u8`", "error[E0308]: mismatched types\n --> a.rs:3:5\n  |\n3 | x\n  | ^ expected `Port`, found `u8`"),
    (Class::Diagnostic, "a.ts(1,2): error TS2304: Cannot find name 'ebb'.", "web:build: src/b.ts:7:8 - error TS2304: Cannot find name 'ebb'.", "a.ts(1,2): error TS2304: Cannot find name 'flow'."),
    (Class::Diagnostic, "./a.go:1:2: undefined: ebb", "#8 1.52 pkg/b.go:10:20: undefined: ebb", "./a.go:1:2: undefined: flow"),
    (Class::Diagnostic, "a.c:1:2: fatal error: tide.h: No such file or directory", "C:\\src\\b.c:4:2: fatal error: tide.h: No such file or directory", "a.c:1:2: fatal error: port.h: No such file or directory"),
    (Class::Diagnostic, "A.java:3: error: cannot find symbol\n  x\n  ^\n  symbol: class Tide", "[ERROR] /s/B.java:[9,1] cannot find symbol\n[ERROR]   symbol: class Tide", "A.java:3: error: cannot find symbol\n  x\n  ^\n  symbol: class Port"),
    (Class::Diagnostic, "/s/a.js\n  1:7  error  'ebb' is never used  no-unused-vars", "/t/b.js\n  12:1  error  'ebb' is never used  no-unused-vars", "/s/a.js\n  1:7  error  'flow' is never used  no-unused-vars"),
    (Class::Diagnostic, "a.py:1:8: F401 [*] `os` imported but unused", "F401 [*] `os` imported but unused\n --> b.py:2:8", "a.py:1:8: F401 [*] `re` imported but unused"),
    (Class::Test, "FAILED tests/test_a.py::test_ebb - assert 1 == 2", "______ test_ebb ______", "FAILED tests/test_a.py::test_flow - assert 1 == 2"),
    (Class::Test, "test tide::ebb ... FAILED", "thread 'tide::ebb' panicked at src/a.rs:1:2:", "test tide::flow ... FAILED"),
    (Class::Test, "  ● tides › ebbs twice", " FAIL  src/a.test.ts > tides > ebbs twice", "  ● tides › ebbs once"),
    (Class::Test, "--- FAIL: TestEbb/empty (0.01s)", "    --- FAIL: TestEbb/empty (2.50s)", "--- FAIL: TestFlow/empty (0.01s)"),
    (Class::Test, "  Failed Tides.Ebb [12 ms]", "[  FAILED  ] Tides.Ebb (3 ms)", "  Failed Tides.Flow [12 ms]"),
    (Class::Exception, "ModuleNotFoundError: No module named 'tide'", "E   ModuleNotFoundError: No module named 'tide'", "ModuleNotFoundError: No module named 'port'"),
    (Class::Usage, "bash: line 1: tidy: command not found", "zsh:1: command not found: tidy", "sh: 1: tide: not found"),
    (Class::Usage, "npm ERR! Missing script: \"ebb\"", "npm error Missing script: \"ebb\"", "npm error Missing script: \"flow\""),
    (Class::Message, "./a.sh: line 4: /tmp/x/tide: No such file or directory", "bash: /opt/tide: No such file or directory", "bash: /opt/port: No such file or directory"),
    (Class::Test, "[ERROR] org.port.GaugeTest.ebbs -- Time elapsed: 0.1 s <<< FAILURE!", "[ERROR]   GaugeTest.ebbs:9 expected: <1> but was: <2>", "[ERROR]   GaugeTest.floods:9 expected: <1> but was: <2>"),
    (Class::Exception, "thread 'main' panicked at src/a.rs:1:2:\nno gauge at Dover", "thread 'main' (71) panicked at src/b.rs:9:2:\nno gauge at Dover", "thread 'main' panicked at src/a.rs:1:2:\nno gauge at Calais"),
    (Class::Message, "CMake Error at a.cmake:3 (message):\n  Could NOT find Tide", "CMake Error at b.cmake:9 (message):\n  Could NOT find Tide", "CMake Error at a.cmake:3 (message):\n  Could NOT find Port"),
    (Class::Message, "bash: ./ebb.sh: Permission denied", "zsh: permission denied: ./ebb.sh", "zsh: permission denied: ./flow.sh"),
    (Class::Test, "(fail) retries on 503 [12ms]", "✕ retries on 503 (40 ms)", "(fail) retries on 429 [12ms]"),
    (Class::Test, "test a.rs - ebb (line 4) ... FAILED", "test a.rs - ebb (line 12) ... FAILED", "test a.rs - flow (line 4) ... FAILED"),
    (Class::Message, "错误：无法连接潮汐服务 (端口 80)", "错误：无法连接潮汐服务 (端口 8080)", "错误：无法连接港口服务 (端口 80)"),
];

#[test]
fn an_error_is_known_again_and_told_from_its_neighbours() {
    for (class, error, again, other) in ERRORS {
        assert_eq!(first(error).class, *class, "{error}");
        assert_eq!(
            first(error).signature,
            first(again).signature,
            "{:?} {:?}",
            first(error),
            first(again)
        );
        assert_ne!(first(error).signature, first(other).signature, "{other}");
    }
}

#[test]
fn a_summary_shows_failure_but_names_no_error() {
    for summary in [
        "make: *** [test] Error 1",
        "error: could not compile `tides`",
        "Tests: 2 failed, 5 passed",
        "FAIL\ttides\t0.2s",
        "Tests run: 5, Failures: 1, Errors: 0",
    ] {
        let findings = Findings::read(summary);
        assert!(
            findings.says_failed && findings.surest().is_none(),
            "{summary}"
        );
    }
}

#[test]
fn passing_output_holds_no_error() {
    for output in [
        "test error::cannot_fail ... ok\ntest result: ok. 3 passed; 0 failed",
        "--- PASS: TestError (0s)\nPASS",
        " 12 pass\n 0 fail",
        "Tests run: 5, Failures: 0, Errors: 0\nBUILD SUCCESS",
    ] {
        let findings = Findings::read(output);
        assert!(
            findings.says_passed && !findings.says_failed && findings.errors().next().is_none(),
            "{output}"
        );
    }
}

#[test]
fn code_that_a_warning_quotes_is_no_error() {
    let output = "warning: never used\n  --> src/gauge.rs:9:4\n 8 |     /// Error: the gauge cannot be found\n";
    let findings = super::Findings::read(output);
    assert!(
        findings
            .leading()
            .all(|symptom| !symptom.line.contains("cannot"))
    );
    assert!(super::shapes::quotes_source(output.lines().last().unwrap()));
}

#[test]
fn two_reporters_give_one_failure_the_same_reason() {
    let reason = |output| {
        super::Findings::read(output)
            .leading()
            .find_map(|found| found.reason)
    };
    let tap = reason("not ok 1 - neap\n  ---\n  error: 'portDatum is not defined'\n  ...\n");
    let spec = reason("✖ neap (3.1ms)\n  ReferenceError [Error]: portDatum is not defined\n");
    assert!(tap.is_some());
    assert_eq!(tap, spec);
}

#[test]
fn a_run_is_empty_only_if_no_suite_ran_a_test() {
    for (output, is_empty) in [
        ("running 0 tests\ntest result: ok. 0 passed; 0 failed", true),
        ("collected 4 items / 4 deselected / 0 selected", true),
        ("Executed 0 tests, with 0 failures", true),
        ("running 2 tests\nrunning 0 tests", false),
        ("ok  \ta\t0.1s [no tests to run]\nok  \tb\t0.1s", false),
        ("Compiling tides\n…\nrunning 0 tests", false),
    ] {
        assert_eq!(Findings::read(output).ran_no_tests, is_empty, "{output}");
    }
}
