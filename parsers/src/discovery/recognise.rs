//! Decides whose store a file or folder is, by its content.

use crate::format::{Format, Store};
use crate::harness::FORMATS;
use crate::read::json::{self, Raw};
use crate::read::records;
use crate::source::sqlite::Database;
use crate::source::{Content, Kind, Source};
use crate::{Harness, Problem};

/// How many folders above a named path may be the store that it belongs to.
const FOLDERS_ABOVE: usize = 3;

pub(super) enum Outcome {
    Found(Harness, Store),
    NoStore,
    Failed(Option<Harness>, Problem),
}

fn first_format(test: impl Fn(&dyn Format) -> bool) -> Option<Harness> {
    FORMATS.iter().find(|format| test(**format)).map(|format| format.harness())
}

pub(super) fn is_barred(path: &Source) -> bool {
    first_format(|format| format.passes_over(path)).is_some()
}

/// The harness whose store a file should be, by its name and place.
fn expected_by(file: &Source) -> Option<Harness> {
    let whole = file.absolute()?;
    first_format(|format| format.expects(&whole))
}

/// The folder store that an existing path is, or lies in.
pub(super) fn enclosing_store(path: &Source) -> Option<Outcome> {
    let whole = path.real()?;
    let mut as_named = path.ancestors();
    whole.ancestors().take(FOLDERS_ABOVE + 1).find_map(|folder| {
        let same = |named: &Source| named.real().is_some_and(|named| named == folder);
        let named =
            as_named.next().filter(same).filter(|named| named.inner_path().file_name().is_some());
        folder_store(named.as_ref().unwrap_or(&folder)).filter(|_| folder.is_dir())
    })
}

pub(super) fn folder_store(folder: &Source) -> Option<Outcome> {
    let harness = first_format(|format| format.recognises_folder(folder))?;
    Some(Outcome::Found(harness, Store::Folder(folder.clone())))
}

pub(super) fn met_file(path: Source) -> Outcome {
    let if_expected = |problem: Problem| match expected_by(&path) {
        Some(harness) => Outcome::Failed(Some(harness), problem),
        None => Outcome::NoStore,
    };
    match path.metadata() {
        Err(error) => return if_expected(Problem::unreadable(&path, error)),
        Ok(about) if about.kind != Kind::File => {
            return if_expected(Problem::unreadable(&path, "not a regular file"));
        }
        // An empty file is no store, and the kernel's endless files say that they are empty.
        Ok(about) if about.length == 0 => return Outcome::NoStore,
        Ok(_) => {}
    }
    match recognise(path.clone()) {
        Ok(Outcome::NoStore) => expected_by(&path).map_or(Outcome::NoStore, |harness| {
            let cause = format!("named like a {harness} store, but not in a known format");
            Outcome::Failed(Some(harness), Problem::incomplete(&path, cause))
        }),
        Ok(outcome) => outcome,
        Err(problem) if path.is_named_json_lines() => Outcome::Failed(expected_by(&path), problem),
        Err(problem) => if_expected(problem),
    }
}

pub(super) fn named_file(path: &Source) -> Outcome {
    if is_barred(path) || path.real().is_some_and(|real| is_barred(&real)) {
        let cause = "not a session store: the harness keeps something else here";
        return Outcome::Failed(None, Problem::unreadable(path, cause));
    }
    let outcome = Source::named(path.path()).and_then(recognise);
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

fn recognise(input: Source) -> Result<Outcome, Problem> {
    match input.content()? {
        Content::Other => Ok(Outcome::NoStore),
        Content::Json => {
            let input = input.pinned()?;
            let harness = records::probe(&input, |r| first_format(|f| f.recognises_record(r)))?;
            Ok(match harness {
                Some(harness) => Outcome::Found(harness, Store::File(input)),
                None => ruined_store(&input).unwrap_or(Outcome::NoStore),
            })
        }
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

/// A store that is one JSON document has no whole record once it is cut off.
fn ruined_store(input: &Source) -> Option<Outcome> {
    let start = input.start().ok()?;
    let harness = first_format(|format| format.recognises_start(&start))?;
    let broken = records::document(input, |text| json::parse::<Raw<'_>>(text).map(drop)).err()?;
    let cause = format!("a store of {harness} that is cut off or damaged: {}", broken.message);
    Some(Outcome::Failed(Some(harness), Problem::unreadable(input.path(), cause).at(broken.place)))
}
