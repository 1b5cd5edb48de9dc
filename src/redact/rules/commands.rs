//! Passwords on command lines, after flags that mean a password only to certain programs.

use crate::redact::judge::{Form, is_credential};
use crate::redact::names::Hint;
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, byte, byte_before, is_word, run_end, run_start, skip_blanks,
    skip_space, starts_word,
};

/// How far after a program's name its flag may stand.
const MAX_COMMAND: usize = 512;

#[derive(Debug, PartialEq)]
pub(super) enum Argument {
    /// `-pVALUE` only; the word after a lone `-p` is something else.
    Attached,
    /// `-p VALUE` or `-pVALUE`.
    Next,
    /// `-u NAME:VALUE`, with this separator.
    AfterUser(u8),
}

#[derive(Debug)]
pub(super) struct Command {
    pub programs: &'static [&'static str],
    flags: &'static [&'static str],
    argument: Argument,
}

const fn command(
    programs: &'static [&'static str],
    flags: &'static [&'static str],
    argument: Argument,
) -> Command {
    Command {
        programs,
        flags,
        argument,
    }
}

pub(super) const COMMANDS: &[Command] = &[
    command(
        &["mysql", "mariadb", "7z ", "7za", "unrar"],
        &["-p"],
        Argument::Attached,
    ),
    command(
        &[
            "sshpass",
            "mongo",
            "docker login",
            "podman login",
            "registry login",
            "az login",
            "oc login",
        ],
        &["-p"],
        Argument::Next,
    ),
    command(&["gh secret set"], &["--body", "-b"], Argument::Next),
    command(&["redis-cli", "valkey-cli"], &["-a"], Argument::Next),
    command(
        &["sqlcmd", "mosquitto_", "ipmitool", "unzip", "zip "],
        &["-P"],
        Argument::Next,
    ),
    command(
        &["ldapsearch", "ldapadd", "ldapmodify"],
        &["-w"],
        Argument::Next,
    ),
    command(&["ssh-keygen"], &["-N", "-P"], Argument::Next),
    command(
        &["keytool", "jarsigner"],
        &["-storepass", "-keypass"],
        Argument::Next,
    ),
    command(
        &["openssl"],
        &["-passin", "-passout", "-password", "-pass"],
        Argument::AfterUser(b':'),
    ),
    command(
        &["curl"],
        &["-u", "--user", "--proxy-user"],
        Argument::AfterUser(b':'),
    ),
    command(&["smbclient"], &["-U"], Argument::AfterUser(b'%')),
];

/// The password given to the program at `start..end`, in a shell command or an argument list.
pub(super) fn flag(text: &[u8], start: usize, end: usize, index: usize) -> Option<Span> {
    let command = &COMMANDS[index];
    if !starts_word(text, start) {
        return None;
    }
    let mut at = if byte_before(text, end) == b' ' {
        end - 1
    } else {
        run_end(text, end, 16, is_word)
    };
    if !matches!(byte(text, at), b' ' | b'"' | b'\'' | b'\\' | b'.') {
        return None;
    }
    let is_list = Quote::at(text, at).is_some_and(|quote| quote.next_element(text).is_some());
    while at < start + MAX_COMMAND {
        let word = match (byte(text, at), Quote::at(text, at)) {
            (0 | b'\n' | b'|' | b';', _) => break,
            (b'&', _) if byte(text, at + 1) == b'&' => break,
            (b']', _) if is_list => break,
            (b' ', _) => at + 1,
            (_, Some(quote)) if is_list => quote.end,
            (_, Some(quote)) if quote.backslashes == 0 && quote.may_close(text) => break,
            (b'\\', None) => {
                let letter = run_end(text, at, LOOKAHEAD, |byte| byte == b'\\');
                // A line goes on if it ends with a blank and a backslash.
                let goes_on = is_list
                    || byte_before(text, at) == b' '
                        && (letter - at > 1 || byte(text, letter) == b'\n');
                if byte(text, letter) == b'|' || byte(text, letter) == b'n' && !goes_on {
                    break;
                }
                letter + 1
            }
            _ => {
                at += 1;
                continue;
            }
        };
        at = if is_list {
            skip_space(text, word)
        } else {
            word
        };
        if byte(text, at) == b'-'
            && let Some(flag) = command
                .flags
                .iter()
                .find(|flag| text[at..].starts_with(flag.as_bytes()))
        {
            return argument(text, at + flag.len(), &command.argument);
        }
        // sshpass hands the rest of the line to ssh, whose `-p` is a port.
        if text
            .get(at..)
            .is_some_and(|rest| rest.starts_with(b"ssh ") || rest.starts_with(b"scp "))
        {
            break;
        }
    }
    None
}

