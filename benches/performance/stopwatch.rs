//! Runs a command and measures its wall time, its CPU time and its peak memory.
//!
//! Linux counts a parent's peak memory as its child's too. So each command is started by a fresh
//! copy of this program, which has generated nothing and is small.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

const FLAG: &str = "--stopwatch";

/// A command to measure.
pub struct Job {
    pub name: &'static str,
    /// The program and its arguments.
    pub words: Vec<OsString>,
    pub home: PathBuf,
    pub input: Option<PathBuf>,
    /// Runs first each time, unmeasured.
    pub first: Option<Box<dyn Fn() -> Result<()>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    /// CPU time over wall time.
    pub cores: f64,
    pub megabytes: f64,
    pub exit_code: Option<i32>,
}

impl Job {
    /// Runs it in `home` with no other variables than `HOME` and `PATH`, and saves what it prints.
    pub fn run(&self, output: &Path) -> Result<Cost> {
        self.first.as_ref().map(|first| first()).transpose()?;
        let input = self.input.as_ref().map(File::open).transpose()?;
        let mut command = Command::new(env::current_exe()?);
        command.arg(FLAG).arg(output).args(&self.words).env_clear().env("HOME", &self.home);
        command.current_dir(&self.home).env("PATH", env::var_os("PATH").unwrap_or_default());
        let done = command.stdin(input.map_or_else(Stdio::null, Stdio::from)).output()?;
        ensure!(done.status.success(), "{}: {}", self.name, String::from_utf8_lossy(&done.stderr));
        Ok(serde_json::from_slice(&done.stdout)?)
    }
}

impl Cost {
    /// The run of median wall time, with the highest peak of any.
    pub fn typical(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let megabytes = runs.iter().map(|run| run.megabytes).fold(0.0, f64::max);
        Self { megabytes, ..runs[runs.len() / 2] }
    }
}

/// Where a command's stderr is saved, beside its output.
pub fn errors(output: &Path) -> PathBuf {
    output.with_extension("errors")
}

pub fn is_asked_for() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == FLAG)
}

/// The other end of [`Job::run`].
pub fn serve() -> Result<()> {
    let mut words = env::args_os().skip(2);
    let (output, program) = words.next().zip(words.next()).context("no command to measure")?;
    let mut command = Command::new(program);
    command
        .args(words)
        .stdout(File::create(&output)?)
        .stderr(File::create(errors(output.as_ref()))?);
    let start = Instant::now();
    let used = command.spawn()?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    let cost = Cost {
        seconds,
        cores: (used.rusage.utime + used.rusage.stime).as_secs_f64() / seconds,
        megabytes: used.rusage.maxrss as f64 / 1e6,
        exit_code: used.status.code(),
    };
    Ok(serde_json::to_writer(std::io::stdout(), &cost)?)
}
