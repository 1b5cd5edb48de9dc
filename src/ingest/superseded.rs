//! A name that has moved, for the callers that have not.

pub mod project {
    #[allow(unused_imports)]
    pub use crate::platform::git::project_of as resolve;
}
