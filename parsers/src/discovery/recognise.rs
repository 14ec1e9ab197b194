//! Decides whose store a file or folder is, by its content.

use super::content::{self, Owner, Way};
use super::outcome::{Outcome, Reason};
use super::unread::Name;
use super::{entire, foreign, submodules};
use crate::format::{Format, Store, Uncheckable};
use crate::harness::FORMATS;
use crate::read::records;
use crate::source::sqlite::Database;
use crate::source::{Content, Kind, Source};
use crate::{Culprit, Harness, Place, Problem, Severity};

const CLOSED_LOG: Uncheckable = Uncheckable {
    kind: "a file that may hold a run's output",
    advice: "it cannot be opened; name it to see why, or exclude it",
};

/// How many folders above a named path may be the store that it belongs to.
const FOLDERS_ABOVE: usize = 3;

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

pub(super) fn met_file(file: Source) -> Outcome {
    let name = Name::of(file.inner_path());
    let passed_over = |reason| Outcome::PassedOver(file.clone(), reason);
    // A problem is reported if the file's name or place says that it may be a transcript.
    let if_likely = |is_likely: bool, problem: Problem| match expected_by(&file) {
        None if !is_likely => passed_over(Reason::Unlikely(problem.message)),
        harness => Outcome::Failed(harness, problem),
    };
    // A log or a file with no telling name is seldom a transcript, so it is only named.
    let unopened = |is_likely: bool, problem: Problem| match if_likely(
        is_likely || problem.culprit != Culprit::File,
        problem,
    ) {
        Outcome::PassedOver(..) if name.is_log() || name.is_encrypted() && name.says_nothing() => {
            Outcome::Unchecked(None, file.clone(), CLOSED_LOG)
        }
        outcome => outcome,
    };
    match file.metadata() {
        Ok(_) if file.submodule_commit().is_some() => {
            return Outcome::Unchecked(None, file, submodules::NOT_ENTERED);
        }
        Err(error) => {
            let Some(target) = file.link_target().filter(|_| expected_by(&file).is_none()) else {
                return if_likely(false, Problem::unreadable(&file, error));
            };
            let cause = "a link that leads nowhere; put its target or a copy of that in place";
            let is_likely = name.may_be_transcript() || Name::of(&target).may_be_transcript();
            return if_likely(is_likely, Problem::incomplete(&file, cause));
        }
        Ok(about) if about.kind != Kind::File => {
            return if_likely(false, Problem::unreadable(&file, "not a regular file"));
        }
        // An empty file is no store, and the kernel's endless files say that they are empty.
        Ok(about) if about.length == 0 => return passed_over(Reason::Empty),
        Ok(_) => {}
    }
    let outcome = match content_of(&file) {
        Ok(Content::Archive) if name.is_package() => return passed_over(Reason::Package),
        Ok(content) => recognise(file.clone(), content, Way::Met),
        Err(problem) => Err(problem),
    };
    match outcome {
        // macOS keeps a file's attributes under the same name after `._`, also in its archives.
        Ok(outcome @ Outcome::PassedOver(..)) if !file.name().starts_with("._") => {
            let harness = expected_by(&file);
            let like = match harness {
                Some(harness) => format!("a {harness} store"),
                None if name.is_archive() => "an archive".into(),
                None => return outcome,
            };
            let cause = format!("named like {like}, but not in a known format");
            Outcome::Failed(harness, Problem::incomplete(&file, cause))
        }
        Ok(outcome) => outcome,
        Err(problem)
            if problem.severity == Severity::Incomplete && problem.place == Place::File =>
        {
            unopened(name.may_be_transcript(), problem)
        }
        Err(problem) => unopened(file.is_named_json_lines() || name.is_archive(), problem),
    }
}

