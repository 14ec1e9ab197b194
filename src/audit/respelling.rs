//! Finds the identifiers that are there after a boundary in another spelling that can only mean them.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Damage, Scope};
use crate::identifier::path::base_name;
use crate::identifier::{Class, ellipsis};
use crate::index::paths::{is_rooted, tidy};
use crate::index::{Catalog, Side, Symbol};
use crate::report::Carrier;

/// One file is never spelled in more ways than this, so a tail with more fits is ambiguous.
const MOST_SPELLINGS: usize = 16;

/// The lengths of a commit's short hash.
const SHORT: std::ops::RangeInclusive<usize> = 7..=12;

/// What two identifiers have in common if either bears on whether the other is respelled.
pub(super) fn kinship(catalog: &Catalog, symbol: Symbol) -> Option<&str> {
    let body = catalog.body(symbol);
    match catalog.class(symbol) {
        Class::Path => Some(base_name(body)),
        Class::Uuid | Class::Hash | Class::Record => body.get(..*SHORT.start()),
        Class::Url | Class::Ticket | Class::Own(_) => None,
    }
}

/// Reports each identifier of before that after has in another spelling. Of those that are also
/// kept, some are left out.
pub(super) fn each(scope: &Scope<'_>, damage: &[Damage], mut respelled: impl FnMut(Symbol)) {
    paths(scope, &mut respelled);
    hashes(scope, damage, &mut respelled);
    records(scope, &mut respelled);
}

/// The bodies of a class after the boundary.
fn present<'a>(scope: &'a Scope<'a>, class: Class) -> impl Iterator<Item = &'a str> + use<'a> {
    let catalog = &scope.index.catalog;
    let symbols = scope.after.symbols();
    symbols.filter(move |&symbol| catalog.class(symbol) == class).map(|symbol| catalog.body(symbol))
}

/// The identifiers of a class before it in each of their spellings, with their bodies.
fn live<'a>(
    scope: &'a Scope<'a>,
    class: Class,
) -> impl Iterator<Item = (&'a str, Symbol)> + use<'a> {
    let catalog = &scope.index.catalog;
    let symbols = scope.before.symbols();
    symbols
        .filter(move |&symbol| catalog.class(symbol) == class)
        .map(|symbol| (catalog.body(symbol), symbol))
}

struct Candidate<'a> {
    symbol: Symbol,
    /// As written, but with `/` in front and no `.`, so that a tail always starts at a separator.
    tail: String,
    whole: Cow<'a, str>,
}

/// A path relative to the working directory or the home folder, or a unique tail of one under the former.
fn paths(scope: &Scope<'_>, respelled: &mut impl FnMut(Symbol)) {
    let paths = &scope.index.paths;
    if present(scope, Class::Path).next().is_none() {
        return;
    }
    // A name matters only if some path that has it is not there as it was written.
    let there: FxHashSet<_> = present(scope, Class::Path).map(base_name).collect();
    let named = live(scope, Class::Path).filter(|(path, _)| there.contains(base_name(path)));
    let named: Vec<_> = named.collect();
    let gone = named.iter().filter(|&&(_, symbol)| scope.after.carriers(symbol).is_none());
    let names: FxHashSet<_> = gone.map(|(path, _)| base_name(path)).collect();
    let spellings = present(scope, Class::Path).filter(|path| names.contains(base_name(path)));
    let spellings: Vec<_> = spellings.collect();
    let wholes: FxHashSet<_> = spellings.iter().map(|path| paths.key(path)).collect();
    let as_tail = |path: &str| paths.folded(["/", tidy(path).trim_start_matches('/')].concat());
    let named = named.into_iter().filter(|(path, _)| names.contains(base_name(path)));
    let mut candidates: Vec<_> = named
        .map(|(path, symbol)| Candidate { symbol, tail: as_tail(path), whole: paths.key(path) })
        .collect();
    candidates
        .iter()
        .filter(|path| wholes.contains(&path.whole))
        .for_each(|path| respelled(path.symbol));

    candidates.sort_unstable_by(|a, b| Side::End.compare(&a.tail, &b.tail));
    for tail in spellings.iter().filter(|path| !is_rooted(path)).map(|path| as_tail(path)) {
        let from = &candidates
            [candidates.partition_point(|path| Side::End.compare(&path.tail, &tail).is_lt())..];
        let fits = &from[..from.partition_point(|path| path.tail.ends_with(&tail))];
        let Some(longest) = fits.iter().take(MOST_SPELLINGS).max_by_key(|path| path.whole.len())
        else {
            continue;
        };
        let is_it = |path: &Candidate<'_>| {
            path.whole == longest.whole || longest.whole.ends_with(&path.tail)
        };
        if fits.len() <= MOST_SPELLINGS && fits.iter().all(is_it) && paths.is_local(&longest.whole)
        {
            fits.iter().for_each(|path| respelled(path.symbol));
        }
    }
}

