//! Starting the indexer in the background.
#![allow(
    unsafe_code,
    reason = "std can neither start a session nor withhold Windows' handles from a child"
)]

use std::io;
use std::process::Command;

/// Starts `command` at low priority, where no host's exit, kill or pipe can reach it.
#[cfg(unix)]
pub fn spawn_detached(mut command: Command) -> io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    const NICENESS: i32 = 10;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // SAFETY: both are plain system calls, which neither allocate nor lock between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            libc::setpriority(libc::PRIO_PROCESS, 0, NICENESS);
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    // Reaped, so that a long-lived host gathers no zombies.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Starts `command` at low priority, where no host's exit, kill or pipe can reach it. Its arguments
/// have to be plain words.
///
/// `Command::spawn` would hand the child every handle that this process inherited. A host waits
/// until the last handle of a hook's stdout is closed, and so would wait for the indexer.
#[cfg(windows)]
pub fn spawn_detached(command: Command) -> io::Result<()> {
    use std::ffi::{OsStr, OsString};
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null;

    use windows_sys::Win32::Foundation::CloseHandle;
    use windows_sys::Win32::System::Threading::{
        BELOW_NORMAL_PRIORITY_CLASS, CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP,
        CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DETACHED_PROCESS, PROCESS_INFORMATION,
        STARTUPINFOW,
    };

    let wide = |text: &OsStr| Vec::from_iter(text.encode_wide().chain([0]));
    let program = wide(command.get_program());
    let directory = command.get_current_dir().map(|it| wide(it.as_os_str()));
    let environment = wide(&environment_block(&command));
    let mut line = OsString::from("deja");
    for argument in command.get_args() {
        line.extend([" ".as_ref(), argument]);
    }
    let mut line = wide(&line);
    let startup = STARTUPINFOW {
        cb: size_of::<STARTUPINFOW>() as u32,
        ..STARTUPINFOW::default()
    };
    let detached = DETACHED_PROCESS
        | CREATE_NEW_PROCESS_GROUP
        | BELOW_NORMAL_PRIORITY_CLASS
        | CREATE_UNICODE_ENVIRONMENT;
    // A job object may forbid leaving it.
    for flags in [detached | CREATE_BREAKAWAY_FROM_JOB, detached] {
        let mut child = PROCESS_INFORMATION::default();
        // SAFETY: every text ends in a zero and outlives the call, and the handles are ours to close.
        unsafe {
            let has_started = CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                false.into(),
                flags,
                environment.as_ptr().cast(),
                directory.as_ref().map_or(null(), Vec::as_ptr),
                &raw const startup,
                &raw mut child,
            ) != 0;
            if has_started {
                CloseHandle(child.hThread);
                CloseHandle(child.hProcess);
                return Ok(());
            }
        }
    }
    Err(io::Error::last_os_error())
}

/// This process's variables with the command's changes, sorted, each followed by a zero.
#[cfg(windows)]
fn environment_block(command: &Command) -> std::ffi::OsString {
    let mut variables: Vec<_> = std::env::vars_os().collect();
    for (name, value) in command.get_envs() {
        variables.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        variables.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }
    variables.sort_by_key(|(name, _)| name.to_ascii_uppercase());
    let mut block = std::ffi::OsString::new();
    for (name, value) in variables {
        block.extend([name, "=".into(), value, "\0".into()]);
    }
    block
}
