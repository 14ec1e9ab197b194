//! `compaudit compare`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use compaudit_parsers::read_text;

use super::console::Console;
use super::options::{Options, TextOrJson, among};
use super::places::Places;
use super::{Context, Status};
use crate::compare::{Sample, SampleError, compare};
use crate::output::{self, json};
use crate::report::{Level, Property, Severity};
use crate::{Selection, Settings, inert};

/// Tell whether one model, release or prompt keeps more or costs less than another
///
/// Each measure gets an interval, from resampling the sessions, and a verdict on B. The other ways
/// in which the sides differ are named, since they may explain it. A verdict needs at least five
/// sessions on each side.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit compare old-prompt/ new-prompt/
  compaudit compare september.json october.json
  compaudit compare --git main:runs --git topic:runs
  compaudit compare --by version 2.1.50 2.1.116")]
pub(super) struct Compare {
    /// A path with sessions, or a report saved by `scan --format json`; - is a report on stdin
    a: Option<PathBuf>,
    /// The same for the other side, which the verdicts are about. Either may be a --git tree instead
    b: Option<PathBuf>,
    /// How to write the comparison
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Take A and B as two values of this property, and split one set of sessions by them
    #[arg(long, value_name = "PROPERTY", value_parser = among(Property::OF_COMPARE))]
    by: Option<Property>,
    /// With --by, the path or saved report to split [default: every harness's own store]
    #[arg(long = "in", value_name = "PATH", requires = "by", help_heading = "Sessions")]
    within: Option<PathBuf>,
    #[command(flatten)]
    places: Places,
    #[command(flatten)]
    options: Options,
}

impl Compare {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let mut settings = self.options.settings(&context.config()?)?;
        // Cut ids are counted from findings, so no rule may be off.
        settings.levels = crate::settings::Levels::default();
        let read = |path, places: &Places| read(path, places, &settings, console);
        let named = [&self.a, &self.b].into_iter().flatten().map(PathBuf::as_path);
        let (a, b, status) = if let Some(by) = self.by {
            let values = Vec::from_iter(named.map(Path::to_string_lossy));
            let [a, b] = &values[..] else { bail!("name two values of the {by}") };
            let (all, status) = read(self.within.as_deref(), &self.places)?;
            (select(&all, by, a)?, select(&all, by, b)?, status)
        } else {
            let paths = named.map(|path| (path.to_string_lossy().into_owned(), Some(path), None));
            let trees = self.places.trees().iter().map(|tree| (tree.clone(), None, Some(&**tree)));
            let sides = <[_; 2]>::try_from(Vec::from_iter(paths.chain(trees)));
            let Ok(sides) = sides else {
                bail!("name two sides: paths, saved reports or --git trees")
            };
            if sides.iter().all(|(name, ..)| name == "-") {
                bail!("only one side can be standard input");
            }
            let [a, b] = sides.map(|(name, path, tree)| {
                let (sample, status) = read(path, &self.places.with_tree(tree))?;
                anyhow::Ok((sample.named(name), status))
            });
            let (a, b) = (a?, b?);
            (a.0, b.0, a.1.max(b.1))
        };
        let comparison = compare(&a, &b);
        match self.format {
            TextOrJson::Text => console.print(|out| output::compare::write(out, &comparison))?,
            TextOrJson::Json => console.emit(|out| json::document(out, &comparison))?,
        }
        Ok(status)
    }
}

/// Audits the sessions at a path, in git or in the default stores, or else reads the path as a report.
fn read(
    path: Option<&Path>,
    places: &Places,
    settings: &Settings,
    console: &Console,
) -> Result<(Sample, Status)> {
    if let Some(pipe) = path.filter(|path| is_pipe(path)) {
        let sample = Sample::from_json(&read_text(pipe)?);
        return Ok(with_status(sample.with_context(|| pipe.display().to_string())?, pipe, console));
    }
    let named = path.map(|path| vec![path.to_owned()]);
    let search = places.search(named, settings.repository.as_ref(), &settings.exclusions)?;
    if let Some(file) = path.filter(|path| path.is_file() && search.found.sessions.is_empty()) {
        match Sample::from_json(&read_text(file)?) {
            Ok(sample) => return Ok(with_status(sample, file, console)),
            // The search's own problem says why it is no store either.
            Err(SampleError::NotAReport) => {}
            Err(error) => bail!("{}: {error}", file.display()),
        }
    }
    if let Some(problem) = search.only_cause().filter(|_| path.is_some_and(|own| !own.exists())) {
        bail!("{problem}");
    }
    let report = console.with_progress(|bar| {
        bar.set_length(search.found.sessions.len() as u64);
        crate::scan(&search.found, settings, &Selection::default(), || bar.inc(1))
    });
    console.problems(&report.problems);
    if report.totals.sessions == 0 {
        bail!("no saved report and {}", search.nothing_found());
    }
    Ok((Sample::of(&report)?, Status::of(&report)))
}

/// Repeats the problems of a saved report, which count as they did for its scan.
fn with_status(sample: Sample, report: &Path, console: &Console) -> (Sample, Status) {
    let mut status = Status::Done;
    for problem in &sample.problems {
        let is_unreadable = problem.severity == Severity::Unreadable;
        let message = inert::line(format_args!(
            "{}: when it was saved, {}: {}",
            report.display(),
            problem.source,
            problem.message
        ));
        if is_unreadable {
            status = Status::Trouble;
        }
        console.labelled(if is_unreadable { Level::Error } else { Level::Warning }, &message);
    }
    (sample, status)
}

/// A pipe can be read only once, so it cannot be searched for sessions first.
fn is_pipe(path: &Path) -> bool {
    path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir()
}

fn select(all: &Sample, by: Property, value: &str) -> Result<Sample> {
    match Vec::from_iter(all.values(by)) {
        values if values.iter().any(|own| own == value) => Ok(all.select(by, value)),
        values if values.is_empty() => bail!("no compaction here records its {by}"),
        values => bail!("no compaction has the {by} `{value}`; there are: {}", values.join(", ")),
    }
}
