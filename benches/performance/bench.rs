//! What every row needs: stores to work on, and fair timings of commands on them.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::plan::Plan;
use crate::stopwatch::{self, Cost, Job};
use crate::stores::Harness;
use crate::{Options, peers, script};

pub struct Bench<'a> {
    pub options: &'a Options,
    scratch: TempDir,
}

/// A home folder with sessions in it.
pub struct Store {
    pub home: PathBuf,
    pub megabytes: f64,
    binary: PathBuf,
    _temporary: Option<TempDir>,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let cores = std::thread::available_parallelism()?;
        println!("{cores} cores, seed {}, median of {} runs", options.seed, options.runs);
        Ok(Self { options, scratch: TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))? })
    }

    /// A generated store, in which compaudit has been seen to find every boundary.
    pub fn store(&self, harness: Harness, plan: Plan) -> Result<Store> {
        let (seed, keep) = (self.options.seed, self.options.keep.as_deref());
        keep.map(fs::create_dir_all).transpose()?;
        let temporary = TempDir::new_in(keep.unwrap_or(self.scratch.path()))?;
        let name = format!("{harness:?}-{:08x}", FxBuildHasher.hash_one((plan, seed)) as u32);
        let home = keep.unwrap_or(temporary.path()).join(name.to_lowercase());
        if !home.exists() {
            let unfinished = temporary.path().join("unfinished");
            harness.write(&unfinished, script::all(plan, seed))?;
            // Writing to the disk later would take CPU time from a measurement.
            files(&unfinished)
                .try_for_each(|file| File::options().write(true).open(file)?.sync_all())?;
            fs::rename(unfinished, &home)?;
        }
        let store = Store { _temporary: Some(temporary), ..self.store_at(&home)? };
        let (found, written) = (self.boundaries(&store)?, plan.all_boundaries());
        ensure!(found == written, "{harness}: {found} of {written} boundaries were found");
        Ok(store)
    }

    pub fn store_at(&self, home: &Path) -> Result<Store> {
        ensure!(home.is_dir(), "{} is not a folder", home.display());
        let bytes: u64 = files(home).filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        let binary = self.options.binary.as_deref();
        let binary = binary.unwrap_or(env!("CARGO_BIN_EXE_compaudit").as_ref()).canonicalize()?;
        Ok(Store {
            home: home.canonicalize()?,
            megabytes: bytes as f64 / 1e6,
            binary,
            _temporary: None,
        })
    }

    /// The same files in one folder and under other names, as CI keeps them.
    pub fn renamed(&self, store: &Store) -> Result<Store> {
        let folder = TempDir::new_in(self.scratch.path())?;
        for (number, file) in files(&store.home).enumerate() {
            let copy = folder.path().join(format!("run-{number}.jsonl"));
            fs::copy(file, &copy)?;
            File::options().write(true).open(copy)?.sync_all()?;
        }
        let renamed = self.store_at(folder.path())?;
        Ok(Store { _temporary: Some(folder), ..renamed })
    }

    fn boundaries(&self, store: &Store) -> Result<usize> {
        #[derive(Deserialize)]
        struct Report {
            totals: Totals,
            problems: Vec<serde_json::Value>,
        }
        #[derive(Deserialize)]
        struct Totals {
            boundaries: usize,
        }
        store.scan().run(&self.output())?;
        let report: Report = serde_json::from_reader(BufReader::new(File::open(self.output())?))?;
        ensure!(report.problems.is_empty(), "a generated store is faulty: {}", report.problems[0]);
        Ok(report.totals.boundaries)
    }

    /// Holds what the last command printed.
    pub fn output(&self) -> PathBuf {
        self.scratch("output")
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Runs the jobs by turns, so that a busy moment hurts them alike. The first round only warms
    /// the cache.
    pub fn time(&self, title: &str, jobs: &[Job]) -> Result<Vec<Cost>> {
        let mut runs = vec![Vec::new(); jobs.len()];
        for round in 0..=self.options.runs {
            for (job, runs) in jobs.iter().zip(&mut runs) {
                let cost = job.run(&self.output())?;
                // ripgrep exits with 1 if nothing matches.
                if !matches!(cost.exit_code, Some(0 | 1)) {
                    let errors = fs::read_to_string(stopwatch::errors(&self.output()))?;
                    bail!("{} failed: {errors}", job.name);
                }
                runs.extend((round > 0).then_some(cost));
            }
        }
        let costs: Vec<_> = runs.into_iter().map(Cost::typical).collect();
        println!("\n{title}");
        for (Job { name, .. }, Cost { seconds, cores, megabytes, .. }) in jobs.iter().zip(&costs) {
            println!("  {name:<12} {seconds:7.3} s {cores:5.2} cores {megabytes:5.0} MB peak");
        }
        Ok(costs)
    }
}

impl Store {
    pub fn compaudit(&self, arguments: &[&str]) -> Job {
        peers::job("compaudit", self.binary.clone(), arguments, &self.home)
    }

    pub fn scan(&self) -> Job {
        let mut job = self.compaudit(&["scan", "--format", "json"]);
        job.words.push(self.home.clone().into());
        job
    }
}

pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path())
}
