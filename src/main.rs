//! The `deja` command.

/// Indexing passes buffers between threads, on which the system's allocator spends a sixth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    deja::run()
}
