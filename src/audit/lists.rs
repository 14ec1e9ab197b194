//! The parts of a boundary's report that can be as long as its windows, and that no rule needs.

use std::collections::BTreeSet;

use compaudit_parsers::Problem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::decay::{self, Cohort};
use super::fate::Fates;
use super::{Auditor, OpenWork, aftermath, damage, summary};
use crate::Detail;
use crate::report::{self, Decay, IdentifierFate, Quote, Segment, Work};

/// A boundary's lists. One that the [`Detail`] does not ask for is absent.
#[derive(Default)]
pub(crate) struct Lists {
    pub identifiers: Option<Vec<IdentifierFate>>,
    summary: Option<Vec<Segment>>,
    decay: Option<Vec<Decay>>,
    open_work: Option<Vec<Work>>,
    later_messages: Vec<Quote>,
}

impl Lists {
    pub fn add_to(self, boundary: &mut report::Boundary) {
        boundary.identifiers = self.identifiers;
        boundary.summary = self.summary;
        boundary.decay = self.decay;
        boundary.open_work = self.open_work;
        boundary.aftermath.later_messages = self.later_messages;
    }
}

impl Auditor<'_> {
    /// The lists of the boundaries at those positions.
    pub fn lists(&self, positions: &[usize], detail: Detail) -> Result<Vec<Lists>, Problem> {
        match detail {
            Detail::Counts => Ok(positions.iter().map(|_| Lists::default()).collect()),
            Detail::Identifiers => {
                let lists = |&position: &usize| {
                    let identifiers = Some(self.identifiers(position)?);
                    Ok(Lists { identifiers, ..Lists::default() })
                };
                positions.par_iter().map(lists).collect()
            }
            Detail::Full => self.all_lists(positions),
        }
    }

    /// Each identifier of the window before that boundary, most recently seen first.
    pub fn identifiers(&self, position: usize) -> Result<Vec<IdentifierFate>, Problem> {
        let scope = &self.whole_scope(position);
        let damage = damage::find(scope, &summary::of(scope))?;
        Ok(Fates::new(scope, &damage).list(scope))
    }

    fn all_lists(&self, positions: &[usize]) -> Result<Vec<Lists>, Problem> {
        let work = OpenWork::new(self.index, positions);
        let cohorts = self.cohorts(positions)?;
        let lists = |&position: &usize| {
            let scope = &self.whole_scope(position);
            let summary = summary::of(scope);
            let damage = damage::find(scope, &summary)?;
            let is_compaction = scope.boundary.is_compaction();
            Ok(Lists {
                identifiers: Some(Fates::new(scope, &damage).list(scope)),
                summary: Some(summary::segments(scope, &summary, &damage.spellings)),
                decay: if is_compaction { decay::of(position, &cohorts, self.index) } else { None },
                open_work: Some(work.at(position)),
                later_messages: aftermath::later_messages(scope),
            })
        };
        positions.par_iter().map(lists).collect()
    }

    /// Of each boundary that the decay of those compactions passes through.
    fn cohorts(&self, positions: &[usize]) -> Result<FxHashMap<usize, Cohort>, Problem> {
        let boundaries = &self.index.session.boundaries;
        let compactions = positions.iter().filter(|&&start| boundaries[start].is_compaction());
        let passed: BTreeSet<_> =
            compactions.flat_map(|&start| decay::followed(self.index, start)).collect();
        let cohort = |position: usize| {
            let scope = &self.whole_scope(position);
            let damage = damage::find(scope, &summary::of(scope))?;
            Ok((position, Cohort::new(scope, &Fates::new(scope, &damage))))
        };
        passed.into_par_iter().map(cohort).collect()
    }
}
