//! What was said after a search hit, so that a model does not stop at a first attempt.

use anyhow::Result;
use itertools::Itertools;

use super::question::Question;
use super::reading;
use crate::analysis::statements::prose;
use crate::query::recall::{self, LaterWord};
use crate::query::search::Hit;
use crate::text::tokens::content_terms;

/// A later turn of any session that takes the hit back.
pub fn reversal(question: &Question<'_>, query: &str, hit: &Hit) -> Result<Option<LaterWord>> {
    // It is looked for where the session began, which for one that moved is another project.
    let began_in = hit.session.project.as_ref();
    if question.scope().is_some_and(|own| began_in != Some(own)) {
        return Ok(None);
    }
    let later = recall::later_word(question.views, query, &hit.session, hit.ordinal)?;
    Ok(later.filter(|later| question.may_quote(&later.session)))
}

/// The last paragraph after the hit, in its own session, that has more than half of the query's words.
pub fn last_mention(question: &Question<'_>, query: &str, hit: &Hit) -> Result<Option<LaterWord>> {
    let asked = content_terms(query).into_iter().unique().collect_vec();
    let is_on_subject = |paragraph: &&str| {
        let terms = content_terms(paragraph);
        2 * asked.iter().filter(|term| terms.contains(term)).count() > asked.len()
    };
    let session = hit.session.id.hashed();
    let mut last = None;
    for loaded in reading::items_from(question.views, session, hit.ordinal + 1) {
        let (ordinal, item) = loaded?;
        if let Some(turn) = item.turn()
            && let Some(paragraph) = prose::lines(&turn.text).into_iter().find(is_on_subject)
            && !item.abandoned
            && !question.views.is_muted(session, item.time)
            && question.may_quote_item(&hit.session, ordinal)?
        {
            last = Some(LaterWord {
                session: hit.session.id.clone(),
                time: item.time,
                ordinal,
                text: prose::plain(paragraph),
            });
        }
    }
    Ok(last)
}
