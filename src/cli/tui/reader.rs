//! A window on one session, which loads only the items in view, however long the session is.

use std::collections::HashMap;

use crate::cli::app::Style;
use crate::cli::commands::show::layout::{self, Layout};
use crate::cli::wrap::{self, Line};
use crate::model::{Role, Session};
use crate::query::ViewReader;

/// A line of the session: the number of its item, and its place among that item's lines.
type Position = (u32, usize);

pub struct Reader {
    pub session: Session,
    views: ViewReader,
    query: String,
    width: usize,
    height: usize,
    is_full: bool,
    laid_out: HashMap<u32, Vec<Line>>,
    top: Position,
    /// Until it is scrolled, the top follows the item's best match through every resizing.
    is_on_match: bool,
}

impl Reader {
    pub fn new(views: ViewReader, session: Session, query: &str, ordinal: u32) -> Self {
        // A match in the title has no item.
        let ordinal = if ordinal < session.counts.items {
            ordinal
        } else {
            0
        };
        Self {
            session,
            views,
            query: query.to_owned(),
            width: 0,
            height: 0,
            is_full: false,
            laid_out: HashMap::new(),
            top: (ordinal, 0),
            is_on_match: true,
        }
    }

    /// The number of the item at the top.
    pub fn ordinal(&self) -> u32 {
        self.top.0
    }

    pub fn page(&self) -> isize {
        self.height.saturating_sub(1).max(1) as isize
    }

    pub fn view(&mut self, width: usize, height: usize) -> Vec<Line> {
        if self.width != width {
            self.width = width;
            self.laid_out.clear();
        }
        self.height = height;
        self.top = self.existing_top();
        let from = self.filling_top();
        let positions = self.walk(from, height, Self::below);
        positions
            .into_iter()
            .filter_map(|(ordinal, row)| self.lines(ordinal).get(row).cloned())
            .collect()
    }

    pub fn scroll(&mut self, by: isize) {
        self.top = self.existing_top();
        let from = self.filling_top();
        let passed = self.walk(
            from,
            by.unsigned_abs() + 1,
            if by < 0 { Self::above } else { Self::below },
        );
        self.go_to(passed.last().copied().unwrap_or(from));
    }

    pub fn go_to_start(&mut self) {
        self.go_to((0, 0));
    }

    pub fn go_to_end(&mut self) {
        self.go_to((self.session.counts.items.saturating_sub(1), usize::MAX));
    }

    fn go_to(&mut self, top: Position) {
        self.top = top;
        self.is_on_match = false;
    }

    /// Moves to the nearest item that matches the query, or without one to the nearest prompt. False if there is none.
    pub fn go_to_match(&mut self, is_forward: bool) -> bool {
        let is_wanted = |ordinal: &u32| self.is_match(*ordinal);
        let found = if is_forward {
            (self.top.0 + 1..self.session.counts.items).find(is_wanted)
        } else {
            (0..self.top.0).rfind(is_wanted)
        };
        let Some(ordinal) = found else { return false };
        self.top = (ordinal, 0);
        self.is_on_match = true;
        true
    }

    fn is_match(&self, ordinal: u32) -> bool {
        let Ok(Some(item)) = self.views.item(self.session.id.hashed(), ordinal) else {
            return false;
        };
        if self.query.is_empty() {
            item.turn().is_some_and(|turn| turn.role == Role::User)
        } else {
            layout::matches(&self.query, &item)
        }
    }

    /// Switches between excerpts of output and edits, and all that the views hold.
    pub fn toggle_output(&mut self) {
        self.is_full = !self.is_full;
        self.laid_out.clear();
    }

    /// Never empty.
    fn lines(&mut self, ordinal: u32) -> &[Line] {
        let layout = Layout {
            session: &self.session,
            query: &self.query,
            width: self.width,
            is_full: self.is_full,
        };
        self.laid_out.entry(ordinal).or_insert_with(|| {
            let mut lines = match self.views.item(self.session.id.hashed(), ordinal) {
                Ok(item) => item.map_or_else(Vec::new, |item| layout.item(ordinal as usize, &item)),
                Err(error) => wrap::lines(&format!("{error:#}"), Style::Bad, "", layout.width),
            };
            lines.resize(lines.len().max(1), Line::new());
            lines
        })
    }

    /// The top as a line that exists in the present layout.
    fn existing_top(&mut self) -> Position {
        let (ordinal, row) = self.top;
        let height = self.height;
        if self.is_on_match {
            return (ordinal, layout::focus(self.lines(ordinal), height));
        }
        (ordinal, row.min(self.lines(ordinal).len() - 1))
    }

    /// The top, moved up as far as it takes to fill the window.
    fn filling_top(&mut self) -> Position {
        let missing = self
            .height
            .saturating_sub(self.walk(self.top, self.height, Self::below).len());
        self.walk(self.top, missing + 1, Self::above)
            .pop()
            .unwrap_or(self.top)
    }

    /// Up to `count` positions, starting with `from`.
    fn walk(
        &mut self,
        from: Position,
        count: usize,
        next: fn(&mut Self, Position) -> Option<Position>,
    ) -> Vec<Position> {
        std::iter::successors(Some(from), |place| next(self, *place))
            .take(count)
            .collect()
    }

    fn below(&mut self, (ordinal, row): Position) -> Option<Position> {
        if row + 1 < self.lines(ordinal).len() {
            return Some((ordinal, row + 1));
        }
        (ordinal + 1 < self.session.counts.items).then_some((ordinal + 1, 0))
    }

    fn above(&mut self, (ordinal, row): Position) -> Option<Position> {
        match row.checked_sub(1) {
            Some(row) => Some((ordinal, row)),
            None => ordinal
                .checked_sub(1)
                .map(|ordinal| (ordinal, self.lines(ordinal).len() - 1)),
        }
    }
}
