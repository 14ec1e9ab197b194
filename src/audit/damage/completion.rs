//! What the known spellings that fit a damaged one come to.

use std::borrow::Cow;

use crate::audit::Scope;
use crate::identifier::Class;
use crate::identifier::credential::MASK;
use crate::identifier::opaque_word::is_short_for;
use crate::index::{KnownIds, Symbol, Visibility};
use crate::report::{Location, Resolution};

/// How many candidates a finding lists.
const LISTED: usize = 20;

/// A spelling that fits more things than this is not what is left of any one of them.
const MOST_ORIGINALS: usize = 2;

/// What a damaged spelling may stand for.
#[derive(Default)]
pub(super) struct Completion {
    /// For a cut spelling, whether it can be completed.
    pub resolution: Option<Resolution>,
    pub candidates: Vec<(String, Location)>,
    /// Every spelling in the session that fits, unless too many things do.
    pub symbols: Vec<Symbol>,
    /// Whether all that it fits is ignored.
    pub ignored: bool,
    /// Whether it fits a credential, which is masked among the candidates.
    pub secret: bool,
    /// Whether nothing fits because a tool or the user had already cut it so.
    pub quoted: bool,
}

impl Completion {
    /// Joins the fits into distinct things, and resolves if only one of them can be meant.
    pub fn of(scope: &Scope<'_>, fits: Vec<Fit<'_>>) -> Self {
        let symbols = fits.iter().filter_map(|fit| {
            if let Home::Session(symbol) = fit.home { Some(symbol) } else { None }
        });
        let mut symbols: Vec<_> = symbols.collect();
        let (unwanted, things): (Vec<_>, Vec<_>) =
            distinct(fits).into_iter().partition(|thing| thing.visibility == Visibility::Ignored);
        if things.len() > MOST_ORIGINALS {
            symbols.clear();
        }
        let is_secret = |thing: &Thing<'_>| thing.visibility == Visibility::Secret;
        let seen: Vec<_> = things.iter().filter(|thing| thing.is_seen).collect();
        let (resolution, candidates) = match (&seen[..], &things[..]) {
            ([only], _) if only.sources.contains(&Source::Context) => (Resolution::Context, seen),
            (_, []) => (Resolution::None, Vec::new()),
            (_, [only]) if only.sources.contains(&Source::External) => {
                (Resolution::External, vec![only])
            }
            (_, [only]) => (Resolution::Transcript, vec![only]),
            _ => (Resolution::Ambiguous, things.iter().take(LISTED).collect()),
        };
        let candidate = |thing: &Thing<'_>| {
            let text =
                if is_secret(thing) { MASK.to_owned() } else { scope.index.mask(&thing.best.text) };
            (text, thing.best.last_seen(scope))
        };
        Self {
            resolution: Some(resolution),
            candidates: candidates.into_iter().map(candidate).collect(),
            symbols,
            ignored: things.is_empty() && !unwanted.is_empty(),
            secret: things.iter().any(is_secret),
            quoted: false,
        }
    }

    pub fn fits(&self) -> bool {
        self.ignored || !self.candidates.is_empty()
    }
}

/// Where a whole identifier is known from, in the order that resolves a cut one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Context,
    External,
    Earlier,
}

/// A known spelling that fits.
pub(super) struct Fit<'a> {
    /// The same for all spellings of one thing: an id's body, or a path from the root.
    pub identity: Cow<'a, str>,
    pub text: Cow<'a, str>,
    pub class: Class,
    pub source: Source,
    pub visibility: Visibility,
    pub home: Home<'a>,
    pub likeness: Likeness,
}

/// How well a spelling of an id answers a cut one, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It names something else after the id, as `backup-1764581203481` does.
    Derived,
    Plain,
    /// It has the cut one's prefix.
    SamePrefix,
}

pub(super) enum Home<'a> {
    Session(Symbol),
    Text(&'a KnownIds, Symbol),
    Repository(Location),
}

impl Fit<'_> {
    fn last_seen(&self, scope: &Scope<'_>) -> Location {
        let Scope { after, index, session, boundary, position, .. } = scope;
        match &self.home {
            Home::Session(symbol) => after
                .last_seen(*symbol)
                .or_else(|| index.last_seen(*position, *symbol))
                .map_or_else(
                    || session.locate(boundary.stamp).into(),
                    |entry| index.locate_mention(entry, *symbol),
                ),
            Home::Text(ids, symbol) => ids.location(*symbol),
            Home::Repository(location) => location.clone(),
        }
    }
}

/// One id or file, in all of its spellings.
struct Thing<'a> {
    best: Fit<'a>,
    /// Those that have it in a form that can be used.
    sources: Vec<Source>,
    /// Whether the branch has had it in any form.
    is_seen: bool,
    visibility: Visibility,
}

/// Joins the spellings of each thing. A known short form of a longer id is that id, though only a
/// commit can be used in its short form.
fn distinct(mut fits: Vec<Fit<'_>>) -> Vec<Thing<'_>> {
    // Each id then comes before its short forms, and its fullest spelling first.
    fits.sort_by(|a, b| {
        (&b.identity, b.likeness, b.text.len(), a.source).cmp(&(
            &a.identity,
            a.likeness,
            a.text.len(),
            b.source,
        ))
    });
    let mut things: Vec<Thing<'_>> = Vec::new();
    for fit in fits {
        let is_seen = fit.source != Source::External;
        let is_same = |thing: &&mut Thing<'_>| {
            thing.best.identity == fit.identity
                || fit.class.is_opaque() && is_short_for(&fit.identity, &thing.best.identity)
        };
        match things.last_mut().filter(is_same) {
            Some(thing) => {
                let usable = thing.best.identity == fit.identity || thing.best.class == Class::Hash;
                thing.sources.extend(usable.then_some(fit.source));
                thing.is_seen |= is_seen;
                thing.visibility = thing.visibility.max(fit.visibility);
            }
            None => things.push(Thing {
                sources: vec![fit.source],
                is_seen,
                visibility: fit.visibility,
                best: fit,
            }),
        }
    }
    things.reverse();
    things
}
