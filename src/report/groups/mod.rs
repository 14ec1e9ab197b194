//! Boundaries pooled by one of their properties, for comparison.

mod project;
mod property;
mod source;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use self::project::Projects;
pub(crate) use self::project::project_folder;
pub(crate) use self::property::Circumstances;
pub use self::property::Property;
use self::source::Places;
use super::{Boundary, Report, Session, Totals, Trigger};

/// The boundaries that share a value.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Group {
    /// The value; null where it is unknown.
    pub name: Option<String>,
    /// Boundaries for each session that has one in this group.
    pub boundaries_per_session: f64,
    /// The same without the prunes, of which one session may have hundreds.
    pub compactions_per_session: f64,
    /// The sizes at which automatic compactions fired, where the harness records them.
    pub auto_tokens: Option<Spread>,
    /// The sums.
    pub totals: Totals,
    /// The ranks of its boundaries.
    #[serde(skip)]
    pub(crate) ranks: Vec<usize>,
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
    pub fn group(&mut self, by: Property) {
        self.group_within(by, &[]);
    }

    /// The same, where [`Property::Source`] makes a group of each of the paths that were scanned, or
    /// of each entry of the only one. A session under none of them is grouped by its own `source`.
    pub fn group_within(&mut self, by: Property, paths: &[String]) {
        let names = Names::new(by, &self.sessions, paths);
        let mut members = BTreeMap::<_, (BTreeSet<_>, Vec<_>)>::new();
        for (session, boundary) in self.boundaries() {
            let name = names.of_session(session).or_else(|| by.of(session, boundary));
            let (sessions, boundaries) = members.entry(names.sort_key(name)).or_default();
            sessions.insert((&session.source, &session.id));
            boundaries.push(boundary);
        }
        let groups = members.into_iter().map(|((.., name), (sessions, boundaries))| {
            let (sessions, pooled) = (sessions.len(), Totals::pooling(&boundaries));
            Group {
                name,
                boundaries_per_session: pooled.boundaries as f64 / sessions as f64,
                compactions_per_session: pooled.compactions() as f64 / sessions as f64,
                ranks: boundaries.iter().map(|boundary| boundary.rank).collect(),
                auto_tokens: auto_tokens(&boundaries),
                totals: Totals { sessions, sessions_with_boundaries: sessions, ..pooled },
            }
        });
        self.groups = Some(groups.collect());
    }
}

/// Names the groups for which all sessions must be in view, and puts any groups in order.
pub(crate) struct Names {
    by: Property,
    projects: Projects,
    places: Places,
}

impl Names {
    pub fn new<'a>(
        by: Property,
        sessions: impl IntoIterator<Item = &'a Session>,
        paths: &[String],
    ) -> Self {
        Self { by, projects: Projects::new(sessions), places: Places::new(paths) }
    }

    /// The session's project or source, if the groups are those and it is known.
    pub fn of_session(&self, session: &Session) -> Option<String> {
        match self.by {
            Property::Project => self.projects.name(session),
            Property::Source => Some(self.places.name(&session.source).to_owned()),
            _ => None,
        }
    }

    /// The unknown comes last. The key ends with the name.
    pub fn sort_key(&self, name: Option<String>) -> (bool, Vec<u64>, Option<String>) {
        let numbered = if self.by.is_numbered() { name.as_deref() } else { None };
        (name.is_none(), numbered.map(numbers).unwrap_or_default(), name)
    }
}

/// The numbers in a name, by which 2.1.9 comes before 2.1.10.
fn numbers(name: &str) -> Vec<u64> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

fn auto_tokens(boundaries: &[&Boundary]) -> Option<Spread> {
    let automatic = boundaries.iter().filter(|b| b.trigger == Trigger::Auto && b.is_compaction());
    let mut tokens: Vec<_> = automatic.filter_map(|boundary| boundary.tokens_before).collect();
    tokens.sort_unstable();
    let count = tokens.len();
    Some(Spread { count, min: *tokens.first()?, median: tokens[count / 2], max: *tokens.last()? })
}
