//! Measures compaudit against its speed and memory targets, beside ccusage and ripgrep.
//!
//! A [`plan`] says how large a store is to be, a [`script`] makes up its sessions from a seed, and
//! [`stores`] writes them as each harness would. Each of the [`rows`] then times some commands with
//! the [`stopwatch`] and judges the result.

mod bench;
mod peers;
mod plan;
mod prose;
mod rows;
mod script;
mod shapes;
mod stopwatch;
mod stores;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use self::bench::Bench;
use self::rows::Row;

/// Measure compaudit against its targets. Exits with 1 if one is not met
#[derive(Parser)]
#[command(bin_name = "cargo bench --", after_help = "Example:\n  cargo bench -- --only corpus ~")]
struct Options {
    /// Use this folder as the corpus. ccusage reads only its `.claude` folder
    folder: Option<PathBuf>,
    /// Measure only these rows
    #[arg(long, value_name = "ROW", value_delimiter = ',')]
    only: Vec<Row>,
    /// How many timed runs each figure is the median of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Decides all generated text
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the generated stores in this folder, and use those that are already there
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Measure this build of compaudit, such as an installed one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Also measure this build, such as an earlier release, on the corpus
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    if stopwatch::is_asked_for() {
        return stopwatch::serve().map(|()| ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !std::env::args_os().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let options = Options::parse();
    let rows = if options.only.is_empty() { Row::value_variants() } else { &options.only };
    let (bench, mut outcomes) = (Bench::new(&options)?, Vec::new());
    for row in rows {
        outcomes.extend(row.measure(&bench)?);
    }
    println!("\n| Work | Target | Measured | |\n|---|---|---|---|");
    outcomes.iter().for_each(|outcome| println!("{outcome}"));
    Ok(ExitCode::from(u8::from(outcomes.iter().any(|outcome| outcome.met == Some(false)))))
}
