//! The parts of a report's JSON that are compared.
//!
//! A field that an older release did not write is unknown, not zero; only `restored` counts as none.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use crate::report::Severity;

const CUT_IDS: &str = "truncated-id";

#[derive(Deserialize)]
pub(super) struct Header {
    pub schema_version: Option<u32>,
    pub totals: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Saved {
    pub extractor: String,
    rules_off: Option<Vec<String>>,
    weights: Option<IndexMap<String, f64>>,
    pub sessions: Vec<Session>,
    #[serde(default)]
    pub problems: Vec<Problem>,
    /// Only from `check`.
    gate: Option<Gate>,
}

impl Saved {
    /// Whether neither the configuration nor a baseline kept a cut id out of the findings.
    pub fn has_all_cut_ids(&self) -> bool {
        if self.gate.as_ref().is_some_and(|gate| gate.baselined > 0) {
            return false;
        }
        if let Some(rules) = &self.rules_off {
            return rules.iter().all(|rule| rule != CUT_IDS);
        }
        // Earlier releases do not list them, but an id that was cut without a finding tells.
        let boundaries = || self.sessions.iter().flat_map(|session| &session.boundaries);
        let mut classes = boundaries().flat_map(|boundary| &boundary.survival).flatten();
        let is_cut = |(class, counts): (&String, &Counts)| {
            counts.truncated > 0 && matches!(&**class, "uuid" | "hash")
        };
        boundaries().any(|boundary| boundary.cut_ids() > Some(0)) || !classes.any(is_cut)
    }

    /// "1/0.1/1.25/2/5".
    pub fn weights_in_words(&self) -> Option<String> {
        Some(Vec::from_iter(self.weights.as_ref()?.values().map(f64::to_string)).join("/"))
    }
}

#[derive(Deserialize)]
struct Gate {
    #[serde(default)]
    baselined: u64,
}

/// Something that the scan could not read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Problem {
    pub source: String,
    #[serde(deserialize_with = "severity")]
    pub severity: Severity,
    pub message: String,
}

/// One that a later release has added is taken to cost a part of the audit.
fn severity<'de, D: Deserializer<'de>>(from: D) -> Result<Severity, D::Error> {
    Ok(match &*String::deserialize(from)? {
        "damaged" => Severity::Damaged,
        "unreadable" => Severity::Unreadable,
        _ => Severity::Incomplete,
    })
}

#[derive(Debug, Deserialize)]
pub(super) struct Session {
    pub harness: String,
    pub id: String,
    pub parent: Option<String>,
    pub version: Option<String>,
    pub boundaries: Vec<Boundary>,
}

/// The part of [`report::Boundary`](crate::report::Boundary) that is compared. Its enums are
/// strings here, since a later release may add values to them.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Boundary {
    pub number: Option<u32>,
    pub time: Option<Timestamp>,
    pub kind: String,
    #[serde(default)]
    pub sliding: bool,
    pub trigger: String,
    pub generation: Option<u32>,
    pub model: Option<String>,
    pub tokens_before: Option<u64>,
    survival: Option<Survival>,
    survival_cited: Option<Survival>,
    pub summary_characters: Option<u32>,
    pub messages: Option<Messages>,
    findings: Vec<Finding>,
    pub skills: Vec<Skill>,
    pub file_counts: Option<Files>,
    pub cost: Option<Cost>,
    /// Whether its report may have left findings of cut ids out.
    #[serde(skip)]
    pub lacks_cut_ids: bool,
}

impl Boundary {
    /// Its survival, unless the history is missing or the summary cannot be read.
    pub fn survival(&self) -> Option<&Survival> {
        self.survival.as_ref().filter(|_| self.kind != "opaque")
    }

    /// The same for cited identifiers.
    pub fn survival_cited(&self) -> Option<&Survival> {
        self.survival().and(self.survival_cited.as_ref())
    }

    /// How many ids its summary cut short, whether or not they resolve, if it can be read.
    pub fn cut_ids(&self) -> Option<u32> {
        let cut = self.findings.iter().filter(|finding| finding.rule == CUT_IDS);
        (self.kind != "opaque" && !self.lacks_cut_ids).then(|| cut.count() as u32)
    }

    /// How many identifiers the context held before it.
    pub fn identifiers(&self) -> Option<u64> {
        Some(self.survival.as_ref()?.values().map(|counts| u64::from(counts.before)).sum())
    }
}

pub(super) type Survival = BTreeMap<String, Counts>;

/// The counts are narrow, so that no sum of them overflows.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Counts {
    pub before: u32,
    pub kept: u32,
    pub respelled: u32,
    #[serde(default)]
    truncated: u32,
    /// Release 1 did not tell these from the other kept ones.
    #[serde(default)]
    pub restored: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Messages {
    pub window: Quoted,
    pub earlier: Quoted,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Quoted {
    pub before: u32,
    pub quoted: u32,
}

#[derive(Clone, Debug, Deserialize)]
struct Finding {
    rule: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Skill {
    pub state: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Files {
    pub reread_tokens: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Cost {
    pub reread_tokens: u32,
    pub usual_reread_tokens: u32,
    pub bill: Option<Bill>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Bill {
    pub weighted_tokens: i64,
}
