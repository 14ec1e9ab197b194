//! The `compaudit` command.

fn main() -> std::process::ExitCode {
    compaudit::cli::run()
}
