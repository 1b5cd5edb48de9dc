//! The words that tie a remedy to an error, and a passing check to a failed one.

use super::Words;

/// Errors quote these, but so does every other line of code.
pub const KEYWORDS: Words = Words(&[
    "import", "export", "module", "const", "let", "var", "function", "func", "def", "class",
    "return", "new", "self", "pub", "use", "async", "await",
]);
/// The stems by which an error says that a dependency is missing.
pub const DEPENDENCY_STEMS: Words = Words(&[
    "module", "package", "import", "depend", "resolve", "gem",
]);
/// The stems by which a plain message says that something is missing.
pub const MISSING_STEMS: Words = Words(&["find", "found", "missing"]);
/// The stems by which an error asks for a formatter.
pub const FORMATTING_STEMS: Words = Words(&[
    "format", "prettier", "gofmt", "reformat", "organizeimports",
]);
/// Tasks that put the failing code aside and do not mend it.
pub const SETTING_ASIDE: Words = Words(&["git stash", "git checkout", "git switch"]);
pub const PROSE_EXTENSIONS: Words = Words(&[".md", ".mdx", ".rst"]);
pub const COMMENT_STARTS: Words = Words(&["//", "# ", "/*", "* "]);
/// How a line starts that only imports something. In Go's lists that is a string.
pub const IMPORT_STARTS: Words = Words(&[
    "import ", "from ", "use ", "using ", "#include", "\"",
]);
/// How compilers and linters say that something is left over.
pub const UNUSED: Words = Words(&[
    "unused", "not used", "never used", "never read", "never constructed",
]);
/// How a linter says that the project wants something else used.
pub const PRESCRIBING: Words = Words(&[
    " instead", "forbidden", "banned", "restricted", "disallowed", "deprecated",
]);
/// How git reports that two changes collide.
pub const MERGE_CONFLICT: Words = Words(&[
    "CONFLICT (", "could not apply", "Could not apply", "Automatic merge failed", "unmerged",
]);
/// What stands before a rule's name where code makes an exception from it.
pub const SUPPRESSIONS: Words = Words(&[
    "nolint", "NOLINT", "noqa", "eslint-disable", "biome-ignore", "pylint:", "swiftlint:disable",
    "allow(", "expect(clippy",
]);
/// Phrases with which a diagnosis goes on to say what to do.
pub const ADVISING: Words = Words(&[
    "fix is", "fix was", "fixed by", "let me", "let's", "i'll", "need to", "have to", "run ",
    "running ", "sudo", "retry", "trying", "disabl", "bypass", "执行", "運行", "运行", "執行",
]);
/// How a sentence starts with which a model turns from one matter to the next.
pub const MOVING_ON: Words = Words(&[
    "Now ", "Now,", "Next", "Moving on", "Meanwhile", "Let me also ", "Let me now ",
    "Let me continue", "现在", "現在", "接下来", "接下來", "接着", "接著", "继续", "繼續", "次に",
]);
/// The extensions of sources that tests can run without compiling them.
pub const INTERPRETED_EXTENSIONS: Words = Words(&[
    "ts", "tsx", "js", "jsx", "py", "rb", "php",
]);
/// Parts of a task's name that do not set its suite apart from the plain one.
pub const PLAIN_SUITE: Words = Words(&[
    "test", "tests", "t", "unit", "run", "nextest",
]);

/// Flags that only say how much to print.
pub const VERBOSITY_FLAGS: Words = Words(&[
    "-q", "-v", "-vv", "-x", "--quiet", "--silent", "--verbose",
]);
/// Flags that only say which tests to run.
pub const SELECTING_FLAGS: Words = Words(&[
    "--", "-k", "-p", "-t", "-run", "--all", "--lib", "--tests", "--workspace", "--no-fail-fast",
]);
/// The starts of arguments that leave tests out.
pub const SKIPPING_ARGUMENTS: Words = Words(&[
    "--ignore=", "--deselect", "--skip", "-skip", "-DskipTests", "--exclude", "--no-run", "not ",
]);
/// The starts of flags that give a compiler what it lacked.
pub const COMPILING_FLAGS: Words = Words(&[
    "-std", "-I", "-L", "-l", "-cp", "-classpath", "-tags", "--features", "--all-features",
    "--edition",
]);
/// Flags that have a test runner accept new snapshots.
pub const SNAPSHOT_FLAGS: Words = Words(&[
    "-u", "-update", "--update", "--updateSnapshot", "--update-snapshots", "--snapshot-update",
]);

/// What switches a test off. Each counts only where it starts a word, so `exit(` is no `xit(`.
/// `.only(` skips all other tests.
pub const SKIP_MARKS: Words = Words(&[
    "#[ignore", "mark.skip", "mark.xfail", "pytest.skip(", "pytest.xfail(",
    "pytest.importorskip(", "unittest.skip", "unittest.expectedFailure", "@skip",
    "@expectedFailure", "self.skipTest(", "SkipTest", "it.skip", "test.skip", "describe.skip",
    "context.skip", "suite.skip", "this.skip(", "t.skip(", "it.todo(", "test.todo(",
    "test.fixme(", "test.failing(", "it.only(", "test.only(", "describe.only(", "xit(", "xtest(",
    "xdescribe(", "skip: true", "xit '", "xit \"", "xdescribe ", "xcontext ", "skip '",
    "skip \"", "pending '", "pending \"", "t.Skip", "@Disabled", "@Ignore",
    "@Test(enabled = false", "[Ignore", "Fact(Skip", "Theory(Skip", "Assert.Ignore(",
    "markTestSkipped(", "markTestIncomplete(", "XCTSkip", "GTEST_SKIP", "@tag :skip",
    "@moduletag :skip",
]);
