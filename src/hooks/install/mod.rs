//! Wiring deja into agents, and taking it out again.
//!
//! A [`Target`] names an agent's wiring. The [`Installer`] turns it into a
//! [`Plan`], a list of changes worked out without writing, and then applies that or only pretends
//! to. An agent is planned whole, so a file that cannot be edited leaves all its files untouched.

mod assets;
mod binary;
mod change;
mod command_line;
mod edit;
mod hooks;
mod inspect;
mod installer;
mod places;
mod plan;
mod problem;
mod reasonix;
mod receipt;
mod servers;
mod target;
mod uninstall;

pub use self::inspect::inspect;
pub use self::installer::Installer;
pub use self::plan::Plan;
pub use self::target::Target;
