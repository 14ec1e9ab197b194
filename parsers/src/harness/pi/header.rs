//! The record that opens a session file.

use jiff::Timestamp;

use crate::Problem;
use crate::read::json::Fields;
use crate::read::{records, time};
use crate::source::Source;

const NEWEST_VERSION: u64 = 4;

#[derive(Debug)]
pub(super) struct Header {
    pub id: String,
    pub cwd: Option<String>,
    /// The format's version; `None` if the file has lost its header.
    pub version: Option<u64>,
    /// When the session was forked from another. Older records are copies.
    pub forked: Option<Timestamp>,
}

impl Header {
    pub fn read(input: &Source) -> Result<Self, Problem> {
        let header = records::find(input, |record| {
            let fields = Fields::parse(record.text)?;
            Ok((!fields.is("type", "title")).then(|| Self::from_record(&fields)))
        })?;
        Ok(header.flatten().unwrap_or_else(|| Self::missing(input)))
    }

    /// What the file's name, `<time>_<id>.jsonl`, can tell.
    pub fn missing(input: &Source) -> Self {
        let stem = input.stem();
        let id = stem.split_once("Z_").map_or(&*stem, |(_, id)| id).to_owned();
        Self { id, cwd: None, version: None, forked: None }
    }

    pub fn from_record(fields: &Fields<'_>) -> Option<Self> {
        let id =
            fields.text("id").filter(|_| fields.is("type", "session") || is_version_4(fields))?;
        let parents =
            ["parentSession", "branchedFrom", "parentSessionId", "legacyParentSessionPath"];
        let parent = parents.iter().find_map(|name| fields.get(name));
        let version = fields.get("version").or(fields.get("v"));
        let created = || time::millis(fields.value("createdAt")?);
        Some(Self {
            id: id.into(),
            cwd: fields.text("cwd").map(String::from),
            version: Some(version.map_or(1, |raw| raw.parse().unwrap_or(u64::MAX))),
            forked: parent
                .and_then(|_| created().or_else(|| time::iso(&fields.text("timestamp")?))),
        })
    }

    pub fn check_version(&self, input: &Source) -> Result<(), Problem> {
        if self.version <= Some(NEWEST_VERSION) {
            return Ok(());
        }
        let cause = format!(
            "written in a pi format newer than version {NEWEST_VERSION}; compactions may be missed"
        );
        Err(Problem::incomplete(input.path(), cause))
    }

    /// Whether a release before 0.35 wrote the file, and none has upgraded it since.
    pub fn is_early(&self) -> bool {
        matches!(self.version, Some(..=2))
    }
}

/// Whether the record is a header in the form that came with version 4.
pub(super) fn is_version_4(record: &Fields<'_>) -> bool {
    let version = record.value::<u64>("version").or_else(|| record.value("v"));
    record.is("kind", "header") && version >= Some(4) && record.has("id") && record.has("cwd")
}
