//! Coming back: `recap`, the project's last session, `resume --put-back` and `secrets`.

mod put_back;
mod secrets;
mod work;

/// A token that is put together here, so that the repository holds nothing like a live one.
fn github_token(seed: &str) -> String {
    format!("ghp_{}", format!("{seed}7Kq2Zx").repeat(4))
}
