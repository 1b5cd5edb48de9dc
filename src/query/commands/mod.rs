//! The commands of a project, each form with how often it passed and failed.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ViewReader;
use super::evidence::{self, FROM_HISTORY, NOTE_BYTES, Requester, counted, hash, sketch};
use super::materialize::Place;
use super::render::injection::{Injection, citation};
use crate::analysis::errors::{Class, is_file};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::{Check, Purpose, Step};
use crate::model::{ProjectId, SessionHash, SessionId, Time, path};
use crate::store::encode;
use crate::store::index::{Document, Kind, Row};
use crate::text;
use crate::text::tokens::content_terms;

/// Its values are the hashes of the form and of the task, the flags below, and a sketch of its terms.
const RUN: Kind = Kind("run");
const PASSED: u64 = 1;
/// It is limited to some files or tests.
const NARROW: u64 = 1 << 1;
const DESTRUCTIVE: u64 = 1 << 2;

/// A longer command is not one to type again.
const FORM_BYTES: usize = 240;
const USAGES: usize = 10;
/// A few checks of single files or tests show how it is done.
const VARIANTS: usize = 3;
/// How many forms are loaded to answer one question.
const CANDIDATES: usize = 400;

/// Each purpose's name, and other words by which people ask for it.
const PURPOSES: [(Purpose, &str, &str); 9] = [
    (
        Purpose::Check(Check::Test),
        "test",
        "tests testing 测试 单测",
    ),
    (Purpose::Check(Check::Lint), "lint", "linter linting 检查"),
    (
        Purpose::Check(Check::Types),
        "typecheck",
        "types type check 类型 检查",
    ),
    (
        Purpose::Check(Check::Build),
        "build",
        "compile 构建 编译 打包",
    ),
    (Purpose::Check(Check::All), "check", "verify ci 检查"),
    (Purpose::Check(Check::Format), "format check", "fmt 格式"),
    (Purpose::Tidy, "format", "fmt formatter 格式"),
    (Purpose::Install, "install", "dependencies setup 安装 依赖"),
    (Purpose::Run, "run", "start launch 运行 启动"),
];

#[derive(Serialize, Deserialize)]
struct Stored {
    session: SessionId,
    form: String,
    purpose: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    pub command: String,
    pub passed: usize,
    pub failed: usize,
    /// When it last ran, whether it passed then, and in which session.
    pub last: Time,
    pub last_passed: bool,
    pub session: SessionId,
    pub destructive: bool,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tally = match (self.passed, self.failed) {
            (0, failed) => format!("never passed, failed {}", counted(failed, "time")),
            (passed, 0) => format!("passed {}", counted(passed, "time")),
            (passed, failed) => format!("passed {}, failed {failed}", counted(passed, "time")),
        };
        let (last, warning) = (
            if self.last_passed { "passed" } else { "failed" },
            if self.destructive {
                "; destructive"
            } else {
                ""
            },
        );
        write!(
            f,
            "{}\n  {tally}; last {last} {}{warning}",
            self.command,
            citation(&self.session, self.last)
        )
    }
}

/// The runs of one form, newest first. There is at least one.
pub(super) struct Form(Vec<Row>);

impl Form {
    fn passes(&self) -> impl Iterator<Item = &Row> {
        self.0.iter().filter(|row| row.values[2] & PASSED != 0)
    }

    pub fn last(&self) -> &Row {
        &self.0[0]
    }

    fn has(&self, flag: u64) -> bool {
        self.last().values[2] & flag != 0
    }

    /// Sorts the form to recommend first: one that works, does the whole job, and is the habit of
    /// late. A pass counts for less with every week before `newest`.
    fn merit(&self, newest: Time) -> impl Ord + use<> {
        let weight = |row: &Row| {
            1_000_000 / (1 + newest.0.saturating_sub(row.time.0).max(0) / (7 * Time::DAY)).pow(2)
        };
        let habit: i64 = evidence::grouped(self.passes().copied(), |row| row.session)
            .iter()
            .map(|rows| weight(&rows[0]))
            .sum();
        (
            Reverse((
                self.passes().next().is_some(),
                !self.is_broken(),
                !self.has(NARROW),
                habit,
            )),
            evidence::recency(self.last()),
        )
    }

    /// One red run is work in progress; red in two sessions since the last pass is a broken command.
    fn is_broken(&self) -> bool {
        let failures = self
            .0
            .iter()
            .take_while(|row| row.values[2] & PASSED == 0)
            .count();
        failures == self.0.len() || evidence::sessions_in(&self.0[..failures]) > 1
    }

    fn is_advisable(&self) -> bool {
        !self.is_broken() && !self.has(DESTRUCTIVE)
    }

    pub fn usage(&self, memory: &ViewReader) -> Result<Usage> {
        let Stored { session, form, .. } = memory.views().body(self.last().address)?;
        let passed = self.passes().count();
        let (failed, last) = (self.0.len() - passed, self.last().time);
        Ok(Usage {
            command: form,
            passed,
            failed,
            last,
            last_passed: self.has(PASSED),
            session,
            destructive: self.has(DESTRUCTIVE),
        })
    }
}

