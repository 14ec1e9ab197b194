//! Which stores a command reads.

use std::borrow::Borrow;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use compaudit_parsers::{Discovery, read_text};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::console::Console;
use super::places::{Places, Search};
use crate::inert;
use crate::report::Report;
use crate::{Selection, Settings};

#[derive(Debug, Args)]
pub(super) struct Sources {
    /// Transcripts, databases, the output of headless runs or logs of requests, or any folder, zip or
    /// tar that holds them; - is stdin [default: every harness's own store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also read the paths in this file, one a line or NUL-separated; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "Sessions")]
    files_from: Option<PathBuf>,
    /// Leave out the files and folders that fit this glob, such as old or '*.xz'
    #[arg(long, value_name = "GLOB", help_heading = "Sessions")]
    exclude: Vec<String>,
    #[command(flatten)]
    places: Places,
    /// Only what happened since a date (2026-11-30), a time, or this long ago (36h, 7d)
    #[arg(long, value_name = "WHEN", value_parser = since, help_heading = "Sessions")]
    since: Option<Timestamp>,
    /// Only what had happened by then; a date includes its whole day
    #[arg(long, value_name = "WHEN", value_parser = until, help_heading = "Sessions")]
    until: Option<Timestamp>,
    /// Only sessions whose working directory is in this folder, or has a folder of this name in its path
    #[arg(long, value_name = "DIR", help_heading = "Sessions")]
    project: Option<PathBuf>,
}

impl Sources {
    /// Whether the user named any path or revision.
    pub fn are_named(&self) -> bool {
        !self.paths.is_empty() || self.files_from.is_some() || self.places.reads_git()
    }

    pub fn search(&self, settings: &Settings) -> Result<Search> {
        let mut paths = self.paths.clone();
        if let Some(list) = &self.files_from {
            let list = read_text(list)?;
            let names = list.split(if list.contains('\0') { '\0' } else { '\n' });
            let names = names.map(|name| name.trim_end_matches('\r'));
            paths.extend(names.filter(|name| !name.trim().is_empty()).map(PathBuf::from));
        }
        let mut exclusions = settings.exclusions.clone();
        for glob in &self.exclude {
            exclusions.add(glob, Path::new(".")).map_err(|cause| anyhow!("--exclude: {cause}"))?;
        }
        let paths = self.are_named().then_some(paths);
        let mut search = self.places.search(paths, settings.repository.as_ref(), &exclusions)?;
        let filters = [
            self.since.map(|time| format!("--since {time:.0}")),
            self.until.map(|time| format!("--until {time:.0}")),
            self.project.as_ref().map(|folder| format!("--project {}", folder.display())),
        ];
        search.filters.extend(self.exclude.iter().map(|glob| format!("--exclude {glob}")));
        search.filters.extend(filters.into_iter().flatten());
        Ok(search)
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
    pub fn work<S: Borrow<Settings>, T>(
        &self,
        settings: S,
        console: &Console,
        work: impl FnOnce(&Discovery, S, &Selection, &(dyn Fn() + Sync)) -> T,
    ) -> Result<(T, Search)> {
        console.with_progress(|bar| {
            let search = self.search(settings.borrow())?;
            bar.set_length(search.found.sessions.len() as u64);
            Ok((work(&search.found, settings, &self.selection(), &|| bar.inc(1)), search))
        })
    }

    /// Audits the sessions, and prints the problems. To find no session is one, unless `allow_empty`.
    pub fn audit(
        &self,
        settings: &Settings,
        allow_empty: bool,
        console: &Console,
    ) -> Result<Report> {
        Ok(self.search_and_audit(settings, allow_empty, console)?.0)
    }

    /// The same, with the search that the report was made from.
    pub fn search_and_audit(
        &self,
        settings: &Settings,
        allow_empty: bool,
        console: &Console,
    ) -> Result<(Report, Search)> {
        let (mut report, search) =
            self.work(settings, console, |found, settings, selection, done| {
                crate::scan(found, settings, selection, done)
            })?;
        report.may_be_empty = allow_empty || search.may_be_empty;
        console.problems(&report.problems);
        if report.lacks_sessions() && search.only_cause().is_none() {
            console.error(search.nothing_found());
        }
        let is_whole = report.problems.is_empty() && report.unchecked_files.is_empty();
        if let Some(range) =
            self.places.commits().filter(|_| report.totals.boundaries == 0 && is_whole)
        {
            console.remark(format_args!("{} brought no boundary", inert::line(range)));
        }
        Ok((report, search))
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn is_in_git(&self, session_source: &str) -> bool {
        self.places.is_in_git(session_source)
    }

    /// The arguments with which another command finds a session of these sources again. They name
    /// its own store unless its id is enough to tell it from the rest.
    pub fn as_arguments(
        &self,
        session_source: &str,
        is_id_enough: bool,
        settings: &Settings,
    ) -> String {
        let flag =
            |name, value: &str| format!(" --{name} {}", inert::line(inert::shell_word(value)));
        if self.places.is_in_git(session_source) {
            let folder = settings.repository.as_ref().map(|repository| repository.0.folder());
            let folder = folder.map(|folder| flag("repo", &folder.to_string_lossy()));
            return flag("git", session_source) + &folder.unwrap_or_default();
        }
        match &self.paths[..] {
            [] if is_id_enough && self.files_from.is_none() => String::new(),
            [only] if is_id_enough && self.files_from.is_none() => {
                flag("in", &only.to_string_lossy())
            }
            _ => flag("in", session_source),
        }
    }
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
