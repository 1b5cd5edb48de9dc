//! Which filter is to blame for an empty result.

use anyhow::Result;

use crate::query::Filter;

/// One of the things that a [`Filter`] can be narrowed by.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Project,
    Branch,
    Agent,
    Since,
    Until,
}

impl Bound {
    const ALL: [Self; 5] = [
        Self::Project,
        Self::Branch,
        Self::Agent,
        Self::Since,
        Self::Until,
    ];

    /// `filter` without this bound. None if it has no such bound.
    fn lifted(self, filter: &Filter) -> Option<Filter> {
        let mut wider = filter.clone();
        let was_set = match self {
            Self::Project => wider.project.take().is_some(),
            Self::Branch => wider.branch.take().is_some(),
            Self::Agent => wider.agent.take().is_some(),
            Self::Since => wider.since.take().is_some(),
            Self::Until => wider.until.take().is_some(),
        };
        was_set.then_some(wider)
    }
}

/// What has to be lifted for something to be found.
pub enum Blame {
    /// Any one of these.
    Either(Vec<Bound>),
    /// All of these.
    Together(Vec<Bound>),
}

impl Blame {
    /// For a filter with which nothing is found. None if nothing is found without it either.
    pub fn find(filter: &Filter, finds: impl Fn(&Filter) -> Result<bool>) -> Result<Option<Self>> {
        let mut set = Vec::new();
        let mut decisive = Vec::new();
        for bound in Bound::ALL {
            let Some(wider) = bound.lifted(filter) else {
                continue;
            };
            set.push(bound);
            if finds(&wider)? {
                decisive.push(bound);
            }
        }
        if !decisive.is_empty() {
            return Ok(Some(Self::Either(decisive)));
        }
        if set.len() < 2 || !finds(&Filter::default())? {
            return Ok(None);
        }
        // A bound is not to blame if something is found with it, and with those cleared before it.
        let mut blamed = set.clone();
        for bound in set {
            let others = blamed.iter().filter(|other| **other != bound);
            let wider = others.fold(filter.clone(), |filter, other| {
                other.lifted(&filter).unwrap_or(filter)
            });
            if finds(&wider)? {
                blamed.retain(|other| *other != bound);
            }
        }
        Ok(Some(Self::Together(blamed)))
    }

    /// The bounds as "a or b", or "a and b".
    pub fn named(&self, name: impl Fn(Bound) -> String) -> String {
        let (bounds, conjunction) = match self {
            Self::Either(bounds) => (bounds, " or "),
            Self::Together(bounds) => (bounds, " and "),
        };
        let names: Vec<_> = bounds.iter().copied().map(name).collect();
        names.join(conjunction)
    }
}
