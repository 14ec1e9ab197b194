//! The `compaudit` command.

/// An audit makes many small, short-lived allocations, which the systems' own allocators are slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    compaudit::cli::run()
}
