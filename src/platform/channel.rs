//! The indexer's control channel: an owner-only Unix socket, or a named pipe. No port is opened.

pub use imp::{Accepted, Connection, Listener, connect, hang_up};

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixStream;
    use std::path::{Path, PathBuf};

    use tokio::net::UnixListener;

    use crate::platform::files::{self, Stat};

    /// A client's end.
    pub type Connection = UnixStream;
    /// The indexer's end.
    pub type Accepted = tokio::net::UnixStream;

    const NAME: &str = "control.sock";
    /// The shortest limit on a socket's address among the systems, less its terminator.
    const ADDRESS_BYTES: usize = 103;

    /// Calls `open` with an address for the socket in `directory` that is short enough.
    fn with_address<T>(
        directory: &Path,
        open: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let path = directory.join(NAME);
        if path.as_os_str().len() <= ADDRESS_BYTES {
            return open(&path);
        }
        if cfg!(target_os = "linux") {
            let held = std::fs::File::open(directory)?;
            let through_proc = format!("/proc/self/fd/{}/{NAME}", held.as_raw_fd());
            return open(Path::new(&through_proc));
        }
        let scratch = tempfile::tempdir_in("/tmp")?;
        std::os::unix::fs::symlink(directory, scratch.path().join("d"))?;
        open(&scratch.path().join("d").join(NAME))
    }

    pub fn connect(directory: &Path) -> io::Result<Connection> {
        with_address(directory, |address| UnixStream::connect(address))
    }

    /// Also ends a read or a write on another thread.
    pub fn hang_up(connection: &Connection) {
        let _ = connection.shutdown(std::net::Shutdown::Both);
    }

    pub struct Listener {
        socket: UnixListener,
        path: PathBuf,
        inode: u64,
    }

    impl Listener {
        /// Only the holder of the writer lock may call this, since it replaces a socket left behind.
        pub fn bind(directory: &Path) -> io::Result<Self> {
            let path = directory.join(NAME);
            files::remove(&path)?;
            let socket = with_address(directory, |address| UnixListener::bind(address))?;
            let inode = Stat::from(&path.metadata()?).inode;
            Ok(Self {
                socket,
                path,
                inode,
            })
        }

        pub async fn accept(&mut self) -> io::Result<Accepted> {
            Ok(self.socket.accept().await?.0)
        }

        /// False once the socket's file has been removed or replaced.
        pub fn is_reachable(&self) -> bool {
            let found = self.path.metadata();
            found.is_ok_and(|found| Stat::from(&found).inode == self.inode)
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            if self.is_reachable() {
                let _ = std::fs::remove_file(&self.path);
            }
        }
    }
}

#[cfg(windows)]
mod imp {
    use std::io;
    use std::path::Path;
    use std::time::Duration;

    use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};

    pub type Connection = std::fs::File;
    pub type Accepted = NamedPipeServer;

    const ERROR_PIPE_BUSY: i32 = 231;
    const BUSY_RETRIES: usize = 20;

    fn name(directory: &Path) -> String {
        let directory = crate::platform::files::canonical(directory)
            .unwrap_or_default()
            .to_lowercase();
        format!(
            r"\\.\pipe\deja-{:016x}",
            crate::model::digest(&[directory.as_bytes()])
        )
    }

    pub fn connect(directory: &Path) -> io::Result<Connection> {
        let open = || {
            Connection::options()
                .read(true)
                .write(true)
                .open(name(directory))
        };
        for _ in 0..BUSY_RETRIES {
            match open() {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                opened => return opened,
            }
        }
        open()
    }

    /// A pipe closes only with its handle, which the thread that reads it holds.
    pub fn hang_up(_: &Connection) {}

    /// A pipe's default permissions let only its creator and administrators write to it.
    pub struct Listener {
        name: String,
        next: NamedPipeServer,
    }

    impl Listener {
        pub fn bind(directory: &Path) -> io::Result<Self> {
            let name = name(directory);
            Ok(Self {
                next: ServerOptions::new()
                    .first_pipe_instance(true)
                    .create(&name)?,
                name,
            })
        }

        pub async fn accept(&mut self) -> io::Result<Accepted> {
            self.next.connect().await?;
            let next = ServerOptions::new().create(&self.name)?;
            Ok(std::mem::replace(&mut self.next, next))
        }

        /// A pipe has no file that could be removed.
        pub fn is_reachable(&self) -> bool {
            true
        }
    }
}
