//! Painting the screen. Every text passes through [`Pen`], which makes it safe and styles it.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style as Look};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, BorderType, Clear, List, ListState, Padding};

use super::input::Input;
use super::menu::Menu;
use super::state::{Dialog, HITS, RECENT, Screen};
use crate::cli::app::{Style, count};
use crate::cli::narrowed::Bound;
use crate::cli::wrap;
use crate::model::Time;
use crate::query::names;
use crate::query::search::{Hit, Results};
use crate::text;

/// From this width the preview stands beside the list.
const WIDE: u16 = 140;
/// A list with this many rows has room for each hit's snippet.
const TALL: u16 = 6;
const MENU_COLUMNS: u16 = 60;
const WHEN_COLUMNS: usize = 6;
const AGENT_COLUMNS: usize = 11;
const PROJECT_COLUMNS: usize = 14;

type Keys = &'static [(&'static str, &'static str)];
const LIST_KEYS: Keys = &[
    ("enter", "read"),
    ("^R", "resume"),
    ("^O", "hand off"),
    ("^Y", "copy id"),
    ("^X", "forget"),
    ("esc", "quit"),
];
const READER_KEYS: Keys = &[
    ("↑↓ space", "scroll"),
    ("n N", "next, previous"),
    ("o", "output"),
    ("^R", "resume"),
    ("esc", "back"),
];
const MENU_KEYS: Keys = &[("↑↓", "move"), ("enter", "choose"), ("esc", "back")];
const FORGET_KEYS: Keys = &[("y", "forget"), ("any other key", "keep")];

#[derive(Clone, Copy)]
struct Pen {
    has_colour: bool,
}

impl Pen {
    fn coloured(self, colour: Color) -> Look {
        if self.has_colour {
            Look::new().fg(colour)
        } else {
            Look::new()
        }
    }

    fn accent(self, text: &str) -> Span<'static> {
        self.span(Style::Plain, text)
            .style(self.coloured(Color::Cyan).bold())
    }

    fn span(self, style: Style, text: &str) -> Span<'static> {
        let look = match style {
            Style::Plain => Look::new(),
            Style::Heading => Look::new().bold(),
            Style::Faint => Look::new().dim(),
            Style::Match if self.has_colour => self.coloured(Color::Yellow).bold(),
            Style::Match => Look::new().reversed(),
            Style::Good => self.coloured(Color::Green),
            Style::Bad => self.coloured(Color::Red),
        };
        Span::styled(text::printable(text).into_owned(), look)
    }

    fn line(self, line: &[(Style, String)]) -> Line<'static> {
        line.iter()
            .map(|(style, text)| self.span(*style, text))
            .collect()
    }

    fn text(self, lines: &[wrap::Line]) -> Text<'static> {
        lines.iter().map(|line| self.line(line)).collect()
    }

    fn list(self, frame: &mut Frame, area: Rect, rows: Vec<Text<'static>>, state: &mut ListState) {
        let list = List::new(rows)
            .highlight_symbol(self.accent("▌ "))
            .repeat_highlight_symbol(true);
        frame.render_stateful_widget(
            list.highlight_style(Look::new().bold()).scroll_padding(1),
            area,
            state,
        );
    }

    fn input(self, frame: &mut Frame, area: Rect, input: &Input, placeholder: &str) {
        let (shown, cursor) = input.window(area.width.saturating_sub(2).into());
        let typed = if input.text().is_empty() {
            self.span(Style::Faint, placeholder)
        } else {
            self.span(Style::Plain, &shown)
        };
        frame.render_widget(Line::from(vec![self.accent("> "), typed]), area);
        frame.set_cursor_position((area.x + 2 + cursor as u16, area.y));
    }
}

pub fn screen(frame: &mut Frame, screen: &mut Screen<'_>) {
    let pen = Pen {
        has_colour: screen.app.context.env.variable("NO_COLOR").is_none(),
    };
    let footer = footer(pen, screen, frame.area().width.into());
    let [body, foot] =
        Layout::vertical([Fill(1), Length(footer.height() as u16)]).areas(frame.area());
    if screen.is_reading {
        preview(pen, frame, body, screen);
    } else {
        let [prompt, filters, rest] = Layout::vertical([Length(1), Length(1), Fill(1)]).areas(body);
        let [list, detail] = if rest.width >= WIDE {
            Layout::horizontal([Fill(1), Fill(1)])
                .spacing(2)
                .areas(rest)
        } else {
            Layout::vertical([Fill(1), Fill(1)]).areas(rest)
        };
        header(pen, frame, [prompt, filters], screen);
        hits(pen, frame, list, screen);
        preview(pen, frame, detail, screen);
    }
    frame.render_widget(footer, foot);
    if let Some(Dialog::Menu(open)) = &mut screen.dialog {
        menu(pen, frame, body, open);
    }
}

