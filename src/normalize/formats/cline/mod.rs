//! Cline's two generations. The older, [`Tasks`], is also that of Roo Code and Kilo Code.

mod sessions;
mod tasks;
mod xml;

pub use self::sessions::Sessions;
pub use self::tasks::Tasks;
