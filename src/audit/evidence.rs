//! All that is known of one boundary.

use std::hash::BuildHasher;

use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use super::{Course, Damage, Misquotation, SummaryText, Survivors};
use crate::index::Index;
use crate::report::{Aftermath, Cost, Fidelity, File, Kind, Lead, Location, Skill, Trigger};

/// All that is known of one boundary, and all that a rule may look at. It borrows nothing from its
/// session, so that it can be set beside the evidence of a copy in another.
pub(crate) struct Evidence {
    pub record: Record,
    pub lineage: Lineage,
    /// A prune has none.
    pub course: Option<Course>,
    pub summary: Vec<SummaryText>,
    pub damage: Vec<Damage>,
    pub misquotations: Vec<Misquotation>,
    /// Unknown if the window before is, as `cost` is.
    pub survivors: Option<Survivors>,
    pub files: Vec<File>,
    pub skills: Vec<Skill>,
    pub cost: Option<Cost>,
    pub leads: Vec<Lead>,
    pub aftermath: Aftermath,
}

/// What a boundary's own record says, before any text is looked at.
pub(crate) struct Record {
    /// Its place in the session, from 1.
    pub number: usize,
    pub time: Option<Timestamp>,
    pub location: Location,
    pub kind: Kind,
    pub sliding: bool,
    pub trigger: Trigger,
    pub fidelity: Fidelity,
    pub fidelity_reason: Option<&'static str>,
    pub model: Option<String>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    pub summariser_limit: Option<usize>,
    pub pointer: Option<String>,
}

/// A boundary's place among others, and what tells its copies.
pub(crate) struct Lineage {
    pub key: String,
    pub keyed_by_content: bool,
    pub inherited: bool,
    /// Whether it happened before the commits that were asked about.
    pub earlier: bool,
    /// The file names that it and its copies were found under, where those are not the session's
    /// id. Some baselines know a Claude Code session by them.
    pub aliases: Vec<String>,
    /// The index of the boundary before it on its branch.
    pub previous: Option<usize>,
    /// Unknown if earlier boundaries may be missing.
    pub generation: Option<u32>,
    /// The generation, counting only boundaries that are on disk.
    pub least_generation: u32,
}

impl Evidence {
    /// A hash of its summary's text, if there is any.
    pub fn wording(&self) -> Option<u64> {
        let texts: Vec<_> = self.summary.iter().map(|part| part.text.trim()).collect();
        (!texts.is_empty()).then(|| FxBuildHasher.hash_one(texts))
    }

    /// The length of what the model wrote, if the summary can be read.
    pub fn summary_characters(&self) -> Option<usize> {
        let written = self.summary.iter().filter(|part| part.by_model);
        let lengths = written.map(|part| part.text.trim().chars().count());
        (self.record.kind == Kind::Summary).then(|| lengths.sum())
    }
}

impl Record {
    pub(super) fn of(index: &Index<'_>, position: usize) -> Self {
        let boundary = &index.session.boundaries[position];
        let (fidelity, fidelity_reason) = Fidelity::of(&boundary.fidelity);
        Self {
            number: position + 1,
            time: boundary.stamp.time(),
            location: index.session.locate(boundary.stamp).into(),
            kind: boundary.kind.into(),
            sliding: boundary.sliding,
            trigger: boundary.trigger.into(),
            fidelity,
            fidelity_reason,
            model: boundary.model.clone(),
            tokens_before: boundary.tokens_before,
            tokens_after: boundary.tokens_after,
            summariser_limit: boundary.summariser_limit,
            pointer: boundary.pointer.as_deref().map(|pointer| index.mask(pointer)),
        }
    }
}

impl Lineage {
    pub(super) fn of(index: &Index<'_>, position: usize) -> Self {
        let boundary = &index.session.boundaries[position];
        let (generation, least_generation) = index.branches.generation(position);
        Self {
            key: boundary.key.clone(),
            keyed_by_content: boundary.keyed_by_content,
            inherited: boundary.inherited,
            earlier: boundary.earlier,
            aliases: Vec::from_iter(index.session.alias.clone()),
            previous: index.branches.previous(position),
            generation,
            least_generation,
        }
    }
}