/// The forms among `rows`, the best first.
fn forms(rows: Vec<Row>) -> Vec<Form> {
    let newest = rows.first().map(|row| row.time).unwrap_or_default();
    let mut forms: Vec<_> = evidence::grouped(rows, |row| row.values[0])
        .into_iter()
        .map(Form)
        .collect();
    forms.sort_by_cached_key(|form| form.merit(newest));
    forms
}

fn purpose_name(purpose: Purpose) -> &'static str {
    PURPOSES
        .iter()
        .find(|(known, ..)| *known == purpose)
        .map_or("", |(_, name, _)| name)
}

fn terms(form: &str, purpose: &str) -> Vec<String> {
    let others = PURPOSES
        .iter()
        .find(|(_, name, _)| *name == purpose)
        .map_or("", |(.., others)| others);
    content_terms(&format!("{form} {purpose} {others}"))
}

/// A script that is run keeps its name, if it is the first word.
fn without_paths(form: &str) -> String {
    let is_path = |word: &str| word.contains('/') || is_file(word.trim_matches(['"', '\'']));
    let words = form
        .split(' ')
        .enumerate()
        .filter(|(at, word)| *at == 0 || !is_path(word));
    words.map(|(_, word)| word).collect::<Vec<_>>().join(" ")
}

pub fn of_run(place: &Place<'_>, run: &Run, documents: &mut Vec<Document>) -> Result<()> {
    for (step, passed) in run.outcomes() {
        let form = step.form(place.origin.cwd.as_deref());
        let is_chore = step.purpose == Purpose::Change && !step.task.contains(' ')
            || matches!(step.task.as_str(), "git add" | "git commit");
        let is_outside = step.place(place.origin.cwd.as_deref()).is_some_and(|to| {
            path::is_absolute(&to) && path::relative(place.project(), &to).is_none()
        });
        if step.is_one_off || is_chore || is_outside || form.len() > FORM_BYTES {
            continue;
        }
        let purpose = purpose_name(step.purpose);
        let flags = [
            (PASSED, passed),
            (NARROW, !step.scope().is_empty()),
            (DESTRUCTIVE, step.is_destructive),
        ];
        let flags = flags
            .iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(flag, _)| flag)
            .sum();
        let values = [
            hash(&form),
            hash(&step.task),
            flags,
            sketch(terms(&form, purpose)),
        ];
        let tags = vec![
            RUN.tag(&[place.project()]),
            RUN.tag(&[place.project(), purpose]),
            RUN.tag(&[place.project(), "task", &step.task]),
        ];
        let mut document = place.document(RUN);
        document.identity ^= values[0];
        let body = encode(&Stored {
            session: place.origin.session.clone(),
            form,
            purpose: purpose.to_owned(),
        })?;
        documents.push(Document {
            tags,
            values,
            body,
            ..document
        });
    }
    Ok(())
}

/// The commands that have most of these words in their text or purpose. No words ask for all.
pub fn how(memory: &ViewReader, project: &ProjectId, words: &str) -> Result<Vec<Usage>> {
    let mut asked = content_terms(words);
    // In "run the tests" the verb tells nothing.
    let verbs = content_terms("run execute command 运行 执行 跑 命令");
    if asked.iter().any(|term| !verbs.contains(term)) {
        asked.retain(|term| !verbs.contains(term));
    }
    // A command such as `make` or `just` is made of stop words.
    let literal = asked.is_empty().then(|| words.trim());
    let bits = sketch(&asked);
    let mut rows = evidence::rows(memory, RUN.tag(&[project.as_str()]), None)?;
    rows.retain(|row| bits == 0 || row.values[3] & bits != 0);
    let mut forms = forms(rows);
    forms.sort_by_key(|form| Reverse((form.last().values[3] & bits).count_ones()));
    let mut found = Vec::new();
    let has_all =
        |terms: Vec<String>| !asked.is_empty() && asked.iter().all(|term| terms.contains(term));
    let asks_for_purpose = PURPOSES.iter().any(|(_, name, _)| has_all(terms("", name)));
    for form in forms.iter().take(CANDIDATES) {
        let stored: Stored = memory.views().body(form.last().address)?;
        // `git reset a.test.ts` runs no test.
        let text = if asks_for_purpose {
            without_paths(&stored.form)
        } else {
            stored.form.clone()
        };
        let terms = terms(&text, &stored.purpose);
        let matched = literal.map_or_else(
            || asked.iter().filter(|term| terms.contains(term)).count(),
            |literal| stored.form.contains(literal).into(),
        );
        let is_variant =
            form.has(NARROW) && !matches!(stored.purpose.as_str(), "" | "run" | "install");
        let is_chore = words.trim().is_empty() && stored.purpose.is_empty();
        // Any program can be "started", which says nothing about the rest of the question.
        let is_vague = stored.purpose == "run"
            && matched < asked.len()
            && !content_terms(&stored.form)
                .iter()
                .any(|term| asked.contains(term));
        found
            .extend((matched > 0 && !is_chore && !is_vague).then_some((matched, form, is_variant)));
    }
    let works = |form: &Form| form.passes().next().is_some();
    let most = found
        .iter()
        .filter(|(_, form, _)| works(form))
        .map(|(matched, ..)| *matched)
        .max()
        .unwrap_or(0);
    found.retain(|(matched, ..)| *matched >= most);
    let newest = found
        .iter()
        .map(|(_, form, _)| form.last().time)
        .max()
        .unwrap_or_default();
    found.sort_by_cached_key(|(_, form, _)| form.merit(newest));
    let mut variants = 0;
    found.retain(|(.., is_variant)| {
        variants += usize::from(*is_variant);
        !is_variant || variants <= VARIANTS
    });
    found
        .iter()
        .take(USAGES)
        .map(|(_, form, _)| form.usage(memory))
        .collect()
}

