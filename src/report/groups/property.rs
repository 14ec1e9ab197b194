//! What boundaries are grouped and split by.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

use crate::report::{Boundary, Session, Trigger};

/// A property that boundaries can be pooled by, or split by.
#[derive(Clone, Copy, Debug, Display, EnumString, IntoStaticStr, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    /// The harness.
    Harness,
    /// The harness's release.
    Version,
    /// The model in use.
    Model,
    /// Manual or automatic.
    Trigger,
    /// The generation.
    Generation,
    /// The working directory, with a repository's worktrees together where the records allow.
    Project,
    /// Where the session was found.
    Source,
    /// A skill that had been loaded.
    Skill,
    /// The week in UTC, named by the date of its Monday.
    Week,
    /// The month in UTC.
    Month,
}

/// What a boundary's properties are read from, whether its report is fresh or saved.
pub(crate) struct Circumstances<'a> {
    pub harness: &'a str,
    pub version: Option<&'a str>,
    pub model: Option<&'a str>,
    /// As the JSON has it, since a later release may add values.
    pub trigger: &'a str,
    pub generation: Option<u32>,
    pub time: Option<Timestamp>,
}

impl Property {
    /// Those that `scan --by` takes.
    pub(crate) const OF_SCAN: &[Self] = &[
        Self::Harness,
        Self::Model,
        Self::Project,
        Self::Trigger,
        Self::Generation,
        Self::Version,
        Self::Source,
        Self::Week,
        Self::Month,
    ];
    /// Those that `threshold --by` takes: the ones that a request has.
    pub(crate) const OF_THRESHOLD: &[Self] = &[
        Self::Harness,
        Self::Model,
        Self::Project,
        Self::Version,
        Self::Source,
        Self::Week,
        Self::Month,
    ];
    /// Those that `compare --by` takes.
    pub(crate) const OF_COMPARE: &[Self] = &[
        Self::Harness,
        Self::Version,
        Self::Model,
        Self::Trigger,
        Self::Generation,
        Self::Week,
        Self::Month,
    ];
    /// Those that `compare` checks for confounds.
    pub(crate) const CONFOUNDING: &[Self] =
        &[Self::Harness, Self::Version, Self::Model, Self::Trigger, Self::Generation];
    /// Those that `skills --by` takes.
    pub(crate) const OF_SKILLS: &[Self] = &[Self::Skill, Self::Harness, Self::Model];

    /// Its value at a boundary, if that is known.
    pub(crate) fn value(self, at: &Circumstances<'_>) -> Option<String> {
        match self {
            Self::Harness => Some(at.harness.to_owned()),
            Self::Version => at.version.map(String::from),
            Self::Model => at.model.map(String::from),
            Self::Trigger if at.trigger == Trigger::Unknown.to_string() => None,
            Self::Trigger => Some(at.trigger.to_owned()),
            Self::Generation => at.generation.map(|generation| generation.to_string()),
            Self::Week | Self::Month => {
                let start = self.period_start(at.time?)?;
                Some(start.strftime(if self == Self::Week { "%F" } else { "%Y-%m" }).to_string())
            }
            // These are named with the rest of the report in view, by whatever pools them.
            Self::Project | Self::Source | Self::Skill => None,
        }
    }

    /// The same for a boundary of a fresh report.
    pub(crate) fn of(self, session: &Session, boundary: &Boundary) -> Option<String> {
        self.value(&Circumstances {
            harness: session.harness,
            version: session.version.as_deref(),
            model: boundary.model.as_deref(),
            trigger: &boundary.trigger.to_string(),
            generation: boundary.generation,
            time: boundary.time,
        })
    }

    /// The first day of the week or month, if it is one of those.
    fn period_start(self, time: Timestamp) -> Option<Date> {
        let date = time.to_zoned_datetime(TimeZone::UTC).date();
        match self {
            Self::Week => date.checked_sub(date.weekday().to_monday_zero_offset().days()).ok(),
            Self::Month => Some(date.first_of_month()),
            _ => None,
        }
    }

    /// Whether its values are sorted by the numbers in them.
    pub(super) fn is_numbered(self) -> bool {
        matches!(self, Self::Generation | Self::Version)
    }
}
