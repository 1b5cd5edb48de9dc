//! Cline's two generations. The older, [`Tasks`], is also that of Roo Code and Kilo Code.

mod sessions;
mod tasks;
mod xml;

pub use sessions::Sessions;
pub use tasks::Tasks;
