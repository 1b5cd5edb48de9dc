//! The screen, driven by keys over a small indexed history.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::{Color, Modifier};
use serde_json::json;

use super::keys::Effect;
use super::state::Screen;
use crate::cli::app::App;
use crate::cli::wrap;
use crate::platform::Environment;

fn history(variables: &[(&str, &str)]) -> (tempfile::TempDir, App) {
    let home = tempfile::tempdir().unwrap();
    let long: Vec<_> = (0..80)
        .map(|turn| {
            format!(
                "gauge {turn}{}",
                if turn % 30 == 20 { " drifts" } else { "" }
            )
        })
        .collect();
    let sessions = [
        ("old", "/srv/gauges", "2026-03-01", long),
        (
            "new",
            "/srv/潮汐",
            "2026-03-02",
            vec![
                "横浜の潮汐表 \x1b]0;title\x07harbour".repeat(9),
                "slack water".into(),
            ],
        ),
    ];
    let folder = home.path().join(".claude/projects/all");
    std::fs::create_dir_all(&folder).unwrap();
    for (id, cwd, date, turns) in sessions {
        let line = |(turn, text): (usize, &String)| {
            let role = ["user", "assistant"][turn % 2];
            let record = json!({
                "type": role, "uuid": format!("{id}-{turn}"), "sessionId": id, "cwd": cwd,
                "timestamp": format!("{date}T09:00:00Z"),
                "message": { "role": role, "content": [{ "type": "text", "text": text }] },
            });
            format!("{record}\n")
        };
        std::fs::write(
            folder.join(format!("{id}.jsonl")),
            turns.iter().enumerate().map(line).collect::<String>(),
        )
        .unwrap();
    }
    let variables = variables
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    let app = App::new(Environment::new(home.path(), home.path(), variables), false).unwrap();
    (home, app)
}

/// `^` holds Ctrl for the next letter.
fn press(screen: &mut Screen<'_>, keys: &str) -> Option<Effect> {
    let mut keys = keys.chars();
    let mut effect = None;
    while let Some(key) = keys.next() {
        effect = screen.handle(Event::Key(match key {
            '^' => KeyEvent::new(KeyCode::Char(keys.next().unwrap()), KeyModifiers::CONTROL),
            '\n' => KeyCode::Enter.into(),
            '\t' => KeyCode::Tab.into(),
            '\x1b' => KeyCode::Esc.into(),
            key => KeyCode::Char(key).into(),
        }));
    }
    effect
}

fn drawn(screen: &mut Screen<'_>, width: u16, height: u16) -> Buffer {
    screen.search();
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal
        .draw(|frame| crate::cli::tui::draw::screen(frame, screen))
        .unwrap()
        .buffer
        .clone()
}

fn shown(screen: &mut Screen<'_>) -> String {
    let buffer = drawn(screen, 80, 24);
    let mut text = String::new();
    for row in buffer.content.chunks(80) {
        let mut cells = row.iter();
        while let Some(cell) = cells.next() {
            text += cell.symbol();
            cells
                .by_ref()
                .take(wrap::columns(cell.symbol()).saturating_sub(1))
                .count();
        }
        text.push('\n');
    }
    text
}

#[test]
fn it_lists_recent_sessions_and_narrows_by_query_and_filter() {
    let (_home, app) = history(&[]);
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    let all = shown(screen);
    assert!(
        all.contains("2 sessions")
            && all.find("横浜の潮汐表 harbour").unwrap() < all.find("gauge 0").unwrap(),
        "{all}"
    );
    assert!(!all.contains("title"), "{all}");
    press(screen, "drifts");
    let found = shown(screen);
    assert!(
        found.contains("1 session") && found.contains("0 drifts") && !found.contains("横浜"),
        "{found}"
    );
    press(screen, "\t潮\n");
    assert!(shown(screen).contains("Some match in other projects"));
    press(screen, "^w");
    assert!(shown(screen).contains("slack water"));
    press(screen, "^tday\n");
    assert!(shown(screen).contains("0 sessions"));
}

#[test]
fn it_opens_on_the_current_project_with_snippets_and_finds_any_id() {
    let (_home, mut app) = history(&[]);
    app.context.env.cwd = "/srv/gauges".into();
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    let opened = shown(screen);
    assert!(
        opened.contains("1 session") && !opened.contains("横浜"),
        "{opened}"
    );
    press(screen, "drifts");
    let found = shown(screen);
    assert!(found.lines().nth(4).unwrap().contains("drifts"), "{found}");
    press(screen, "^wclaude-code:new");
    assert!(shown(screen).lines().nth(3).unwrap().contains("横浜"));
}

#[test]
fn the_reader_steps_through_matches_and_stops_at_both_ends() {
    let (_home, app) = history(&[]);
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    press(screen, "drifts\n");
    shown(screen);
    press(screen, "gkn");
    assert!(
        shown(screen)
            .lines()
            .nth(2)
            .unwrap()
            .contains("gauge 20 drifts")
    );
    press(screen, "nn");
    let last = shown(screen);
    assert!(
        last.contains("gauge 50 drifts") && last.contains("no later match"),
        "{last}"
    );
    press(screen, "G j");
    assert!(shown(screen).lines().nth(22).unwrap().contains("gauge 79"));
    press(screen, "k");
    assert!(!shown(screen).contains("gauge 79"));
    assert!(press(screen, "\x1b").is_none() && matches!(press(screen, "\x1b"), Some(Effect::Quit)));
}

#[test]
fn it_draws_at_any_size_and_marks_matches_without_colour() {
    let (_home, app) = history(&[("NO_COLOR", "1")]);
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    for keys in ["harbour", "\t", "\x1b^x", "k\n"] {
        press(screen, keys);
        for (width, height) in [(0, 0), (1, 1), (3, 40), (20, 5), (200, 2), (200, 60)] {
            assert!(
                drawn(screen, width, height)
                    .content
                    .iter()
                    .all(|cell| cell.fg == Color::Reset)
            );
        }
    }
    let buffer = drawn(screen, 80, 24);
    let marked = buffer
        .content
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::REVERSED));
    assert!(
        marked
            .map(|cell| cell.symbol())
            .collect::<String>()
            .starts_with("harbour")
    );
}

#[test]
fn only_a_yes_forgets() {
    let (_home, app) = history(&[]);
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    press(screen, "^x");
    assert!(shown(screen).contains("for good?"));
    assert!(screen.handle(Event::Paste("y".into())).is_none());
    assert!(press(screen, "\n").is_none() && press(screen, "^x^y").is_none());
    let Some(Effect::Forget(session)) = press(screen, "^xy") else {
        panic!("it did not forget")
    };
    screen.forget(&session);
    let after = shown(screen);
    assert!(
        after.contains("Forgot claude-code:new")
            && after.contains("1 session")
            && !after.contains("横浜"),
        "{after}"
    );
    assert!(app.memory().unwrap().find("new").is_err());
}

#[test]
fn actions_take_the_session_that_was_typed_for_and_a_refusal_keeps_the_screen() {
    let (_home, app) = history(&[]);
    let screen = &mut Screen::new(&app, app.memory().unwrap());
    shown(screen);
    assert!(matches!(press(screen, "gauge^y"), Some(Effect::Copy(id)) if id == "claude-code:old"));
    assert!(press(screen, "^r").is_none());
    assert!(shown(screen).contains("/srv/gauges is gone"));
}
