//! The sentences that may turn out to be a rule or a trap, and which of them came up again.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::file_names::is_file;
use crate::analysis::run::{Run, Verdict, script_of};
use crate::analysis::shell::Purpose;
use crate::analysis::statements::lessons::{self, Lesson, LessonKind};
use crate::model::{Item, Role, TurnKind};
use crate::query::evidence::{self, hash};
use crate::query::reader::ViewReader;
use crate::query::requester::Requester;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row};

const LESSON: Kind = Kind("lesson");
/// They are many, and only a digest needs them.
const RIDER: Kind = Kind("rider");
const NOTE: Kind = Kind("note as a lesson");
/// As many of a sentence's terms as fit into the columns beside its kind and length.
const TERMS: usize = 7;
/// Two corrections are compared by this many of their first terms, in any order.
const CORRECTION_TERMS: usize = 4;
/// Only the newest are compared, so that a digest's cost does not grow with the history.
const COMPARED: usize = 2000;

/// The hash of a term. It is never 0, which fills unused places.
pub type Term = u32;

pub fn term(text: &str) -> Term {
    hash(text) as Term | 1
}

#[derive(Clone, Copy)]
pub struct LessonColumns {
    pub kind: LessonKind,
    bytes: u16,
    terms: [Term; TERMS],
}

impl Columns for LessonColumns {
    fn pack(self) -> [u64; 4] {
        let first = (self.kind as u32) << 16 | u32::from(self.bytes);
        let [a, b, c, d, e, f, g] = self.terms;
        [[first, a], [b, c], [d, e], [f, g]]
            .map(|[high, low]| u64::from(high) << 32 | u64::from(low))
    }

    fn unpack(columns: [u64; 4]) -> Self {
        let [[first, a], [b, c], [d, e], [f, g]] =
            columns.map(|column| [(column >> 32) as u32, column as u32]);
        let kind = match first >> 16 {
            0 => LessonKind::Demand,
            1 => LessonKind::Correction,
            2 => LessonKind::Rule,
            3 => LessonKind::Explanation,
            4 => LessonKind::Command,
            5 => LessonKind::Doubt,
            6 => LessonKind::FalseAlarm,
            _ => LessonKind::Rider,
        };
        Self {
            kind,
            bytes: first as u16,
            terms: [a, b, c, d, e, f, g],
        }
    }
}

/// What two sentences have in common when they say the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Likeness {
    /// Two terms of a correction, in either order.
    Corrects(Term, Term),
    /// The first term of a correction.
    Concerns(Term),
    /// The verb and object of a demand.
    Demands(Term, Term),
    /// Two terms in a row of an explanation.
    Explains(Term, Term),
    /// The command that the person named.
    Names(Term),
    /// A term of a false alarm.
    Dismisses(Term),
    /// All words of a rider.
    Repeats(Term),
}

impl Likeness {
    /// In how many sessions it has to come up. The weaker the likeness, the more.
    fn sessions_needed(self) -> usize {
        match self {
            Self::Corrects(..) | Self::Names(_) => 2,
            Self::Concerns(_)
            | Self::Demands(..)
            | Self::Explains(..)
            | Self::Dismisses(_)
            | Self::Repeats(_) => 3,
        }
    }
}

