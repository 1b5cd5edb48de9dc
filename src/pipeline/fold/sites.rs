//! Where a session ran, from what was seen of its directories and what its records name.

use serde::{Deserialize, Serialize};

use crate::model::{Move, ProjectId, Site, path};
use crate::normalize::Stay;

/// The latest that was seen of each directory and repository, in the order in which they came.
#[derive(Default, Serialize, Deserialize)]
pub struct Sightings(Vec<Site>);

/// A session's [`sites`](crate::model::Session::sites) and [`moves`](crate::model::Session::moves).
#[derive(Default)]
pub struct Route {
    pub sites: Vec<Site>,
    pub moves: Vec<Move>,
}

impl Sightings {
    pub fn learn(&mut self, site: &Site) {
        let is_same =
            |known: &&mut Site| known.directory == site.directory && known.mark() == site.mark();
        match self.0.iter_mut().find(is_same) {
            // A plain folder that took the path later is not the one in which the session ran.
            Some(known) if site.repository.is_none() => known.folder = known.folder.or(site.folder),
            Some(known) => {
                known.project = site.project.clone();
                let earlier = std::mem::replace(&mut known.repository, site.repository.clone());
                // The agent may have recorded a remote that has been changed since.
                if let (Some(earlier), Some(now)) = (&earlier, &mut known.repository) {
                    let others = earlier.other_remotes.iter().map(String::as_str);
                    for url in others.chain(earlier.url()) {
                        now.add_remote(url);
                    }
                }
            }
            None => self.0.push(site.clone()),
        }
    }

    /// For a store that does not name the directory itself.
    pub fn first_directory(&self) -> Option<&str> {
        Some(&self.0.first()?.directory)
    }

    /// Where the session began. The first repository that fits counts, since another may have taken
    /// the path by the time that the session was looked at again.
    pub fn start(&self, directory: &str, project: Option<&ProjectId>, url: Option<String>) -> Site {
        // An earlier version may have spelled it otherwise.
        let project = ProjectId::new(project.map_or(directory, ProjectId::as_str));
        let mut start = Site::unseen(directory, project);
        start.url = self.0.iter().find_map(|seen| seen.url.clone()).or(url);
        for seen in &self.0 {
            if seen.directory != start.directory || start.repository.is_some() {
                continue;
            }
            if start.may_become(seen) {
                start.project = seen.project.clone();
                start.folder = seen.folder;
                start.repository = seen.repository.clone();
            } else if seen.repository.is_none() && seen.folder.is_some() {
                start.project = seen.project.clone();
                start.folder = seen.folder;
            } else if seen.repository.is_some() && seen.folder.is_none() && start.url.is_some() {
                // It was a repository of its own, inside the one that is still there.
                start.project = ProjectId::new(directory);
            }
        }
        start
    }

    /// A stay outside all repositories, as in `/tmp`, is no move.
    pub fn route(&self, start: Site, stays: &[Stay]) -> Route {
        let mut route = Route {
            sites: vec![start],
            moves: Vec::new(),
        };
        let is_elsewhere =
            |seen: &&Site| seen.repository.is_some() && seen.directory != route.sites[0].directory;
        let others: Vec<&Site> = self.0.iter().filter(is_elsewhere).collect();
        if others.is_empty() {
            return route;
        }
        let mut current = 0;
        for stay in stays {
            let directory = path::normalize(&stay.directory);
            let candidates = std::iter::once(&route.sites[0]).chain(others.iter().copied());
            let Some(found) = nearest(candidates, &directory).cloned() else {
                continue;
            };
            let known = route.sites.iter().position(|it| it.top() == found.top());
            let site = known.unwrap_or(route.sites.len());
            if known.is_none() {
                route.sites.push(found);
            }
            if route.sites[site].project != route.sites[current].project {
                let first_item = stay.first_item;
                route.moves.push(Move { first_item, site });
                current = site;
            }
        }
        route
    }
}

/// The innermost of the sites that hold `directory`. Of equal ones, the first.
fn nearest<'a>(sites: impl Iterator<Item = &'a Site>, directory: &str) -> Option<&'a Site> {
    let distances = sites.filter_map(|site| {
        if site.directory == directory {
            return Some((0, site));
        }
        Some((path::relative(site.top(), directory)?.len(), site))
    });
    let (_, nearest) = distances.min_by_key(|(distance, _)| *distance)?;
    Some(nearest)
}
