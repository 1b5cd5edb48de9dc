//! Where agents and their wrappers put the worktrees that they make, and later remove.

/// The folders that hold worktrees. The two names below them are the repository's and the worktree's.
const LAYOUTS: &[(&str, Order)] = &[
    ("/.claude-worktrees/", Order::RepositoryFirst),
    ("/.codex/worktrees/", Order::RepositoryLast),
    ("/.cursor/worktrees/", Order::RepositoryFirst),
    ("/.windsurf/worktrees/", Order::RepositoryFirst),
    ("/conductor/workspaces/", Order::RepositoryFirst),
];
/// What follows a repository's name in that of a folder of worktrees beside it.
const BESIDE: &[&str] = &[".worktrees/", "-worktrees/", "_worktrees/"];

#[derive(Clone, Copy)]
enum Order {
    RepositoryFirst,
    RepositoryLast,
}

/// What a path alone says of a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Worktree<'a> {
    pub root: &'a str,
    /// The name of the repository's folder.
    pub name: &'a str,
    /// The repository's path, where the layout tells it.
    pub beside: Option<&'a str>,
}

impl<'a> Worktree<'a> {
    /// The worktree that a normalized `directory` lies in.
    pub fn around(directory: &'a str) -> Option<Self> {
        for (folders, order) in LAYOUTS {
            let Some((above, below)) = directory.split_once(folders) else {
                continue;
            };
            let mut names = below.split('/');
            let (first, second) = (names.next()?, names.next()?);
            let length = above.len() + folders.len() + first.len() + 1 + second.len();
            let name = match order {
                Order::RepositoryFirst => first,
                Order::RepositoryLast => second,
            };
            return Some(Self {
                root: &directory[..length],
                // Cursor adds the kind of window: `tides__WSL__Ubuntu_`.
                name: name.split_once("__").map_or(name, |(name, _)| name),
                beside: None,
            });
        }
        BESIDE
            .iter()
            .find_map(|ending| Self::beside(directory, ending))
    }

    fn beside(directory: &'a str, ending: &str) -> Option<Self> {
        let (repository, below) = directory.split_once(ending)?;
        let (_, name) = repository.rsplit_once('/')?;
        let own_name = below.split('/').next()?;
        if name.is_empty() {
            return None;
        }
        Some(Self {
            root: &directory[..repository.len() + ending.len() + own_name.len()],
            name,
            beside: Some(repository),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_tells_the_root_and_the_repositorys_name() {
        for root in [
            "/home/ann/.codex/worktrees/1f/tides",
            "C:/Users/ann/.cursor/worktrees/tides__WSL__Ubuntu_/abc",
            "/home/ann/conductor/workspaces/tides/oslo",
            "/home/ann/.claude-worktrees/tides/brave-turing",
            "/srv/tides.worktrees/fix",
        ] {
            let directory = format!("{root}/src");
            let found = Worktree::around(&directory).unwrap();
            assert_eq!((found.root, found.name), (root, "tides"));
        }
        for other in ["/srv/tides/.worktrees/fix", "/home/ann/.codex/worktrees/1f"] {
            assert_eq!(Worktree::around(other), None);
        }
    }
}
