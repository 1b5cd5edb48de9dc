//! The `deja` command.

/// Indexing passes buffers between threads, on which the system's allocator spends a sixth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NEVER: std::ffi::c_long = -1;

fn main() -> std::process::ExitCode {
    let code = deja::run();
    // Else the allocator hands its pages back one by one at exit, which a query would wait for.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, NEVER);
    code
}
