//! How a session is named in a list, by `deja sessions` and `deja search` alike.

use anyhow::Result;

use super::app::{App, Style, local_time};
use super::wrap::{self, Line};
use crate::model::{Session, Time};

/// However little room is left, the end of a project's path is shown.
const LEAST_PROJECT_COLUMNS: usize = 12;

pub struct Heading<'a> {
    pub session: &'a Session,
    /// What `deja show` takes.
    pub position: &'a str,
    pub time: Time,
    pub branch: Option<&'a str>,
}

impl Heading<'_> {
    /// The title, and below it where to read on.
    pub fn rows(&self, app: &App) -> Vec<Line> {
        let width = app.size.columns;
        let time = format!("{}  ", local_time(self.time));
        let title = [
            (Style::Faint, time.as_str()),
            (Style::Heading, &self.session.title),
        ];
        let position = format!("  {}", self.position);
        let room = width.saturating_sub(wrap::columns(&position));
        // The position is never cut, since it is there to be copied.
        let mut second = vec![(Style::Good, position)];
        second.extend(wrap::cut(&[(Style::Faint, &self.place(app, room))], room));
        vec![wrap::cut(&title, width), second]
    }

    /// All of it on one row, with the position filled to this many columns.
    pub fn row(&self, app: &App, position_columns: usize) -> Line {
        let spans = [
            (Style::Faint, &*local_time(self.time)),
            (
                Style::Good,
                &format!("  {:position_columns$}", self.position),
            ),
            (Style::Faint, &self.place(app, app.size.columns / 3)),
            (Style::Plain, &format!("  {}", self.session.title)),
        ];
        wrap::cut(&spans, app.size.columns)
    }

    /// The project and the branch, each after a gap. The project gives way to fit them into `room`.
    fn place(&self, app: &App, room: usize) -> String {
        let branch = self
            .branch
            .map_or(String::new(), |name| format!("  {name}"));
        let Some(project) = &self.session.project else {
            return branch;
        };
        let mut project = app.tilde(project.as_str());
        let room = room.saturating_sub(wrap::columns(&branch) + 2);
        let room = room.max(LEAST_PROJECT_COLUMNS);
        if wrap::columns(&project) > room {
            project = wrap::fit_end(&project, room);
        }
        format!("  {}{branch}", project.trim_end())
    }
}

/// Prints a list's entries: all if their number was asked for, and else those that fit the screen.
pub fn print(app: &App, entries: &[Vec<Line>], is_counted: bool) -> Result<()> {
    if is_counted {
        return entries.iter().try_for_each(|rows| app.say_lines(rows));
    }
    let printed = app.say_screenful(entries)?;
    if printed < entries.len() {
        app.remark(format_args!(
            "These {printed} fit the screen. `--limit {}` shows more.",
            entries.len()
        ));
    }
    Ok(())
}
