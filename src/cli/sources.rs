//! Which stores a command reads.

use std::path::{Component, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use compaudit_parsers::{Discovery, Environment, Harness, discover, read_text};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::console::Console;
use crate::inert;
use crate::output::words;
use crate::report::Report;
use crate::{Selection, Settings};

#[derive(Debug, Args)]
pub(super) struct Sources {
    /// Files, session folders, stores or any folder above them; - is stdin [default: every
    /// harness's own store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also read the paths in this file, one a line or NUL-separated; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    files_from: Option<PathBuf>,
    #[command(flatten)]
    harnesses: Harnesses,
    /// Only sessions active since a date (2026-11-30), a time, or this long ago (36h, 7d)
    #[arg(long, value_name = "WHEN", value_parser = since, help_heading = "Sessions")]
    since: Option<Timestamp>,
    /// Only sessions that had begun by then; a date includes its whole day
    #[arg(long, value_name = "WHEN", value_parser = until, help_heading = "Sessions")]
    until: Option<Timestamp>,
    /// Only sessions whose working directory is in this folder, or has this name in it
    #[arg(long, value_name = "DIR", help_heading = "Sessions")]
    project: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Harnesses {
    /// Only these harnesses
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = harness(), help_heading = "Sessions")]
    harness: Vec<Harness>,
}

/// The sessions that were found, and where they were looked for.
pub(super) struct Search {
    pub found: Discovery,
    looked_in: Vec<PathBuf>,
}

impl Harnesses {
    /// Searches those paths, or the default stores if none is named.
    pub fn search(&self, named: Option<Vec<PathBuf>>) -> Search {
        let harnesses = if self.harness.is_empty() { Harness::all() } else { self.harness.clone() };
        if let Some(paths) = named {
            return Search { found: discover(&paths, &harnesses), looked_in: paths };
        }
        let environment = Environment::current();
        let looked_in: Vec<_> =
            harnesses.iter().flat_map(|harness| harness.default_stores(&environment)).collect();
        let existing: Vec<_> = looked_in.iter().filter(|path| path.exists()).collect();
        Search { found: discover(&existing, &harnesses), looked_in }
    }
}

impl Search {
    /// Says that there was no session, and where none was.
    pub fn nothing_found(&self) -> String {
        let narrowed = match self.found.sessions.len() {
            0 => String::new(),
            found => format!(
                " ({} unreadable, or left out by --since, --until or --project)",
                words::count(found, "session")
            ),
        };
        let places: String = self
            .looked_in
            .iter()
            .take(20)
            .map(|path| format!("\n  {}", inert::line(path.display())))
            .collect();
        format!("no session found{narrowed}; looked in:{places}")
    }
}

impl Sources {
    /// Whether the user named any path.
    pub fn are_named(&self) -> bool {
        !self.paths.is_empty() || self.files_from.is_some()
    }

    pub fn search(&self) -> Result<Search> {
        let mut paths = self.paths.clone();
        if let Some(list) = &self.files_from {
            let list = read_text(list)?;
            let names = list.split(if list.contains('\0') { '\0' } else { '\n' });
            let names = names.map(|name| name.trim_end_matches('\r'));
            paths.extend(names.filter(|name| !name.is_empty()).map(PathBuf::from));
        }
        Ok(self.harnesses.search(self.are_named().then_some(paths)))
    }

    pub fn selection(&self) -> Selection {
        // `.` and `../app` mean a folder here; a bare name may be a folder on another machine.
        let here = |path: &PathBuf| {
            matches!(path.components().next(), Some(Component::CurDir | Component::ParentDir))
        };
        let project = self
            .project
            .clone()
            .map(|path| if here(&path) { path.canonicalize().unwrap_or(path) } else { path });
        Selection { since: self.since, until: self.until, project }
    }

    /// Runs some work over the sessions, with a progress bar that it advances for each.
    pub fn work<T>(
        &self,
        console: &Console,
        work: impl FnOnce(&Discovery, &Selection, &(dyn Fn() + Sync)) -> T,
    ) -> Result<(T, Search)> {
        console.with_progress(|bar| {
            let search = self.search()?;
            bar.set_length(search.found.sessions.len() as u64);
            Ok((work(&search.found, &self.selection(), &|| bar.inc(1)), search))
        })
    }

    /// Audits the sessions, and prints the problems. To find no session is one, unless `allow_empty`.
    pub fn audit(
        &self,
        settings: &Settings,
        allow_empty: bool,
        console: &Console,
    ) -> Result<Report> {
        let (report, search) = self.work(console, |found, selection, done| {
            crate::scan(found, settings, selection, done)
        })?;
        console.problems(&report.problems);
        if report.totals.sessions == 0 && !allow_empty {
            console.error(search.nothing_found());
        }
        Ok(report)
    }

    /// The arguments with which another command finds a session of these sources again.
    pub fn as_arguments(&self, session_source: &str) -> String {
        let path = match &self.paths[..] {
            [] if self.files_from.is_none() => return String::new(),
            [only] if self.files_from.is_none() => only.to_string_lossy(),
            _ => session_source.into(),
        };
        format!(" --in {}", inert::line(inert::shell_word(&path)))
    }
}

fn harness() -> impl TypedValueParser<Value = Harness> {
    let names = Harness::all().into_iter().map(Harness::name);
    PossibleValuesParser::new(names).try_map(|name| Harness::named(&name).ok_or("not a harness"))
}

/// A date or time with no offset is in UTC, as every time in a report is.
fn since(text: &str) -> Result<Timestamp, &'static str> {
    let civil =
        || text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::UTC).map(|time| time.timestamp());
    let ago = || {
        let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
        now.checked_sub(text.parse::<Span>()?.abs()).map(|time| time.timestamp())
    };
    text.parse()
        .or_else(|_| civil())
        .or_else(|_| ago())
        .map_err(|_| "use a date (2026-11-30), a time (2026-11-30T09:00Z) or a span (36h, 7d)")
}

fn until(text: &str) -> Result<Timestamp, &'static str> {
    let is_date = text.parse::<DateTime>().is_ok() && !text.contains(['T', 't', ' ']);
    if is_date { since(&format!("{text}T{}", Time::MAX)) } else { since(text) }
}
