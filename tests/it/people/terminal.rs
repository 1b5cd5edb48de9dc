//! The binary on a pseudo-terminal of 80×24.
#![allow(unsafe_code, reason = "std has no pseudo-terminals")]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use super::{install, tides};
use crate::support::{Home, Transcript, eventually};

const LEAVES_THE_SCREEN: &str = "\x1b[?1049l\x1b[?25h";

struct Terminal {
    deja: Child,
    keyboard: File,
    device: File,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn run(home: &Home, arguments: &[&str]) -> Self {
        let mut master = 0;
        let mut slave = 0;
        let mut size = libc::winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: the pointers are to live locals, and each new descriptor gets one owner.
        let opened = unsafe {
            assert_eq!(
                libc::openpty(
                    &raw mut master,
                    &raw mut slave,
                    null_mut(),
                    null_mut(),
                    &raw mut size
                ),
                0
            );
            [master, slave].map(|descriptor| File::from_raw_fd(descriptor))
        };
        // Unlike the originals, the copies are not inherited.
        let [keyboard, device] = opened.map(|file| file.try_clone().unwrap());
        let mut command = home.command(arguments);
        command
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap());
        // SAFETY: a plain system call. It keeps deja off the terminal that the tests run in.
        unsafe {
            command.pre_exec(|| {
                if libc::setsid() < 0 {
                    Err(std::io::Error::last_os_error())
                } else {
                    Ok(())
                }
            })
        };
        let output = Arc::new(Mutex::new(Vec::new()));
        let mut display = keyboard.try_clone().unwrap();
        let shown = Arc::clone(&output);
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..length]);
            }
        });
        Self {
            deja: command.spawn().unwrap(),
            keyboard,
            device,
            output,
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        eventually(&format!("{text:?} showed"), || {
            String::from_utf8_lossy(&self.output.lock().unwrap()).contains(text)
        });
    }

    /// All that was printed, without colours. It is for after deja has ended.
    fn rows(&mut self) -> Vec<String> {
        const END: &str = "[end]";
        self.device.write_all(END.as_bytes()).unwrap();
        self.shows(END);
        let output = String::from_utf8(self.output.lock().unwrap().clone()).unwrap();
        let colours = regex::Regex::new(r"\x1b\[[\d;]*m").unwrap();
        let plain = colours.replace_all(output.trim_end_matches(END), "");
        plain.lines().map(str::to_owned).collect()
    }

    fn echoes(&self) -> bool {
        // SAFETY: all zeros is a valid `termios`, and the descriptor is open.
        unsafe {
            let mut modes: libc::termios = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(self.device.as_raw_fd(), &raw mut modes), 0);
            modes.c_lflag & libc::ECHO != 0
        }
    }

    fn status(&mut self) -> Option<i32> {
        eventually("deja ended", || self.deja.try_wait().unwrap().is_some());
        self.deja.wait().unwrap().code()
    }
}

#[test]
fn the_screen_gives_the_terminal_back_however_it_ends() {
    let mut home = Home::new();
    install(&mut home, "claude");
    tides(home.root().to_str().unwrap()).save(&home);
    let interrupt = "\x03";
    let resume = "\x12";
    for (keys, signal, status) in [
        (interrupt, 0, 0),
        (resume, 0, 7),
        ("", libc::SIGTERM, 143),
        ("", libc::SIGHUP, 129),
    ] {
        let mut terminal = Terminal::run(&home, &[]);
        terminal.shows("quit");
        assert!(!terminal.echoes());
        terminal.keyboard.write_all(keys.as_bytes()).unwrap();
        // SAFETY: the child has not been waited for, so the id is still its own. Signal 0 sends nothing.
        unsafe { libc::kill(terminal.deja.id() as libc::pid_t, signal) };
        assert_eq!(terminal.status(), Some(status));
        terminal.shows(LEAVES_THE_SCREEN);
        assert!(terminal.echoes());
    }
}

#[test]
fn a_long_session_goes_to_the_pager_at_its_hit_or_else_to_the_terminal() {
    let mut home = Home::new();
    Transcript::new("long", "/srv/tides")
        .user("Tides?")
        .assistant(&"flood\n".repeat(40))
        .user("slack water")
        .save(&home);
    let mut plain = Terminal::run(&home, &["show", "long"]);
    plain.shows("slack water");
    assert_eq!(plain.status(), Some(0));
    install(&mut home, "less");
    let mut paged = Terminal::run(&home, &["show", "long", "--at", "slack"]);
    let printed = home.deja(&["show", "long"]);
    paged.shows(&format!(
        "[+{}]",
        printed
            .lines()
            .position(|line| line.ends_with("#2"))
            .unwrap()
            + 1
    ));
    assert_eq!(paged.status(), Some(0));
}

#[test]
fn a_list_fits_the_screen_with_its_first_entry_on_top() {
    let home = Home::new();
    for number in 0..30 {
        let prompt = format!(
            "Station {number}: {}",
            "the gauge reads too high. ".repeat(9)
        );
        Transcript::new(&format!("station-{number}"), "/srv/tides")
            .user(&prompt)
            .save(&home);
    }
    for call in [&["search", "gauge"][..], &["sessions"]] {
        let mut terminal = Terminal::run(&home, call);
        assert_eq!(terminal.status(), Some(0));
        let rows = terminal.rows();
        assert!((16..=20).contains(&rows.len()), "{rows:#?}");
        assert!(rows[0].contains("Station") && rows[1].contains("claude-code:station-"));
        assert!(
            rows.iter().all(|row| row.chars().count() <= 80),
            "{rows:#?}"
        );
    }
}

#[test]
fn help_is_broken_between_words() {
    let home = Home::new();
    let mut terminal = Terminal::run(&home, &["search", "--help"]);
    assert_eq!(terminal.status(), Some(0));
    let rows = terminal.rows();
    assert!(
        rows.iter().all(|row| row.chars().count() <= 80),
        "{rows:#?}"
    );
    let piped = home.deja(&["search", "--help"]);
    assert!(piped.lines().count() < rows.len());
    assert!(
        rows.join("\n")
            .split_whitespace()
            .eq(piped.split_whitespace())
    );
}
