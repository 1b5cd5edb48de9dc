//! The commands of a project, each form with how often it passed and failed.
//!
//! Each step that ran is stored ([`stored`]), and the runs are gathered into [`form`]s when asked.
//! [`how()`] answers a question; [`habits`] and [`command_line`] speak unasked, and so name only
//! harmless commands.

mod advice;
mod form;
mod how;
mod stored;

pub use self::advice::command_line;
pub(super) use self::advice::{habits, has_passed_since};
pub use self::how::how;
pub(super) use self::stored::Commands;
