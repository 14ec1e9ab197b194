//! The `compaudit` command.

/// An audit makes many small, short-lived allocations, which the system's allocators are slower at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    compaudit::cli::run()
}
