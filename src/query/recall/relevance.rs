//! How likely it is that a prompt goes on with a session's work. Signs add up to a score.
//!
//! The weights are log odds. They were fitted on the first prompts of two real histories, and
//! rounded.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conversation::Conversation;
use super::prompt::Prompt;
use super::threshold::lacks_subject;
use crate::model::{SessionHash, Time};
use crate::query::requester::Requester;
use crate::query::search::marks::{Mark, is_side_branch};
use crate::query::search::matches::{Held, Matches};
use crate::query::search::scope::Scope;
use crate::query::search::terms;
use crate::query::sessions::Listed;
use crate::store::index::TextField;

/// For a session that names the same issue, or has the prompt's own text.
const SAME_TASK: f32 = 6.0;
/// For a session that was on the requester's side branch.
const SAME_BRANCH: f32 = 3.0;
/// If the prompt points at the work that was done last: for the branch's sessions, or else for the
/// latest.
const POINTED_AT: f32 = 2.5;
const LATEST: f32 = 2.0;
/// For a session that edited a file that the prompt names, if no other did.
const SAME_FILE: f32 = 3.5;
/// Times the logarithm of the number of the prompt's identifiers that a session has. One that
/// several have is shared out among them.
const SAME_NAMES: f32 = 2.0;
/// Against every session, if the prompt is a plan. A plan has most of the project's words, and was
/// written after a look at the code.
const PLANNED: f32 = 4.0;
/// For a session that began in the same worktree or folder.
const SAME_FOLDER: f32 = 2.0;
/// Against a session that ended on a side branch which is not the requester's.
const ELSEWHERE: f32 = 1.0;
/// Times the [`aboutness`] of the prompt, and of the name of a new branch.
const ABOUT: f32 = 10.0;
const ABOUT_BRANCH: f32 = 5.0;
/// Against a session, times the logarithm of the hours since.
const HOURS_SINCE: f32 = 0.2;

/// A session is half about a word that it uses this often, and once more in every so many bytes.
const USUAL_USES: f32 = 2.0;
const BYTES_PER_USE: f32 = 700.0;
/// Keeps a prompt of one or two words from counting as much as a description.
const PRIOR_WEIGHT: f32 = 2.0;
/// With fewer sessions than this, a branch that they all share may still be one piece of work.
const MANY_SESSIONS: usize = 10;

/// What makes a session the same piece of work, whatever the prompt's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tie {
    Branch(String),
    /// It names the same issue or pull request, in these items.
    Reference(String, Vec<u32>),
    /// It has the prompt's own text.
    Source,
    /// It is the latest, and the prompt points at the work that was done last.
    Latest,
}

pub struct Candidate<'a> {
    pub session: &'a Listed,
    pub score: f32,
    pub tie: Option<Tie>,
}

/// Every other session of the project with its score, the latest first.
pub fn candidates<'a>(
    scope: &Scope<'a>,
    requester: &Requester,
    conversation: &Conversation,
    prompt: &Prompt<'_>,
    matches: &Matches<'_>,
    is_opening: bool,
) -> Result<Vec<Candidate<'a>>> {
    let mut sessions = scope.sessions.clone();
    sessions.retain(|session| {
        Some(session.hash) != requester.session && !session.is_note && !session.is_retelling
    });
    // A session that is dated after tomorrow was written by a wrong clock.
    let age = |session: &Listed| match requester.now.0.saturating_sub(session.updated.0) {
        age if age < -Time::DAY => age.saturating_neg(),
        age => age,
    };
    sessions.sort_unstable_by_key(|session| (age(session), session.hash));

    let mut signs = Signs {
        scope,
        requester,
        sessions: &sessions,
        begun: sessions.iter().filter(|other| !other.is_subagent).count(),
        scores: FxHashMap::default(),
        ties: FxHashMap::default(),
    };
    let branch = signs.add_branch()?;
    if is_opening {
        signs.add_start(prompt, branch)?;
        signs.add_identifiers(prompt)?;
    }
    signs.add_folder()?;
    signs.add_names(prompt, conversation)?;
    signs.add_words(matches, ABOUT, prompt.intent.looks_back());

    let mut candidates = Vec::with_capacity(sessions.len());
    for &session in &sessions {
        let hours_since = age(session).max(0) as f32 / (60 * Time::MINUTE) as f32;
        let score = signs.scores.get(&session.hash).unwrap_or(&0.0);
        candidates.push(Candidate {
            session,
            score: score - HOURS_SINCE * hours_since.ln_1p(),
            tie: signs.ties.remove(&session.hash),
        });
    }
    Ok(candidates)
}