/// A commit's short hash for its long one, and the other way round.
fn hashes(scope: &Scope<'_>, damage: &[Damage], respelled: &mut impl FnMut(Symbol)) {
    let mut before: Vec<_> =
        live(scope, Class::Hash).filter(|(hash, _)| hash.len() != 32).collect();
    before.sort_unstable();
    let starting = |head: &str| {
        let from = &before[before.partition_point(|(hash, _)| *hash < head)..];
        &from[..from.partition_point(|(hash, _)| hash.starts_with(head))]
    };
    // The two ends of `4be91f07...017e9bf2` look like a git range until they are seen to be one id.
    let cut = damage
        .iter()
        .filter_map(|damage| damage.spelling.split_once("..."))
        .filter(|(_, tail)| !tail.is_empty());
    let ends: FxHashSet<_> = cut.flat_map(|(head, tail)| [head, tail]).collect();
    let starts_as_number =
        |hash: &str| hash.bytes().take(*SHORT.start()).all(|byte| byte.is_ascii_digit());
    let may_be_numbers = before.iter().any(|(hash, _)| starts_as_number(hash));
    let numbers = if may_be_numbers { numbers_like_short_hashes(scope) } else { Vec::new() };
    let numbers = numbers.iter().map(String::as_str).filter(|number| !starting(number).is_empty());
    for hash in present(scope, Class::Hash).chain(numbers).filter(|hash| !ends.contains(hash)) {
        let longer = starting(hash);
        let one = longer
            .last()
            .is_some_and(|(longest, _)| longer.iter().all(|(own, _)| longest.starts_with(own)));
        if SHORT.contains(&hash.len()) && one {
            longer.iter().for_each(|&(_, symbol)| respelled(symbol));
        }
        for head in SHORT.filter_map(|length| hash.get(..length)) {
            starting(head)
                .first()
                .filter(|(own, _)| *own == head)
                .into_iter()
                .for_each(|&(_, symbol)| respelled(symbol));
        }
    }
}

/// One short hash in 27 has no letter. Only the long one can show that it is no mere number.
fn numbers_like_short_hashes(scope: &Scope<'_>) -> Vec<String> {
    let mut numbers = Vec::new();
    for sent in scope.after.entries.iter().filter(|sent| sent.carrier == Carrier::Summary) {
        let text = scope.index.without_own_text(sent.id);
        let bytes = text.as_bytes();
        let mut end = 0;
        for word in bytes.split(|byte| !byte.is_ascii_alphanumeric()) {
            let start = end;
            end += word.len() + 1;
            let is_number = SHORT.contains(&word.len()) && word.iter().all(u8::is_ascii_digit);
            if is_number && ellipsis::leading(&text[end - 1..]).is_none() {
                numbers.push(text[start..end - 1].to_owned());
            }
        }
    }
    numbers
}

/// A record's body without its prefix.
fn records(scope: &Scope<'_>, respelled: &mut impl FnMut(Symbol)) {
    let catalog = &scope.index.catalog;
    let is_bare = |&symbol: &Symbol| match catalog.class(symbol) {
        Class::Uuid | Class::Hash => catalog.body(symbol).len() >= 32,
        Class::Record => catalog.body(symbol).len() == catalog.text(symbol).len(),
        _ => false,
    };
    let bare = scope.after.symbols().filter(is_bare);
    let bodies: FxHashSet<_> = bare.map(|symbol| catalog.body(symbol)).collect();
    let whole = live(scope, Class::Record).filter(|(body, _)| bodies.contains(body));
    whole.for_each(|(_, symbol)| respelled(symbol));
}