impl LessonColumns {
    fn of(lesson: &Lesson) -> Self {
        let mut terms = [0; TERMS];
        for (place, text) in terms.iter_mut().zip(&lesson.terms) {
            *place = term(text);
        }
        Self {
            kind: lesson.kind,
            bytes: lesson.text.len() as u16,
            terms,
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> + Clone {
        self.terms.into_iter().filter(|term| *term != 0)
    }

    fn likenesses(&self) -> Vec<Likeness> {
        let in_a_row = self.terms().tuple_windows();
        match self.kind {
            LessonKind::Demand => in_a_row.map(|(a, b)| Likeness::Demands(a, b)).collect(),
            LessonKind::Explanation => in_a_row.map(|(a, b)| Likeness::Explains(a, b)).collect(),
            LessonKind::FalseAlarm => self.terms().map(Likeness::Dismisses).collect(),
            LessonKind::Rider => vec![Likeness::Repeats(self.terms[0])],
            LessonKind::Command => vec![Likeness::Names(self.terms[0])],
            LessonKind::Correction | LessonKind::Rule | LessonKind::Doubt => {
                let pairs = self.terms().take(CORRECTION_TERMS).tuple_combinations();
                pairs
                    .map(|(a, b): (Term, Term)| Likeness::Corrects(a.min(b), a.max(b)))
                    .chain([Likeness::Concerns(self.terms[0])])
                    .collect()
            }
        }
    }
}

pub type LessonRow = Row<LessonColumns>;

pub struct Lessons;

impl View for Lessons {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let mut documents = Vec::new();
        for lesson in lessons_of(context) {
            let kind = match lesson.kind {
                _ if context.origin.is_note() => NOTE,
                LessonKind::Rider => RIDER,
                _ => LESSON,
            };
            let document = context
                .document(kind)
                .about(hash(&lesson.text))
                .with_tag(kind.tag(&[context.project()]))
                .with_columns(LessonColumns::of(&lesson))
                .with_body(&lesson.text)?;
            documents.push(document);
        }
        Ok(documents)
    }
}

fn lessons_of(context: &ItemContext<'_>) -> Vec<Lesson> {
    let Some(turn) = context.item.turn().filter(|_| !context.item.abandoned) else {
        return Vec::from_iter(named_command(context));
    };
    if context.origin.is_note() {
        return vec![Lesson {
            kind: LessonKind::Rule,
            text: turn.text.clone(),
            terms: lessons::subject(&turn.text),
        }];
    }
    match turn.role {
        // A sub-agent's prompt is its parent's words.
        Role::User if !context.origin.is_subagent => {
            [lessons::typed(turn), lessons::riders(turn)].concat()
        }
        Role::Assistant if turn.kind == TurnKind::Plain => {
            let mut found = lessons::false_alarms(turn);
            if follows_failure(context) {
                found.extend(lessons::explanations(turn));
            }
            found
        }
        _ => Vec::new(),
    }
}

/// The person's words, if their last prompt named a check or a way to start things that now runs.
fn named_command(context: &ItemContext<'_>) -> Option<Lesson> {
    let run = context.run().filter(|_| !context.origin.is_subagent)?;
    let asked = context.before.iter().rposition(Item::is_prompt)?;
    let (prompt, since) = context.before[asked..].split_first()?;
    run.script.work().find_map(|step| {
        let starts_things = step.purpose == Purpose::Run && step.prepares();
        if step.is_destructive() || step.purpose > Purpose::Tidy && !starts_things {
            return None;
        }
        let name = if is_file(&step.task) {
            &step.task
        } else {
            &step.typed
        };
        let mut earlier = since.iter().filter_map(Item::command);
        // A single word such as `make` is in many sentences by chance.
        if !name.contains([' ', '.']) || earlier.any(|call| call.command.contains(name.as_str())) {
            return None;
        }
        lessons::naming(prompt.turn()?, name)
    })
}

/// Whether the command before the item failed, or is tried in another form right after it.
fn follows_failure(context: &ItemContext<'_>) -> bool {
    let Some(command) = context.before.last().and_then(Item::command) else {
        return false;
    };
    let run = Run::of(command);
    if run.verdict == Verdict::Failed {
        return true;
    }
    let Some(next) = context.next.and_then(Item::command) else {
        return false;
    };
    let retry = script_of(&next.command);
    match (run.script.work().last(), retry.work().last()) {
        (Some(tried), Some(again)) => {
            tried.check().is_some() && tried.task == again.task && tried.typed != again.typed
        }
        _ => false,
    }
}

/// The project's newest lessons without the riders, newest first.
pub fn rows(reader: &ViewReader, requester: &Requester) -> Result<Vec<LessonRow>> {
    newest(reader, requester, LESSON)
}

/// Those, and then the riders.
pub fn all_rows(reader: &ViewReader, requester: &Requester) -> Result<Vec<LessonRow>> {
    Ok([rows(reader, requester)?, newest(reader, requester, RIDER)?].concat())
}

fn newest(reader: &ViewReader, requester: &Requester, kind: Kind) -> Result<Vec<LessonRow>> {
    let tag = kind.tag(&[requester.project.as_str()]);
    let mut rows = evidence::rows(reader, tag, requester.session)?;
    rows.truncate(COMPARED);
    Ok(rows)
}

/// The notes of the project, and then the global ones.
pub fn note_rows(reader: &ViewReader, requester: &Requester) -> Result<Vec<LessonRow>> {
    let mut rows = evidence::rows(reader, NOTE.tag(&[requester.project.as_str()]), None)?;
    rows.extend(evidence::rows(reader, NOTE.tag(&[""]), None)?);
    Ok(rows)
}

/// Sentences of several sessions that say the same.
pub struct Repeated {
    /// Newest first.
    pub rows: Vec<LessonRow>,
    /// The one that stands for all.
    pub quoted: LessonRow,
}

/// What came up in enough sessions, the commonest first. No sentence counts for two of them.
pub fn repeated(reader: &ViewReader, rows: &[LessonRow]) -> Vec<Repeated> {
    let mut alike = FxHashMap::<Likeness, Vec<LessonRow>>::default();
    for row in rows {
        for likeness in row.columns.likenesses() {
            alike.entry(likeness).or_default().push(*row);
        }
    }
    let mut groups: Vec<_> = alike
        .into_iter()
        .filter(|(likeness, rows)| rows.len() >= likeness.sessions_needed())
        .collect();
    groups.sort_by_cached_key(|(likeness, rows)| {
        (Reverse(evidence::sessions_in(reader, rows)), *likeness)
    });

    let mut taken = FxHashSet::default();
    let mut prompts = FxHashSet::default();
    let mut repeated = Vec::new();
    for (likeness, mut rows) in groups {
        let count = rows.len();
        rows.retain(|row| !taken.contains(&row.identity));
        // If many of its sentences are taken, the rest only say the same in other words.
        let is_own_subject = 3 * rows.len() > 2 * count;
        // One sentence stands for a block that is always pasted as a whole.
        let is_rest_of_block = matches!(likeness, Likeness::Repeats(_))
            && rows
                .iter()
                .all(|row| prompts.contains(&(row.session, row.ordinal)));
        if is_own_subject
            && !is_rest_of_block
            && evidence::sessions_in(reader, &rows) >= likeness.sessions_needed()
        {
            let Some(quoted) = representative(likeness, &rows) else {
                continue;
            };
            taken.extend(rows.iter().map(|row| row.identity));
            prompts.extend(rows.iter().map(|row| (row.session, row.ordinal)));
            repeated.push(Repeated { rows, quoted });
        }
    }
    repeated
}

/// None if the sentences turn out to share no more than a name of the project's.
fn representative(likeness: Likeness, rows: &[LessonRow]) -> Option<LessonRow> {
    let chosen = match likeness {
        // The person may have changed their mind, so their last word counts.
        Likeness::Corrects(..) | Likeness::Concerns(_) => rows.first(),
        // The shortest has least of its own occasion in it.
        Likeness::Demands(..) | Likeness::Names(_) => {
            rows.iter().min_by_key(|row| row.columns.bytes)
        }
        Likeness::Repeats(_) => {
            let openings = rows.iter().map(|row| row.columns.terms[1]).unique();
            rows.first()
                .filter(|_| openings.count() >= likeness.sessions_needed())
        }
        // The one with most of the terms that the others have, if those make most of it.
        Likeness::Explains(..) | Likeness::Dismisses(_) => {
            let counts = rows.iter().flat_map(|row| row.columns.terms()).counts();
            let is_typical = |row: &&LessonRow| {
                let shared = row.columns.terms().filter(|term| counts[term] > 1);
                2 * shared.count() > row.columns.terms().count()
            };
            rows.iter().filter(is_typical).min_by_key(|row| {
                let shared: usize = row.columns.terms().map(|term| counts[&term] - 1).sum();
                (Reverse(shared), row.columns.bytes)
            })
        }
    };
    chosen.copied()
}
