//! The tools `fix`, `how` and `digest`, which give what the views of those names do.

use anyhow::Result;
use itertools::Itertools;

use super::position;
use super::question::Question;
use crate::hooks::exclusion;
use crate::query::render::injection::short_id;
use crate::query::{commands, digest, error_fix};
use crate::text::frame;

pub fn fix(question: &Question<'_>, error: &str) -> Result<Option<String>> {
    let mut fixes = error_fix::fixes(question.views, question.scope(), error)?;
    fixes.retain(|fix| question.may_quote(&fix.session));
    question.page(fixes.iter().map(|fix| {
        let at = position::at_time(question.views, &fix.session, fix.time)?;
        Ok(position::added_to(&fix.to_string(), &fix.session, at))
    }))
}

pub fn how(question: &Question<'_>, words: &str) -> Result<Option<String>> {
    let mut usages = commands::how(question.views, question.project()?, words)?;
    usages.retain(|usage| question.may_quote(&usage.session));
    question.page(usages.iter().map(|usage| {
        let at = position::at_time(question.views, &usage.session, usage.last)?;
        Ok(position::added_to(&usage.to_string(), &usage.session, at))
    }))
}

pub fn digest(question: &Question<'_>, _: &str) -> Result<Option<String>> {
    let Some(digest) = digest::digest(question.views, &question.requester()?)? else {
        return Ok(None);
    };
    if exclusion::excludes_injection(question.context, question.views, &digest) {
        return Ok(None);
    }
    let mut positions = Vec::new();
    for session in &digest.sessions {
        let id = short_id(session);
        let own = digest.evidence.iter().filter(|it| it.0 == session.hashed());
        let ordinals = own.map(|(_, ordinal)| ordinal).unique().join(", ");
        if digest.text.contains(&id) && !ordinals.is_empty() {
            positions.push(format!("{id} at={ordinals}"));
        }
    }
    if positions.is_empty() {
        return Ok(Some(digest.text));
    }
    let positions = frame::defuse(&positions.join("; "));
    let end = format!("Positions: {positions}\n{}", frame::CLOSE);
    Ok(Some(digest.text.replacen(frame::CLOSE, &end, 1)))
}
