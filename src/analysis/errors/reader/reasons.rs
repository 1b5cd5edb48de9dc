//! Which test printed what. A test's name says where something went wrong, and only the lines that
//! explain its failure say what.

use super::Reader;
use crate::analysis::errors::signature::spelled;
use crate::analysis::errors::symptom::Class;
use crate::model::digest;

/// The lines since a runner last reported on a test.
#[derive(Default)]
pub(super) struct Stretch {
    /// How many symptoms came before it. None unless it follows the start or the pass of a test.
    clean_start: Option<usize>,
    /// The position among the symptoms of the failed test that it follows.
    test: Option<usize>,
    /// A digest of all explanations in it. The first alone may be a line that the test always logs.
    reason: Option<u64>,
}

impl Reader<'_> {
    pub(super) fn test_started(&mut self) {
        self.stretch = Stretch {
            clean_start: Some(self.reading.symptoms.len()),
            ..Stretch::default()
        };
    }

    /// The errors that a test printed and then passed were printed on purpose.
    pub(super) fn test_passed(&mut self) {
        if let Some(start) = self.stretch.clean_start {
            let symptoms = &mut self.reading.symptoms;
            let printed = symptoms.split_off(start);
            let is_real = |class| class == Class::Diagnostic;
            symptoms.extend(printed.into_iter().filter(|found| is_real(found.class)));
            self.packaged = self.packaged.min(start);
        }
        self.test_started();
    }

    /// Most runners explain a failure under the test's name, and some above it.
    pub(super) fn test_failed(&mut self, position: Option<usize>, is_explained_above: bool) {
        let ended = std::mem::take(&mut self.stretch);
        let Some(position) = position else {
            return;
        };
        let test = &mut self.reading.symptoms[position];
        if ended.test.is_none() {
            test.reason = test.reason.or(ended.reason);
        }
        if !is_explained_above {
            self.stretch.test = Some(position);
        }
    }

    /// Notes a message that may say why a test failed.
    pub(super) fn explain(&mut self, message: &str) {
        let message = without_type(message);
        let stretch = &mut self.stretch;
        let earlier = stretch.reason.unwrap_or_default().to_le_bytes();
        stretch.reason = Some(digest(&[&earlier, spelled(message).join(" ").as_bytes()]));
        if let Some(position) = stretch.test {
            self.reading.symptoms[position].reason = stretch.reason;
        }
    }
}

/// An exception's message alone, since some of a runner's reporters give its type elsewhere.
fn without_type(message: &str) -> &str {
    let name = message.split([' ', ':']).next().unwrap_or_default();
    let is_type = name.ends_with("Error") || name.ends_with("Exception");
    match message.split_once(": ") {
        Some((_, rest)) if is_type => rest,
        _ => message,
    }
}