fn header(pen: Pen, frame: &mut Frame, [prompt, filters]: [Rect; 2], screen: &Screen<'_>) {
    let found = screen.results.hits.len();
    let limit = if screen.query().is_empty() {
        RECENT
    } else {
        HITS
    };
    let status = match found {
        _ if screen.is_indexing => format!(" {found} so far, still indexing"),
        _ if found >= limit => format!(" first {}", count(found, "session")),
        _ => format!(" {}", count(found, "session")),
    };
    let [typed, counted] = Layout::horizontal([Fill(1), Length(status.len() as u16)]).areas(prompt);
    pen.input(frame, typed, &screen.input, "words, or a session's id");
    frame.render_widget(pen.span(Style::Faint, &status), counted);
    let project = screen
        .filter
        .project
        .as_ref()
        .map(|project| wrap::fit(last_name(project.as_str()), 2 * PROJECT_COLUMNS));
    let chosen = [
        ("tab", project.as_deref().map(str::trim_end), "all projects"),
        ("^G", screen.filter.agent.as_deref(), "all agents"),
        ("^T", screen.period.map(|(name, _)| name), "any time"),
    ];
    let spans = chosen.into_iter().flat_map(|(key, chosen, all)| {
        [
            pen.span(Style::Plain, &format!("  {key} ")),
            chosen.map_or(pen.span(Style::Faint, all), |name| pen.accent(name)),
        ]
    });
    frame.render_widget(Line::from_iter(spans), filters);
}

fn rule(pen: Pen, frame: &mut Frame, area: Rect, left: &str, right: &str) -> Rect {
    let [top, rest] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    let room = usize::from(top.width).saturating_sub(wrap::columns(right) + 4);
    let left = if left.is_empty() {
        String::new()
    } else {
        format!(" {} ", wrap::fit(left, room).trim_end())
    };
    let dashes = "─".repeat((room + 3).saturating_sub(wrap::columns(&left)));
    let spans = [
        pen.span(Style::Faint, "─"),
        pen.span(Style::Plain, &left),
        pen.span(Style::Faint, &(dashes + right)),
    ];
    frame.render_widget(Line::from_iter(spans), top);
    rest
}

fn hits(pen: Pen, frame: &mut Frame, area: Rect, screen: &mut Screen<'_>) {
    let Results {
        unmatched,
        corrected,
        excluded,
        ..
    } = &screen.results;
    let remarks = [
        ("nothing matches", unmatched),
        ("near spelling of", corrected),
        ("without", excluded),
    ];
    let is_filtered_out = screen.results.hits.is_empty() && screen.blame.is_some();
    let remarks = remarks
        .iter()
        .filter(|(_, words)| !words.is_empty() && !is_filtered_out);
    let remarks =
        Vec::from_iter(remarks.map(|(remark, words)| format!("{remark} {}", words.join(", "))));
    let area = rule(pen, frame, area, &remarks.join(" · "), "");
    if screen.results.hits.is_empty() {
        let said = match &screen.blame {
            Some(blame) => format!("  No session. Some match {}.", blame.named(widening)),
            None => "  No session.".to_owned(),
        };
        let said = wrap::lines(&said, Style::Faint, "", area.width.into());
        return frame.render_widget(pen.text(&said), area);
    }
    let width = usize::from(area.width.saturating_sub(2));
    let now = screen.app.now();
    let rows = screen
        .results
        .hits
        .iter()
        .map(|hit| row(pen, hit, screen.query(), now, width, area.height >= TALL));
    pen.list(frame, area, rows.collect(), &mut screen.list);
}

/// What lifts a filter, and its key.
fn widening(bound: Bound) -> String {
    match bound {
        Bound::Project => "in other projects (tab, enter)",
        Bound::Branch => "on other branches",
        Bound::Agent => "of other agents (^G)",
        Bound::Since | Bound::Until => "at other times (^T)",
    }
    .to_owned()
}

fn row(
    pen: Pen,
    hit: &Hit,
    query: &str,
    now: Time,
    width: usize,
    has_snippet: bool,
) -> Text<'static> {
    let session = &hit.session;
    let project = session
        .project
        .as_ref()
        .map_or("", |project| last_name(project.as_str()));
    // A narrow list gives most of its room to the title.
    let column = |text, columns: usize| wrap::fit(text, columns.min(width / 5));
    let when = when(now, hit.time);
    let agent = column(session.id.agent(), AGENT_COLUMNS);
    let project = column(project, PROJECT_COLUMNS);
    let mut first = vec![
        (Style::Faint, format!("{when:>WHEN_COLUMNS$}  {agent}  ")),
        (Style::Good, format!("{project}  ")),
    ];
    let taken = first.iter().map(|(_, text)| wrap::columns(text)).sum();
    let title = wrap::fit(&session.title, width.saturating_sub(taken));
    first.extend(wrap::lines(&title, Style::Plain, query, usize::MAX).concat());
    if !has_snippet || hit.snippet.is_empty() {
        return pen.text(&[first]);
    }
    let margin = WHEN_COLUMNS + 2;
    let mut second = vec![(Style::Plain, " ".repeat(margin))];
    let room = width.saturating_sub(margin);
    second.extend(wrap::snippet(&hit.snippet, Style::Faint, query, room, 1).concat());
    pen.text(&[first, second])
}

