//! Putting what a view found into text for a model.

pub mod budget;
pub mod injection;

use crate::model::path;

/// `file` from the first of `directories` that holds it.
pub fn shortened<'a, 'd>(file: &'a str, directories: impl IntoIterator<Item = &'d str>) -> &'a str {
    directories
        .into_iter()
        .find_map(|directory| path::relative(&path::normalize(directory), file))
        .unwrap_or(file)
}

/// `1 time`, `2 times`.
pub fn counted(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}
