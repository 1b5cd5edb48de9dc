//! Tool calls and their results.

use serde_json::Value;

use super::{Namespace, Span, Transcript};
use crate::model::{Body, Command, Edit, Outcome};
use crate::normalize::dialog::Refusal;
use crate::normalize::json::Json;
use crate::normalize::tools::{self, Exchange};
use crate::normalize::{background, clean, rewrite};

impl Transcript {
    /// A tool call, read by the shared table of tools. `arguments` may be JSON in a string.
    pub fn call(&mut self, id: &str, name: &str, arguments: &Value) {
        self.call_on(None, id, name, arguments);
    }

    /// A call whose file the agent has resolved to `path`. The argument may start with `~`, or be
    /// relative to another directory.
    pub fn call_on(&mut self, path: Option<&str>, id: &str, name: &str, arguments: &Value) {
        let arguments = arguments.decoded();
        if let Some(exchange) = Exchange::of(name, &arguments)
            && self.open_exchange(id, exchange)
        {
            return;
        }
        let mut work = tools::interpret(name, &arguments);
        if let (Some(path), [Body::Edit(edit)]) = (path, &mut work[..]) {
            path.clone_into(&mut edit.path);
        }
        self.work(id, work);
    }

    pub fn command(&mut self, id: &str, command: &str) {
        self.work(id, vec![Body::Command(Command::new(command))]);
    }

    /// A command whose record also holds its result, such as one that the person ran.
    pub fn ran(&mut self, command: &str, outcome: Outcome, output: &str) {
        self.command("", command);
        self.result("", outcome, output);
    }

    pub fn edits(&mut self, id: &str, edits: Vec<Edit>) {
        self.work(id, edits.into_iter().map(Body::Edit).collect());
    }

    /// Edits whose record also says how they went.
    pub fn edited(&mut self, edits: Vec<Edit>, outcome: Outcome) {
        self.edits("", edits);
        self.result("", outcome, "");
    }

    /// What a call does. Given again before its result, it is revised; after it, the id is a new call's.
    pub fn work(&mut self, id: &str, work: Vec<Body>) {
        self.drop_exchange(id);
        let mut work = self.understood(work);
        if let Some(span) = self.span(Namespace::Call, id) {
            if self.is_superseded(span) {
                let earlier = self.items.iter().skip(span.first as usize);
                for (call, earlier) in work.iter_mut().zip(earlier.take(span.count as usize)) {
                    rewrite::keep_result(call, &earlier.body);
                }
            }
            if !span.answered && self.revises_in_place(span) {
                return self.revise_call(id, span, work);
            }
        }
        self.push_named(Namespace::Call, id, work);
    }

    /// Cleans what a call does, leaves out what names no command or file, and counts both.
    fn understood(&mut self, work: Vec<Body>) -> Vec<Body> {
        let mut kept = Vec::new();
        for body in work {
            let body = clean::work(body, &self.setting);
            let calls = &mut self.summary.calls;
            match &body {
                Some(Body::Tool(tool)) if tools::is_familiar(&tool.name) => {}
                Some(Body::Tool(_)) | None => calls.unread += 1,
                Some(_) => calls.understood += 1,
            }
            kept.extend(body);
        }
        kept
    }

    /// A call can gain items only while nothing follows it.
    fn revise_call(&mut self, id: &str, mut span: Span, mut work: Vec<Body>) {
        let further = work.split_off(work.len().min(span.count as usize));
        for (ordinal, body) in span.ordinals().zip(work) {
            self.replace(ordinal, body);
        }
        if span.ordinals().end == self.len() {
            span.count += further.len() as u32;
            self.spans.insert(Namespace::Call.key(id), span);
            for body in further {
                self.push(body);
            }
        }
    }

    /// The result of the call with this id; with "", of the latest call that had none.
    pub fn result(&mut self, id: &str, outcome: Outcome, output: &str) {
        let Some(span) = self.spans.get_mut(&Namespace::Call.key(id)) else {
            return;
        };
        let was_answered = std::mem::replace(&mut span.answered, outcome != Outcome::Pending);
        let span = *span;
        if outcome == Outcome::Pending {
            return self.answer(span, outcome, output);
        }
        if self.close_exchange(id, outcome, output) {
            return;
        }
        // What a call that ran has printed may quote anything.
        let has_run = matches!(outcome, Outcome::Passed | Outcome::Ran | Outcome::Exit(_));
        if !has_run && let Some(refusal) = Refusal::read(output) {
            self.answer(span, Outcome::Refused, "");
            if !was_answered {
                self.dialog_answer(refusal.reason);
            }
        } else if let Some(job) = background::started_job(output)
            && self.is_command(id)
        {
            self.answer(span, Outcome::Unknown, "");
            self.runs_as_job(id, job);
        } else {
            self.answer(span, outcome, output);
        }
    }

    pub(super) fn answer_last(&mut self, outcome: Outcome, output: &str) {
        let detail = self.setting.detail;
        if let Some(item) = self.items.last_mut() {
            clean::answer(&mut item.body, outcome, output, detail);
        }
    }

    pub(super) fn answer(&mut self, call: Span, outcome: Outcome, output: &str) {
        let detail = self.setting.detail;
        for ordinal in call.ordinals() {
            if let Some(item) = self.item_to_change(ordinal) {
                clean::answer(&mut item.body, outcome, output, detail);
            }
        }
    }

    /// The first item of the call with this id: to tell a command from an edit, or see its outcome.
    pub fn called(&mut self, id: &str) -> Option<&Body> {
        let span = *self.spans.get(&Namespace::Call.key(id))?;
        let first = span.ordinals().next()?;
        Some(&self.item(first)?.body)
    }

    /// Whether the call with this id was a command, whose result is read differently from any other.
    pub fn is_command(&mut self, id: &str) -> bool {
        matches!(self.called(id), Some(Body::Command(_)))
    }

    /// Whether the latest call with this id has its result.
    pub fn answered(&self, id: &str) -> bool {
        self.span(Namespace::Call, id)
            .is_some_and(|span| span.answered)
    }
}
