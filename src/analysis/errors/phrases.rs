//! Phrases that give a line its meaning wherever in it they stand.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phrase {
    /// Says that something failed, but not what.
    Summary,
    /// The command itself was wrong.
    Usage,
    Trouble,
    Success,
    /// Sounds bad, but passing programs log it too.
    Hint,
    /// May stand beside a count.
    Tally,
}

const PHRASES: &[(Phrase, &str)] = &[
    (
        Phrase::Summary,
        "exited with code|exit status |with exit code|task failed|script failed|] error 1|] error 2|build failed|build failure|\
         could not compile|aborting due to|result: failed|elifecycle|command failed|failed, to rerun|test run failed|\
         some errors were emitted|some warnings were emitted|a complete log of this run|lifecycle script|ld returned|\
         failed to compile.|compilation error|compilation terminated|failed to push some refs|tests failed|\
         execution failed for task|there were failing tests|there are test failures|compilation failed",
    ),
    (
        Phrase::Usage,
        "command not found|: not found|is not recognized as|未找到命令|不是内部或外部命令|illegal option|invalid option|\
         unrecognized option|unrecognized subcommand|unrecognized argument|unknown option|unknown flag|unknown command|\
         unknown shorthand|unexpected argument|flag provided but not|missing script|script not found|no rule to make target|\
         no such command|no such subcommand|no such option|is not a git command|no matches found|invalid command code|\
         extra characters at the end|does not contain recipe|no makefile found|externally-managed-environment",
    ),
    (
        Phrase::Trouble,
        "no such file or directory|permission denied|operation not permitted|connection refused|already in use|\
         undefined reference to|undefined symbol|segmentation fault|no space left|out of memory|cannot find module|\
         module not found|no module named|no required module|missing go.sum|import cycle|cannot connect to|[rejected]|\
         : error: |: fatal: |err_pnpm_|cmake error|paths are ignored by|would be overwritten by|没有那个文件或目录|权限不够",
    ),
    (
        Phrase::Success,
        "result: ok|build success|build succeeded|all checks passed|no issues found|no fixes applied|compiled successfully|\
         built in |target(s) in|0 issues.|tests passed",
    ),
    (
        Phrase::Hint,
        "failed to|unable to|could not|cannot |can't |expected|want |should |assert|timed out|失败|无法",
    ),
    (Phrase::Tally, "fail|error|pass|problem|issue|offense"),
];

/// The automaton, and the meaning of each of its patterns.
static FINDER: LazyLock<Option<(AhoCorasick, Vec<Phrase>)>> = LazyLock::new(|| {
    let (meanings, patterns): (Vec<_>, Vec<_>) = PHRASES
        .iter()
        .flat_map(|(meaning, list)| list.split('|').map(|phrase| (*meaning, phrase)))
        .unzip();
    Some((crate::text::finder(patterns)?, meanings))
});

pub fn strongest(line: &str) -> Option<Phrase> {
    let (finder, meanings) = FINDER.as_ref()?;
    finder
        .find_overlapping_iter(line)
        .map(|found| meanings[found.pattern().as_usize()])
        .min()
}