/// The kind of branch that the requester is on.
enum Branch {
    /// One that all work returns to, or an unknown one.
    Trunk,
    /// A side branch that these sessions were on.
    Shared(FxHashSet<SessionHash>),
    /// A side branch that no other session was on, by its name.
    New(String),
}

/// What speaks for each session apart from its age.
struct Signs<'s, 'a> {
    scope: &'s Scope<'a>,
    requester: &'s Requester<'s>,
    /// The project's other sessions, the latest first, and how many of them people began.
    sessions: &'s [&'a Listed],
    begun: usize,
    scores: FxHashMap<SessionHash, f32>,
    ties: FxHashMap<SessionHash, Tie>,
}

impl Signs<'_, '_> {
    fn add(&mut self, sessions: impl IntoIterator<Item = SessionHash>, weight: f32) {
        for session in sessions {
            *self.scores.entry(session).or_default() += weight;
        }
    }

    fn tie(&mut self, session: SessionHash, tie: Tie, weight: f32) {
        self.add([session], weight);
        self.ties.insert(session, tie);
    }

    /// The other sessions that people began and that have a mark.
    fn marked(&self, mark: Mark<'_>) -> Result<FxHashSet<SessionHash>> {
        let tag = mark.tag(self.requester.project.as_str());
        let sessions = self.scope.tagged(tag)?.into_iter().map(|at| at.session);
        Ok(sessions
            .filter(|session| !session.is_subagent && Some(session.hash) != self.requester.session)
            .map(|session| session.hash)
            .collect())
    }

    fn add_branch(&mut self) -> Result<Branch> {
        let Some(name) = self.branch()? else {
            return Ok(Branch::Trunk);
        };
        let on_branch = self.marked(Mark::Branch(&name))?;
        let elsewhere = &self.marked(Mark::SideBranch)? - &on_branch;
        self.add(elsewhere, -ELSEWHERE);
        // A branch that most work is done on is a trunk, whatever its name.
        let has_most = self.begun >= MANY_SESSIONS && 3 * on_branch.len() > 2 * self.begun;
        if has_most || !is_side_branch(&name) {
            return Ok(Branch::Trunk);
        }
        if on_branch.is_empty() {
            return Ok(Branch::New(name));
        }
        for &session in &on_branch {
            self.tie(session, Tie::Branch(name.clone()), SAME_BRANCH);
        }
        Ok(Branch::Shared(on_branch))
    }

    /// A first prompt often leaves its subject to the situation. A later one leaves it to the
    /// conversation.
    fn add_start(&mut self, prompt: &Prompt<'_>, branch: Branch) -> Result<()> {
        match branch {
            Branch::Shared(sessions) => {
                if prompt.points_back() || prompt.is_terse() {
                    self.add(sessions, POINTED_AT);
                }
                return Ok(());
            }
            // Work is often begun on the trunk, and then put on a branch that is named after it.
            Branch::New(name) => {
                let subject = name.rsplit('/').next().unwrap_or_default();
                let words = terms::of(self.scope, subject, None, false)?;
                self.add_words(&Matches::in_talk(self.scope, words)?, ABOUT_BRANCH, false);
            }
            Branch::Trunk => {}
        }
        let latest = self.sessions.iter().find(|session| !session.is_subagent);
        if let Some(latest) = latest.filter(|_| prompt.points_back()) {
            self.tie(latest.hash, Tie::Latest, LATEST);
        }
        Ok(())
    }

    fn add_folder(&mut self) -> Result<()> {
        if let Some(directory) = self.requester.directory {
            let began = self.marked(Mark::Directory(directory))?;
            if 2 * began.len() < self.begun {
                self.add(began, SAME_FOLDER);
            }
        }
        Ok(())
    }

    fn add_identifiers(&mut self, prompt: &Prompt<'_>) -> Result<()> {
        let mut shares = FxHashMap::<SessionHash, f32>::default();
        for name in prompt.names() {
            let uses = self.scope.postings(TextField::Talk, &[name])?;
            let users: FxHashSet<_> = uses.iter().map(|at| at.session.hash).collect();
            for user in &users {
                *shares.entry(*user).or_default() += 1.0 / users.len() as f32;
            }
        }
        for (session, share) in shares {
            self.add([session], SAME_NAMES * share.ln_1p());
        }
        if prompt.is_document {
            self.add(self.sessions.iter().map(|session| session.hash), -PLANNED);
        }
        Ok(())
    }

