//! What the writer does on request or after damage, beside indexing.

pub mod forget;
pub mod orphans;
pub mod scrub;
pub mod selection;
pub mod transfer;
pub mod verify;
