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
