//! Where a transcript goes back to.
//!
//! Its logged path may come from another machine or from anybody's archive. So only the part that
//! the store's own patterns describe is taken from it, and the root is always one of this machine's.

use std::path::{Component, Path, PathBuf};

use crate::ingest::{Root, Store, expand};
use crate::platform::Environment;

pub struct Destination {
    pub root: PathBuf,
    pub path: PathBuf,
}

/// Where it was, if that is below one of the `known` roots, and else below the agent's usual one.
/// None if `source` is no path of this store.
pub fn destination(
    store: &Store,
    source: &str,
    known: &[Root],
    env: &Environment,
) -> Option<Destination> {
    let location = store.locations.first()?;
    // An agent reads a plain file wherever it reads a compressed one.
    let source = source.trim_end_matches(".zst");
    let below = location
        .files
        .iter()
        .find_map(|it| below_root(it, source))?;
    let mut own_roots = known
        .iter()
        .filter(|root| root.location.roots == location.roots);
    let root = match own_roots.find(|root| root.path.join(&below) == Path::new(source)) {
        Some(root) => root.path.clone(),
        None => expand(location.roots.first()?, env).into_iter().next()?,
    };
    Some(Destination {
        path: root.join(below),
        root,
    })
}

/// The end of `source` that has the first folder, the depth and the extension of `pattern`.
fn below_root(pattern: &str, source: &str) -> Option<PathBuf> {
    let names: Vec<_> = source.split(['/', '\\']).collect();
    let parts: Vec<_> = pattern.split('/').collect();
    let start = if parts.contains(&"**") {
        names.iter().rposition(|name| *name == parts[0])?
    } else {
        names.len().checked_sub(parts.len())?
    };
    let ending = pattern.rsplit(['/', '}', '*']).next()?;
    let is_plain = |name: &&str| {
        let mut components = Path::new(name).components();
        matches!(components.next(), Some(Component::Normal(_)))
    };
    let names = &names[start..];
    let fits = names[0] == parts[0] && source.ends_with(ending) && names.iter().all(is_plain);
    fits.then(|| names.iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_of_the_stores_own_shape_is_taken() {
        let lines = "projects/*/{id}.jsonl";
        let dated = "sessions/**/rollout-*.jsonl";
        for (pattern, source, below) in [
            (
                lines,
                "/a/projects/projects/t/1.jsonl",
                Some("projects/t/1.jsonl"),
            ),
            (
                lines,
                r"C:\a\projects\t\1.jsonl",
                Some("projects/t/1.jsonl"),
            ),
            (lines, "/a/projects/../1.jsonl", None),
            (lines, "/a/projects/t/settings.json", None),
            (lines, "1.jsonl", None),
            (
                dated,
                "/a/sessions/26/3/rollout-1.jsonl",
                Some("sessions/26/3/rollout-1.jsonl"),
            ),
            (dated, "/a/sessions/../../rollout-1.jsonl", None),
        ] {
            assert_eq!(
                below_root(pattern, source),
                below.map(PathBuf::from),
                "{source}"
            );
        }
    }
}
