//! Where sessions are looked for: in paths, in git, or in each harness's own store.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use compaudit_parsers::{Discovery, Environment, Git, Harness, Problem};

use crate::exclude::Exclusions;
use crate::index::Repository;
use crate::inert;
use crate::output::words;
use crate::report::UncheckedFile;

/// How many places or files the message that there was no session lists.
const LISTED: usize = 20;

#[derive(Debug, Args)]
pub(super) struct Places {
    /// Read the sessions in this git revision, with no checkout; the repository is --repo, or
    /// else the one around the working directory
    #[arg(long, value_name = "REV[:PATH]", help_heading = "Sessions")]
    git: Vec<String>,
    /// Take only the boundaries that these git commits added, in transcripts or in Entire
    /// checkpoints; paths narrow it, as in git log
    #[arg(long, value_name = "A..B", conflicts_with = "git", help_heading = "Sessions")]
    commits: Option<String>,
    /// Only these harnesses, separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = harness(), help_heading = "Sessions")]
    harness: Vec<Harness>,
}

/// The sessions that were found, and where they were looked for.
pub(super) struct Search {
    pub found: Discovery,
    /// Whether it is to be expected that there are none.
    pub may_be_empty: bool,
    pub looked_in: Vec<PathBuf>,
    /// The flags that leave sessions out, with their values.
    pub filters: Vec<String>,
}

impl Places {
    pub fn reads_git(&self) -> bool {
        !self.git.is_empty() || self.commits.is_some()
    }

    pub fn trees(&self) -> &[String] {
        &self.git
    }

    /// The same, but for that git tree or none in place of all that were named.
    pub fn with_tree(&self, tree: Option<&str>) -> Self {
        let git = Vec::from_iter(tree.map(String::from));
        Self { git, commits: self.commits.clone(), harness: self.harness.clone() }
    }

    pub fn commits(&self) -> Option<&str> {
        self.commits.as_deref()
    }

    /// Whether the location is in one of the git trees that are read.
    pub fn is_in_git(&self, location: &str) -> bool {
        let revision = |name: &str| name.split_once(':').map_or(name, |(own, _)| own).to_owned();
        self.commits.is_some() || self.git.iter().any(|tree| revision(tree) == revision(location))
    }

    /// Searches those paths and git, or the default stores if neither is named.
    pub fn search(
        &self,
        named: Option<Vec<PathBuf>>,
        repository: Option<&Repository>,
        exclusions: &Exclusions,
    ) -> Result<Search> {
        let harnesses = if self.harness.is_empty() { Harness::all() } else { self.harness.clone() };
        let is_excluded = |path: &Path| exclusions.cover(path);
        let search = compaudit_parsers::Search::new(&harnesses).excluding(&is_excluded);
        let names: Vec<_> = self.harness.iter().map(|harness| harness.name()).collect();
        let filters =
            Vec::from_iter((!names.is_empty()).then(|| format!("--harness {}", names.join(","))));
        if named.is_none() && !self.reads_git() {
            let environment = Environment::current();
            let looked_in: Vec<_> =
                harnesses.iter().flat_map(|harness| harness.default_stores(&environment)).collect();
            let existing: Vec<_> = looked_in.iter().filter(|path| path.exists()).collect();
            return Ok(Search {
                found: search.find(&existing, &[]),
                may_be_empty: false,
                looked_in,
                filters,
            });
        }
        let paths = named.unwrap_or_default();
        let git = self.reads_git().then(|| open(repository)).transpose()?;
        if let Some((git, range)) = git.as_ref().zip(self.commits()) {
            let found = search.commits(git, range, &paths);
            return Ok(Search {
                found,
                may_be_empty: true,
                looked_in: vec![range.into()],
                filters,
            });
        }
        let trees: Vec<_> =
            git.iter().flat_map(|git| self.git.iter().map(move |name| (git, &**name))).collect();
        // pre-commit names each changed file, and they may all be excluded.
        let is_excluded_file = |path: &PathBuf| is_excluded(path) && !path.is_dir();
        let may_be_empty =
            trees.is_empty() && !paths.is_empty() && paths.iter().all(is_excluded_file);
        let found = search.find(&paths, &trees);
        let looked_in = paths.into_iter().chain(self.git.iter().map(PathBuf::from)).collect();
        Ok(Search { found, may_be_empty, looked_in, filters })
    }
}

fn open(repository: Option<&Repository>) -> Result<Git> {
    let here = || Git::open(Path::new(".")).context("name a git repository with --repo");
    repository.map_or_else(here, |repository| Ok(repository.0.clone()))
}

impl Search {
    /// Why the one place that was named gave no session, if a problem says so.
    pub fn only_cause(&self) -> Option<&Problem> {
        let ([path], [problem]) = (&self.looked_in[..], &self.found.problems[..]) else {
            return None;
        };
        let is_empty = self.found.sessions.is_empty() && self.found.unchecked.is_empty();
        (is_empty && problem.source == *path).then_some(problem)
    }

    /// Says that there was no session, where none was, and which conversations do not count.
    pub fn nothing_found(&self) -> String {
        let with = if self.filters.is_empty() { "" } else { " with " };
        let mut narrowed = [with, &inert::line(self.filters.join(" "))].concat();
        if let found @ 1.. = self.found.sessions.len() {
            narrowed += &format!(" ({} left out or unreadable)", words::count(found, "session"));
        }
        let places = self.looked_in.iter().take(LISTED);
        let places: String =
            places.map(|path| format!("\n  {}", inert::line(path.display()))).collect();
        let conversations = self.found.unchecked.iter().take(LISTED).map(UncheckedFile::from);
        let conversations: String =
            conversations.map(|file| format!("\n{}", inert::line(file))).collect();
        format!("no session found{narrowed}; looked in:{places}{conversations}")
    }
}

fn harness() -> impl TypedValueParser<Value = Harness> {
    let names = Harness::all().into_iter().map(Harness::name);
    PossibleValuesParser::new(names).try_map(|name| Harness::named(&name).ok_or("not a harness"))
}
