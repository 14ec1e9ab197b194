//! Finds the identifiers that a summary has cut, altered or made up, and what they stood for.

mod bare_prefix;
mod completion;
mod cut_id;
mod cut_path;
mod elision;
mod ellipsis;
mod knowledge;
mod unseen;
mod usage;

use std::ops::Range;

use compaudit_parsers::{EntryId, Problem};
use rustc_hash::FxHashMap;

use self::completion::Completion;
use self::knowledge::Knowledge;
use super::{Scope, SummaryText};
use crate::identifier::credential::MASK;
use crate::identifier::ellipsis::unified;
use crate::identifier::{Names, scan};
use crate::index::Symbol;
use crate::report::{Excerpt, Location, Resolution};

/// How many characters of a cut credential a finding may quote.
const SAFE_TO_SHOW: usize = 12;

/// The way in which a spelling is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    CutId,
    CutPath,
    BarePrefix,
    Altered,
    Invented,
}

/// A damaged spelling that the model wrote, however often.
pub(crate) struct Damage {
    pub form: Form,
    pub spelling: String,
    /// Its first place.
    pub place: (Location, Excerpt),
    pub resolution: Option<Resolution>,
    /// Whether a reader of the new context could complete it without compaudit's help.
    pub resolved: bool,
    /// Whether a tool or the user wrote it so, and no longer form was ever seen.
    pub quoted: bool,
    /// The whole identifiers that fit, and where each was last seen.
    pub candidates: Vec<(String, Location)>,
    pub used_at: Option<Location>,
    /// Whether a call that passed it failed.
    pub failed: bool,
    /// Whether compaudit's own text corrected it before any call passed it.
    pub repaired: bool,
    /// The session's identifiers that it stands for.
    originals: Vec<Symbol>,
    pub(super) spans: Vec<(EntryId, Range<usize>)>,
    /// The later tool calls that passed it.
    pub(super) calls: Vec<EntryId>,
}

impl Damage {
    /// A cut form is mended by the one whole form that fits; a false id by being called one.
    fn is_repaired(&self, scope: &Scope<'_>) -> bool {
        let told = scope.told();
        let first_use = self.calls.iter().min().copied();
        let given = |&symbol: &Symbol| told.gave(scope.index.file(symbol), first_use);
        match (self.form, &self.candidates[..]) {
            (Form::Altered | Form::Invented, _) => told.quoted(&self.spelling, first_use),
            (_, [(whole, _)]) => told.quoted(whole, first_use) || self.originals.iter().any(given),
            _ => false,
        }
    }
}

/// All that a summary does to identifiers besides keeping them.
#[derive(Default)]
pub(super) struct Found {
    pub spellings: Vec<Damage>,
    /// The identifiers that damaged spellings stand for, including the harness's own cuts.
    pub originals: Vec<(Symbol, Form)>,
    /// Identifiers that touch an ellipsis and yet are whole.
    pub whole: Vec<Symbol>,
}

/// A damaged spelling at one place.
struct Sighting {
    form: Form,
    span: Range<usize>,
    completion: Completion,
}

/// What the text at an ellipsis is.
enum AtEllipsis {
    Cut(Sighting),
    /// Prose that trails off after whole identifiers.
    Whole(Vec<Symbol>),
    Harmless,
}