    /// Only what sets a session apart from the others counts: a prompt in the project's everyday
    /// words is a little about all of them.
    fn add_words(&mut self, matches: &Matches<'_>, weight: f32, needs_subject: bool) {
        let about = aboutness(matches, self.sessions.len());
        let of = |session: &Listed| about.get(&session.hash).copied().unwrap_or_default();
        let sum: f32 = self.sessions.iter().map(|session| of(session).degree).sum();
        let mean = sum / self.sessions.len().max(MANY_SESSIONS) as f32;
        for session in self.sessions {
            let About { degree, held } = of(session);
            // Who asks about one thing in the past is not helped by work on the things around it.
            let is_beside =
                needs_subject && (lacks_subject(matches, held) || lacks_name(matches, held));
            let degree = if is_beside { 0.0 } else { degree };
            self.add([session.hash], weight * (degree - mean));
        }
    }

    /// The branch that is checked out, or else the one that the requester's transcript names.
    fn branch(&self) -> Result<Option<String>> {
        if let Some(branch) = self.requester.branch {
            return Ok(Some(branch.to_owned()));
        }
        let reader = self.scope.reader;
        match self.requester.session {
            Some(own) if reader.listed(own).is_some() => Ok(reader.session(own)?.branch),
            _ => Ok(None),
        }
    }

    fn add_names(&mut self, prompt: &Prompt<'_>, conversation: &Conversation) -> Result<()> {
        let mut editors = FxHashSet::default();
        for name in &prompt.files {
            editors.extend(self.marked(Mark::File(name))?);
        }
        // A file that every session edits, such as a changelog, ties none.
        let others = editors.len().saturating_sub(1) as f32 / self.begun.max(1) as f32;
        self.add(editors, SAME_FILE * (1.0 - others));
        for session in &prompt.sources {
            self.tie(*session, Tie::Source, SAME_TASK);
        }

        let mut mentions = FxHashMap::<SessionHash, (&str, Vec<u32>)>::default();
        for reference in &prompt.references {
            let tag = Mark::Reference(reference).tag(self.requester.project.as_str());
            let items = self.scope.tagged(tag)?;
            if items.iter().any(|item| conversation.has(item)) {
                continue;
            }
            for item in self.scope.originals(items) {
                if conversation.may_be_told(item.session, item.facts, item.identity) {
                    let new = (*reference, Vec::new());
                    let (_, ordinals) = mentions.entry(item.session.hash).or_insert(new);
                    ordinals.push(self.scope.ordinal(item.address));
                }
            }
        }
        for (session, (reference, ordinals)) in mentions {
            let tie = Tie::Reference(reference.to_owned(), ordinals);
            self.tie(session, tie, SAME_TASK);
        }
        Ok(())
    }
}

/// Other words may have been paraphrased; names are not.
fn lacks_name(matches: &Matches<'_>, held: Held) -> bool {
    let mut terms = matches.terms.iter().enumerate();
    terms.any(|(term, found)| found.term.is_name && !held.has(term))
}

#[derive(Clone, Copy, Default)]
struct About {
    /// 1 is a great deal.
    degree: f32,
    /// The words that the session uses at all.
    held: Held,
}

/// How much each session is about some words.
///
/// Search asks whether a session has a word. This asks whether it keeps using one that most
/// sessions do without, so the words of conversation and of the whole project weigh next to
/// nothing, in any language.
fn aboutness(matches: &Matches<'_>, sessions: usize) -> FxHashMap<SessionHash, About> {
    let mut sums = FxHashMap::<SessionHash, About>::default();
    let mut uses = FxHashMap::<SessionHash, (&Listed, u32)>::default();
    let mut total = PRIOR_WEIGHT;
    for (term, found) in matches.terms.iter().enumerate() {
        for at in &found.talk {
            uses.entry(at.session.hash).or_insert((at.session, 0)).1 += at.count;
        }
        let rarity = ((sessions + 1) as f32 / (uses.len() as f32 + 0.5)).ln();
        let weight = found.term.share * rarity.max(0.0);
        total += weight;
        for (hash, (session, count)) in uses.drain() {
            let count = count as f32;
            let usual = USUAL_USES + session.talk_bytes as f32 / BYTES_PER_USE;
            let sum = sums.entry(hash).or_default();
            sum.degree += weight * count / (count + usual);
            sum.held = sum.held.with(term);
        }
    }
    for sum in sums.values_mut() {
        sum.degree /= total.sqrt();
    }
    sums
}
