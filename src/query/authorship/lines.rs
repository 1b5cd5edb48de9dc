//! Who wrote some lines of a file, as they stand on the disk.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::author::{self, Author};
use super::claims::{Side, Sought, Surroundings};
use super::git::MAX_BYTES;
use super::tree::{self, Tree};
use super::writes;
use crate::error::UserError;
use crate::model::{ProjectId, Time, Token, path};
use crate::platform::Environment;
use crate::query::file_history::below_root;
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::text::fingerprint;

/// A file, or some of its lines.
#[derive(Debug, PartialEq)]
pub struct Target {
    pub path: String,
    /// Counted from 1.
    pub lines: Option<RangeInclusive<usize>>,
}

impl Target {
    /// Reads `PATH`, `PATH:LINE` and `PATH:LINE-LINE`, and `PATH:LINE:COLUMN` as compilers print it.
    pub fn parse(written: &str) -> Result<Self> {
        let mut target = Self {
            path: written.to_owned(),
            lines: None,
        };
        let mut rest = written.trim_end_matches(':');
        for _ in ["column", "line"] {
            if let Some((path, numbers)) = rest.rsplit_once(':')
                && let Some(lines) = line_range(numbers)
            {
                rest = path;
                path.clone_into(&mut target.path);
                target.lines = Some(lines);
            }
        }
        if let Some(lines) = &target.lines {
            let mistake = UserError::usage(
                format!("\"{written}\" names no lines."),
                "They count from 1, and a range names its first line first: PATH:10-20.",
            );
            ensure!(*lines.start() > 0 && !lines.is_empty(), mistake);
        }
        Ok(target)
    }
}

fn line_range(numbers: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = numbers.split_once(['-', ',']).unwrap_or((numbers, numbers));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

impl Surroundings for Tree {
    fn file(&mut self, below: &str) -> Option<Vec<Token>> {
        self.now(below)
    }

    fn earlier(&mut self, below: &str, time: Time) -> Option<Vec<Token>> {
        self.before(below, time)
    }
}

/// The sessions of `project` that wrote these lines of `file`, the one with the most first. The
/// path is absolute, and the range may run past the end.
pub fn of_lines(
    reader: &ViewReader,
    env: &Environment,
    project: &ProjectId,
    file: &Path,
    lines: RangeInclusive<usize>,
) -> Result<Vec<Author>> {
    let text = text_of(file, *lines.start())?;
    let numbered = text.lines().zip(1..);
    let tokens = fingerprint::of_lines(numbered.map(|(line, at)| (line, lines.contains(&at))));
    let whole_path = path::normalize(&file.to_string_lossy());
    let below = below_root(project, &whole_path).unwrap_or(&whole_path);
    let mut sought = Sought::default();
    sought.add(vec![below.to_owned()], &tokens);

    let mut tree = Tree::at(env, tree::root_of(env, project, file));
    let writes = writes::of_project(reader, project)?;
    let claims = sought.claims(reader, project, &writes, Side::Added, &mut tree)?;
    author::of_claims(reader, project, &claims)
}

/// The text of a file that has the line with this number.
fn text_of(file: &Path, line: usize) -> Result<String> {
    let name = file.display();
    let Some(text) = tree::read(file) else {
        let problem = match file.metadata() {
            Ok(found) if found.len() > MAX_BYTES => {
                format!("{name} is larger than {} MiB.", MAX_BYTES >> 20)
            }
            Ok(_) => format!("{name} is no file that can be read."),
            Err(_) => format!("There is no file {name}."),
        };
        let hint = "Without lines, `deja file` lists the sessions that edited it.";
        bail!(UserError::new(problem, hint));
    };
    let count = text.lines().count();
    let too_short = UserError::new(
        format!("{name} has {}.", counted(count, "line")),
        format!("There is no line {line}."),
    );
    ensure!(line <= count, too_short);
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_people_and_compilers_write_them() {
        for (written, path, lines) in [
            ("src/ebb.rs", "src/ebb.rs", None),
            ("src/ebb.rs:7", "src/ebb.rs", Some(7..=7)),
            ("src/ebb.rs:7-9", "src/ebb.rs", Some(7..=9)),
            ("src/ebb.rs:7:21:", "src/ebb.rs", Some(7..=7)),
            ("C:\\tides\\ebb.rs:7", "C:\\tides\\ebb.rs", Some(7..=7)),
            ("notes:ebb.md", "notes:ebb.md", None),
        ] {
            let path = path.to_owned();
            assert_eq!(Target::parse(written).unwrap(), Target { path, lines });
        }
        assert!(Target::parse("ebb.rs:0").is_err() && Target::parse("ebb.rs:9-7").is_err());
    }
}
