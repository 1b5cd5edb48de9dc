//! Commands that are known to destroy something or to switch a safeguard off.
//!
//! No such list is complete, so this only words a warning and discounts a pass that was forced.
//! What may be offered unasked is for [`super::harmless`] to say.

use std::sync::LazyLock;

use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::{PhraseFinder, Words, shell as lexicon};

static UNVERIFIED: LazyLock<PhraseFinder<()>> =
    LazyLock::new(|| PhraseFinder::new(&[((), lexicon::UNVERIFIED)]));

/// Whether a command or a piece of code switches off the check of a certificate or host key.
pub fn skips_verification(text: &str) -> bool {
    // A setting is joined to its value in many ways.
    UNVERIFIED.is_match(&text.replace([' ', '=', ':', '\'', '"'], ""))
}

/// `words` are those of one program, with whatever wraps it: `sudo`, `xargs`, `docker exec`.
pub fn is_destructive(words: &[String]) -> bool {
    let line = words.join(" ").to_ascii_lowercase();
    let command = Mentions::of(words, &line);
    let has_subcommand = lexicon::DESTRUCTIVE_SUBCOMMANDS
        .iter()
        .any(|(programs, subcommands)| command.has_any(*programs) && command.has_any(*subcommands));
    has_subcommand
        || command.has_any(lexicon::DESTRUCTIVE_PROGRAMS)
        || command.has_any(lexicon::DESTRUCTIVE_ARGUMENTS)
        || lexicon::DESTRUCTIVE_CODE.occur_in(&line)
        || skips_verification(&line)
        || command.has_destructive_flag()
        || command.has("git") && command.discards_work()
}

/// The names and flags anywhere in a command, even in a script that is quoted in it.
struct Mentions<'a> {
    words: &'a [String],
    /// In lower case, without directories and values.
    names: Vec<&'a str>,
}

impl<'a> Mentions<'a> {
    fn of(words: &'a [String], line: &'a str) -> Self {
        let mut names = Vec::new();
        for piece in line.split([' ', '\n', ';', '(', '`', '&']) {
            let name = piece.rsplit('/').next().unwrap_or(piece);
            names.push(name.split('=').next().unwrap_or(name));
        }
        Self { words, names }
    }

    fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    fn has_any(&self, names: Words) -> bool {
        names.has_any(&self.names)
    }

    /// Whether a short flag has one of these letters.
    fn has_flag(&self, letters: &[char]) -> bool {
        self.words
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
    }

    fn has_destructive_flag(&self) -> bool {
        let removes_volumes =
            self.has("down") && self.has_flag(&['v']) && self.has_any(lexicon::CONTAINER_TOOLS);
        removes_volumes
            || self.has("curl") && self.words.iter().any(|word| is_insecure_for_curl(word))
            || self.has("ssh-keygen") && self.has_flag(&['R'])
            || self.has("fuser") && self.has_flag(&['k'])
            || (self.has("chmod") || self.has("chown")) && self.has_flag(&['R'])
    }

    /// Whether a git command throws changes, commits or references away.
    fn discards_work(&self) -> bool {
        let forces_reference = self.words.iter().any(|word| word.starts_with(['+', ':']));
        let names_file = self.words.last().is_some_and(|word| is_file(word));
        let overwrites_remote =
            self.has("push") && (self.has_flag(&['f', 'd']) || forces_reference);
        let overwrites_files = (self.has("checkout") || self.has("switch"))
            && (self.has_any(lexicon::GIT_DISCARDING) || self.has_flag(&['f']) || names_file);
        let drops_reference =
            (self.has("branch") || self.has("tag")) && self.has_flag(&['D', 'd', 'f']);
        let drops_work = (self.has("stash") || self.has("worktree"))
            && self.has_any(Words(&["drop", "clear", "remove"]));
        overwrites_remote || overwrites_files || drops_reference || drops_work
    }
}

/// `-k`, alone or among other letters, but not in the value of `-okeys.txt`.
fn is_insecure_for_curl(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|flags| {
        flags
            .chars()
            .take_while(|c| "fsSLvikIOgGNqJ46#".contains(*c))
            .any(|c| c == 'k')
    })
}
