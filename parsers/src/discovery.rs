//! Finds the stores under some paths and lists their sessions.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::input::{Content, Input};
use crate::read::json::Fields;
use crate::read::records;
use crate::read::sqlite::Database;
use crate::{FORMATS, Harness, Problem, Severity, StoredSession};

/// How many of a file's first records may go by before one must say whose store it is.
const RECORDS_PROBED: usize = 200;

/// How many folders above a named path may be the store that it belongs to.
const FOLDERS_ABOVE: usize = 3;

/// What a search found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The sessions, sorted by harness, source and id.
    pub sessions: Vec<StoredSession>,
    /// How many files in the folders were no store.
    pub passed_over: usize,
    /// The paths that could not be searched or read.
    pub problems: Vec<Problem>,
}

/// Finds the sessions of those harnesses under those paths.
///
/// A path may be a file, a session's folder, a store or any folder above one; `-` is standard
/// input. Hidden folders are searched and links are followed. A file that is no store is counted
/// when it is met in a folder, and is a problem when it is named.
pub fn discover(paths: &[impl AsRef<Path>], harnesses: &[Harness]) -> Discovery {
    let mut outcomes = Vec::new();
    for path in paths {
        search(path.as_ref(), &mut outcomes);
    }
    let (mut stores, mut problems, mut passed_over) = (Vec::new(), Problems::default(), 0);
    let mut seen = HashSet::new();
    for outcome in outcomes {
        match outcome {
            Outcome::Found(harness, store) => {
                let path = store.path();
                if seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
                    stores.push((harness, store));
                }
            }
            Outcome::NoStore => passed_over += 1,
            Outcome::Failed(Some(harness), _) if !harnesses.contains(&harness) => {}
            Outcome::Failed(_, problem) => problems.push(problem),
        }
    }
    stores.sort_by(|(_, a), (_, b)| a.path().cmp(b.path()));
    let mut sessions = Vec::new();
    for format in FORMATS.iter().filter(|format| harnesses.contains(&format.harness())) {
        let own = stores.extract_if(.., |(harness, _)| *harness == format.harness());
        sessions.extend(format.sessions(own.map(|(_, store)| store).collect(), &mut problems));
    }
    sessions.sort_by(|a, b| (a.harness, &a.source, &a.id).cmp(&(b.harness, &b.source, &b.id)));
    Discovery { sessions, passed_over, problems: problems.into_vec() }
}

enum Outcome {
    Found(Harness, Store),
    NoStore,
    Failed(Option<Harness>, Problem),
}

fn first_format(test: impl Fn(&dyn Format) -> bool) -> Option<Harness> {
    FORMATS.iter().find(|format| test(**format)).map(|format| format.harness())
}

fn search(path: &Path, outcomes: &mut Vec<Outcome>) {
    if let Some(store) = enclosing_store(path).filter(|_| path.is_dir()) {
        outcomes.push(store);
    } else if path.is_dir() {
        let files = walk(path, outcomes);
        outcomes.par_extend(files.into_par_iter().map(met_file));
    } else {
        outcomes.push(named_file(path));
    }
}

/// The folder store that an existing path is, or lies in.
fn enclosing_store(path: &Path) -> Option<Outcome> {
    let whole = path.canonicalize().ok()?;
    let mut as_named = path.ancestors();
    whole.ancestors().take(FOLDERS_ABOVE + 1).find_map(|folder| {
        let same = |named: &&Path| named.canonicalize().is_ok_and(|named| named == folder);
        let named = as_named.next().filter(same).filter(|named| named.file_name().is_some());
        folder_store(named.unwrap_or(folder)).filter(|_| folder.is_dir())
    })
}

fn folder_store(folder: &Path) -> Option<Outcome> {
    let harness = first_format(|format| format.recognises_folder(folder))?;
    Some(Outcome::Found(harness, Store::Folder(folder.to_owned())))
}

/// Notes the folder stores under `root`, and returns the files outside them.
fn walk(root: &Path, outcomes: &mut Vec<Outcome>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let by_name = |a: &walkdir::DirEntry, b: &walkdir::DirEntry| a.file_name().cmp(b.file_name());
    let mut entries =
        WalkDir::new(root).min_depth(1).follow_links(true).sort_by(by_name).into_iter();
    let mut linked = HashSet::new();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                outcomes.push(unwalkable(root, &error));
                continue;
            }
        };
        let path = entry.path();
        let barred = first_format(|format| format.passes_over(path)).is_some();
        if !entry.file_type().is_dir() {
            if entry.file_type().is_file() && !barred {
                files.push(path.to_owned());
            } else {
                outcomes.push(Outcome::NoStore);
            }
        } else if barred || entry.path_is_symlink() && !linked.insert(path.canonicalize().ok()) {
            entries.skip_current_dir();
        } else if let Some(store) = folder_store(path) {
            outcomes.push(store);
            entries.skip_current_dir();
        }
    }
    files
}

