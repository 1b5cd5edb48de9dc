//! Which sessions are one project.

use anyhow::Result;

use super::reader::ViewReader;
use crate::model::{ProjectId, SessionHash};

impl ViewReader {
    /// Whether any of a session's turns belong to `project`.
    pub fn is_in(&self, project: &ProjectId, session: SessionHash) -> bool {
        let listed = self.listed(session);
        listed.is_some_and(|listed| listed.project_hash() == project.hashed())
    }

    /// Whether this item does. A session may have moved from one repository to another.
    pub fn is_item_in(
        &self,
        project: &ProjectId,
        session: SessionHash,
        _ordinal: u32,
    ) -> Result<bool> {
        Ok(self.is_in(project, session))
    }
}
