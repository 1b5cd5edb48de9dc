//! Mistakes of the person who runs deja, as opposed to faults of deja or of the system.

/// A mistake, with the hint that puts it right. Both are whole sentences.
#[derive(Debug, thiserror::Error)]
#[error("{problem} {hint}")]
pub struct UserError {
    problem: String,
    hint: String,
    exit_code: u8,
}

impl UserError {
    /// The call was well formed, but names something that is not there or cannot be used.
    pub fn new(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            hint: hint.into(),
            exit_code: 1,
        }
    }

    /// The call itself is wrong. It exits with 2, as for an unknown flag.
    pub fn usage(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            exit_code: 2,
            ..Self::new(problem, hint)
        }
    }

    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }
}
