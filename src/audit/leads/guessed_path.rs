//! A call failed on a path that does not exist, and the boundary had dropped the right one.

use std::cmp::Reverse;

use compaudit_parsers::{Action, EntryId, Failure, Kind, Role};
use rustc_hash::FxHashSet;

use super::lead;
use crate::audit::Scope;
use crate::audit::sequel::error_text;
use crate::identifier::path::{base_name, split_extension};
use crate::identifier::{Class, phrase};
use crate::index::Symbol;
use crate::index::paths::{as_written, tidy};
use crate::report::{Cause, Lead, LeadKind, Left};

/// An agent looks around before it opens the right file, for up to so many calls.
const SEARCHING_CALLS: usize = 15;

/// One of the first so many calls that open files then opens the right one.
const OPENING_CALLS: usize = 3;

/// For so many calls an agent is still finding its way back into its work.
const FIRST_CALLS: usize = 8;

/// Names, up to their first dot, that many folders have or lack. An agent tries them on the off chance.
const CONVENTIONAL: [&str; 20] = [
    "",
    "__init__",
    "agents",
    "cargo",
    "changelog",
    "claude",
    "config",
    "contributing",
    "go",
    "index",
    "lib",
    "main",
    "mod",
    "package",
    "pyproject",
    "readme",
    "settings",
    "skill",
    "tsconfig",
    "types",
];

/// A path that the agent had before the boundary.
struct Known {
    /// From the root, where that can be told.
    key: String,
    symbol: Symbol,
    last_seen: EntryId,
}

/// The first failure on each path. A prune has none: it leaves the calls, and so their paths.
pub(super) fn find(scope: &Scope<'_>) -> Vec<Lead> {
    let Scope { session, index, .. } = *scope;
    let mut leads = Vec::new();
    if !scope.boundary.is_compaction() {
        return leads;
    }
    let mut tried = FxHashSet::default();
    for call in scope.sequel.calls(session).filter(|&call| scope.sequel.went_wrong(session, call)) {
        let Some((path, error)) = missing_path(scope, call) else { continue };
        if !tried.insert(index.paths.key(&path).into_owned()) || !is_guess(scope, &path, call) {
            continue;
        }
        let Some(right) = right_path(scope, &path, call) else { continue };
        let left = if scope.new_context_has(|text| has_path(scope, text, base_name(&right.key))) {
            Left::Name
        } else if scope.boundary.kind == Kind::Opaque {
            Left::Unknown
        } else {
            Left::Nothing
        };
        let cause = Cause::new(index.locate(right.last_seen), index.spelling(right.symbol));
        leads.push(Lead {
            error: Some(error),
            cause: Some(Cause { left, ..cause }),
            ..lead(scope, LeadKind::GuessedPath, call, index.mask(&path))
        });
    }
    leads
}

/// The path that a failed call was given and did not find, and the line that says so.
fn missing_path(scope: &Scope<'_>, id: EntryId) -> Option<(String, String)> {
    let index = scope.index;
    let call = scope.session.entries[id].call()?;
    let output = index.text(*scope.sequel.outputs.get(&id)?);
    let is_shell = matches!(call.action, Action::Shell { .. });
    let mut paths: Vec<_> = call.paths.iter().map(String::as_str).collect();
    if is_shell {
        let named = index.mentions(id).iter().map(|noted| noted.symbol);
        let named = named.filter(|&symbol| index.catalog.class(symbol) == Class::Path);
        paths.extend(named.map(|symbol| index.catalog.text(symbol)));
    }
    // A command's output is about many things, and so is all but the start of a tool's error.
    let mut lines = output.trim_start().lines().take(if is_shell { usize::MAX } else { 2 });
    let is_the_only = !is_shell && paths.len() == 1;
    let command = index.text(id);
    let named = |path| if is_shell { as_written(path, &command) } else { base_name(path) };
    let paths: Vec<_> = paths.into_iter().map(|path| (path, named(path))).collect();
    lines.find_map(|line| {
        let (path, _) = paths.iter().find(|(_, name)| is_the_only || line.contains(name))?;
        let is_missing = Failure::in_line(line) == Some(Failure::Missing);
        is_missing.then(|| ((*path).to_owned(), error_text(index, line)))
    })
}

/// A path from earlier work or from the user was not guessed.
fn is_guess(scope: &Scope<'_>, path: &str, call: EntryId) -> bool {
    let Scope { session, index, .. } = *scope;
    let key = index.paths.key(path);
    let typed = scope.leading_up_to(call).filter(|&id| session.entries[id].role == Role::User);
    let mut given = typed.flat_map(|id| index.mentions(id));
    !index.extractor.ignores(path)
        && !index.was_touched_before(path, call)
        && !given.any(|noted| index.paths.key(index.catalog.text(noted.symbol)) == key)
}

