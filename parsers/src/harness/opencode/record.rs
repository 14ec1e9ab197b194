//! A stored message or part, and the fields that both generations spell alike.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;

use crate::model::{Fidelity, SourceId, Stamp, Tokens};
use crate::problem::Severity;
use crate::read::json::{self, Raw};
use crate::read::{text, time};
use crate::timeline::Timeline;

/// One JSON object, from a row, a file or an export.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record<'a> {
    pub json: &'a str,
    pub source: SourceId,
    pub position: u64,
    /// What a table keeps in columns, and the other stores in the object.
    pub id: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub created: Option<Millis>,
}

impl<'a> Record<'a> {
    /// A record that has no columns.
    pub fn new(json: &'a str, source: SourceId, position: u64) -> Self {
        Self { json, source, position, id: None, kind: None, created: None }
    }

    pub fn stamp(&self, time: Option<Millis>) -> Stamp {
        Stamp::new(self.source, self.position, time.and_then(Millis::timestamp))
    }

    /// Its fields, or `None` after noting that it is damaged.
    pub fn parse<T: Deserialize<'a>>(&self, timeline: &mut Timeline) -> Option<T> {
        json::parse(self.json).map_err(|error| self.leave_out(timeline, error)).ok()
    }

    /// Notes that it cannot be used.
    pub fn leave_out(&self, timeline: &mut Timeline, cause: impl fmt::Display) {
        let cause = format!("a record was left out: {cause}");
        timeline.report(Severity::Damaged, self.stamp(None), cause);
        timeline.admit(Fidelity::Partial("a damaged record was left out"));
    }
}

/// Notes that the first record is from the middle of a conversation.
pub(super) fn lacks_its_start(timeline: &mut Timeline) {
    timeline.admit_lost_start();
    timeline.admit(Fidelity::Partial("the start of the session is missing"));
}

/// Milliseconds since 1970. JavaScript may write any number with a fraction or an exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "f64")]
pub(super) struct Millis(pub i64);

impl From<f64> for Millis {
    fn from(millis: f64) -> Self {
        Self(millis as i64)
    }
}

impl Millis {
    pub fn timestamp(self) -> Option<Timestamp> {
        time::millis(self.0)
    }
}

/// The `time` of a session, a message or a tool's state.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Time {
    pub created: Option<Millis>,
    pub updated: Option<Millis>,
    pub completed: Option<Millis>,
    /// When a session last started work. Releases before 2.2 do not record it.
    pub busy: Option<Millis>,
    /// When a 1.x tool's output was cleared.
    pub compacted: Option<Millis>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Counts {
    total: Option<f64>,
    input: Option<f64>,
    output: Option<f64>,
    reasoning: Option<f64>,
    cache: Option<Cache>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Cache {
    read: Option<f64>,
    write: Option<f64>,
}

impl Counts {
    pub fn billed(self) -> Option<Tokens> {
        let count = |count: Option<f64>| count.unwrap_or(0.0) as u64;
        let prompt = Tokens {
            input: count(self.input),
            cache_read: count(self.cache.and_then(|cache| cache.read)),
            cache_write: count(self.cache.and_then(|cache| cache.write)),
            ..Tokens::default()
        };
        // Releases differ on whether the output includes the reasoning, but a total has it once.
        let output = match count(self.total).saturating_sub(prompt.prompt()) {
            0 => count(self.output).saturating_add(count(self.reasoning)),
            beyond_prompt => beyond_prompt,
        };
        Tokens { output, ..prompt }.sent()
    }
}

impl Time {
    /// How long a message took to write.
    pub fn taken(self) -> Option<Duration> {
        let millis = self.completed?.0.checked_sub(self.created?.0)?;
        Some(Duration::from_millis(millis.try_into().ok()?))
    }
}

/// A tool's `state.metadata`. Each tool, a plugin's too, gives these names its own types.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct ToolMetadata<'a> {
    #[serde(borrow)]
    exit: Option<Raw<'a>>,
    status: Option<Raw<'a>>,
    background: Option<Raw<'a>>,
    #[serde(rename = "shellID")]
    shell: Option<Raw<'a>>,
    #[serde(rename = "sessionID")]
    child: Option<Raw<'a>>,
    #[serde(rename = "sessionId")]
    child_in_v1: Option<Raw<'a>>,
    pub truncated: Option<Raw<'a>>,
    pub interrupted: Option<Raw<'a>>,
    pub output: Option<Raw<'a>>,
}

impl ToolMetadata<'_> {
    pub fn exited_with_error(&self) -> bool {
        self.exit.and_then(|code| code.parse::<i64>().ok()).is_some_and(|code| code != 0)
    }

    /// The id of the command or sub-agent that the call left running.
    pub fn left_running(&self) -> Option<String> {
        let running = self.status.is_some_and(|status| status.get() == r#""running""#);
        let id = self.shell.or(self.child).or(self.child_in_v1);
        id.filter(|_| running || is_true(self.background))?.text().map(String::from)
    }
}

pub(super) fn is_true(value: Option<Raw<'_>>) -> bool {
    value.is_some_and(|value| value.get() == "true")
}

/// A boundary's key. A fork changes every id and the upgrade to 2.x may rejoin the text, but both
/// keep the time and the words.
pub(super) fn key<'a>(time: Option<Millis>, texts: impl IntoIterator<Item = &'a str>) -> String {
    let words = texts.into_iter().flat_map(str::split_ascii_whitespace);
    format!("{}-{}", time.map_or(0, |time| time.0), text::digest(words))
}

/// False only if this JSON has no compaction, no pruned output and no `"summary": true`.
pub(super) fn may_mark_boundary(json: &[u8]) -> bool {
    static COMPACT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""comp"#));
    static SUMMARY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""summary""#));
    let after = |finder: &'static Finder<'_>| {
        finder.find_iter(json).filter_map(|at| json.get(at + finder.needle().len()..))
    };
    const ENDINGS: [&[u8]; 3] = [b"action\"", b"acted\"", b"ress\""];
    after(&COMPACT).any(|rest| ENDINGS.iter().any(|ending| rest.starts_with(ending)))
        || after(&SUMMARY)
            .filter_map(|rest| rest.trim_ascii_start().strip_prefix(b":"))
            .any(|value| value.trim_ascii_start().starts_with(b"true"))
}