fn argument(text: &[u8], flag_end: usize, argument: &Argument) -> Option<Span> {
    let closed = Quote::at(text, flag_end);
    let (at, closed) = match closed.and_then(|quote| quote.next_element(text)) {
        Some(next) => (next, closed),
        None => (
            skip_blanks(text, after(text, flag_end, "=").unwrap_or(flag_end)),
            None,
        ),
    };
    if *argument == Argument::Attached && at > flag_end {
        return None;
    }
    let value = Value::at(text, at, closed)?;
    let bytes = value.bytes(text);
    let skipped = match *argument {
        Argument::AfterUser(_) if bytes.starts_with(b"env:") || bytes.starts_with(b"file:") => {
            return None;
        }
        Argument::AfterUser(separator) => 1 + bytes.iter().position(|&byte| byte == separator)?,
        _ => 0,
    };
    // `-p3306:3306` after the name of a container.
    let is_ports = bytes.contains(&b':') && bytes.iter().all(|byte| b"0123456789:.".contains(byte));
    if is_ports
        || bytes[0] == b'-'
        || !is_credential(Hint::Password, &bytes[skipped..], Form::Literal)
    {
        return None;
    }
    Some(Span::value(
        "password",
        value.range.start + skipped..value.whole(text).end,
    ))
}

/// The password in `echo VALUE | sudo -S` and the like; `at` is within the reading command.
pub(super) fn piped(text: &[u8], at: usize) -> Option<Span> {
    let reader = run_start(text, at, 80, |byte| !b"|\n\\\"".contains(&byte));
    if byte_before(text, reader) != b'|' {
        return None;
    }
    let pipe = reader - 1;
    let from = pipe.saturating_sub(LOOKAHEAD);
    let echo = from + memchr::memmem::rfind(&text[from..pipe], b"echo ")? + "echo ".len();
    let value = Value::at(text, after(text, echo, "-n ").unwrap_or(echo), None)?;
    let bytes = value.bytes(text);
    // `chpasswd` reads `user:password`.
    let user = match memchr::memchr(b':', bytes) {
        Some(colon) if after(text, at, "chpasswd").is_some() => colon + 1,
        _ => 0,
    };
    (skip_blanks(text, value.end(text)) == pipe
        && !text[at..].starts_with(b"sudo -s")
        && is_credential(Hint::Password, &bytes[user..], Form::Literal))
    .then(|| Span::value("password", value.range.start + user..value.range.end))
}

/// The last operand of `htpasswd -b FILE USER PASSWORD`; `at` is past the program's name.
pub(super) fn htpasswd(text: &[u8], mut at: usize) -> Option<Span> {
    const MAX_WORDS: usize = 10;
    let mut is_batch = false;
    let mut has_file = true;
    let mut operands = 0;
    for _ in 0..MAX_WORDS {
        let start = skip_blanks(text, at);
        if start == at {
            break;
        }
        let value = Value::at(text, start, None)?;
        let bytes = value.bytes(text);
        at = value.end(text);
        match bytes {
            [b'|' | b'>' | b'<' | b'&', ..] => break,
            [b'-', flags @ ..] => {
                is_batch |= flags.contains(&b'b');
                has_file &= !flags.contains(&b'n');
                // The cost that follows is no operand.
                operands -= i32::from(flags.ends_with(b"C"));
            }
            _ if operands < 1 + i32::from(has_file) => operands += 1,
            _ => {
                return (is_batch && is_credential(Hint::Password, bytes, Form::Literal))
                    .then(|| Span::value("password", value.whole(text)));
            }
        }
    }
    None
}
