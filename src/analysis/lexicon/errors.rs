//! The words of error messages and of the tools that print them.

use super::Words;

/// Phrases that say that something failed, but not what.
pub const SUMMARY: Words = Words(&[
    "exited with code", "exit status ", "with exit code", "task failed", "script failed",
    "] error 1", "] error 2", "build failed", "build failure", "could not compile",
    "aborting due to", "result: failed", "elifecycle", "command failed", "failed, to rerun",
    "test run failed", "some errors were emitted", "some warnings were emitted",
    "a complete log of this run", "lifecycle script", "ld returned", "failed to compile.",
    "compilation error", "compilation terminated", "failed to push some refs", "tests failed",
    "execution failed for task", "there were failing tests", "there are test failures",
    "compilation failed", "** test failed",
]);
/// Phrases that say that the command itself was wrong.
pub const USAGE: Words = Words(&[
    "command not found", ": not found", "is not recognized as", "未找到命令",
    "不是内部或外部命令", "illegal option", "invalid option", "unrecognized option",
    "unrecognized subcommand", "unrecognized argument", "unknown option", "unknown flag",
    "unknown command", "unknown shorthand", "unexpected argument", "flag provided but not",
    "missing script", "script not found", "no rule to make target", "no such command",
    "no such subcommand", "no such option", "is not a git command", "no matches found",
    "invalid command code", "extra characters at the end", "does not contain recipe",
    "no makefile found", "externally-managed-environment", "did not match any packages",
    "no bin target named", "no test target named", "no library targets found",
    "no projects matched", "no workspaces found", "does not contain a scheme named",
    "could not find the selected project",
]);
/// How runners say that they found no test to run.
pub const NO_TESTS: Words = Words(&[
    "running 0 tests", "ran 0 tests", "executed 0 tests", "tests run: 0,", "no tests to run",
    "no tests ran", "no tests found", "no tests executed", "no test files found",
    "no test matches", "no examples found", "/ 0 selected",
]);
/// Phrases that name a failure.
pub const TROUBLE: Words = Words(&[
    "no such file or directory", "permission denied", "operation not permitted",
    "connection refused", "already in use", "undefined reference to", "undefined symbol",
    "segmentation fault", "no space left", "out of memory", "cannot find module",
    "module not found", "no module named", "no required module", "missing go.sum",
    "import cycle", "cannot connect to", "[rejected]", ": error: ", ": fatal: ", "err_pnpm_",
    "cmake error", "paths are ignored by", "would be overwritten by",
    "build constraints exclude", "没有那个文件或目录", "权限不够",
]);
pub const SUCCESS: Words = Words(&[
    "result: ok", "build success", "build succeeded", "all checks passed", "no issues found",
    "no fixes applied", "compiled successfully", "built in ", "target(s) in", "0 issues.",
    "tests passed", "test succeeded", " 0 failures",
]);
/// Phrases that sound bad, but which passing programs log too.
pub const HINT: Words = Words(&[
    "failed to", "unable to", "could not", "cannot ", "can't ", "expected", "want ", "should ",
    "assert", "timed out", "失败", "无法",
]);
/// Stems that may stand beside a count.
pub const TALLY: Words = Words(&[
    "fail", "error", "pass", "problem", "issue", "offense",
]);

/// What a summary counts when something went wrong.
pub const FAILURE_NOUNS: Words = Words(&[
    "failed", "fail", "failing", "failure", "failures", "error", "errors", "issue", "issues",
    "offenses",
]);
pub const TEST_NOUNS: Words = Words(&["test", "tests", "example", "examples"]);
pub const PASS_NOUNS: Words = Words(&["passed", "pass", "passing"]);
/// What npm and Maven print under every error.
pub const BOILERPLATE: Words = Words(&[
    "code ", "path ", "errno ", "syscall ", "command ", "workspace ", "location ", "To ",
    "Re-run ", "For more ", "-> [Help", "[Help", "at ",
]);
/// Labels that stand before a colon and the message.
pub const ERROR_LABELS: Words = Words(&[
    "error", "Error", "fatal", "Fatal", "错误", "致命错误", "エラー",
]);

