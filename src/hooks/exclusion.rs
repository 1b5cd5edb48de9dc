//! The setting `exclude`, as it applies to what hosts ask.
//!
//! The indexer keeps excluded sessions out of the log. These checks cover the asking side, and
//! sessions that were indexed before their directory was excluded.

use crate::config::context::Context;
use crate::model::{ProjectId, Session, SessionId, path};
use crate::query::ViewReader;
use crate::query::render::injection::Injection;

pub fn excludes_session(context: &Context, session: &Session) -> bool {
    let project = session.project.as_ref().map(ProjectId::as_str);
    let mut directories = session.cwd.as_deref().into_iter().chain(project);
    let exclusions = context.settings.exclusions(&context.env);
    let mut sites = session.sites.iter();
    !exclusions.is_empty()
        && (directories.any(|directory| exclusions.covering(directory, None).is_some())
            || sites.any(|site| exclusions.covering_site(site).is_some()))
}

/// Whether a session of the index is excluded. One that is not in the index is the listener's own.
pub fn excludes_id(context: &Context, views: &ViewReader, id: &SessionId) -> bool {
    if views.listed(id.hashed()).is_none() {
        return false;
    }
    match views.session(id.hashed()) {
        Ok(session) => excludes_session(context, &session),
        // Its directory cannot be checked.
        Err(_) => true,
    }
}

/// An injection is one text, so it is withheld whole if it quotes an excluded session.
pub fn excludes_injection(context: &Context, views: &ViewReader, injection: &Injection) -> bool {
    injection
        .sessions
        .iter()
        .any(|id| excludes_id(context, views, id))
}

/// For a process that its host has started for `workspace`. Reasonix names a repository's root,
/// even if it was started in a folder below that, which may be excluded on its own.
pub fn excludes_workspace(context: &Context, workspace: &str) -> bool {
    let started_in = context.env.cwd.to_string_lossy();
    context.excludes(workspace) || lies_in(workspace, &started_in) && context.excludes(&started_in)
}

/// Whether `inner` is `outer` or lies below it.
pub fn lies_in(outer: &str, inner: &str) -> bool {
    path::relative(&path::normalize(outer), &path::normalize(inner)).is_some()
}
