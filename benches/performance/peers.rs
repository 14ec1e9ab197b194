//! The programs that run beside compaudit: the fastest that parses the same files, and the floor.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::stopwatch::Job;

const CCUSAGE: &str = "ccusage@20.0.24";

/// ccusage's own binary, without its Node.js launcher. npm installs it under `target/` once.
pub fn ccusage(home: &Path) -> Result<Job> {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(CCUSAGE);
    let program = installed(&prefix).map_or_else(|| install(&prefix), Ok)?;
    Ok(job("ccusage", program, &["claude", "session", "--offline", "--json"], home))
}

/// npm picks the one package that has this platform's binary.
fn installed(prefix: &Path) -> Option<PathBuf> {
    let packages = prefix.join("node_modules/@ccusage").read_dir().ok()?.flatten();
    executable("ccusage", packages.map(|package| package.path().join("bin")))
}

fn install(prefix: &Path) -> Result<PathBuf> {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", CCUSAGE, "--prefix"]);
    let status = npm.arg(prefix).stdout(Stdio::null()).status();
    ensure!(status.context("npm is needed to install ccusage")?.success(), "npm failed");
    let program = installed(prefix).context("ccusage has no binary for this platform")?;
    // The package leaves this to its launcher.
    #[cfg(unix)]
    std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(program)
}

pub fn ripgrep(home: &Path) -> Result<Job> {
    let program = executable("rg", env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let program = program.context("ripgrep (rg) is not on the PATH")?;
    let arguments = ["-c", "compact_boundary", "--hidden", "--no-ignore"];
    let mut job = job("ripgrep", program, &arguments, home);
    job.words.push(home.into());
    Ok(job)
}

fn executable(name: &str, folders: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let name = [name, consts::EXE_SUFFIX].concat();
    folders.map(|folder| folder.join(&name)).find(|program| program.is_file())
}

pub fn job(name: &'static str, program: PathBuf, arguments: &[&str], home: &Path) -> Job {
    let words = [program.into()].into_iter().chain(arguments.iter().map(Into::into)).collect();
    Job { name, words, home: home.to_owned(), input: None, first: None }
}
