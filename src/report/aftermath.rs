//! The files whose contents a boundary took, and what followed it.

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{Fate, Location};

/// A file that the agent read or edited before a boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct File {
    /// Its path, as the agent last spelled it.
    pub path: String,
    /// How often it was read.
    pub reads: usize,
    /// How often it was written or edited.
    pub edits: usize,
    /// What became of its name.
    pub name: Fate,
    /// What became of its contents.
    pub contents: Contents,
    /// The last read or edit before the boundary.
    pub last_touched: Location,
    /// Its reads after the boundary, up to the next compaction.
    pub reread: Option<Reread>,
}

impl File {
    /// Whether the new context still says which file it is.
    pub fn is_named(&self) -> bool {
        matches!(self.name, Fate::Kept | Fate::Respelled)
    }

    /// Whether the agent read it again after its contents had gone.
    pub(crate) fn had_to_be_reread(&self) -> bool {
        self.contents != Contents::Kept && self.reread.as_ref().is_some_and(|read| read.tokens > 0)
    }
}

/// Whether the new context holds what the agent had seen of a file.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Contents {
    /// All of it, in the tail or re-injected.
    Kept,
    /// Some of it.
    Partial,
    /// None of it.
    Gone,
    /// The summary cannot be read, or the harness may have put the file back without a record.
    Unknown,
}

/// The reads of a file after a boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reread {
    /// How many there were.
    pub times: usize,
    /// About how many tokens of what they returned had been read before, at four bytes each.
    pub tokens: u64,
    /// The first.
    pub location: Location,
}

/// The sums over a boundary's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FileCounts {
    /// Files read or edited before.
    pub touched: usize,
    /// Those whose name was kept or respelled.
    pub named: usize,
    /// Those whose contents were kept.
    pub contents_kept: usize,
    /// Those that are still named although their contents were not kept.
    pub named_without_contents: usize,
    /// Those whose contents were not kept and of which a part was read a second time.
    pub reread: usize,
    /// About how many tokens of those reads had been read before.
    pub reread_tokens: u64,
}

impl FileCounts {
    pub(crate) fn of<'a>(files: impl IntoIterator<Item = &'a File>) -> Self {
        let mut counts = Self::default();
        for file in files {
            let kept = file.contents == Contents::Kept;
            counts.touched += 1;
            counts.named += usize::from(file.is_named());
            counts.contents_kept += usize::from(kept);
            counts.named_without_contents += usize::from(file.is_named() && !kept);
            if let Some(reread) = &file.reread
                && file.had_to_be_reread()
            {
                counts.reread += 1;
                counts.reread_tokens += reread.tokens;
            }
        }
        counts
    }
}

/// What followed a boundary. Agents also repeat themselves within one window, so none of this is
/// known to be a consequence.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Aftermath {
    /// Identifiers that were not in the new context and that came back into use, at their first use.
    pub returned: Vec<Quote>,
    /// Tool calls that failed on an evicted file or a damaged id.
    pub failed_calls: Vec<FailedCall>,
    /// The start of each of the user's next three messages.
    pub next_messages: Vec<Quote>,
    /// The same for the messages after those; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_messages: Vec<Quote>,
}

/// Some transcript text and its place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Quote {
    /// The text, with credentials masked.
    pub text: String,
    /// Where it is.
    pub location: Location,
}

/// A tool call that failed on something that a boundary took.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FailedCall {
    /// The tool.
    pub tool: String,
    /// What sort of thing it was given.
    pub on: FailedOn,
    /// The file or the damaged spelling.
    pub text: String,
    /// The call.
    pub location: Location,
    /// The start of its error.
    pub error: Option<String>,
}

/// What a failed call was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FailedOn {
    /// A file whose contents were gone and had not been read again.
    EvictedFile,
    /// A cut, altered or invented identifier.
    DamagedId,
}