fn preview(pen: Pen, frame: &mut Frame, area: Rect, screen: &mut Screen<'_>) {
    let Some(reader) = &mut screen.reader else {
        return;
    };
    let lines = reader.view(area.width.into(), area.height.saturating_sub(1).into());
    let session = &reader.session;
    let id = screen.views.short_id(&session.id);
    let mut facts = vec![id.unwrap_or_else(|_| session.id.to_string())];
    facts.extend(session.machine.as_ref().map(|name| format!("on {name}")));
    if session.source_gone {
        facts.push("deleted by its agent".to_owned());
    }
    facts.extend(names::branch_at(session, reader.ordinal()).map(str::to_owned));
    facts.extend(session.cwd.as_ref().map(|cwd| screen.app.tilde(cwd)));
    let position = format!(" #{} of {}", reader.ordinal(), session.counts.items);
    let area = rule(pen, frame, area, &facts.join(" · "), &position);
    frame.render_widget(pen.text(&lines), area);
}

fn footer(pen: Pen, screen: &Screen<'_>, width: usize) -> Text<'static> {
    let (mut lines, keys) = match (&screen.dialog, &screen.notice) {
        (Some(Dialog::Forget(_, question)), _) => {
            (wrap::lines(question, Style::Bad, "", width), FORGET_KEYS)
        }
        (Some(Dialog::Menu(_)), _) => (Vec::new(), MENU_KEYS),
        (None, Some((style, notice))) => return pen.text(&wrap::lines(notice, *style, "", width)),
        (None, None) if screen.is_reading => (Vec::new(), READER_KEYS),
        (None, None) => (Vec::new(), LIST_KEYS),
    };
    let legend = |(key, meaning): &(&str, &str)| {
        [
            (Style::Heading, (*key).to_owned()),
            (Style::Faint, format!(" {meaning}   ")),
        ]
    };
    lines.push(keys.iter().flat_map(legend).collect());
    pen.text(&lines)
}

fn menu(pen: Pen, frame: &mut Frame, over: Rect, menu: &mut Menu) {
    let [_, below_header] = Layout::vertical([Length(2), Fill(1)]).areas(over);
    let height = u16::try_from(menu.shown().len().max(1) + 3)
        .unwrap_or(u16::MAX)
        .min(below_header.height);
    // Whole rows are cleared, so that no wide character is cut by the border.
    let rows = Rect {
        height,
        ..below_header
    };
    frame.render_widget(Clear, rows);
    let area = Rect {
        width: MENU_COLUMNS.min(rows.width),
        ..rows
    };
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .padding(Padding::right(1));
    let [typed, list] = Layout::vertical([Length(1), Fill(1)]).areas(block.inner(area));
    frame.render_widget(block.title(pen.accent(&format!(" {} ", menu.title))), area);
    pen.input(frame, typed, &menu.input, "type to narrow");
    let entries = menu.shown().into_iter().map(|entry| {
        let label = wrap::fit_end(
            &entry.label,
            usize::from(list.width).saturating_sub(entry.detail.len() + 3),
        );
        pen.text(&[vec![
            (Style::Plain, label),
            (Style::Faint, format!(" {}", entry.detail)),
        ]])
    });
    pen.list(frame, list, entries.collect(), &mut menu.list);
}

fn last_name(path: &str) -> &str {
    path.rsplit('/')
        .find(|name| !name.is_empty())
        .unwrap_or(path)
}

/// `5m` or `3d` within a week, `Mar 14` within a year, and `2024` before that.
fn when(now: Time, then: Time) -> String {
    const UNITS: [(&str, i64); 3] = [
        ("d", Time::DAY),
        ("h", 60 * Time::MINUTE),
        ("m", Time::MINUTE),
    ];
    let elapsed = now.0.saturating_sub(then.0);
    if elapsed >= 7 * Time::DAY {
        let format = if elapsed < 365 * Time::DAY {
            "%b %e"
        } else {
            "%Y"
        };
        return crate::platform::zone::local()
            .to_datetime(then.timestamp())
            .strftime(format)
            .to_string();
    }
    match UNITS.iter().find(|(_, length)| elapsed >= *length) {
        Some((unit, length)) => format!("{}{unit}", elapsed / length),
        None => "now".to_owned(),
    }
}
