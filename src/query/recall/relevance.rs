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
use crate::query::sessions::Listed;

/// For a [`Tie`].
const TIED: f32 = 5.0;
/// For a session that edited a file that the prompt names, or began in the same worktree or folder.
const NEAR: f32 = 2.0;
/// Against a session that ended on a side branch which is not the requester's.
const ELSEWHERE: f32 = 1.5;
/// Times the [`aboutness`].
const ABOUT: f32 = 8.5;
/// Against a session, times the logarithm of the sessions since, and of the hours since.
const SESSIONS_SINCE: f32 = 0.6;
const HOURS_SINCE: f32 = 0.3;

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
        sessions: sessions.iter().filter(|other| !other.is_subagent).count(),
        scores: FxHashMap::default(),
        ties: FxHashMap::default(),
    };
    signs.add_place()?;
    signs.add_names(prompt, conversation)?;
    let about = aboutness(matches, prompt, sessions.len());

    let mut candidates = Vec::with_capacity(sessions.len());
    let mut sessions_since = 0.0_f32;
    for session in sessions {
        let hours_since = age(session).max(0) as f32 / (60 * Time::MINUTE) as f32;
        let tie = signs.ties.remove(&session.hash);
        let score = signs.scores.get(&session.hash).unwrap_or(&0.0)
            + ABOUT * about.get(&session.hash).unwrap_or(&0.0)
            - SESSIONS_SINCE * sessions_since.ln_1p()
            - HOURS_SINCE * hours_since.ln_1p();
        candidates.push(Candidate {
            session,
            score,
            tie,
        });
        if !session.is_subagent {
            sessions_since += 1.0;
        }
    }
    Ok(candidates)
}

/// What speaks for each session apart from its words and its age.
struct Signs<'s, 'a> {
    scope: &'s Scope<'a>,
    requester: &'s Requester<'s>,
    /// How many other sessions people began in the project.
    sessions: usize,
    scores: FxHashMap<SessionHash, f32>,
    ties: FxHashMap<SessionHash, Tie>,
}

impl Signs<'_, '_> {
    fn add(&mut self, sessions: impl IntoIterator<Item = SessionHash>, weight: f32) {
        for session in sessions {
            *self.scores.entry(session).or_default() += weight;
        }
    }

    fn tie(&mut self, session: SessionHash, tie: Tie) {
        self.add([session], TIED);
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

    fn add_place(&mut self) -> Result<()> {
        if let Some(branch) = self.branch()? {
            let on_branch = self.marked(Mark::Branch(&branch))?;
            let elsewhere = &self.marked(Mark::SideBranch)? - &on_branch;
            // A branch that most work is done on is a trunk, whatever its name.
            let is_trunk = !is_side_branch(&branch)
                || self.sessions >= MANY_SESSIONS && 3 * on_branch.len() > 2 * self.sessions;
            self.add(elsewhere, -ELSEWHERE);
            if !is_trunk {
                for session in on_branch {
                    self.tie(session, Tie::Branch(branch.clone()));
                }
            }
        }
        if let Some(directory) = self.requester.directory {
            let began = self.marked(Mark::Directory(directory))?;
            if 2 * began.len() < self.sessions {
                self.add(began, NEAR);
            }
        }
        Ok(())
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
        self.add(editors, NEAR);
        for session in &prompt.sources {
            self.tie(*session, Tie::Source);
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
            self.tie(session, Tie::Reference(reference.to_owned(), ordinals));
        }
        Ok(())
    }
}

/// How much each session is about the prompt's words, where 1 is a great deal.
///
/// Search asks whether a session has a word. This asks whether it keeps using one that most
/// sessions do without, so the words of conversation and of the whole project weigh next to
/// nothing, in any language.
fn aboutness(
    matches: &Matches<'_>,
    prompt: &Prompt<'_>,
    sessions: usize,
) -> FxHashMap<SessionHash, f32> {
    let mut sums = FxHashMap::<SessionHash, (f32, Held)>::default();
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
            let (sum, held) = sums.entry(hash).or_default();
            *sum += weight * count / (count + usual);
            *held = held.with(term);
        }
    }
    // Who asks about one thing in the past is not helped by work on the things around it.
    if prompt.intent.looks_back() {
        sums.retain(|_, (_, held)| !lacks_subject(matches, *held));
    }
    sums.into_iter()
        .map(|(session, (sum, _))| (session, sum / total.sqrt()))
        .collect()
}
