//! Boundaries pooled by one of their properties, for comparison.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumString, VariantArray};

use super::{Boundary, Kind, Report, Session, Totals, Trigger};

/// A property that boundaries can be pooled by.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum GroupBy {
    /// The harness.
    Harness,
    /// The model in use.
    Model,
    /// The working directory.
    Project,
    /// Manual, automatic or unknown.
    Trigger,
    /// The generation.
    Generation,
}

/// The boundaries that share a value.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// The value; null where it is unknown.
    pub name: Option<String>,
    /// Boundaries for each session that has one in this group.
    pub boundaries_per_session: f64,
    /// The sizes at which automatic compactions fired, where the harness records them.
    pub auto_tokens: Option<Spread>,
    /// The sums.
    pub totals: Totals,
}

/// The range and middle of some token counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spread {
    /// How many there are.
    pub count: usize,
    /// The smallest.
    pub min: u64,
    /// The middle one, or the higher of the middle two.
    pub median: u64,
    /// The largest.
    pub max: u64,
}

impl Report {
    /// Fills in [`groups`](Self::groups), in the order of their names with the unknown last.
    pub fn group(&mut self, by: GroupBy) {
        let mut members = BTreeMap::<_, (BTreeSet<_>, Vec<_>)>::new();
        for (session, boundary) in self.boundaries() {
            let name = by.name(session, boundary);
            let number = boundary.generation.filter(|_| by == GroupBy::Generation);
            let (sessions, boundaries) = members.entry((name.is_none(), number, name)).or_default();
            sessions.insert((&session.source, &session.id));
            boundaries.push(boundary);
        }
        let groups = members.into_iter().map(|((.., name), (sessions, boundaries))| Group {
            name,
            boundaries_per_session: boundaries.len() as f64 / sessions.len() as f64,
            auto_tokens: auto_tokens(&boundaries),
            totals: Totals {
                sessions: sessions.len(),
                sessions_with_boundaries: sessions.len(),
                ..Totals::pooling(&boundaries)
            },
        });
        self.groups = Some(groups.collect());
    }
}

impl GroupBy {
    pub(crate) fn name(self, session: &Session, boundary: &Boundary) -> Option<String> {
        match self {
            Self::Harness => Some(session.harness.to_owned()),
            Self::Model => boundary.model.clone(),
            Self::Project => session.cwd.clone(),
            Self::Trigger => {
                (boundary.trigger != Trigger::Unknown).then(|| boundary.trigger.to_string())
            }
            Self::Generation => boundary.generation.map(|generation| generation.to_string()),
        }
    }
}

fn auto_tokens(boundaries: &[&Boundary]) -> Option<Spread> {
    let automatic =
        boundaries.iter().filter(|b| b.trigger == Trigger::Auto && b.kind != Kind::Prune);
    let mut tokens: Vec<_> = automatic.filter_map(|boundary| boundary.tokens_before).collect();
    tokens.sort_unstable();
    let count = tokens.len();
    Some(Spread { count, min: *tokens.first()?, median: tokens[count / 2], max: *tokens.last()? })
}
