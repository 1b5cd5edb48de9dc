//! What it takes to share a folder with other machines.

use std::io;
use std::path::{Path, PathBuf};

/// What the system calls this machine.
#[cfg(unix)]
#[allow(unsafe_code, reason = "std has no stable way to ask")]
pub fn host_name() -> Option<String> {
    let mut name = [0_u8; 256];
    // SAFETY: it writes no more than the buffer's length.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    let name = std::ffi::CStr::from_bytes_until_nul(&name).ok()?;
    Some(name.to_string_lossy().into_owned())
}

#[cfg(not(unix))]
pub fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}

/// Where the file system that holds `path` is mounted.
#[cfg(unix)]
pub fn mount_point(path: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.metadata().ok().map(|metadata| metadata.dev());
    let real = path.canonicalize().ok()?;
    let own = device(&real);
    let on_it = real.ancestors().take_while(|above| device(above) == own);
    on_it.last().map(Path::to_owned)
}

/// None, since a drive that is not connected leaves no folder behind.
#[cfg(not(unix))]
pub fn mount_point(_: &Path) -> Option<PathBuf> {
    None
}

/// Opens `path` to whoever may use `folder`. On a share, one person may be another user on each machine.
#[cfg(unix)]
pub fn permit_like(folder: &Path, path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let wanted = if path.is_dir() { 0o2777 } else { 0o666 };
    let mode = folder.metadata()?.permissions().mode() & wanted;
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
}

/// Windows passes a folder's permissions on by itself.
#[cfg(not(unix))]
pub fn permit_like(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}
