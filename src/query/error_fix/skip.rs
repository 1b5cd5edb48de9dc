//! Changes that make a test pass by not running it.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::model::Edit;

/// Each counts only where it starts a word, so `exit(` is no `xit(`. `.only(` skips all other tests.
const MARKS: &str = "#[ignore|mark.skip|mark.xfail|pytest.skip(|pytest.xfail(|pytest.importorskip(|\
    unittest.skip|unittest.expectedFailure|@skip|@expectedFailure|self.skipTest(|SkipTest|\
    it.skip|test.skip|describe.skip|context.skip|suite.skip|this.skip(|t.skip(|it.todo(|test.todo(|test.fixme(|test.failing(|\
    it.only(|test.only(|describe.only(|xit(|xtest(|xdescribe(|skip: true|xit '|xit \"|xdescribe |xcontext |skip '|skip \"|\
    pending '|pending \"|t.Skip|@Disabled|@Ignore|@Test(enabled = false|[Ignore|Fact(Skip|Theory(Skip|Assert.Ignore(|\
    markTestSkipped(|markTestIncomplete(|XCTSkip|GTEST_SKIP|@tag :skip|@moduletag :skip";

static FINDER: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::new(MARKS.split('|')).ok());

pub fn marks(text: &str) -> usize {
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let found = FINDER
        .iter()
        .flat_map(|finder| finder.find_overlapping_iter(text));
    found.filter(|mark| starts_word(mark.start())).count()
}

/// Whether the edits leave more tests switched off than they found. A file that was written whole
/// may have had its marks before.
pub fn switches_off<'a>(edits: impl Iterator<Item = &'a Edit>) -> bool {
    let sides =
        edits.filter_map(|edit| Some((marks(edit.old.as_deref()?), marks(edit.new.as_deref()?))));
    let (before, after) = sides.fold((0, 0), |(before, after), (old, new)| {
        (before + old, after + new)
    });
    after > before
}
