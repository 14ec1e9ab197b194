//! What followed a boundary: identifiers back in use, failed calls and the user's next words.

use compaudit_parsers::{EntryId, Role};
use rustc_hash::FxHashSet;

use super::fate::Fates;
use super::files::Files;
use super::{Damage, Scope};
use crate::index::is_citing;
use crate::report::{Aftermath, FailedCall, FailedOn, Fate, Quote};

const NEXT_MESSAGES: usize = 3;
const MESSAGE_CHARACTERS: usize = 240;

pub(super) fn of(scope: &Scope<'_>, fates: &Fates, damage: &[Damage], files: &Files) -> Aftermath {
    Aftermath {
        returned: returned(scope, fates),
        failed_calls: failed_calls(scope, damage, files),
        next_messages: messages(scope).take(NEXT_MESSAGES).map(|id| quote(scope, id)).collect(),
        later_messages: Vec::new(),
    }
}

/// The user's messages after the next few.
pub(super) fn later_messages(scope: &Scope<'_>) -> Vec<Quote> {
    messages(scope).skip(NEXT_MESSAGES).map(|id| quote(scope, id)).collect()
}

fn messages(scope: &Scope<'_>) -> impl Iterator<Item = EntryId> {
    scope.sequel.entries.iter().copied().filter(|&id| scope.session.entries[id].role == Role::User)
}

fn quote(scope: &Scope<'_>, id: EntryId) -> Quote {
    let text = scope.index.opening(id, MESSAGE_CHARACTERS);
    Quote { text, location: scope.index.locate(id) }
}

fn returned(scope: &Scope<'_>, fates: &Fates) -> Vec<Quote> {
    let (mut returned, mut seen) = (Vec::new(), FxHashSet::default());
    for &id in scope.sequel.entries.iter().filter(|&&id| is_citing(&scope.session.entries[id])) {
        for symbol in scope.index.mentions(id).iter().map(|noted| noted.symbol) {
            if fates.of(scope, symbol).is_some_and(|fate| fate > Fate::Respelled)
                && seen.insert(scope.index.file(symbol))
            {
                returned.push(Quote {
                    text: scope.index.spelling(symbol),
                    location: scope.index.locate(id),
                });
            }
        }
    }
    returned.shrink_to_fit();
    returned
}

fn failed_calls(scope: &Scope<'_>, damage: &[Damage], files: &Files) -> Vec<FailedCall> {
    let on_files =
        files.failures.iter().map(|failure| (failure.call, FailedOn::EvictedFile, &failure.path));
    let on_ids = damage.iter().flat_map(|damage| {
        damage.calls.iter().map(|&id| (id, FailedOn::DamagedId, &damage.spelling))
    });
    let mut failures: Vec<_> =
        on_ids.filter(|&(id, ..)| scope.sequel.failed(scope.session, id)).chain(on_files).collect();
    failures.retain(|&(id, ..)| !scope.sequel.refused(scope.session, id));
    failures.sort_by_key(|&(id, ..)| id);
    let failed_call = |(id, on, text): (EntryId, _, &String)| {
        let tool = scope.session.entries[id].call()?.tool.clone();
        let (location, error) = (scope.index.locate(id), scope.sequel.error(scope.index, id));
        Some(FailedCall { tool, on, text: text.clone(), location, error })
    };
    failures.into_iter().filter_map(failed_call).collect()
}