pub(super) fn find(scope: &Scope<'_>, summary: &[SummaryText]) -> Result<Found, Problem> {
    let knowledge = Knowledge::new(scope);
    let mut found = Found::default();
    let mut seen = Vec::new();
    for part in summary {
        let in_part = sightings(&knowledge, part, &mut found.whole);
        seen.extend(in_part.into_iter().map(|sighting| (part, sighting)));
    }
    // Cut forms come first, so that they win over the same stem standing bare in any part.
    seen.sort_by_key(|(_, sighting)| !matches!(sighting.form, Form::CutId | Form::CutPath));
    let mut slots = FxHashMap::<String, usize>::default();
    for (part, Sighting { form, span, completion }) in seen {
        let spelling = &part.text[span.clone()];
        found.originals.extend(completion.symbols.iter().map(|&symbol| (symbol, form)));
        // A summary that itself calls the value a credential has cut it on purpose, unless the
        // whole is known and nothing ever labelled it. One that gives most of a credential
        // must not be quoted.
        let is_cut = matches!(form, Form::CutId | Form::BarePrefix);
        let is_ordinary = is_cut && completion.fits() && !completion.secret;
        let labelled = !is_ordinary && part.is_secret(span.clone());
        let withheld = labelled || completion.secret && spelling.chars().count() > SAFE_TO_SHOW;
        if !part.by_model
            || completion.ignored
            || withheld && form != Form::CutId
            || scope.index.extractor.ignores(spelling)
        {
            continue;
        }
        // `9c41d7e2…` and `9c41d7e2...` are one spelling.
        let slot = *slots
            .entry(unified(spelling).trim_end_matches(['.', '…']).to_owned())
            .or_insert(found.spellings.len());
        let accepted = |resolution| match resolution {
            Resolution::Context | Resolution::External => true,
            Resolution::Transcript => scope.settings.accept_recoverable,
            _ => false,
        };
        if slot == found.spellings.len() {
            let shown = if withheld { MASK.to_owned() } else { spelling.replace(['`', '*'], "") };
            let masked = |(whole, seen)| (if labelled { MASK.to_owned() } else { whole }, seen);
            found.spellings.push(Damage {
                form,
                spelling: shown,
                place: part.place(span.clone()),
                resolution: completion.resolution,
                resolved: labelled
                    || completion.quoted
                    || completion.resolution.is_some_and(accepted),
                quoted: completion.quoted,
                candidates: completion.candidates.into_iter().map(masked).collect(),
                used_at: None,
                failed: false,
                repaired: false,
                originals: completion.symbols,
                spans: Vec::new(),
                calls: Vec::new(),
            });
        }
        found.spellings[slot].spans.push((part.entry, span));
    }
    knowledge.finish()?;
    usage::note(scope, &mut found.spellings);
    for damage in &mut found.spellings {
        damage.repaired = damage.is_repaired(scope);
    }
    Ok(found)
}

fn sightings(
    knowledge: &Knowledge<'_>,
    part: &SummaryText,
    whole: &mut Vec<Symbol>,
) -> Vec<Sighting> {
    let (text, mut sightings) = (part.text.as_str(), Vec::<Sighting>::new());
    for ellipsis in ellipsis::all(text) {
        if sightings.last().is_some_and(|last| last.span.end >= ellipsis.end) {
            continue;
        }
        for judge in [cut_id::judge, cut_path::judge] {
            match judge(knowledge, text, ellipsis.clone()) {
                AtEllipsis::Cut(sighting) => {
                    sightings.push(sighting);
                    break;
                }
                AtEllipsis::Whole(symbols) => whole.extend(symbols),
                AtEllipsis::Harmless => {}
            }
        }
    }
    if part.by_model {
        let mut mentions = Vec::new();
        scan(text, Names::Skipped, &mut |mention| mentions.push(mention));
        let cut: Vec<_> = sightings.iter().map(|sighting| sighting.span.clone()).collect();
        let apart = |sighting: &Sighting| !overlaps(&cut, &sighting.span);
        sightings.extend(bare_prefix::all(knowledge, text, &mentions).into_iter().filter(apart));
        sightings.extend(unseen::all(knowledge, &mentions).into_iter().filter(apart));
    }
    sightings
}

/// Whether a span meets any of some sorted ones.
fn overlaps(spans: &[Range<usize>], span: &Range<usize>) -> bool {
    spans
        .get(spans.partition_point(|own| own.end <= span.start))
        .is_some_and(|own| own.start < span.end)
}
