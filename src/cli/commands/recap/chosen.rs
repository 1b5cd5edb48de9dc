//! The argument of the commands that carry a session on.

use anyhow::Result;

use crate::cli::app::{App, local_time};
use crate::error::UserError;
use crate::hooks::exclusion::excludes_session;
use crate::model::Session;
use crate::query::render::injection::short_id;
use crate::query::{Filter, recap};

#[derive(clap::Args)]
pub struct Chosen {
    /// A session, or a unique start of its id [default: the project's last]
    session: Option<String>,
}

impl Chosen {
    /// It says on stderr which session it took, if none was named.
    pub fn find(&self, app: &App) -> Result<Session> {
        if let Some(prefix) = &self.session {
            return app.query(|views| views.find(prefix));
        }
        let session = app.query(|views| {
            let project = app.project(views, None)?;
            let wanted = |session: &Session| !excludes_session(&app.context, session);
            let last = recap::last_session(views, &Filter::project(&project), app.now(), wanted)?;
            last.ok_or_else(|| {
                let problem = format!("No session ran in {}.", app.tilde(project.as_str()));
                UserError::new(problem, "Name one that `deja sessions` lists.").into()
            })
        })?;
        if !app.wants_json {
            app.remark(format_args!(
                "The project's last session is {}, of {}.",
                short_id(&session.id),
                local_time(session.updated)
            ));
        }
        Ok(session)
    }
}
