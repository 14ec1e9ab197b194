//! Sums over many boundaries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Boundary, Cost, FileCounts, Kind, LeadKind, LevelCounts, Messages, Ratio, Session,
    SkillMeasures, Survival,
};

/// Sums over many boundaries. An identifier counts once for each boundary that it met.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Totals {
    /// Sessions that were read, with or without a boundary.
    pub sessions: usize,
    /// Those with a boundary.
    pub sessions_with_boundaries: usize,
    /// Files that were met in a folder and are no store, or were excluded.
    pub files_passed_over: usize,
    /// Conversations that cannot be checked, by kind.
    pub files_unchecked: BTreeMap<&'static str, usize>,
    /// Boundaries of every kind.
    pub boundaries: usize,
    /// Those that could not be checked, because their summary cannot be read.
    pub unchecked: usize,
    /// Those that `survival` leaves out, because theirs is unknown.
    pub survival_unknown: usize,
    /// Those that are prunes, which are summed apart.
    pub prunes: usize,
    /// Those that are slides of a window, whose survival is not summed.
    pub slides: usize,
    /// Pooled over the summaries and resets whose survival is known.
    pub survival: Survival,
    /// The same for cited identifiers.
    pub survival_cited: Survival,
    /// Pooled over the prunes.
    pub prune_survival: Survival,
    /// The same for cited identifiers.
    pub prune_survival_cited: Survival,
    /// Pooled over the same boundaries as `survival`.
    pub files: FileCounts,
    /// Findings by level.
    pub findings: LevelCounts,
    /// The measures over all skills.
    pub skills: SkillMeasures,
    /// Pooled over the same boundaries as `survival`.
    pub findable: Ratio,
    /// Pooled over the same boundaries. A message counts once for each that came after it.
    pub messages: Messages,
    /// Summed over the boundaries whose cost is known, but for prunes and slides.
    pub cost: Cost,
    /// How many boundaries have a lead of each kind.
    pub leads: BTreeMap<LeadKind, usize>,
}

impl Totals {
    pub(super) fn of(sessions: &[Session]) -> Self {
        let boundaries: Vec<_> = sessions.iter().flat_map(|session| &session.boundaries).collect();
        let sessions_with_boundaries = sessions.iter().filter(|s| !s.boundaries.is_empty()).count();
        Self { sessions: sessions.len(), sessions_with_boundaries, ..Self::pooling(&boundaries) }
    }

    /// All but the counts of sessions and files.
    pub(super) fn pooling(boundaries: &[&Boundary]) -> Self {
        let mut totals = Self { boundaries: boundaries.len(), ..Self::default() };
        let mut files = Vec::new();
        for boundary in boundaries {
            let prune = boundary.kind == Kind::Prune;
            totals.unchecked += usize::from(!boundary.is_checked());
            totals.prunes += usize::from(prune);
            totals.slides += usize::from(boundary.sliding);
            match boundary.known_survival(false).zip(boundary.known_survival(true)) {
                _ if boundary.sliding => {}
                Some((all, cited)) if prune => {
                    totals.prune_survival += all;
                    totals.prune_survival_cited += cited;
                }
                Some((all, cited)) => {
                    totals.survival += all;
                    totals.survival_cited += cited;
                    totals.findable += boundary.findable.unwrap_or_default();
                    totals.messages += boundary.messages.unwrap_or_default();
                    files.extend(&boundary.files);
                }
                None => totals.survival_unknown += usize::from(!prune),
            }
            totals.cost += boundary.cost.filter(|_| boundary.is_compaction()).unwrap_or_default();
            for kind in boundary.lead_kinds() {
                *totals.leads.entry(kind).or_default() += 1;
            }
            boundary.skills.iter().for_each(|skill| totals.skills.count(skill));
        }
        totals.files = FileCounts::of(files);
        totals.findings = boundaries.iter().flat_map(|b| &b.findings).map(|f| f.level).collect();
        totals
    }

    /// How many boundaries `survival` pools.
    pub fn pooled(&self) -> usize {
        self.compactions() - self.survival_unknown
    }

    /// How many boundaries are neither prunes nor slides.
    pub fn compactions(&self) -> usize {
        self.boundaries - self.prunes - self.slides
    }
}
