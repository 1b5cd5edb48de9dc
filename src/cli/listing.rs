//! How a session is named in a list, by `deja sessions` and `deja search` alike.

use anyhow::Result;
use itertools::Itertools;

use super::app::{App, Style, local_time};
use super::wrap::{self, Line};
use crate::model::{Session, Time};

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

    /// The project, the machine and the branch, each after a gap. The project gives way to fit them
    /// into `room`.
    fn place(&self, app: &App, room: usize) -> String {
        let mut rest = String::new();
        if let Some(machine) = &self.session.machine {
            rest += &format!("  on {machine}");
        }
        if let Some(branch) = self.branch {
            rest += &format!("  {branch}");
        }
        let Some(project) = &self.session.project else {
            return rest;
        };
        let path = app.tilde(project.as_str());
        let room = room.saturating_sub(wrap::columns(&rest) + 2);
        if wrap::columns(&path) <= room {
            return format!("  {path}{rest}");
        }
        // Its last name is shown however little room there is.
        let ends = path.match_indices(['/', '\\']).map(|(at, _)| &path[at..]);
        let end = ends.find_or_last(|end| wrap::columns(end) < room);
        format!("  …{}{rest}", end.unwrap_or(&path))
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
