//! The files that the agent could not find again from what the new context says.

use compaudit_parsers::EntryId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::past::Past;
use super::removals::Removals;
use super::{LostFile, UnloadedSkill};
use crate::audit::Evidence;
use crate::identifier::path::base_name;
use crate::identifier::{Class, Names, scan};
use crate::index::Symbol;
use crate::index::paths::tail_of;
use crate::report::{Contents, Fate, File};

/// How many files a short brief has, and how many more for the names in the summary's closing part.
const FILES: usize = 10;
const CLOSING_NAMES: usize = 5;

/// How many bytes at a summary's end say what was being done and what comes next.
const CLOSING_PART: usize = 2500;

/// The most wanted first: those that the summary ends on, then those that the context does not name
/// in full, then the spare ones.
pub(super) fn of(past: &Past<'_>, evidence: &Evidence, skills: &[UnloadedSkill]) -> Vec<LostFile> {
    let paths = &past.index.paths;
    let named = named_in_full(past);
    let removals = Removals::of(past);
    let touched = real_files(past, &evidence.files);
    let skill_files = skills.iter().filter_map(|skill| skill.path.as_deref());
    let mut given: FxHashSet<_> = skill_files.map(|path| paths.key(path).into_owned()).collect();
    let mut is_due = |key: &str| !removals.has(key) && given.insert(key.to_owned());

    let mut files = Vec::new();
    let completed = completions(past, evidence, &touched).into_iter();
    let completed = completed.filter(|(key, _)| !named.contains(key) && is_due(key));
    for (key, path) in completed.take(CLOSING_NAMES) {
        files.push(match touched.iter().find(|(known, _)| *known == key) {
            Some((_, file)) => lost(file, false),
            None => LostFile { path, edited: false, contents: Contents::Unknown, is_spare: false },
        });
    }
    let mut room = FILES;
    for (key, file) in &touched {
        if file.contents != Contents::Kept && is_due(key) {
            let is_spare = room == 0 || file.name == Fate::Kept || named.contains(key);
            room -= usize::from(!is_spare);
            files.push(lost(file, is_spare));
        }
    }
    files.sort_by_key(|file| file.is_spare);
    files
}

fn lost(file: &File, is_spare: bool) -> LostFile {
    LostFile { path: file.path.clone(), edited: file.edits > 0, contents: file.contents, is_spare }
}

/// The keys of the paths in the new context, less those that only compaudit gave.
fn named_in_full(past: &Past<'_>) -> FxHashSet<String> {
    let index = past.index;
    let mentions = past.boundary().after.iter().flat_map(|id| index.mentions(id));
    mentions
        .filter(|noted| noted.is_outside_own_text())
        .filter(|noted| index.catalog.class(noted.symbol) == Class::Path)
        .map(|noted| index.paths.key(index.catalog.text(noted.symbol)).into_owned())
        .collect()
}

/// Each file with its key. What the agent only looked at is none if it is a folder, the end of
/// another's path as a shell in a subfolder writes it, or a harness's note of a tool's output.
fn real_files<'a>(past: &Past<'_>, files: &'a [File]) -> Vec<(String, &'a File)> {
    let paths = &past.index.paths;
    let keys: Vec<_> = files.iter().map(|file| paths.key(&file.path).into_owned()).collect();
    let cwd = paths.key(".").into_owned();
    let mut folders = FxHashSet::from_iter([cwd.clone()]);
    let mut ends = FxHashSet::default();
    for key in &keys {
        for (at, _) in key.match_indices('/') {
            folders.insert(key[..at].to_owned());
            if paths.is_local(&key[..=at]) && key[..at] != cwd {
                ends.insert(key[at + 1..].to_owned());
            }
        }
    }
    let is_real = |(key, file): &(String, &File)| {
        let is_end = file.path.contains('/') && ends.contains(&file.path);
        let is_output =
            key.contains("/tool-results/") || key.contains("/tasks/") && key.ends_with(".output");
        file.edits > 0 || !(folders.contains(key) || is_end || is_output)
    };
    keys.into_iter().zip(files).filter(is_real).collect()
}

/// The key and the path of what each short name in the summary's closing part stands for, the last
/// name first. Of several that fit it is the most touched, or else none.
fn completions(
    past: &Past<'_>,
    evidence: &Evidence,
    touched: &[(String, &File)],
) -> Vec<(String, String)> {
    let paths = &past.index.paths;
    let Some(summary) = evidence.summary.iter().rfind(|part| part.by_model) else {
        return Vec::new();
    };
    let mut tails = Vec::new();
    scan(&summary.text, Names::Reported, &mut |mention| {
        let is_file = mention.class == Class::Path && base_name(&mention.text).contains('.');
        if is_file && mention.span.end + CLOSING_PART > summary.text.len() {
            tails.extend(tail_of(&mention.text).map(|tail| paths.folded(tail)));
        }
    });
    let seen = seen_paths(past, &tails.iter().map(|tail| base_name(tail)).collect());
    let complete = |tail: &String| {
        if let Some((key, file)) = touched.iter().find(|(key, _)| key.ends_with(tail)) {
            return Some((key.clone(), file.path.clone()));
        }
        let fits = seen.get(base_name(tail))?.iter().filter(|path| path.key.ends_with(tail));
        let longest = fits.clone().max_by_key(|path| path.key.len())?;
        // A search in a subfolder prints only the end of a path.
        let is_it = |path: &Seen| {
            path.key == longest.key
                || tail_of(&path.spelling).is_some_and(|end| longest.key.ends_with(&end))
        };
        let says_more = longest.spelling.len() > tail.len();
        (says_more && fits.into_iter().all(is_it))
            .then(|| (longest.key.clone(), longest.spelling.clone()))
    };
    tails.iter().rev().filter_map(complete).collect()
}

struct Seen {
    key: String,
    spelling: String,
}

/// The paths with those names that the branch's calls and their outputs have, by name. One that a
/// failed call was given may never have existed.
fn seen_paths(past: &Past<'_>, names: &FxHashSet<&str>) -> FxHashMap<String, Vec<Seen>> {
    let index = past.index;
    let name_of = |symbol| index.paths.folded(base_name(index.catalog.text(symbol)).to_owned());
    let has = |id: EntryId, symbol| index.mentions(id).iter().any(|noted| noted.symbol == symbol);
    let mut settled = FxHashSet::<Symbol>::default();
    let mut seen = FxHashMap::<_, Vec<_>>::default();
    for &id in &past.history {
        let call = past.entries()[id].answers().unwrap_or(id);
        if names.is_empty() || past.entries()[call].call().is_none() {
            continue;
        }
        for symbol in index.counted(id).map(|noted| noted.symbol) {
            if index.catalog.class(symbol) != Class::Path
                || past.was_in_vain(call) && has(call, symbol)
                || !settled.insert(symbol)
                || !names.contains(name_of(symbol).as_str())
            {
                continue;
            }
            let spelling = index.spelling(symbol);
            if base_name(&spelling) != spelling && !past.damaged.is_in(&spelling) {
                let path = Seen { key: index.paths.key(&spelling).into_owned(), spelling };
                seen.entry(name_of(symbol)).or_default().push(path);
            }
        }
    }
    seen
}