/// Any line about trouble has one of these, in some case, and so do many other lines.
pub const TROUBLE_MENTIONS: Words = Words(&[
    "error", "fail", "panic", "fatal", "exception", "undefined", "cannot", "not found", "denied",
    "not ok", "no such", "错误", "✕", "✖", "✗", "×", "●", "━━",
]);
/// Spellings that seldom stand in a line that is not about trouble.
pub const TROUBLE_MARKS: Words = Words(&[
    "error:", "error[", "Error:", "Error ", "ERROR", "FAIL", "failed", "panic", "fatal", "FATAL",
    "Exception", ": error",
]);
/// How tools start the line with which they report an error.
pub const REPORT_STARTS: Words = Words(&[
    "error", "ERROR", "[ERROR]", "fatal", "panic", "FAIL", "--- FAIL", "(fail)", "[  FAILED",
    "not ok", "E  ", "npm ERR", "npm error", "错误", "✕", "✖", "✗", "×", "●",
]);
/// What tools put inside such a line.
pub const REPORT_MARKS: Words = Words(&[
    " FAILED", " error ", " error:", " ━━", "panicked at",
]);

/// Words of which any error may be made. An error of these alone says too little to be matched.
pub const COMMON: Words = Words(&[
    "a", "an", "the", "is", "are", "was", "be", "to", "of", "in", "on", "at", "for", "from",
    "with", "and", "or", "but", "not", "no", "it", "this", "that", "as", "by", "has", "have",
    "error", "errors", "err", "fatal", "fail", "failed", "failure", "failing", "exception",
    "panic", "warning", "test", "tests", "assert", "assertion", "assertionerror", "expect",
    "expected", "received", "actual", "got", "want", "true", "false", "null", "nil", "none",
    "undefined", "tobe", "toequal", "equal", "left", "right", "value", "command", "exit", "code",
    "status", "process", "build", "run", "found", "such", "file", "directory", "line", "invalid",
    "unknown", "unexpected", "mismatched", "type", "types", "cannot", "find", "symbol", "syntax",
    "syntaxerror", "typeerror", "token", "usage", "traceback", "most", "recent", "call", "last",
    "e0308", "错", "误", "失", "败",
]);
/// The words of what a language's runtime says about any program.
pub const RUNTIME: Words = Words(&[
    "nonetype", "object", "str", "int", "float", "bool", "list", "dict", "tuple", "set", "bytes",
    "string", "number", "function", "array", "slice", "map", "subscriptable", "iterable",
    "callable", "iterator", "hashable", "unhashable", "attribute", "item", "assignment",
    "support", "supported", "does", "unsupported", "operand", "s", "between", "instances", "can",
    "only", "concatenate", "indices", "must", "integers", "integer", "slices", "index", "out",
    "range", "bounds", "len", "length", "division", "divide", "modulo", "zero", "unpack", "non",
    "many", "too", "enough", "values", "maximum", "recursion", "depth", "exceeded", "stack",
    "size", "overflow", "read", "properties", "property", "convert", "runtime", "memory",
    "address", "pointer", "dereference", "called", "option", "unwrap", "attempt", "add",
    "subtract", "multiply", "reference", "instance", "nilclass", "method", "segmentation",
    "fault", "core", "dumped", "java", "lang", "system", "indexerror", "valueerror", "keyerror",
    "attributeerror", "zerodivisionerror", "recursionerror", "rangeerror", "stopiteration",
    "nullpointerexception", "nullreferenceexception", "arithmeticexception",
    "arrayindexoutofboundsexception", "nomethoderror", "recovered", "repanicked",
]);
/// Words by which an error says that a service did not answer, or wants a login.
pub const UNREACHABLE: Words = Words(&[
    "connect", "connection", "econnrefused", "expired", "credentials", "unauthorized",
]);
/// After these, a number such as 404 is a name.
pub const BEFORE_STATUS: Words = Words(&["http", "status", "error", "code"]);
pub const TIME_UNITS: Words = Words(&["ms", "s", "sec", "seconds"]);
/// In the report of a test, a number before one of these is a timing or a count.
pub const AFTER_TIMING: Words = Words(&[
    "-", "ms", "ms)", "ms]", "s", "s)", "s]", "sec",
]);

/// How shells name themselves before a message.
pub const SHELL_NAMES: Words = Words(&[
    "bash", "-bash", "zsh", "sh", "(eval)", "/bin/sh", "/bin/bash", "/usr/bin/bash",
]);
/// Tasks whose names Turborepo and pnpm put before every line.
pub const PREFIXED_TASKS: Words = Words(&[
    "build", "test", "lint", "typecheck", "check",
]);
/// Endings that show `GaugeTest.java:41` to be a file, and no method.
pub const SOURCE_EXTENSIONS: Words = Words(&[
    "java", "kt", "cs", "php", "scala", "groovy", "swift", "cpp", "js", "ts",
]);
