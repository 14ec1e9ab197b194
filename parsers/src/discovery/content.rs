//! Decides whose records a text holds, wherever in it they start and however they are wrapped.
//!
//! Nearly every store says so in its first record. Any other file gets a byte search for the
//! harnesses' telltale words, which rules most out. What is left is unwrapped a layer at a time,
//! until a record is recognised. A file with the record of a boundary is always read or named.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::foreign;
use super::outcome::{Outcome, Reason};
use super::unread::Name;
use crate::format::{Format, Store, Uncheckable};
use crate::harness::FORMATS;
use crate::read::json::{self, Fields, Raw};
use crate::read::records::{self, Glance};
use crate::read::unwrap::Wrapping;
use crate::source::Source;
use crate::{Place, Problem};

/// How many envelopes may lie one within another.
const MOST_ENVELOPES: usize = 4;

pub(super) const STRAY_BOUNDARY: Uncheckable = Uncheckable {
    kind: "the record of a compaction outside a known store",
    advice: "keep each transcript in a file of its own, as its harness wrote it",
};

const QUOTED_BOUNDARY: Uncheckable = Uncheckable {
    kind: "the record of a compaction in a document or in code",
    advice: "name the file to have it read, or exclude it",
};

#[expect(
    clippy::expect_used,
    reason = "the words are constants, and any search of a text tries it"
)]
static TELLTALES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = FORMATS.iter().flat_map(|format| format.telltales()).chain(&foreign::TELLTALES);
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(words).expect("a few short words")
});

/// How the search came to a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Named,
    Met,
}

/// Whose file it is, by one of its records or its tables.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Supported(&'static dyn Format),
    Foreign(Uncheckable),
}

impl Owner {
    fn of(record: &Fields<'_>) -> Option<Self> {
        let format = FORMATS.iter().find(|format| format.recognises_record(record));
        let supported = format.map(|format| Self::Supported(*format));
        supported.or_else(|| foreign::by_record(record).map(Self::Foreign))
    }

    fn outcome(self, file: Source) -> Outcome {
        match self {
            Self::Supported(format) => Outcome::Found(format.harness(), Store::File(file)),
            Self::Foreign(kind) => Outcome::Unchecked(None, file, kind),
        }
    }
}

/// What a file is that starts as JSON does.
pub(super) fn of_json(file: Source, way: Way) -> Result<Outcome, Problem> {
    let file = file.pinned()?;
    let mut has_reply = false;
    let mut unused = None;
    let glance = records::glance(&file, |record| {
        has_reply |= foreign::is_reply(record);
        unused = unused.or_else(|| FORMATS.iter().find(|format| format.precedes_messages(record)));
        Owner::of(record)
    })?;
    match glance {
        Some(Glance { answer: owner, is_salvaged: false }) => return Ok(owner.outcome(file)),
        Some(Glance { answer: owner, is_salvaged: true }) => {
            let plain = file.filtered(Arc::new(Wrapping::default()));
            let again = records::glance(&plain, Owner::of).ok().flatten();
            let had_margin = again.is_some_and(|glance| !glance.is_salvaged);
            return Ok(owner.outcome(if had_margin { plain } else { file }));
        }
        None => {}
    }
    if let Some(ruined) = ruined_store(&file) {
        return Ok(ruined);
    }
    Ok(match (of_text(file.clone(), way)?, unused) {
        (Outcome::PassedOver(..), _) if has_reply => {
            Outcome::Unchecked(None, file, foreign::MESSAGES)
        }
        (Outcome::PassedOver(..), Some(format)) => Owner::Supported(*format).outcome(file),
        (outcome, _) => outcome,
    })
}

/// What a file is whose start says nothing.
pub(super) fn of_text(file: Source, way: Way) -> Result<Outcome, Problem> {
    if !file.holds_any(&TELLTALES)? {
        return Ok(Outcome::PassedOver(file, Reason::NoRecord));
    }
    let only_quotes = way == Way::Met && Name::of(file.inner_path()).is_document();
    let file = file.pinned()?;
    let mut wrapping = Wrapping::default();
    let mut has_boundary = false;
    for _ in 0..=MOST_ENVELOPES {
        let unwrapped = file.filtered(Arc::new(wrapping.clone()));
        let mut layer = Layer::default();
        let found = records::probe(&unwrapped, |record| layer.meet(record, only_quotes));
        match found {
            Ok(Some(owner)) => return Ok(owner.outcome(unwrapped)),
            Ok(None) => has_boundary |= layer.has_boundary,
            Err(problem) => return Ok(Outcome::Failed(None, problem.at(Place::File))),
        }
        if has_boundary || layer.envelopes.is_empty() {
            break;
        }
        wrapping.enter(layer.envelopes);
    }
    Ok(match (has_boundary, only_quotes) {
        (true, true) => Outcome::Unchecked(None, file, QUOTED_BOUNDARY),
        (true, false) => Outcome::Unchecked(None, file, STRAY_BOUNDARY),
        (false, _) => Outcome::PassedOver(file, Reason::NoRecord),
    })
}

/// Looks behind the margins of a file's other lines for a boundary of another harness. Those
/// parsers report one of their own that they cannot read.
pub(super) fn hidden_boundary(file: &Source, parsers: &[&dyn Format]) -> Option<Uncheckable> {
    let is_hidden = |record: &Fields<'_>| {
        FORMATS.iter().any(|format| format.is_boundary(record))
            && !parsers.iter().any(|format| format.is_boundary(record))
    };
    let plain = file.filtered(Arc::new(Wrapping::default()));
    records::probe(&plain, |record| is_hidden(record).then_some(STRAY_BOUNDARY)).ok()?
}

/// What has been seen of the records at one depth of a file.
#[derive(Default)]
struct Layer {
    has_boundary: bool,
    /// The members in which other records may lie.
    envelopes: HashSet<String>,
}

impl Layer {
    fn meet(&mut self, record: &Fields<'_>, only_quotes: bool) -> Option<Owner> {
        let is_boundary = FORMATS.iter().any(|format| format.is_boundary(record));
        if !only_quotes
            && let Some(owner) = Owner::of(record)
            && (is_boundary || is_more_than_a_header(owner, record))
        {
            return Some(owner);
        }
        self.has_boundary |= is_boundary;
        // A message only quotes what it holds. What a harness tells an editor has the form of its
        // store, but is not the model's context.
        if record.has("role") || record.has("jsonrpc") {
            return None;
        }
        for (name, value) in &record.0 {
            if !self.envelopes.contains(&**name) && may_hold_records(*value) {
                self.envelopes.insert(name.to_string());
            }
        }
        None
    }
}

/// A log that mentions a store's first line holds no conversation.
fn is_more_than_a_header(owner: Owner, record: &Fields<'_>) -> bool {
    let Owner::Supported(format) = owner else { return true };
    format.prints(record) || record.0.iter().any(|(_, value)| value.get().starts_with(['{', '[']))
}

pub(super) fn may_hold_records(value: Raw<'_>) -> bool {
    value.get().contains("\":") && TELLTALES.is_match(value.get())
}

/// A store that is one JSON document has no whole record once it is cut off.
fn ruined_store(input: &Source) -> Option<Outcome> {
    let start = input.start().ok()?;
    let harness = FORMATS.iter().find(|format| format.recognises_start(&start))?.harness();
    let broken = records::document(input, |text| json::parse::<Raw<'_>>(text).map(drop)).err()?;
    let cause = format!("a store of {harness} that is cut off or damaged: {}", broken.message);
    Some(Outcome::Failed(Some(harness), Problem::unreadable(input.path(), cause).at(broken.place)))
}