/// The dropped path that the agent meant: one with the same name, or one of the same kind that it
/// opened instead.
fn right_path(scope: &Scope<'_>, tried: &str, call: EntryId) -> Option<Known> {
    let paths = &scope.index.paths;
    let wrong = paths.key(tried);
    let opened = opened_after(scope, call);
    let is_dropped = |known: &Known| !had_at_hand(scope, &known.key, &wrong, call);
    let mut namesakes = known_by_name(scope, base_name(tried));
    namesakes.retain(|known| known.key != wrong);

    let mut opened_keys = opened.iter().map(|path| paths.key(path));
    if let Some(found) = opened_keys.find(|key| base_name(key) == base_name(&wrong)) {
        // An agent that goes on to create the file had only looked whether it was there.
        let is_found = |known: &Known| found != wrong && is_same_file(scope, known, &found);
        return namesakes.into_iter().find(is_found).filter(is_dropped);
    }
    namesakes.retain(|known| !is_same_file(scope, known, &wrong));
    if !namesakes.is_empty() && is_distinctive(base_name(tried)) {
        // With one of that name at hand, the agent's mistake has another cause.
        return if namesakes.iter().all(is_dropped) { namesakes.into_iter().next() } else { None };
    }
    let kind = extension(tried)?;
    // Later on, an agent that misses one file and opens another is most often only exploring.
    let is_early = scope.sequel.calls(scope.session).take(FIRST_CALLS).any(|first| first == call);
    let may_be_meant =
        |path: &&str| extension(path) == Some(kind) && (is_early || share_a_word(path, tried));
    opened.into_iter().filter(may_be_meant).find_map(|path| {
        let key = paths.key(path);
        let mut known = known_by_name(scope, base_name(path)).into_iter();
        known.find(|known| known.key == key && was_in_use(scope, known)).filter(is_dropped)
    })
}

/// The first files that the agent opened once it had the call's error.
fn opened_after<'a>(scope: &Scope<'a>, failed: EntryId) -> Vec<&'a str> {
    let session = scope.session;
    let sequel = &scope.sequel;
    let error = sequel.outputs.get(&failed);
    let later = sequel.entries.iter().skip_while(|&id| Some(id) != error);
    let calls = later.filter_map(|&id| Some((id, session.entries[id].call()?)));
    let mut opened = Vec::new();
    let mut opening_calls = 0;
    for (id, call) in calls.take(SEARCHING_CALLS) {
        let mut paths: Vec<_> = call.paths.iter().map(String::as_str).collect();
        match call.action {
            // One command often prints several files, and fails if any is missing.
            Action::Shell { .. } if sequel.went_wrong(session, id) => {
                let missing = missing_path(scope, id).map(|(path, _)| path);
                paths.retain(|&path| missing.as_deref() != Some(path));
            }
            _ if call.action == Action::Other || sequel.came_to_nothing(session, id) => continue,
            _ => {}
        }
        opening_calls += usize::from(!paths.is_empty());
        if opening_calls > OPENING_CALLS {
            break;
        }
        opened.extend(paths);
    }
    opened
}

/// The paths with that name which the branch had seen by the boundary, the last seen first.
fn known_by_name(scope: &Scope<'_>, name: &str) -> Vec<Known> {
    let Scope { index, position, .. } = *scope;
    let places = index.catalog.places_with(name, std::iter::empty()).iter().copied();
    let paths = places.filter(|&symbol| {
        index.catalog.class(symbol) == Class::Path
            && base_name(index.catalog.text(symbol)) == name
            && index.catalog.is_shown(symbol)
            && index.was_seen(position, symbol)
    });
    let known = paths.filter_map(|symbol| {
        let key = index.paths.key(index.catalog.text(symbol)).into_owned();
        Some(Known { key, symbol, last_seen: index.last_seen(position, symbol)? })
    });
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|known| Reverse(known.last_seen));
    known
}

/// A text often gives only the end of a path.
fn is_same_file(scope: &Scope<'_>, known: &Known, key: &str) -> bool {
    let written = scope.index.paths.folded(tidy(scope.index.catalog.text(known.symbol)));
    known.key == key || key.ends_with(&format!("/{written}"))
}

/// Whether the agent or the user had named it, rather than only a listing.
fn was_in_use(scope: &Scope<'_>, known: &Known) -> bool {
    let slot = scope.before.slot(known.symbol);
    slot.is_some_and(|slot| scope.before.live[slot].cited)
}

/// Whether the context of the call had enough of the right path to tell it from the wrong one.
fn had_at_hand(scope: &Scope<'_>, right: &str, wrong: &str, call: EntryId) -> bool {
    let shared = right.rsplit('/').zip(wrong.rsplit('/')).take_while(|(a, b)| a == b).count();
    let start = right.rmatch_indices('/').nth(shared).map_or(0, |(at, _)| at + 1);
    let has_it = |text: &str| has_path(scope, text, &right[start..]);
    scope.new_context_has(has_it)
        || scope.leading_up_to(call).any(|id| has_it(&scope.index.text(id)))
}

/// Whether a text has the end of a key, with either separator.
fn has_path(scope: &Scope<'_>, text: &str, end: &str) -> bool {
    phrase::contains(&scope.index.paths.folded(text.replace('\\', "/")), end)
}

fn is_distinctive(name: &str) -> bool {
    name.split_once('.')
        .is_some_and(|(stem, _)| !CONVENTIONAL.iter().any(|usual| usual.eq_ignore_ascii_case(stem)))
}

/// Whether the names of two files have a word in common that says what they are about.
fn share_a_word(first: &str, second: &str) -> bool {
    let stem = |path| base_name(path).split('.').next().unwrap_or_default().to_lowercase();
    let second = stem(second);
    stem(first).split(['_', '-']).any(|word| {
        word.len() > 3 && !["spec", "test", "tests"].contains(&word) && second.contains(word)
    })
}

fn extension(path: &str) -> Option<&str> {
    split_extension(base_name(path)).map(|(_, extension)| extension)
}