pub(super) fn named_file(path: &Source) -> Outcome {
    if is_barred(path) || path.real().is_some_and(|real| is_barred(&real)) {
        let cause = "not a session store: the harness keeps something else here";
        return Outcome::Barred(Problem::unreadable(path, cause));
    }
    let file = path.as_named_file().and_then(entire::whole);
    let is_empty = || file.as_ref().is_ok_and(|own| own.start().is_ok_and(|text| text.is_empty()));
    let outcome =
        file.clone().and_then(|file| recognise(file.clone(), content_of(&file)?, Way::Named));
    match (enclosing_store(path), outcome) {
        (Some(Outcome::Found(around, _)), Ok(Outcome::Found(own, store))) if own != around => {
            Outcome::Found(own, store)
        }
        (_, Ok(archive @ Outcome::Archive(_))) => archive,
        (Some(folder), _) => folder,
        (None, Ok(Outcome::PassedOver(..))) if is_empty() => {
            Outcome::Failed(None, Problem::unreadable(path, "not a session store: it is empty"))
        }
        (None, Ok(Outcome::PassedOver(..))) => {
            let names: Vec<_> = Harness::all().into_iter().map(Harness::name).collect();
            let cause = format!("not a session store of any of: {}", names.join(", "));
            Outcome::Failed(None, Problem::unreadable(path, cause))
        }
        (None, Ok(outcome)) => outcome,
        (None, Err(problem)) => {
            Outcome::Failed(None, Problem { severity: Severity::Unreadable, ..problem })
        }
    }
}

fn content_of(file: &Source) -> Result<Content, Problem> {
    if Name::of(file.inner_path()).is_brotli() {
        let cause = "compressed with Brotli, which is not read; run `brotli -d`";
        return Err(Problem::incomplete(file, cause));
    }
    file.content()
}

fn recognise(file: Source, content: Content, way: Way) -> Result<Outcome, Problem> {
    let name = Name::of(file.inner_path());
    let outcome = match content {
        Content::Archive => return Ok(Outcome::Archive(file.pinned()?)),
        Content::Sqlite => return database(file),
        Content::Text | Content::Other if let Some(kind) = foreign::by_name(&file) => {
            return Ok(Outcome::Unchecked(None, file, kind));
        }
        Content::Json => content::of_json(file, way)?,
        Content::Text => content::of_text(file, way)?,
        // A log that was rotated in place starts with NULs.
        Content::Other if name.is_text() || way == Way::Named => content::of_text(file, way)?,
        Content::Other => Outcome::PassedOver(file, Reason::Binary),
    };
    match &outcome {
        Outcome::PassedOver(file, _) if is_cipher(file, &name) => Err(Problem::incomplete(
            file,
            "encrypted, or packed in a way that is not known; restore it first",
        )),
        _ => Ok(outcome),
    }
}

/// Whether a file in which no record was found is encrypted, with no mark of how.
fn is_cipher(file: &Source, name: &Name) -> bool {
    let is_of_sops = || {
        let first = records::glance(file, |record| Some(record.has("sops")));
        first.is_ok_and(|first| first.is_some_and(|first| first.answer))
    };
    !file.name().starts_with("._")
        && (name.is_encrypted() || name.is_json_lines() && (file.is_noise() || is_of_sops()))
}

fn database(file: Source) -> Result<Outcome, Problem> {
    let database = Database::new(&file)?;
    let owner = database.recognise(|tables| {
        let format = FORMATS.iter().find(|format| format.recognises_tables(tables));
        let supported = format.map(|format| Owner::Supported(*format));
        supported.or_else(|| foreign::by_tables(tables).map(Owner::Foreign))
    })?;
    Ok(match owner {
        Some(Owner::Supported(format)) => match database.check_length() {
            Ok(()) => Outcome::Found(format.harness(), Store::Database(database)),
            Err(problem) => Outcome::Failed(Some(format.harness()), problem),
        },
        Some(Owner::Foreign(kind)) => Outcome::Unchecked(None, file, kind),
        None => Outcome::PassedOver(file, Reason::NoTable),
    })
}