/// A link that loops or leads nowhere hides no store, but a folder that cannot be listed may.
fn unwalkable(root: &Path, error: &walkdir::Error) -> Outcome {
    let path = error.path().unwrap_or(root);
    match error.io_error() {
        Some(cause) if path.is_dir() => {
            Outcome::Failed(None, Problem::unreadable(path, format!("cannot be listed: {cause}")))
        }
        Some(cause) => match first_format(|format| format.expects(path)) {
            Some(harness) => Outcome::Failed(Some(harness), Problem::unreadable(path, cause)),
            None => Outcome::NoStore,
        },
        None => Outcome::NoStore,
    }
}

fn met_file(path: PathBuf) -> Outcome {
    // An empty file is no store, and the kernel's endless files say that they are empty.
    if path.metadata().is_ok_and(|about| about.len() == 0) {
        return Outcome::NoStore;
    }
    let expected = || first_format(|format| format.expects(&path));
    match recognise(Input::new(&path)) {
        Ok(Outcome::NoStore) => match expected() {
            Some(harness) => {
                let cause = format!("named like a {harness} store, but not in a known format");
                Outcome::Failed(Some(harness), Problem::incomplete(&path, cause))
            }
            None => Outcome::NoStore,
        },
        Ok(outcome) => outcome,
        Err(problem) => match expected() {
            None if !path.to_string_lossy().contains(".jsonl") => Outcome::NoStore,
            harness => Outcome::Failed(harness, problem),
        },
    }
}

fn named_file(path: &Path) -> Outcome {
    if first_format(|format| format.passes_over(path)).is_some() {
        let cause = "not a session store: the harness keeps something else here";
        return Outcome::Failed(None, Problem::unreadable(path, cause));
    }
    let outcome = Input::named(path).and_then(recognise);
    match (enclosing_store(path), outcome) {
        (Some(Outcome::Found(around, _)), Ok(Outcome::Found(own, store))) if own != around => {
            Outcome::Found(own, store)
        }
        (Some(folder), _) => folder,
        (None, Ok(Outcome::NoStore)) => {
            let names: Vec<_> = Harness::all().into_iter().map(Harness::name).collect();
            let cause = format!("not a session store of any of: {}", names.join(", "));
            Outcome::Failed(None, Problem::unreadable(path, cause))
        }
        (None, Ok(outcome)) => outcome,
        (None, Err(problem)) => Outcome::Failed(None, problem),
    }
}

fn recognise(input: Input) -> Result<Outcome, Problem> {
    match input.content()? {
        Content::Other => Ok(Outcome::NoStore),
        Content::Json => Ok(match harness_of_records(&input)? {
            Some(harness) => Outcome::Found(harness, Store::File(input)),
            None => Outcome::NoStore,
        }),
        Content::Sqlite => {
            let database = Database::new(&input)?;
            let harness = database.recognise(|t| first_format(|f| f.recognises_tables(t)))?;
            Ok(harness.map_or(Outcome::NoStore, |harness| match database.check_length() {
                Ok(()) => Outcome::Found(harness, Store::Database(database)),
                Err(problem) => Outcome::Failed(Some(harness), problem),
            }))
        }
    }
}

fn harness_of_records(input: &Input) -> Result<Option<Harness>, Problem> {
    let (mut harness, mut left) = (None, RECORDS_PROBED);
    let mut problems = Problems::default();
    records::read_until(input, &mut problems, |record| {
        let fields = Fields::parse(record.text)?;
        harness = first_format(|format| format.recognises_record(&fields));
        left -= 1;
        let done = harness.is_some() || left == 0;
        Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    // A store's damage is reported when it is read, but a file that ends too early to be
    // recognised may have been one.
    let fatal = problems.into_vec().into_iter().find(|p| p.severity == Severity::Unreadable);
    match (harness, fatal) {
        (None, Some(problem)) => Err(problem),
        _ => Ok(harness),
    }
}