/// The usual form for each kind of check, and for formatting.
pub(super) fn habits(memory: &ViewReader, at: &Requester) -> Result<Vec<Form>> {
    let mut habits = Vec::new();
    for (purpose, name, _) in PURPOSES
        .iter()
        .filter(|(purpose, ..)| *purpose <= Purpose::Tidy)
    {
        let forms = forms(evidence::rows(
            memory,
            RUN.tag(&[at.project.as_str(), name]),
            at.session,
        )?);
        let mut usable = forms.into_iter().filter(Form::is_advisable);
        habits.extend(usable.next());
        // Projects often have a second suite.
        habits.extend(usable.next().filter(|form| {
            *purpose == Purpose::Check(Check::Test)
                && !form.has(NARROW)
                && evidence::sessions_in(&form.0) > 1
        }));
    }
    Ok(habits)
}

/// Whether the form with this hash has passed since `time`.
pub(super) fn has_passed_since(
    memory: &ViewReader,
    project: &str,
    task: &str,
    form: u64,
    time: Time,
) -> Result<bool> {
    let rows = evidence::rows(memory, RUN.tag(&[project, "task", task]), None)?;
    Ok(rows
        .iter()
        .any(|row| row.time > time && row.values[0] == form && row.values[2] & PASSED != 0))
}

/// A line for a command that failed because of its form, if another form passes here.
pub fn command_line(
    memory: &ViewReader,
    at: &Requester,
    command: &str,
    output: &str,
    failed: Option<bool>,
) -> Result<Option<Injection>> {
    let run = Run::reported(command, output, failed);
    let class = run.error().map(|symptom| symptom.class);
    // Failed tests and diagnostics show that the command itself works.
    if run.verdict != Verdict::Failed || class.is_some_and(Class::blames_code) {
        return Ok(None);
    }
    let [step] = run.suspects(run.error())[..] else {
        return Ok(None);
    };
    let Some(form) = alternative(
        memory,
        at.project,
        at.session,
        step,
        class == Some(Class::Usage),
    )?
    else {
        return Ok(None);
    };
    let (Some(pass), usage) = (form.passes().next(), form.usage(memory)?) else {
        return Ok(None);
    };
    let session = memory.session(pass.session)?.id;
    let body = format!(
        "{FROM_HISTORY}: the form that passes in this project is `{}` ({}, last {}).",
        usage.command,
        counted(usage.passed, "time"),
        citation(&session, pass.time)
    );
    let keys = vec![hash(&format!("command {}", usage.command))];
    Ok(Some(evidence::quoted(
        text::frame::note(&body, NOTE_BYTES),
        session,
        pass.ordinal,
        keys,
    )))
}

fn alternative(
    memory: &ViewReader,
    project: &ProjectId,
    asker: Option<SessionHash>,
    step: &Step,
    is_misused: bool,
) -> Result<Option<Form>> {
    let own = [hash(&step.form(Some(project.as_str()))), hash(&step.typed)];
    let is_own = |form: &Form| own.contains(&form.last().values[0]);
    let mut tags = vec![RUN.tag(&[project.as_str(), "task", &step.task])];
    match step.purpose {
        Purpose::Check(_) | Purpose::Tidy => {
            tags.push(RUN.tag(&[project.as_str(), purpose_name(step.purpose)]))
        }
        Purpose::Run | Purpose::Install if step.scope().is_empty() => {}
        _ => return Ok(None),
    }
    for tag in tags {
        let forms = forms(evidence::rows(memory, tag, asker)?);
        let is_known_good = forms.iter().any(|form| is_own(form) && !form.is_broken());
        let is_known_bad = forms.iter().any(is_own) && !is_known_good;
        if is_known_good {
            return Ok(None);
        }
        // The same command on other files is no other form.
        let best = forms
            .into_iter()
            .find(|form| !is_own(form) && form.is_advisable() && !form.has(NARROW));
        if let Some(best) = best.filter(|_| is_misused || is_known_bad || step.scope().is_empty()) {
            return Ok(Some(best));
        }
    }
    Ok(None)
}
