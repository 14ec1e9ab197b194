//! The `compaudit` command.

/// An audit makes many small, short-lived allocations, which musl's allocator is slow at.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    compaudit::cli::run()
}
