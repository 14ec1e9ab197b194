//! The fates of identifiers, one by one and summed.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumString, VariantArray};

use super::Location;

/// What became of an identifier at a boundary: the first of these that fits.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    EnumString,
    VariantArray,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Fate {
    /// A spelling from before is there, whole.
    Kept,
    /// Another spelling is there that can only mean it.
    Respelled,
    /// Only a cut form is there.
    Truncated,
    /// Only a near miss is there.
    Altered,
    /// Nothing readable is there, and the summary cannot be read.
    Unknown,
    /// Nothing is there.
    Lost,
}

/// The part of the new context that holds a kept identifier.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    VariantArray,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Carrier {
    /// The new summary.
    Summary,
    /// Messages that the harness kept.
    Tail,
    /// Text that the harness added or put back.
    Injected,
    /// The system prompt.
    System,
    /// The user's next prompt.
    NextPrompt,
}

/// One identifier of the context before a boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct IdentifierFate {
    /// Its class.
    pub class: String,
    /// Its spelling, as first written.
    pub text: String,
    /// The other ways in which the context before wrote the same file.
    pub spellings: Vec<String>,
    /// Whether the user, the assistant or a tool call wrote it.
    pub cited: bool,
    /// What became of it.
    pub fate: Fate,
    /// Whether it is kept only through compaudit's own brief.
    pub restored: bool,
    /// Where it is after the boundary, if it is kept.
    pub carried_by: Vec<Carrier>,
    /// Whether the summariser was shown it, where the harness cuts the summariser's input.
    pub reached_summariser: Option<bool>,
    /// Its last mention before the boundary.
    pub last_seen: Location,
}

/// How many identifiers met each fate. The fates add up to `before`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// Distinct identifiers before the boundary.
    pub before: usize,
    /// Kept whole.
    pub kept: usize,
    /// There in another spelling.
    pub respelled: usize,
    /// There only in a cut form.
    pub truncated: usize,
    /// There only as a near miss.
    pub altered: usize,
    /// Perhaps in a summary that cannot be read.
    pub unknown: usize,
    /// Gone.
    pub lost: usize,
    /// How many of the kept are there only through compaudit's own brief.
    pub restored: usize,
}

impl Counts {
    pub(crate) fn count(&mut self, fate: Fate) {
        self.before += 1;
        *match fate {
            Fate::Kept => &mut self.kept,
            Fate::Respelled => &mut self.respelled,
            Fate::Truncated => &mut self.truncated,
            Fate::Altered => &mut self.altered,
            Fate::Unknown => &mut self.unknown,
            Fate::Lost => &mut self.lost,
        } += 1;
    }

    /// The counts had there been no brief. What it restored is then lost.
    pub(crate) fn unaided(self) -> Self {
        Self {
            kept: self.kept - self.restored,
            lost: self.lost + self.restored,
            restored: 0,
            ..self
        }
    }

    /// Kept or respelled without the brief's help, out of before.
    pub fn findable(&self) -> super::Ratio {
        super::Ratio::new(self.unaided().kept + self.respelled, self.before)
    }

    /// Kept out of before.
    pub fn survival(&self) -> super::Ratio {
        super::Ratio::new(self.kept, self.before)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.before += other.before;
        self.kept += other.kept;
        self.respelled += other.respelled;
        self.truncated += other.truncated;
        self.altered += other.altered;
        self.unknown += other.unknown;
        self.lost += other.lost;
        self.restored += other.restored;
    }
}

/// Counts by the name of a class. Every class of the extractor is there, even with none before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Survival(pub(crate) BTreeMap<String, Counts>);

impl Survival {
    /// The classes that tables show together as ids.
    const IDS: [&str; 4] = ["uuid", "hash", "record", "ticket"];

    /// The counts of one class.
    pub fn class(&self, name: &str) -> Counts {
        self.0.get(name).copied().unwrap_or_default()
    }

    /// The classes that had an identifier: paths, URLs, ids, then the user's own by name.
    pub fn classes(&self) -> Vec<(&str, Counts)> {
        let mut classes: Vec<_> = self.0.iter().map(|(name, counts)| (&**name, *counts)).collect();
        classes.retain(|(_, counts)| counts.before > 0);
        classes.sort_by_key(|(name, _)| Self::place_of(name));
        classes
    }

    /// Where a class stands in a table. The user's own share the last place.
    pub(crate) fn place_of(class: &str) -> usize {
        ["path", "url"].iter().chain(&Self::IDS).take_while(|own| **own != class).count()
    }

    /// UUIDs, hashes, records and tickets together.
    pub fn ids(&self) -> Counts {
        Self::sum(Self::IDS.iter().map(|name| self.class(name)))
    }

    /// All classes together.
    pub fn all(&self) -> Counts {
        Self::sum(self.0.values().copied())
    }

    fn sum(counts: impl Iterator<Item = Counts>) -> Counts {
        let mut sum = Counts::default();
        counts.for_each(|counts| sum += counts);
        sum
    }
}

impl AddAssign<&Survival> for Survival {
    fn add_assign(&mut self, other: &Survival) {
        for (name, counts) in &other.0 {
            *self.0.entry(name.clone()).or_default() += *counts;
        }
    }
}

/// What is left of one window's identifiers after a boundary: its own, or a later one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decay {
    /// The number of that boundary.
    pub boundary: usize,
    /// All classes together.
    pub all: DecayCounts,
    /// Each class that the window had, needle groups included.
    pub classes: BTreeMap<String, DecayCounts>,
}

/// What is left of some identifiers after several boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DecayCounts {
    /// How many the window had.
    pub before: usize,
    /// Kept whole at every boundary so far.
    pub survivors: usize,
    /// Lost on the way, met again, and in the context after this boundary.
    pub reacquired: usize,
    /// Not readable, but perhaps inside a summary that cannot be read.
    pub unknown: usize,
}
